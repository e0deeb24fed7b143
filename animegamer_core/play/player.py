"""Plays a whole script into a story, as the loop does in ComfyUI."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ..director.director import Director
from ..director.memory import scene_context
from ..script.shot import Script
from ..story.direction import is_autoplay
from ..story.played_turn import PlayedTurn
from ..story.reply import reply_of
from ..story.store import DrawingDetails
from ..story.story import CurrentShot, Story
from ..weights.control import bundled_control
from ..weights.world import World
from .conditions import DrawnClip
from .continuation import continue_clip, last_take_frames, make_draw_function
from .decode import choose_plan, motion_conditions, write_clip
from .predict import Prediction, predict_turn
from .runtime import Runtime
from .settings import PlaySettings
from .steering import Steering
from .turns import play_turns


def play_script(
    world: World, story: Story, script: Script, settings: PlaySettings, runtime: Runtime
) -> Iterator[PlayedTurn]:
    """Yields each turn once it is safely saved."""
    return play_turns(world, story, script, settings, partial(play_shot, world, settings, runtime))


def play_shot(
    world: World, settings: PlaySettings, runtime: Runtime, story: Story, current_shot: CurrentShot
) -> Story:
    """Directs, predicts and draws one shot, and records its turn."""
    text, director = current_shot.shot.instruction, settings.director
    if is_autoplay(text) and not director:
        director = Director(scene_context(world))
    # Only a reply that is read is worth a model's time, and nobody waits on an autoplayed turn.
    on_words = (lambda _: None) if settings.on_reply and not is_autoplay(text) else None
    direction = director.direct_turn(story, text, on_words=on_words) if director else None
    if direction and settings.on_reply:
        settings.on_reply(text, reply_of(current_shot.shot, direction))
    text = direction.instruction if direction else text
    prediction = predict_turn(world, story, text, runtime, settings.history, settings.reading)
    with TemporaryDirectory() as temporary_folder:
        video, approximations = None, settings.overrides.descriptions()
        if current_shot.needs_drawing:
            clip = _draw_clip(world, story, current_shot, prediction, settings, runtime)
            video = Path(temporary_folder, "clip.mp4")
            write_clip(world, clip.frames, video)
            approximations += clip.approximations
        return story.record(
            str(prediction.instruction),
            video=video,
            drawing=DrawingDetails(prediction.representation, tuple(approximations)),
            representation=prediction.representation,
            motion=prediction.motion_level,
            effect=prediction.effect,
            stats=story.stats_after(prediction.effect, settings.rules),
            direction=direction,
        )


def _draw_clip(
    world: World,
    story: Story,
    current_shot: CurrentShot,
    prediction: Prediction,
    settings: PlaySettings,
    runtime: Runtime,
) -> DrawnClip:
    conditions = motion_conditions(
        world, prediction.representation, prediction.motion_level, runtime, settings.flow_table
    )
    draw = make_draw_function(
        world, choose_plan(world, current_shot.quality, settings.overrides), runtime
    )
    if not (steering_cells := current_shot.shot.continuation_cells):
        return draw(conditions, current_shot.take_seed)
    steering = (
        Steering(settings.control or bundled_control(world)).with_cells(steering_cells).after(story)
    )
    previous_frames = last_take_frames(story, world)
    return continue_clip(
        world, previous_frames, conditions, steering, current_shot.take_seed, draw, runtime
    )
