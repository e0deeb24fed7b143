"""Makes up the pairs of an action and a style that a library lacks.

Without them the network learns each pair by heart, and a new pair shows little of its style. A
style is taken to be a posture, and how widely each joint swings about it. The hips and the legs
carry most of that.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from ...skeleton.anatomy import anatomy_of
from ...skeleton.features import HEIGHT, ROTATIONS, VELOCITY, body_in
from .library import Clip
from .windows import Window, Windows

_RIDGE = 0.1  # so that a style with few clips says less
_LEAST_SWING = 0.02
_MOST_WIDENING = 2
_LEAST_STRIDE = 0.05  # metres


class Restyler:
    def __init__(self, clips: Sequence[Clip], frames: int) -> None:
        takes = defaultdict(list)
        for window in Windows(clips, frames, (1.0,)).middles():
            takes[window.clip.action, window.clip.style].append(_manner(window))
        self._manners = {pair: torch.stack(each).mean(0) for pair, each in takes.items()}
        actions = sorted({clip.action for clip in clips})
        self._styles = sorted({clip.style for clip in clips} - {""})
        # Each pair's manner, as the sum of one for its action and one for its style.
        labels = [*actions, *self._styles]
        has = torch.tensor([[float(label in pair) for label in labels] for pair in takes])
        ridge = torch.tensor([1e-4] * len(actions) + [_RIDGE] * len(self._styles)).diag()
        manners = torch.stack(list(self._manners.values()))
        shares = torch.linalg.solve(has.T @ has + ridge, has.T @ manners)
        self._shares = dict(zip(labels, shares, strict=True))

    def restyled(self, window: Window, random: Random) -> Window:
        action, own = window.clip.action, window.clip.style
        lacking = [style for style in self._styles if (action, style) not in self._manners]
        if not (lacking and own):
            return window
        style = random.choice(lacking)
        posture, _ = (self._shares[action] + self._shares[style]).chunk(2)
        _, widening = (self._shares[style] - self._shares[own]).exp().chunk(2)
        swing = window.features[:, ROTATIONS] - self._manners[action, own].chunk(2)[0]
        rotations = posture + swing * widening.clamp(1 / _MOST_WIDENING, _MOST_WIDENING)
        return replace(_on_its_feet(window, rotations), clip=replace(window.clip, style=style))


def _manner(window: Window) -> Tensor:
    """Its mean pose, then the logarithm of its swing."""
    rotations = window.features[window.real, ROTATIONS]
    return torch.cat([rotations.mean(0), (rotations.std(0, correction=0) + _LEAST_SWING).log()])


def _on_its_feet(window: Window, rotations: Tensor) -> Window:
    """With other rotations, its lowest sole as high as before, and the pace of its new stride."""
    skeleton, features = window.clip.motion.skeleton, window.features.clone()
    features[:, ROTATIONS] = rotations
    bodies = body_in(torch.stack([window.features, features]), skeleton)
    soles = bodies[:, :, anatomy_of(skeleton).soles]
    lowest = soles[..., 1].amin(-1)
    strides = soles[:, window.real, :, ::2].std(1, correction=0).norm(dim=-1).mean(1)
    pace = float((strides[1] + _LEAST_STRIDE) / (strides[0] + _LEAST_STRIDE))
    features[:, HEIGHT] += lowest[0] - lowest[1]
    features[:, VELOCITY] *= pace
    return replace(window, features=features, speed=window.speed * pace)
