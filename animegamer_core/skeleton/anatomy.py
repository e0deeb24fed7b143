"""Which joints are the limbs. Hands, feet and head are found by name, and the rest from those."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import AnimeGamerError, listed, quoted
from .motion import Motion, Skeleton

_UNITS = (1, 0.1, 0.0254, 0.01, 0.001)  # in metres
_USUAL_LEG = 0.85
_SAME_REST_POSE = 0.98  # a cosine
_Z_UP_TO_Y_UP = torch.tensor([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])

Limb = tuple[int, int, int]  # from the body outwards


@dataclass(frozen=True)
class Anatomy:
    head: int
    arms: tuple[Limb, Limb]  # left, then right
    legs: tuple[Limb, Limb]
    soles: tuple[int, ...]  # each ankle and its toes
    metres: float  # in one of the file's units, by the length of a leg

    def headings(self, positions: Tensor) -> Tensor:
        """The angle about Y from +Z to where the body faces, in each frame."""
        hips, shoulders = (
            F.normalize(positions[:, left[0]] - positions[:, right[0]], dim=-1)
            for left, right in (self.legs, self.arms)
        )
        leftward = hips + shoulders
        angles = torch.atan2(-leftward[:, 2], leftward[:, 0])
        turns = (angles.diff() + math.pi) % math.tau - math.pi
        return torch.cat([angles[:1], turns]).cumsum(0)


@lru_cache
def anatomy_of(skeleton: Skeleton) -> Anatomy:
    parents = skeleton.parents

    def find(part: str, side: str = "") -> int:
        for joint, name in enumerate(skeleton.names):
            plain = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name.rpartition(":")[2]).casefold()
            sided = not side or re.search(rf"{side}|\b{side[0]}({part})?\b", plain)
            if sided and re.search(part, plain) and (not side or parents[joint] > 0):
                return joint
        raise AnimeGamerError(
            f"The skeleton has no {f'{side} '.lstrip()}{part.partition('|')[0]} among "
            f"{listed(skeleton.names, 6)}. Name its joints like 'Head', 'LeftHand' and 'Foot_R'."
        )

    def limbs(part: str) -> tuple[Limb, Limb]:
        ends = find(part, "left"), find(part, "right")
        left, right = ((parents[parents[end]], parents[end], end) for end in ends)
        return left, right

    legs = limbs("foot|ankle")
    soles = [(ankle, parents.index(ankle) if ankle in parents else ankle) for *_, ankle in legs]
    length = max(sum(math.hypot(*skeleton.offsets[joint]) for joint in legs[0][1:]), 1e-9)
    metres = min(_UNITS, key=lambda unit: abs(math.log(length * unit / _USUAL_LEG)))
    if not 0.7 < length * metres / _USUAL_LEG < 1.4:  # a unit of its own
        metres = _USUAL_LEG / length
    return Anatomy(find("head"), limbs("hand|wrist"), legs, (*soles[0], *soles[1]), metres)


def upright(motion: Motion) -> Motion:
    """Blender exports with Z up."""
    body, positions = anatomy_of(motion.skeleton), motion.positions()
    spine = (positions[:, body.head] - positions[:, body.soles].mean(1)).mean(0)
    return motion.turned(_Z_UP_TO_Y_UP) if spine[2] > 2 * spine[:2].norm() else motion


def on_skeleton(motion: Motion, skeleton: Skeleton, what: str) -> Motion:
    """The same rig in other units, or with its joints in another order."""
    own = {name.casefold(): joint for joint, name in enumerate(motion.skeleton.names)}
    fix = "Retarget it to the rig of a motion that this model made."
    if missing := [name for name in skeleton.names if name.casefold() not in own]:
        raise AnimeGamerError(f"{what} has another skeleton: it lacks {quoted(missing[0])}. {fix}")
    order = [own[name.casefold()] for name in skeleton.names]
    theirs, ours = torch.tensor(motion.skeleton.offsets)[order], torch.tensor(skeleton.offsets)
    if F.cosine_similarity(theirs.flatten(), ours.flatten(), dim=0) < _SAME_REST_POSE:
        raise AnimeGamerError(f"{what} has the right joints, but in another rest pose. {fix}")
    size = float(theirs.norm(dim=1).sum())
    motion = upright(motion)
    root = motion.root * skeleton.size / max(size, 1e-9)
    return replace(motion, skeleton=skeleton, rotations=motion.rotations[:, order], root=root)
