"""Cuts clips into the windows that a motion network takes, at a range of tempos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

import torch
from torch import Tensor

from ...skeleton.features import FPS, VELOCITY, ground_speed, local_joint_positions, to_features
from ...skeleton.motion import Motion
from ...skeleton.movement import sliding_reach
from .library import MotionClip

TEMPOS = (0.8, 0.9, 1.0, 1.12, 1.25)
_MAX_RESTING_SPEED = 0.3  # in metres a second
# A window is idle if its reach is under this share of what is usual in the clip's livelier part.
_MIN_SHARE_OF_REACH, _USUAL_REACH_QUANTILE = 0.6, 0.8


@dataclass(frozen=True)
class MotionWindow:
    clip: MotionClip
    features: Tensor
    is_valid_frame: Tensor  # false on the padding of a clip that travels
    speed: float


@dataclass(frozen=True)
class _RetimedClip:
    clip: MotionClip
    tempo: float
    motion: Motion
    features: Tensor
    starts: Sequence[int]  # the frames at which a window may start, negative in a short clip


class WindowSampler:
    def __init__(
        self,
        clips: Sequence[MotionClip],
        window_frame_count: int,
        tempos: Sequence[float] = TEMPOS,
        skips_idle: bool = False,
    ) -> None:
        """`skips_idle` leaves out the windows in which a performer only waits to start or stop."""
        self._window_frame_count = window_frame_count
        self._clips_by_action: dict[str, list[_RetimedClip]] = defaultdict(list)
        for clip, tempo in product(clips, tempos):
            motion = clip.motion.at_rate(FPS, tempo)
            features = to_features(motion)
            spare_frame_count = len(features) - window_frame_count
            starts: Sequence[int] = range(min(spare_frame_count, 0), max(spare_frame_count, 0) + 1)
            if skips_idle and spare_frame_count > 0:
                starts = self._active_starts(features, motion)
            self._clips_by_action[clip.action].append(
                _RetimedClip(clip, tempo, motion, features, starts)
            )

    def all_features(self) -> Tensor:
        groups = self._clips_by_action.values()
        return torch.cat([retimed.features for group in groups for retimed in group])

    def sample(self, random: Random) -> MotionWindow:
        """Returns a random window. An action with few clips comes up more often than its share."""
        groups = list(self._clips_by_action.values())
        (group,) = random.choices(groups, [len(variants) ** 0.5 for variants in groups])
        retimed = random.choice(group)
        return self._cut_window(retimed, random.choice(retimed.starts))

    def sample_from_clip(self, clip: MotionClip, tempo: float, random: Random) -> MotionWindow:
        """Returns a random window of one clip, at the nearest tempo that there is."""
        retimed = min(
            (each for each in self._clips_by_action[clip.action] if each.clip is clip),
            key=lambda each: abs(each.tempo - tempo),
        )
        return self._cut_window(retimed, random.choice(retimed.starts))

    def centre_windows(self) -> list[MotionWindow]:
        """Returns the middle of each clip, at the clip's own tempo."""
        return [
            self._cut_window(retimed, (len(retimed.features) - self._window_frame_count) // 2)
            for group in self._clips_by_action.values()
            for retimed in group
            if retimed.tempo == 1
        ]

    def reaches_by_action(self) -> dict[str, Tensor]:
        """Returns the median reach of the windows of each clip of each action, at each tempo."""
        return {
            action: torch.stack(
                [
                    self._reaches(each.features, each.motion)[
                        [max(start, 0) for start in each.starts]
                    ].median()
                    for each in group
                ]
            )
            for action, group in self._clips_by_action.items()
        }

    def _reaches(self, features: Tensor, motion: Motion) -> Tensor:
        positions = local_joint_positions(features, motion.skeleton)
        return sliding_reach(positions, min(self._window_frame_count, len(positions)))

    def _active_starts(self, features: Tensor, motion: Motion) -> list[int]:
        reaches = self._reaches(features, motion)
        is_active = reaches >= _MIN_SHARE_OF_REACH * reaches.quantile(_USUAL_REACH_QUANTILE)
        return is_active.nonzero()[:, 0].tolist()

    def _cut_window(self, retimed: _RetimedClip, start: int) -> MotionWindow:
        """Pads a short gesture by standing still. Any other padding is marked as invalid."""
        clip, motion, features = retimed.clip, retimed.motion, retimed.features
        frame_indices = torch.arange(start, start + self._window_frame_count)
        clamped_indices = frame_indices.clamp(0, len(features) - 1)
        window_features, is_padding = features[clamped_indices], frame_indices != clamped_indices
        is_resting = window_features[:, VELOCITY].norm(dim=1) < _MAX_RESTING_SPEED
        # The slice also covers the turning rate, which follows the velocity.
        window_features[is_padding & is_resting, : VELOCITY.stop + 1] = 0
        speed = ground_speed(motion[max(start, 0) : start + self._window_frame_count])
        return MotionWindow(clip, window_features, ~is_padding | is_resting, speed)
