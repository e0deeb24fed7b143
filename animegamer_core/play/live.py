"""A scene that goes on for as long as someone plays it, saved as turns along the way."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..errors import AnimeGamerError
from ..media.pictures import Pixels
from ..story.keys import WAIT, Keys, write_keys
from ..story.script import CONTINUE, TRANSITION_FIELD, derived_seed
from ..story.shot import read_shot
from ..story.stats import DEFAULT_MOTION
from ..story.story import Story
from ..story.turn import Turn
from ..weights.control import Control
from ..weights.world import World
from .continuing import Draw, Steering, continue_clip, ending_of
from .decode import motion_conditions, write_clip
from .runtime import Runtime

TURN_SECONDS = 4
QUALITY = "draft"


class LiveScene:
    """Hands out a latent's worth of frames at a time, so a new key never waits for a whole clip."""

    def __init__(
        self, world: World, story: Story, control: Control, draw: Draw, runtime: Runtime
    ) -> None:
        self._world, self._control, self._draw, self._runtime = world, control, draw, runtime
        self._story, self._context = story, ending_of(story, world)
        (self._opening,) = story.turns(last=1)
        if not self._opening.shot:
            raise AnimeGamerError("The last turn has no shot. Connect one to Record Turn.")
        stored = read_shot(story.store.path(self._opening.shot))
        world.check_shot(stored, "The last turn", "Load that world, or start a new story.")
        self._shot = world.shot(stored.values, stored.cast)
        level = self._opening.motion or DEFAULT_MOTION
        self._conditions = motion_conditions(world, self._shot, level, runtime)
        self._ahead, self._ahead_key = self._context[:0], ""  # drawn, and not yet handed out
        self._event = ""  # of the frames that are drawn ahead
        self._frames: list[Pixels] = []  # of the turn that isn't saved yet
        self._keys: list[str] = []
        self._turn_event = ""
        self._saved: list[Turn] = []

    def advance(self, key: str = "", event: str = "") -> Pixels:
        """`key` is the one that is held. Before any has been, the shot's own action goes on."""
        spec = self._world.spec
        key = key or (WAIT if self._ahead_key else "")
        if event or len(self._frames) >= TURN_SECONDS * spec.fps:
            self.save()
        lands = self._ahead_key == "jump" and key == WAIT and len(self._ahead) < spec.new_frames
        if event or not len(self._ahead) or (key != self._ahead_key and not lands):
            # An event that a new key has cut short is carried on.
            self._event = event or (self._event if len(self._ahead) else "")
            self._ahead, self._ahead_key = self._drawn(key), key
        frames, self._ahead = np.split(self._ahead, [spec.frames_per_latent])
        self._context = np.concatenate([self._context, frames])[-spec.context_frames :]
        self._frames += list(frames)
        self._keys += self._track(self._ahead_key)[-len(self._ahead) - len(frames) :][: len(frames)]
        self._turn_event = self._turn_event or event
        return frames

    def save(self) -> None:
        if not self._frames:
            return
        # Frames from before the first key count as waiting.
        waiting = [WAIT] * (len(self._frames) - len(self._keys))
        keys = write_keys(waiting + self._keys) if self._keys else ""
        fields = {TRANSITION_FIELD: CONTINUE, "keys": keys, "event": self._turn_event}
        with TemporaryDirectory() as scratch:
            write_clip(self._world, np.stack(self._frames), video := Path(scratch, "live.mp4"))
            self._story = self._story.record(
                self._opening.instruction,
                video=video,
                shot=self._shot,
                motion=self._opening.motion,
                fields={name: text for name, text in fields.items() if text},
            )
        self._saved += self._story.turns(last=1)
        self._frames, self._keys, self._turn_event = [], [], ""

    def take_saved(self) -> list[Turn]:
        """The turns that were saved since this was last asked."""
        saved, self._saved = self._saved, []
        return saved

    def _track(self, key: str) -> Keys:
        """One press is one jump."""
        rest = (WAIT if key == "jump" else key,) * (self._world.spec.new_frames - 1)
        return (key, *rest) if key else ()

    def _drawn(self, key: str) -> Pixels:
        world, seed = self._world, derived_seed(self._story.head, len(self._frames))
        steering = Steering(self._control, self._track(key), self._event)
        return continue_clip(
            world,
            self._context,
            self._conditions,
            steering,
            seed,
            self._draw,
            self._runtime,
        ).frames
