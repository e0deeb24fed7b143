"""Makes clips of a character from stills, in a world with a vocabulary.

Such a world is too small to move a figure that it has only seen standing still. So the member of
its cast who looks most like the stills acts out every action, and is replaced by them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, cycle, product
from random import Random
from statistics import fmean

import numpy as np

from ..media.pictures import Pixels
from ..media.plates import laid_over
from ..play.own_footage import draw_clean_plates, draw_own_clip, own_figure_masks
from ..play.runtime import Runtime
from ..progress import Progress
from ..script.instruction import Instruction, character_part
from ..story.stats import DEFAULT_MOTION_LEVEL
from ..weights.world import World
from .pose_transfer import PoseTransfer, nearest_pose
from .stills import StillFigure

_MOTION_LEVELS = range(1, 6)
_CLIPS_PER_LEVEL = 2
_STAGE_PLATE_COUNT = 16  # enough to see every sky that the world draws
_SCENERY_PLATE_COUNT = 3
_MAX_AREA_CHANGE = 0.25
_POSE_FRAME_STEP = 4  # Only every few frames are searched for a pose, as most repeat one.


@dataclass(frozen=True)
class ActedClip:
    instruction: Instruction
    motion_level: int
    frames: Pixels


class Acting:
    def __init__(self, world: World, progress: Progress, runtime: Runtime) -> None:
        assert world.spec.vocabulary
        self._world, self._progress, self._runtime = world, progress, runtime
        self._vocabulary = vocabulary = world.spec.vocabulary
        self._backgrounds = [
            f"{time} {place}".strip()
            for place, time in product(vocabulary.places, vocabulary.times or ("",))
        ]

    def clips(self, name: str, figures: Sequence[StillFigure]) -> Iterator[ActedClip]:
        actor, stills = self._choose_actor(figures)
        partners = cycle(other for other in self._vocabulary.characters if other != actor)
        turns = [
            ([next(partners) for _ in range(cast_size - 1)], action, level)
            for action, cast_size in self._vocabulary.actions.items()
            for level in [*_MOTION_LEVELS] * _CLIPS_PER_LEVEL
        ]
        acted_clips = self._cut_out_clips(
            "Drawing each action for your character to copy",
            [([actor, *others], action, level) for others, action, level in turns],
        )
        is_plausible = _has_usual_area(acted_clips, [action for _, action, _ in turns])
        turns, acted_clips = list(compress(turns, is_plausible)), acted_clips[is_plausible]
        solo_frames = _pose_frames(acted_clips[[not others for others, _, _ in turns]])
        transfer = PoseTransfer([nearest_pose(still, solo_frames) for still in stills])
        plates = {
            background: self._plates(background, _SCENERY_PLATE_COUNT)
            for background in self._backgrounds
        }
        random = Random(0)
        backgrounds = cycle(random.sample(self._backgrounds, len(self._backgrounds)))
        for index, (others, action, level) in enumerate(turns):
            self._progress("Posing your character", index, len(turns))
            posed = np.stack([transfer.redraw(frame) for frame in acted_clips[index]])
            background = next(backgrounds)
            frames = laid_over(posed[..., :3], posed[..., 3] > 0, random.choice(plates[background]))
            cast = character_part([name, *others])
            yield ActedClip(
                Instruction(cast, self._motion(action, level), background), level, frames
            )

    def _choose_actor(self, figures: Sequence[StillFigure]) -> tuple[str, list[Pixels]]:
        """Returns who looks most like the figures, and the figures at the size of the cast."""
        solo_actions = [action for action, size in self._vocabulary.actions.items() if size == 1]
        frames_by_name = {
            name: _pose_frames(
                self._cut_out_clips(
                    f"Finding who is built like your character ({name})",
                    [([name], action, DEFAULT_MOTION_LEVEL) for action in solo_actions],
                )
            )
            for name in self._vocabulary.characters
        }
        heights = [frames[..., 3].any(2).sum(1) for frames in frames_by_name.values()]
        stills = [figure.at_height(int(np.median(heights))) for figure in figures]

        def similarity(name: str) -> float:
            return fmean(nearest_pose(still, frames_by_name[name]).similarity for still in stills)

        return max(frames_by_name, key=similarity), stills

    def _cut_out_clips(self, activity: str, turns: Sequence[tuple[list[str], str, int]]) -> Pixels:
        """Draws each turn's cast, action and motion level, as RGBA with no scenery."""
        clips = []
        for seed, (names, action, level) in enumerate(turns):
            self._progress(activity, seed, len(turns))
            instruction = Instruction(
                character_part(names), self._motion(action, level), self._backgrounds[0]
            )
            clips.append(draw_own_clip(self._world, instruction, level, seed, self._runtime))
        frames = np.stack(clips)
        masks = own_figure_masks(self._world, frames, self._stage_plates)[..., None]
        return np.concatenate([frames, np.full_like(frames[..., :1], 255)], axis=-1) * masks

    @cached_property
    def _stage_plates(self) -> Pixels:
        return self._plates(self._backgrounds[0], _STAGE_PLATE_COUNT)

    def _plates(self, background: str, count: int) -> Pixels:
        return draw_clean_plates(self._world, background, count, self._progress, self._runtime)

    def _motion(self, action: str, level: int) -> str:
        return " ".join([*self._vocabulary.adverbs[level - 1 : level], action])


def _has_usual_area(clips: Pixels, actions: Sequence[str]) -> list[bool]:
    """Finds the world's own mistakes, such as a figure drawn twice, by their size."""
    areas, clip_actions = (clips[..., 3] > 0).sum((1, 2, 3)), np.array(actions)
    return [
        bool(abs(area / np.median(areas[clip_actions == action]) - 1) <= _MAX_AREA_CHANGE)
        for area, action in zip(areas, actions, strict=True)
    ]


def _pose_frames(clips: Pixels) -> Pixels:
    return np.concatenate(list(clips[:, ::_POSE_FRAME_STEP]))
