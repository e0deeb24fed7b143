"""Live frames from the world's decoder and a control model, for scenes that no live model knows."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from ...media.pictures import Pixels
from ...sampling.plans import SamplingPlan
from ...script.ids import derived_seed
from ...script.keys import WAIT, Keys, held_key_presses
from ...story.stats import DEFAULT_MOTION_LEVEL
from ...weights.control import ControlModel
from ...weights.world import World
from ..conditions import DenoiserConditions, DrawnClip
from ..continuation import continue_clip
from ..decode import choose_plan, motion_conditions
from ..runtime import Runtime
from ..steering import Steering
from .opening import LiveOpening

# Draws a whole clip from its conditions, a seed and a plan.
DrawWithPlan = Callable[[DenoiserConditions, int, SamplingPlan], DrawnClip]


def _continuation_plan(world: World) -> SamplingPlan:
    """Keeps three of a draft's steps, since context and keys already settle most of a clip."""
    draft_plan = choose_plan(world, "draft")
    return replace(draft_plan, steps=draft_plan.steps[1::3])


class DecoderFrames:
    """Hands out a latent's worth of frames at a time, so a new key never waits for a whole clip."""

    def __init__(
        self,
        world: World,
        opening: LiveOpening,
        control: ControlModel,
        strength: float,
        seed: int,
        draw: DrawWithPlan,
        runtime: Runtime,
    ) -> None:
        self.metadata = control.metadata
        self._world, self._draw, self._runtime = world, draw, runtime
        self._seeds = (derived_seed(seed, index) for index in count())
        motion_level = opening.motion_level or DEFAULT_MOTION_LEVEL
        self._conditions = motion_conditions(world, opening.representation, motion_level, runtime)
        self._steering = Steering(control, event=opening.event, strength=strength)
        self._plan = _continuation_plan(world)
        if (context_frames := opening.context_frames) is None:
            plan = choose_plan(world, "auto")
            context_frames = draw(self._conditions, next(self._seeds), plan).frames
        self._context_frames = context_frames
        self._queued_frames: deque[tuple[Pixels, str]] = deque()  # each with its key
        self._queued_key = ""  # the key that the queued frames were drawn for

    def begin_event(self, event: str, instruction: str) -> None:
        self._steering = replace(self._steering, event=event)
        self._queued_frames.clear()

    def next_frames(self, key: str) -> tuple[Pixels, Keys]:
        spec, is_landing = self._world.spec, self._queued_key == "jump" and key == WAIT
        if not self._queued_frames or (key != self._queued_key and not is_landing):
            self._queued_frames, self._queued_key = self._draw_clip(key), key
        queued = [self._queued_frames.popleft() for _ in range(spec.frames_per_latent)]
        frames = np.stack([frame for frame, _ in queued])
        recent_frames = np.concatenate([self._context_frames, frames])
        self._context_frames = recent_frames[-spec.context_frame_count :]
        return frames, tuple(frame_key for _, frame_key in queued)

    def _draw_clip(self, key: str) -> deque[tuple[Pixels, str]]:
        key_presses = held_key_presses(key, self._world.spec.new_frame_count)
        clip = continue_clip(
            self._world,
            self._context_frames,
            self._conditions,
            replace(self._steering, key_presses=key_presses if key else ()),
            next(self._seeds),
            lambda conditions, seed: self._draw(conditions, seed, self._plan),
            self._runtime,
        )
        return deque(zip(clip.frames, key_presses, strict=True))
