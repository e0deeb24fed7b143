"""A scene that goes on for as long as someone plays it, saved as turns along the way."""

from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..director.memory import playable_parts, scene_context
from ..errors import AnimeGamerError
from ..media.pictures import Pixels
from ..sampling.plans import SamplingPlan
from ..script.events import time_after_event
from ..script.ids import derived_seed
from ..script.keys import WAIT, write_keys
from ..script.shot import CONTINUE
from ..story.representation import read_representation
from ..story.stats import DEFAULT_MOTION_LEVEL
from ..story.story import Story
from ..story.turn import Turn
from ..weights.world import World
from .continuation import DrawFunction, continue_clip, last_take_frames
from .decode import choose_plan, motion_conditions, write_clip
from .runtime import Runtime
from .steering import Steering

TURN_SECONDS = 4


def live_plan(world: World) -> SamplingPlan:
    """Keeps three of a draft's steps, since context and keys already settle most of a clip."""
    draft_plan = choose_plan(world, "draft")
    return replace(draft_plan, steps=draft_plan.steps[1::3])


@dataclass(frozen=True)
class _LiveFrame:
    picture: Pixels
    held_key: str


class LiveScene:
    """Hands out a latent's worth of frames at a time, so a new key never waits for a whole clip."""

    def __init__(
        self, world: World, story: Story, steering: Steering, draw: DrawFunction, runtime: Runtime
    ) -> None:
        self._world, self._draw, self._runtime = world, draw, runtime
        self._story, self._context_frames = story, last_take_frames(story, world)
        (self._opening_turn,) = story.turns(last=1)
        if not self._opening_turn.representation:
            raise AnimeGamerError("The last turn has no shot. Connect 'shot' on Record Turn.")
        saved_representation = read_representation(
            story.store.path(self._opening_turn.representation)
        )
        world.check_representation(
            saved_representation, "The last turn", "Load that world, or start a new story."
        )
        representation = world.shot_representation(
            saved_representation.values, saved_representation.cast, saved_representation.background
        )
        self._representation = replace(representation, solos=saved_representation.solos)
        motion_level = self._opening_turn.motion or DEFAULT_MOTION_LEVEL
        self._conditions = motion_conditions(world, self._representation, motion_level, runtime)
        self._steering = steering.after(story)
        self._queued_frames: deque[_LiveFrame] = deque()  # drawn, but not yet handed out
        self._unsaved_frames: list[_LiveFrame] = []  # handed out, but not yet saved
        self._queued_held_key = ""  # the key that the queued frames were drawn for
        self._pending_events: deque[str] = deque()  # each waits for the one before to end
        self._turn_event = ""
        self._instruction = self._opening_turn.instruction  # with the time of day as it now is
        self._follow_event(self._opening_turn.shot.continuation_cells.get("event", ""))
        self._saved_turns: list[Turn] = []

    def advance(self, held_key: str = "", event: str = "") -> Pixels:
        """Returns the next frames. Until the first key is held, the shot's own action goes on."""
        spec, held_key = self._world.spec, held_key or (WAIT if self._queued_held_key else "")
        self._pending_events.extend(filter(None, [event]))
        if self._pending_events and not (
            self._turn_event and len(self._unsaved_frames) < spec.new_frame_count
        ):
            self.save()
            self._queued_frames.clear()
            self._turn_event = self._pending_events.popleft()
            self._steering = replace(self._steering, event=self._turn_event)
            self._follow_event(self._turn_event)
        is_landing = self._queued_held_key == "jump" and held_key == WAIT
        if not self._queued_frames or (held_key != self._queued_held_key and not is_landing):
            self._queued_frames = deque(self._draw_frames(held_key))
            self._queued_held_key = held_key
        next_frames = [self._queued_frames.popleft() for _ in range(spec.frames_per_latent)]
        self._unsaved_frames += next_frames
        pictures = np.stack([frame.picture for frame in next_frames])
        recent_frames = np.concatenate([self._context_frames, pictures])
        self._context_frames = recent_frames[-spec.context_frame_count :]
        return pictures

    def _follow_event(self, event: str) -> None:
        context = scene_context(self._world)
        time = time_after_event(event, context.vocabulary)
        if time and (parts := playable_parts(self._instruction, context)):
            self._instruction = str(replace(parts, time=time).instruction())

    def save_if_due(self) -> None:
        """Saves a full turn. Call it just after frames are sent, so that saving delays no key."""
        if len(self._unsaved_frames) >= TURN_SECONDS * self._world.spec.fps:
            self.save()

    def save(self) -> None:
        if not self._unsaved_frames:
            return
        keys_cell = write_keys([frame.held_key for frame in self._unsaved_frames])
        cells = {"transition": CONTINUE, "keys": keys_cell, "event": self._turn_event}
        with TemporaryDirectory() as temporary_folder:
            pictures = np.stack([frame.picture for frame in self._unsaved_frames])
            write_clip(self._world, pictures, video := Path(temporary_folder, "live.mp4"))
            self._story = self._story.record(
                self._instruction,
                video=video,
                representation=self._representation,
                motion=self._opening_turn.motion,
                cells={name: text for name, text in cells.items() if text},
            )
        self._saved_turns += self._story.turns(last=1)
        self._unsaved_frames, self._turn_event = [], ""

    def pop_saved_turns(self) -> list[Turn]:
        turns, self._saved_turns = self._saved_turns, []
        return turns

    def _draw_frames(self, held_key: str) -> list[_LiveFrame]:
        world, seed = self._world, derived_seed(self._story.head, len(self._unsaved_frames))
        later_held_key = WAIT if held_key in ("", "jump") else held_key  # one press is one jump
        key_presses = (held_key or WAIT, *[later_held_key] * (world.spec.new_frame_count - 1))
        steering = replace(self._steering, key_presses=key_presses if held_key else ())
        clip = continue_clip(
            world, self._context_frames, self._conditions, steering, seed, self._draw, self._runtime
        )
        return list(map(_LiveFrame, clip.frames, key_presses))
