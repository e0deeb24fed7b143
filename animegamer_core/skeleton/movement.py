"""Measures how much a body moves, from its joints' positions as [..., frames, joints, 3]."""

from torch import Tensor


def reach(positions: Tensor) -> Tensor:
    """Returns the furthest that any joint strays from its own mean position.

    Unlike a mean speed, this tells one brief gesture from standing and swaying.
    """
    distance: Tensor = (positions - positions.mean(-3, keepdim=True)).norm(dim=-1).amax((-2, -1))
    return distance


def sliding_reach(positions: Tensor, frame_count: int) -> Tensor:
    """Returns the reach of each stretch of `frame_count` frames of one motion, by its start."""
    return reach(positions.unfold(0, frame_count, 1).movedim(-1, 1))


def peak_frame(positions: Tensor) -> int:
    """Returns the frame of one motion whose pose is furthest from its usual pose."""
    return int((positions - positions.median(0).values).norm(dim=-1).mean(-1).argmax())


def distance_to_other_takes(positions: Tensor) -> Tensor:
    """Maps [prompts, takes, frames, joints, 3] to each take's mean joint distance from the rest."""
    distances = (positions[:, :, None] - positions[:, None]).norm(dim=-1).mean((-2, -1))
    mean_distances: Tensor = distances.sum(2) / (positions.shape[1] - 1)
    return mean_distances


def jitter(positions: Tensor) -> Tensor:
    """Returns the joints' mean jerk, in distance per frame cubed, which shaking raises most."""
    jerk: Tensor = positions.diff(n=3, dim=-3).norm(dim=-1).mean((-2, -1))
    return jerk
