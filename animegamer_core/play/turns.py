"""Goes through a script's turns, and hands over only those that are not saved already."""

from collections.abc import Callable, Iterator

from ..errors import AnimeGamerError
from ..script.shot import Script
from ..story.played_turn import PlayedTurn
from ..story.run import Run
from ..story.story import CurrentShot, Story
from ..weights.fast import open_fast_lora
from ..weights.world import World
from .fingerprint import WorldFingerprint
from .settings import PlaySettings
from .steering import check_steering

ShotPlayer = Callable[[Story, CurrentShot], Story]  # runs the networks, and records the turn


def play_turns(
    world: World, story: Story, script: Script, settings: PlaySettings, play_shot: ShotPlayer
) -> Iterator[PlayedTurn]:
    """Yields each turn once it is safely saved."""
    if settings.final.strip() and settings.overrides.timesteps:
        raise AnimeGamerError(
            "You asked for final takes and also set 'timesteps', but a final take always uses the "
            "reference quality's own timesteps. Empty Decode Shot's 'timesteps' (--timesteps in a "
            "terminal), or don't ask for final takes."
        )
    check_steering(world, script, settings.control)
    world_fingerprint = WorldFingerprint(world, settings)
    run = Run.begin(
        story, script, settings.seed, world_fingerprint, settings.retake, settings.final
    )
    if run.draws_fast:
        open_fast_lora(world)  # A world that has none is refused before the predictor loads.
    story = run.start
    for index, planned_turn in enumerate(run.plan):
        story = run.advance(story, index)
        if story.current:
            story = play_shot(story, story.current).after_current()
        played_turn = PlayedTurn.last_of(story, planned_turn)
        if index + 1 == len(script):
            story.store.leave_at(played_turn.turn.id)
        yield played_turn
