"""Cuts clips into the windows that a motion network takes, at a range of tempos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor

from ...skeleton.features import FPS, VELOCITY, ground_speed, to_features
from ...skeleton.motion import Motion
from .library import Clip

TEMPOS = (0.8, 0.9, 1.0, 1.12, 1.25)
_RESTING = 0.3  # metres a second


@dataclass(frozen=True)
class Window:
    clip: Clip
    features: Tensor
    real: Tensor  # false where a clip that travels has run out
    speed: float


class Windows:
    def __init__(
        self, clips: Sequence[Clip], frames: int, tempos: Sequence[float] = TEMPOS
    ) -> None:
        self._frames = frames
        self._by_action: dict[str, list[tuple[Clip, Motion, Tensor]]] = defaultdict(list)
        for clip in clips:
            for motion in (clip.motion.at_rate(FPS, tempo) for tempo in tempos):
                self._by_action[clip.action].append((clip, motion, to_features(motion)))

    def everything(self) -> Tensor:
        return torch.cat([features for each in self._by_action.values() for *_, features in each])

    def draw(self, random: Random) -> Window:
        """An action with few clips comes up more often than its share."""
        groups = list(self._by_action.values())
        (group,) = random.choices(groups, [len(each) ** 0.5 for each in groups])
        clip, motion, features = random.choice(group)
        spare = len(features) - self._frames
        return self._cut(clip, motion, features, random.randint(min(spare, 0), max(spare, 0)))

    def middles(self) -> list[Window]:
        takes = (take for group in self._by_action.values() for take in group)
        return [self._cut(*take, (len(take[2]) - self._frames) // 2) for take in takes]

    def _cut(self, clip: Clip, motion: Motion, features: Tensor, start: int) -> Window:
        """A short gesture is padded with standing still. A short run can't be."""
        frames = torch.arange(start, start + self._frames)
        inside = frames.clamp(0, len(features) - 1)
        cut, padding = features[inside], frames != inside
        resting = cut[:, VELOCITY].norm(dim=1) < _RESTING
        cut[padding & resting, : VELOCITY.stop + 1] = 0  # and its turning
        speed = ground_speed(motion[max(start, 0) : start + self._frames])
        return Window(clip, cut, ~padding | resting, speed)
