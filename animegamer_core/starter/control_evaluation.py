"""Evaluates a control model on scenes that neither it nor the world was trained on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import nan
from random import Random
from statistics import fmean

import numpy as np

from ..media.guides import GUIDES
from ..media.pictures import Pixels, frame_difference
from ..script.instruction import Instruction
from ..script.keys import KEYS, WAIT, Keys
from .actions import ACTIONS, CLIP_FRAME_COUNT
from .clips import StarterScene
from .footage import scene_for
from .scenery import Sky
from .steering import (
    LEFTMOST_X,
    MAX_LIFT,
    NEW_FRAME_COUNT,
    PIXELS_PER_FRAME,
    RIGHTMOST_X,
    TIME_BY_EVENT,
    WEATHER_BY_EVENT,
    FrameState,
    SteeredFigure,
    draw_frame_states,
)
from .stories import HELD_OUT, OUTFITS, StoryBuilder
from .tracker import FigureDetection, detect_character, detect_key, detect_setting, locate_figure

PRESSED_KEYS = tuple(key for key in KEYS if key != WAIT)
EVENTS = ("rain", "snow", "nightfall", "sunrise")
LONG_RUN_CLIP_COUNT = 50

_MIN_FREE_PIXELS = 12  # A key is tried only if the figure can go this far in its direction.


@dataclass(frozen=True)
class ControlRequest:
    key_presses: Keys = ()
    event: str = ""
    guide: Pixels | None = None
    use_control: bool = True


# A function from a clip and its controls to the frames that follow the clip.
ContinueClip = Callable[[Pixels, ControlRequest], Pixels]
# A function from an instruction and a seed to the clip drawn and a function that continues it.
OpenScene = Callable[[Instruction, int], tuple[Pixels, ContinueClip]]


@dataclass(frozen=True)
class StartClip:
    """A clip that the world drew, and where the tracker finds its character in the last frame."""

    character_name: str
    scene: StarterScene
    frames: Pixels
    continue_clip: ContinueClip
    last_detection: FigureDetection

    def track(self, frames: Pixels) -> list[FigureDetection]:
        return [locate_figure(frame, *self.scene.cast[0]) for frame in frames]

    @property
    def figure(self) -> SteeredFigure:
        placement = self.last_detection.placement
        return SteeredFigure(
            placement.centre_x, MAX_LIFT if self.scene.action == "fly" else 0, placement.facing
        )

    def expected_frame_states(self, key_presses: Keys) -> list[FrameState]:
        scene = replace(self.scene, sky=Sky(detect_setting(self.frames[-1]).cloud_layout, 0))
        return list(
            FrameState(scene, CLIP_FRAME_COUNT - 1, self.figure).next_frame_states(key_presses)
        )

    def has_room_for(self, key: str) -> bool:
        placement = self.last_detection.placement
        free_pixels = {
            "left": placement.centre_x - LEFTMOST_X,
            "right": RIGHTMOST_X - placement.centre_x,
            "down": placement.lift,
        }
        return free_pixels[key] >= _MIN_FREE_PIXELS if key in free_pixels else placement.lift <= 2


@dataclass(frozen=True)
class KeyTrialResult:
    obeyed: bool
    obeyed_without_control: bool
    frames: Pixels
    expected_frames: Pixels


@dataclass(frozen=True)
class LongRunResult:
    scene_kept: bool  # whether the character, the place and the time are right in the last frame
    change_at_joins: float  # a pixel's mean change from one clip's end to the next clip's start
    change_within_clips: float

    @property
    def jump_at_joins(self) -> float:
        """NaN if the clips are frozen, which leaves nothing to compare a join with."""
        return self.change_at_joins / self.change_within_clips if self.change_within_clips else nan


class ControlEvaluation:
    def __init__(self, open_scene: OpenScene, seed: int) -> None:
        self._open_scene, self._random = open_scene, Random(seed)

    def key_trial(self, trial_index: int) -> KeyTrialResult:
        key = PRESSED_KEYS[trial_index % len(PRESSED_KEYS)]
        start_clip = next(
            clip for clip in self._start_clips(key == "down") if clip.has_room_for(key)
        )
        key_presses = (key, *[WAIT if key == "jump" else key] * (NEW_FRAME_COUNT - 1))
        with_control, without_control = (
            start_clip.continue_clip(
                start_clip.frames, ControlRequest(key_presses, use_control=enabled)
            )
            for enabled in (True, False)
        )
        obeyed, obeyed_without_control = (
            detect_key(start_clip.last_detection, start_clip.track(frames)) == key
            for frames in (with_control, without_control)
        )
        expected_frames = draw_frame_states(start_clip.expected_frame_states(key_presses))
        return KeyTrialResult(obeyed, obeyed_without_control, with_control, expected_frames)

    def mixed_keys_trial(self) -> bool:
        """Tells whether three keys in a row leave the figure recognisable and rightly placed."""
        random, start_clip = self._random, next(self._start_clips())
        presses = [(key,) * random.randint(1, 5) for key in random.sample(KEYS[:-1], 2)]
        presses.insert(random.randrange(3), ("jump", *[WAIT] * 4))
        key_presses = tuple(key for press in presses for key in press)
        expected_figure = start_clip.figure
        for key in key_presses:
            expected_figure = expected_figure.after_key(key)
        (final_detection,) = start_clip.track(
            start_clip.continue_clip(start_clip.frames, ControlRequest(key_presses))[-1:]
        )
        return (
            final_detection.is_recognised
            and max(
                abs(final_detection.placement.centre_x - expected_figure.centre_x),
                abs(final_detection.placement.lift - expected_figure.lift),
            )
            <= PIXELS_PER_FRAME
        )

    def event_trial(self, trial_index: int) -> tuple[bool, bool, bool]:
        """Tells whether an event shows with control, without control, and three clips later."""
        event = EVENTS[trial_index % len(EVENTS)]
        start_clip = next(
            clip
            for clip in self._start_clips()
            if clip.scene.time_of_day != TIME_BY_EVENT.get(event)
        )
        scene = start_clip.scene
        expected_setting = (
            scene.place,
            TIME_BY_EVENT.get(event, scene.time_of_day),
            WEATHER_BY_EVENT.get(event, ""),
        )

        def shows_event(frames: Pixels) -> bool:
            setting = detect_setting(frames[-1])
            return (setting.place, setting.time_of_day, setting.weather) == expected_setting

        with_control, without_control = (
            start_clip.continue_clip(
                start_clip.frames, ControlRequest(event=event, use_control=enabled)
            )
            for enabled in (True, False)
        )
        return (
            shows_event(with_control),
            shows_event(without_control),
            shows_event(
                start_clip.continue_clip(
                    with_control, ControlRequest((WAIT,) * 3 * NEW_FRAME_COUNT, event)
                )
            ),
        )

    def guide_trial(self, trial_index: int) -> tuple[str, float | None, float | None]:
        """Returns the guide's name, and the mean position error in pixels with and without it.

        An error is None if no frame shows the figure, as the tracker's best match is then chance.
        """
        guide_name = list(GUIDES)[trial_index % len(GUIDES)]
        start_clip = next(self._start_clips())
        key = self._random.choice(
            [candidate for candidate in PRESSED_KEYS if start_clip.has_room_for(candidate)]
            or PRESSED_KEYS
        )
        expected_frame_states = start_clip.expected_frame_states((key,) * NEW_FRAME_COUNT)

        def position_error(guide: Pixels | None) -> float | None:
            track = start_clip.track(
                start_clip.continue_clip(start_clip.frames, ControlRequest(guide=guide))
            )
            if not any(detection.is_recognised for detection in track):
                return None
            pairs = zip(
                track, (state.placements()[0] for state in expected_frame_states), strict=True
            )
            return fmean(
                np.hypot(
                    detection.placement.centre_x - target.centre_x,
                    detection.placement.lift - target.lift,
                )
                for detection, target in pairs
            )

        return (
            guide_name,
            position_error(GUIDES[guide_name](draw_frame_states(expected_frame_states))),
            position_error(None),
        )

    def long_run_trial(self, clip_count: int = LONG_RUN_CLIP_COUNT) -> LongRunResult:
        start_clip, join_changes, clip_changes = next(self._start_clips()), [], []
        frames = start_clip.frames
        for _ in range(clip_count):
            key_presses = (self._random.choice(KEYS),) * NEW_FRAME_COUNT
            previous_frames = frames
            frames = start_clip.continue_clip(frames, ControlRequest(key_presses))
            join_changes.append(frame_difference(np.stack([previous_frames[-1], frames[0]])))
            clip_changes.append(frame_difference(frames))
        scene, setting = start_clip.scene, detect_setting(frames[-1])
        _, scarf = scene.cast[0]
        same_character = detect_character(frames[-1], scarf) == start_clip.character_name
        same_setting = (setting.place, setting.time_of_day) == (scene.place, scene.time_of_day)
        return LongRunResult(
            same_character and same_setting, fmean(join_changes), fmean(clip_changes)
        )

    def _start_clips(self, airborne: bool = False) -> Iterator[StartClip]:
        random = self._random
        solo_scenes = [
            (name, action, place)
            for name, action, place in HELD_OUT
            if ACTIONS[action].cast_size == 1 and (action == "fly" or not airborne)
        ]
        while True:
            name, action, place = random.choice(solo_scenes)
            labels = StoryBuilder(random).add_turn(
                name, action, place, [random.choice(["", "", *OUTFITS])]
            )
            scene = scene_for(labels, random)
            frames, continue_clip = self._open_scene(labels.instruction, random.getrandbits(32))
            yield StartClip(
                name, scene, frames, continue_clip, locate_figure(frames[-1], *scene.cast[0])
            )
