"""Keeps planted feet from sliding."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

from .anatomy import Limb, anatomy_of
from .motion import Motion, from_6d, to_6d


def with_feet_planted(motion: Motion, contacts: Tensor) -> Motion:
    """`contacts` is from 0 to 1 for each frame and sole."""
    motion = _carried_by_its_feet(motion, contacts)
    for leg, flat in zip(anatomy_of(motion.skeleton).legs, contacts.chunk(2, dim=1), strict=True):
        motion = _pinned(motion, leg, flat.mean(1) > 0.7)
    return motion


def _carried_by_its_feet(motion: Motion, contacts: Tensor) -> Motion:
    soles = motion.positions()[:, anatomy_of(motion.skeleton).soles]
    weights = (contacts.clamp(0, 1) ** 2)[:-1, :, None]
    slide = (weights * soles.diff(dim=0)).sum(1) / weights.sum(1).clamp(min=0.25)
    slide[:, 1] = 0
    return replace(motion, root=motion.root - F.pad(slide.cumsum(0), (0, 0, 1, 0)))


def _pinned(motion: Motion, leg: Limb, planted: Tensor) -> Motion:
    """Swings the leg from the hip, towards where the foot stands on average during each stance."""
    (hip, knee, ankle), (turned, places) = leg, motion.skeleton.pose(motion.rotations)
    stances = (~planted).cumsum(0)
    together = ((stances[:, None] == stances) & planted[:, None] & planted).float()
    mean = together / together.sum(1, keepdim=True).clamp(min=1)

    def correction(values: Tensor) -> Tensor:
        """Half of it reaches a frame beyond each stance, so that the foot doesn't snap."""
        exact = (mean @ values - values) * planted[:, None]
        beside = F.pad(exact, (0, 0, 1, 1))
        return torch.where(planted[:, None], exact, (beside[:-2] + beside[2:]) / 2)

    reach, foot = places[:, ankle] - places[:, hip], to_6d(turned[:, ankle])
    swing = _turning(reach, reach + correction(places[:, ankle] + motion.root))
    rotations = motion.rotations.clone()
    rotations[:, hip] = turned[:, motion.skeleton.parents[hip]].mT @ swing @ turned[:, hip]
    rotations[:, ankle] = (swing @ turned[:, knee]).mT @ from_6d(foot + correction(foot))
    return replace(motion, rotations=rotations)


def _turning(start: Tensor, end: Tensor) -> Tensor:
    """The least rotation from one direction to another, as two reflections."""

    def mirror(normal: Tensor) -> Tensor:
        return torch.eye(3) - 2 * normal[:, :, None] * normal[:, None]

    start, end = F.normalize(start, dim=1), F.normalize(end, dim=1)
    return mirror(F.normalize(start + end, dim=1)) @ mirror(start)
