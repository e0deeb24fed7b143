"""Makes up the pairs of an action and a style that a library lacks, by lending a style's posture.

Without them the network learns each pair by heart, and a new pair shows little of its style.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import torch

from ...skeleton.anatomy import anatomy_of
from ...skeleton.features import FPS, ROTATIONS, to_features
from .library import Clip
from .windows import Window

_RIDGE = 0.3


class Restyler:
    def __init__(self, clips: Sequence[Clip]) -> None:
        self._pairs = {(clip.action, clip.style) for clip in clips}
        self._styles = sorted({clip.style for clip in clips} - {""})
        labels = [*sorted({clip.action for clip in clips}), *self._styles]
        # Each clip's mean pose, as the sum of one for its action and one for its style.
        has = torch.tensor([[float(each in (c.action, c.style)) for each in labels] for c in clips])
        poses = torch.stack([to_features(clip.motion.at_rate(FPS)).mean(0) for clip in clips])
        ridge = _RIDGE * torch.eye(len(labels))
        postures = torch.linalg.solve(has.T @ has + ridge, has.T @ (poses - poses.mean(0)))
        self._postures = dict(zip(labels, postures * _upper_body(clips[0]), strict=True))

    def restyled(self, window: Window, random: Random) -> Window:
        clip = window.clip
        lacking = [style for style in self._styles if (clip.action, style) not in self._pairs]
        if not (lacking and clip.style):
            return window
        style = random.choice(lacking)
        features = window.features + self._postures[style] - self._postures[clip.style]
        return replace(window, clip=replace(clip, style=style), features=features)


def _upper_body(clip: Clip) -> torch.Tensor:
    """1 for its features. Another posture of the legs would lift the feet off the ground."""
    skeleton = clip.motion.skeleton
    legs = {leg[0] for leg in anatomy_of(skeleton).legs}
    for joint, parent in enumerate(skeleton.parents):
        legs |= {joint} if parent in legs else set()
    joints = torch.tensor([float(n > 0 and n not in legs) for n in range(len(skeleton.names))])
    return torch.cat([torch.zeros(ROTATIONS.start), joints.repeat_interleave(6)])
