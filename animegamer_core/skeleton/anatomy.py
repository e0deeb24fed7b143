"""A skeleton's main joints, its size, and which way is up."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import AnimeGamerError, quoted
from .body_parts import BodyPartFinder
from .body_parts import Limb as Limb
from .motion import Motion, Skeleton, UpAxis
from .up_axis import guess_up_axis

_METRES_PER_UNIT = (1, 0.1, 0.0254, 0.01, 0.001)  # the common units of BVH files
_TYPICAL_LEG_METRES = 0.85
_MIN_REST_POSE_COSINE = 0.98
_Z_UP_TO_Y_UP = torch.tensor([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_SAMPLED_POSE_COUNT = 64
_MAX_LYING_SLOPE = 0.5  # the sine of the angle from the floor to the line from ankles to head


@dataclass(frozen=True)
class Anatomy:
    """The indices of a skeleton's main joints."""

    head: int
    arms: tuple[Limb, Limb]  # left, then right
    legs: tuple[Limb, Limb]
    soles: tuple[int, ...]  # each ankle and its toes
    metres_per_unit: float  # estimated from the length of a leg
    pelvis: int  # the last joint that carries the whole body
    head_rise: float  # in metres above `head`, which is the neck or the chest if the rig ends there

    @property
    def main_joints(self) -> list[int]:
        """The joints that are surely on the body, unlike a floor marker or an IK target."""
        limb_joints = (joint for limb in (*self.arms, *self.legs) for joint in limb)
        return [self.head, *limb_joints, *self.soles]

    def left_directions(self, positions: Tensor) -> Tensor:
        hips, shoulders = (
            F.normalize(positions[:, left[0]] - positions[:, right[0]], dim=-1)
            for left, right in (self.legs, self.arms)
        )
        return hips + shoulders

    def body_directions(self, positions: Tensor) -> Tensor:
        """Returns the direction from the ankles to the head, in each frame."""
        ankles = positions[:, [leg[2] for leg in self.legs]].mean(1)
        return F.normalize(positions[:, self.head] - ankles, dim=-1)

    def is_lying(self, positions: Tensor) -> Tensor:
        return self.body_directions(positions)[:, 1].abs() < _MAX_LYING_SLOPE

    def headings(self, positions: Tensor) -> Tensor:
        """Returns the angle about Y from +Z to where the body faces, in each frame."""
        left_direction = self.left_directions(positions)
        angles = torch.atan2(-left_direction[:, 2], left_direction[:, 0])
        angle_changes = (angles.diff() + math.pi) % math.tau - math.pi
        return torch.cat([angles[:1], angle_changes]).cumsum(0)


@lru_cache
def anatomy_of(skeleton: Skeleton) -> Anatomy:
    """Finds the main joints from the rest pose alone."""
    return _find_anatomy(skeleton, _rest_positions(skeleton))


def anatomy_in(motion: Motion) -> Anatomy:
    """Finds the main joints from a take, which also shows which joints bend."""
    sample = motion[:: math.ceil(len(motion) / _SAMPLED_POSE_COUNT)]
    _, poses = sample.skeleton.forward_kinematics(sample.rotations, sample.offsets)
    return _find_anatomy(motion.skeleton, poses)


def _rest_positions(skeleton: Skeleton) -> Tensor:
    return skeleton.forward_kinematics(torch.eye(3).expand(1, len(skeleton.names), 3, 3))[1]


def _find_anatomy(skeleton: Skeleton, poses: Tensor) -> Anatomy:
    finder = BodyPartFinder(skeleton, poses)
    legs = finder.limbs("foot")
    leg_length = finder.length(legs[0])
    arms = finder.limbs("hand", leg_length)
    head, head_rise = finder.head(arms, legs)
    metres_per_unit = min(
        _METRES_PER_UNIT, key=lambda unit: abs(math.log(leg_length * unit / _TYPICAL_LEG_METRES))
    )
    # If no common unit fits, the leg is taken to be of typical length.
    if not 0.7 < leg_length * metres_per_unit / _TYPICAL_LEG_METRES < 1.4:
        metres_per_unit = _TYPICAL_LEG_METRES / leg_length
    soles = tuple(joint for *_, ankle in legs for joint in (ankle, finder.toes(ankle)))
    pelvis = skeleton.common_ancestor(*(limb[0] for limb in (*arms, *legs)))
    return Anatomy(head, arms, legs, soles, metres_per_unit, pelvis, head_rise * metres_per_unit)


def up_axis_of(motion: Motion) -> UpAxis:
    if motion.up_axis:
        return motion.up_axis
    motion = motion.without_calibration_pose().with_tips_as_joints()
    anatomy, positions = anatomy_in(motion), motion.positions()
    (rest,) = _rest_positions(motion.skeleton)
    hips, _, ankles = zip(*anatomy.legs, strict=True)
    trunk = rest[anatomy.head] - rest[list(hips)].mean(0, keepdim=True)
    return guess_up_axis(
        positions[:, anatomy.main_joints] * anatomy.metres_per_unit,
        anatomy.body_directions(positions),
        F.normalize(torch.cat([trunk, rest[list(hips)] - rest[list(ankles)]]), dim=-1),
    )


def with_y_up(motion: Motion) -> Motion:
    """Rotates a motion that has Z up, as Blender exports it, so that Y is up."""
    if up_axis_of(motion) == "Y":
        return motion
    return replace(motion.rotated(_Z_UP_TO_Y_UP), up_axis="Y")


def ever_lies_down(motion: Motion) -> bool:
    motion = with_y_up(motion.with_tips_as_joints())
    return bool(anatomy_in(motion).is_lying(motion.positions()).any())


def mapped_to_skeleton(motion: Motion, skeleton: Skeleton, motion_name: str) -> Motion:
    """Maps a motion to a skeleton of the same rig, whose units and joint order may differ."""
    joint_index_by_name = {
        name.casefold(): joint_index for joint_index, name in enumerate(motion.skeleton.names)
    }
    advice = "Export every BVH file from the same rig."
    if missing_joints := [
        name for name in skeleton.names if name.casefold() not in joint_index_by_name
    ]:
        raise AnimeGamerError(
            f"{motion_name} has another skeleton than the other motions: it lacks the joint "
            f"{quoted(missing_joints[0])}. {advice}"
        )
    joint_order = [joint_index_by_name[name.casefold()] for name in skeleton.names]
    source_offsets, target_offsets = (
        torch.tensor(motion.skeleton.offsets)[joint_order],
        torch.tensor(skeleton.offsets),
    )
    if (
        F.cosine_similarity(source_offsets.flatten(), target_offsets.flatten(), dim=0)
        < _MIN_REST_POSE_COSINE
    ):
        raise AnimeGamerError(
            f"{motion_name} has the same joints as the other motions, but in another rest pose. "
            f"{advice}"
        )
    source_bone_length = float(source_offsets.norm(dim=1).sum())
    motion = with_y_up(motion)
    root = motion.root
    if motion.offsets is not None:  # The bones become rigid, so the root takes over their travel.
        pelvis = anatomy_in(motion).pelvis
        rigid_positions = motion.skeleton.forward_kinematics(motion.rotations)[1]
        root = motion.positions()[:, pelvis] - rigid_positions[:, pelvis]
    root = root * skeleton.total_bone_length / max(source_bone_length, 1e-9)
    rotations = motion.rotations[:, joint_order]
    return replace(motion, skeleton=skeleton, rotations=rotations, root=root, offsets=None)
