"""Opens scenes for the control evaluation, to be continued as turns or as live play."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from ..media.pictures import Pixels
from ..media.video import read_video
from ..play.conditions import DenoiserConditions
from ..play.continuation import continue_clip, make_draw_function
from ..play.decode import choose_plan, draw_frames, motion_conditions, write_clip
from ..play.live.opening import LiveOpening, instruction_after_event
from ..play.live.sources import FrameSource, LiveSettings, open_frame_source
from ..play.runtime import Runtime
from ..play.signals import last_frames
from ..play.steering import Steering
from ..script.instruction import Instruction
from ..starter.control_evaluation import ContinueClip, ControlRequest, OpenScene
from ..story.stats import DEFAULT_MOTION_LEVEL
from ..story.story import Story
from ..weights.control import ControlModel
from ..weights.world import World


def scene_opener(
    world: World, control: ControlModel, quality: str, runtime: Runtime, work_folder: Path
) -> OpenScene:
    """Returns a function that draws a scene. Every clip goes through an MP4, as a take does."""
    draw = make_draw_function(world, choose_plan(world, quality), runtime)

    def open_scene(instruction: Instruction, seed: int) -> tuple[Pixels, ContinueClip]:
        _, conditions, take = _first_take(world, instruction, seed, runtime, work_folder)
        seeds = count(seed + 1)

        def continue_scene(previous_frames: Pixels, request: ControlRequest) -> Pixels:
            strength = float(request.use_control)
            steering = Steering(
                control, request.key_presses, request.event, request.guide, strength
            )
            clip = continue_clip(
                world, previous_frames, conditions, steering, next(seeds), draw, runtime
            )
            return _through_mp4(world, clip.frames, work_folder)

        return take, continue_scene

    return open_scene


def live_scene_opener(
    world: World, settings: LiveSettings, runtime: Runtime, work_folder: Path
) -> OpenScene:
    """Returns a function that draws a take, and plays on from it as the panel does."""

    def open_scene(instruction: Instruction, seed: int) -> tuple[Pixels, ContinueClip]:
        opening, _, take = _first_take(world, instruction, seed, runtime, work_folder)
        opening = replace(opening, context_frames=last_frames(take, world.spec.context_frame_count))
        return take, _LiveRuns(world, opening, settings, count(seed + 1), runtime).play

    return open_scene


class _LiveRuns:
    """Plays runs from one take. Frames that a run returned are continued by that same run."""

    def __init__(
        self,
        world: World,
        opening: LiveOpening,
        settings: LiveSettings,
        seeds: Iterator[int],
        runtime: Runtime,
    ) -> None:
        self._world, self._opening, self._settings = world, opening, settings
        self._seeds, self._runtime = seeds, runtime
        self._runs: list[tuple[Pixels, FrameSource]] = []  # each with its latest frames

    def play(self, previous_frames: Pixels, request: ControlRequest) -> Pixels:
        world = self._world
        source = next((source for frames, source in self._runs if frames is previous_frames), None)
        if source is None:
            settings = replace(self._settings, strength=float(request.use_control))
            source = open_frame_source(
                world, self._opening, settings, next(self._seeds), self._runtime
            )
            if request.event:
                instruction = self._opening.instruction
                source.begin_event(
                    request.event, instruction_after_event(world, instruction, request.event)
                )
        keys, frames = request.key_presses, list[Pixels]()
        while len(frames) < (len(keys) or world.spec.new_frame_count):
            frames += list(source.next_frames(keys[len(frames)] if keys else "")[0])
        played_frames = np.stack(frames)
        self._runs = [*(run for run in self._runs if run[1] is not source), (played_frames, source)]
        return played_frames


def _first_take(
    world: World, instruction: Instruction, seed: int, runtime: Runtime, work_folder: Path
) -> tuple[LiveOpening, DenoiserConditions, Pixels]:
    opening = LiveOpening.from_sentence(world, Story(work_folder), str(instruction), runtime)
    motion_level = opening.motion_level or DEFAULT_MOTION_LEVEL
    conditions = motion_conditions(world, opening.representation, motion_level, runtime)
    frames = draw_frames(world, conditions, seed, "auto", runtime)
    return opening, conditions, _through_mp4(world, frames, work_folder)


def _through_mp4(world: World, frames: Pixels, work_folder: Path) -> Pixels:
    write_clip(world, frames, work_folder / "clip.mp4")
    return read_video(work_folder / "clip.mp4", size=world.spec.frame_size)
