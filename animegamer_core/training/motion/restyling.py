"""Synthesises the pairs of an action and a style that a library lacks.

The network memorises pairs, so an unseen pair shows as much of its style as the made-up clips of it
do. A style is modelled as a mean pose, each joint's amplitude about it, a cadence and a speed.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean

import torch
from torch import Tensor

from ...skeleton.anatomy import anatomy_of
from ...skeleton.features import HEIGHT, ROTATIONS, VELOCITY, local_joint_positions
from .library import MotionClip
from .windows import MotionWindow, WindowSampler

_RIDGE = 0.1  # shrinks the effect of a style that has few clips
_MIN_AMPLITUDE = 0.02
_MAX_AMPLITUDE_FACTOR = 2
_MIN_STRIDE = 0.05  # in metres
_MIN_MOVEMENT = 1e-3  # in metres; keeps the cadence of a held pose finite
_MIN_GAIT_SPEED, _SPEED_OFFSET = 0.4, 0.2  # in metres a second
_SOURCE_COUNT = 3  # how many real clips each made-up pair is made from
# Averaging over actions weakens a style's posture, so a gait's is scaled back up. A gesture's is
# not, because gestures differ from each other by little more than posture.
_GAIT_POSTURE_GAIN = 1.35

_Pair = tuple[str, str]


@dataclass(frozen=True)
class _PoseStatistics:
    """A view of one vector, in which a style's effect adds to an action's."""

    vector: Tensor

    @classmethod
    def of(cls, window: MotionWindow) -> "_PoseStatistics":
        rotations = window.features[window.is_valid_frame, ROTATIONS]
        amplitudes = rotations.std(0, correction=0) + _MIN_AMPLITUDE
        positions = _valid_positions(window)
        path_per_frame = positions.diff(dim=0).norm(dim=-1).mean().nan_to_num()
        cadence = (float(path_per_frame) + _MIN_MOVEMENT) / (_spread(positions) + _MIN_MOVEMENT)
        rates = torch.tensor([cadence, window.speed + _SPEED_OFFSET])
        return cls(torch.cat([rotations.mean(0), amplitudes.log(), rates.log()]))

    @property
    def pose(self) -> Tensor:
        return self.vector[: len(self.vector) // 2 - 1]

    @property
    def dynamics(self) -> Tensor:
        """The logarithms of the amplitudes, the cadence and the speed."""
        return self.vector[len(self.pose) :]

    @property
    def amplitudes(self) -> Tensor:
        return self.dynamics[:-2].exp()

    @property
    def cadence(self) -> float:
        return float(self.vector[-2].exp())


class Restyler:
    def __init__(self, window_sampler: WindowSampler) -> None:
        self._window_sampler = window_sampler
        self._windows_by_action: dict[str, list[MotionWindow]] = defaultdict(list)
        vectors_by_pair = defaultdict(list)
        for window in window_sampler.centre_windows():
            self._windows_by_action[window.clip.action].append(window)
            vectors_by_pair[window.clip.action, window.clip.style].append(
                _PoseStatistics.of(window).vector
            )
        self._vectors = {
            pair: torch.stack(vectors).mean(0) for pair, vectors in vectors_by_pair.items()
        }
        self._is_gait = {
            action: fmean(window.speed for window in windows) > _MIN_GAIT_SPEED
            for action, windows in self._windows_by_action.items()
        }
        self._plans: dict[_Pair, tuple[_PoseStatistics, list[MotionClip]]] = {}
        overall_effects = _style_effects(self._vectors)
        self._styles = sorted(overall_effects.keys() - {""})
        # A style shows differently in gaits and in gestures, so an action's own kind counts more.
        self._effects_by_kind = {}
        for is_gait in set(self._is_gait.values()):
            effects = _style_effects(
                {
                    pair: vector
                    for pair, vector in self._vectors.items()
                    if self._is_gait[pair[0]] == is_gait
                }
            )
            self._effects_by_kind[is_gait] = {
                style: (effect + effects.get(style, effect)) / 2
                for style, effect in overall_effects.items()
            }

    def missing_styles(self, action: str) -> list[str]:
        return [style for style in self._styles if (action, style) not in self._vectors]

    def made_up_window(self, action: str, style: str, random: Random) -> MotionWindow:
        """Returns a window of a real clip of the action, changed to the style."""
        if (action, style) not in self._plans:
            target = self._predicted_statistics(action, style)
            self._plans[action, style] = target, self._source_clips(action, target)
        (target, clips), is_gait = self._plans[action, style], self._is_gait[action]
        clip = random.choice(clips)
        source = _PoseStatistics(self._vectors[action, clip.style])
        tempo = target.cadence / source.cadence if is_gait else random.uniform(0.8, 1.25)
        window = self._window_sampler.sample_from_clip(clip, tempo, random)
        amplitude_factors = (target.amplitudes / source.amplitudes).clamp(
            1 / _MAX_AMPLITUDE_FACTOR, _MAX_AMPLITUDE_FACTOR
        )
        rotations = target.pose + (window.features[:, ROTATIONS] - source.pose) * amplitude_factors
        return replace(_with_rotations(window, rotations), clip=replace(clip, style=style))

    def _predicted_statistics(self, action: str, style: str) -> _PoseStatistics:
        is_gait = self._is_gait[action]
        effects = self._effects_by_kind[is_gait]
        recorded_pairs = [pair for pair in self._vectors if pair[0] == action]
        shift = effects[style] - torch.stack([effects[pair[1]] for pair in recorded_pairs]).mean(0)
        _PoseStatistics(shift).pose.mul_(_GAIT_POSTURE_GAIN if is_gait else 1)
        return _PoseStatistics(
            torch.stack([self._vectors[pair] for pair in recorded_pairs]).mean(0) + shift
        )

    def _source_clips(self, action: str, target: _PoseStatistics) -> list[MotionClip]:
        """Returns the gaits that already move most like the target, or the broadest gestures.

        A clip keeps its own rhythm when it is restyled, and a slight gesture would be lost.
        """

        def unfitness(window: MotionWindow) -> float:
            if not self._is_gait[action]:
                return -_spread(_valid_positions(window))
            source = _PoseStatistics(self._vectors[action, window.clip.style])
            return float((source.dynamics - target.dynamics).norm())

        windows = sorted(self._windows_by_action[action], key=unfitness)
        return [window.clip for window in windows[:_SOURCE_COUNT]]


def _style_effects(vectors: Mapping[_Pair, Tensor]) -> dict[str, Tensor]:
    """Splits each pair's vector into an action's effect and a style's, by ridge regression."""
    actions, styles = (sorted(set(labels)) for labels in zip(*vectors, strict=True))
    design_matrix = torch.tensor(
        [
            [each == action for each in actions] + [each == style for each in styles]
            for action, style in vectors
        ]
    ).float()
    ridge = torch.tensor([1e-4] * len(actions) + [_RIDGE] * len(styles)).diag()
    effects = torch.linalg.solve(
        design_matrix.T @ design_matrix + ridge,
        design_matrix.T @ torch.stack(list(vectors.values())),
    )
    return dict(zip(styles, effects[len(actions) :], strict=True))


def _valid_positions(window: MotionWindow) -> Tensor:
    features = window.features[window.is_valid_frame]
    return local_joint_positions(features, window.clip.motion.skeleton)


def _spread(positions: Tensor) -> float:
    return float(positions.std(0, correction=0).norm(dim=-1).mean())


def _with_rotations(window: MotionWindow, rotations: Tensor) -> MotionWindow:
    """Replaces a window's rotations, and corrects its height and speed for the new stride."""
    skeleton, features = window.clip.motion.skeleton, window.features.clone()
    features[:, ROTATIONS] = rotations
    joint_positions = local_joint_positions(torch.stack([window.features, features]), skeleton)
    soles = joint_positions[:, :, anatomy_of(skeleton).soles]
    sole_heights = soles[..., 1].amin(-1)
    strides = soles[:, window.is_valid_frame, :, ::2].std(1, correction=0).norm(dim=-1).mean(1)
    stride_ratio = float((strides[1] + _MIN_STRIDE) / (strides[0] + _MIN_STRIDE))
    features[:, HEIGHT] += sole_heights[0] - sole_heights[1]
    features[:, VELOCITY] *= stride_ratio
    return replace(window, features=features, speed=window.speed * stride_ratio)
