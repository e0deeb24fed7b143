"""A motion as the network sees it: the same wherever the body stands, and however it faces."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .anatomy import anatomy_of
from .motion import Motion, Skeleton, about_y, from_6d, to_6d

FPS = 15

# A frame has the root's velocity, its turning and its height, in metres, radians and seconds.
# Then which soles are planted, and each joint's rotation.
VELOCITY, TURNING, HEIGHT, CONTACTS, ROTATIONS = slice(0, 2), 2, 3, slice(4, 8), slice(8, None)

_GROUND = [0, 2]  # its axes
_SMOOTHING = 7  # frames, so that the sway of the hips is no change of heading
_PLANTED = 0.25  # metres a second, at most
_NEAR_FLOOR = 0.06


def feature_count(skeleton: Skeleton) -> int:
    return ROTATIONS.start + 6 * len(skeleton.names)


def smooth_headings(motion: Motion) -> Tensor:
    angles = anatomy_of(motion.skeleton).headings(motion.positions())[None]
    padded = F.pad(angles, (_SMOOTHING // 2,) * 2, mode="replicate")
    return F.avg_pool1d(padded, _SMOOTHING, stride=1)[0]


def to_features(motion: Motion) -> Tensor:
    """Of a motion at FPS."""
    body, headings = anatomy_of(motion.skeleton), smooth_headings(motion)
    root, unturn = motion.root * body.metres, about_y(-headings)
    velocity = (unturn @ _rate(root)[..., None])[:, _GROUND, 0]
    soles = motion.positions()[:, body.soles] * body.metres
    low = soles[..., 1] < soles[..., 1].amin(0) + _NEAR_FLOOR
    planted = low & (_rate(soles).norm(dim=-1) < _PLANTED)
    rotations = torch.cat([unturn[:, None] @ motion.rotations[:, :1], motion.rotations[:, 1:]], 1)
    travel = velocity, _rate(headings)[:, None], root[:, 1:2]
    return torch.cat([*travel, planted.float(), to_6d(rotations).flatten(1)], dim=1)


def rotations_in(features: Tensor) -> Tensor:
    return from_6d(features[..., ROTATIONS].unflatten(-1, (-1, 6)))


def travel_in(features: Tensor) -> tuple[Tensor, Tensor]:
    """Each frame's turn about Y, and the root in metres. It starts at the origin, facing +Z."""
    turns = about_y(_so_far(features[..., TURNING, None])[..., 0])
    sideways, forwards = features[..., VELOCITY].unbind(-1)
    velocity = turns[..., 0] * sideways[..., None] + turns[..., 2] * forwards[..., None]
    return turns, _so_far(velocity) + F.pad(features[..., HEIGHT, None], (1, 1))


def body_in(features: Tensor, skeleton: Skeleton) -> Tensor:
    """Each joint from the root, in metres, as if it always faced +Z."""
    return skeleton.pose(rotations_in(features))[1] * anatomy_of(skeleton).metres


def from_features(features: Tensor, skeleton: Skeleton) -> Motion:
    (turns, root), rotations = travel_in(features), rotations_in(features)
    rotations[:, 0] = turns @ rotations[:, 0]
    return Motion(skeleton, rotations, root / anatomy_of(skeleton).metres, FPS)


def ground_speed(motion: Motion) -> float:
    """In metres a second along its path, in steps long enough that swaying doesn't count."""
    marks = torch.linspace(0, len(motion) - 1, max(round(motion.seconds), 1) + 1).round().long()
    path = motion.root[marks][:, _GROUND].diff(dim=0).norm(dim=-1).sum()
    return float(path) * anatomy_of(motion.skeleton).metres * motion.fps / max(len(motion) - 1, 1)


def _rate(values: Tensor) -> Tensor:
    """Towards the next frame. The last goes on as the one before it."""
    steps = values.diff(dim=0) if len(values) > 1 else torch.zeros_like(values)
    return torch.cat([steps, steps[-1:]])[: len(values)] * FPS


def _so_far(rates: Tensor) -> Tensor:
    return (rates.cumsum(-2) - rates) / FPS
