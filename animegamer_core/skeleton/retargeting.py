"""Moves a take from one human rig to another, by the directions of its trunk and limbs.

Rigs agree on neither their rest poses nor their joints' axes, so rotations can't be copied. Each
part of the body is given an orientation that follows from joint positions alone, and the target's
part is turned from its orientation in a neutral pose to the one that it has in the take.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import AnimeGamerError
from .anatomy import Anatomy, Limb, anatomy_in, anatomy_of, mapped_to_skeleton, with_y_up
from .motion import Motion, Skeleton, aligned_on_average, from_6d, to_6d

_STEADY_HINGE_WEIGHT = 0.5  # against the sine of a limb's bend, which vanishes as it straightens
_FLOOR_QUANTILE = 0.1
_SAME_REST_POSE_COSINE = 0.99


@dataclass(frozen=True)
class _Body:
    anatomy: Anatomy
    parents: tuple[int, ...]
    rotations: Tensor  # global, [frames, joints, 3, 3]
    positions: Tensor

    @classmethod
    def of(cls, motion: Motion, anatomy: Anatomy) -> "_Body":
        rotations, _ = motion.skeleton.forward_kinematics(motion.rotations)
        return cls(anatomy, motion.skeleton.parents, rotations, motion.positions())

    def bone(self, start: int, end: int) -> Tensor:
        return F.normalize(self.positions[:, end] - self.positions[:, start], dim=-1)

    def centre(self, limbs: tuple[Limb, Limb]) -> Tensor:
        return self.positions[:, [limb[0] for limb in limbs]].mean(1)

    def leg_length(self) -> float:
        bones = self.positions[:, self.anatomy.legs[0]].diff(dim=1)
        return float(bones.norm(dim=-1).sum(1).mean())

    def trunk_orientation(self, limbs: tuple[Limb, Limb]) -> Tensor:
        """The axes are up, left and back, for the hips or for the shoulders."""
        up = self.centre(self.anatomy.arms) - self.centre(self.anatomy.legs)
        return _orientation(up, self.bone(limbs[1][0], limbs[0][0]))

    def hinge(self, limb: Limb, usual_bend: Tensor) -> Tensor:
        """Returns the axis of an elbow or a knee, even where the limb is straight."""
        upper, lower = self.bone(*limb[:2]), self.bone(*limb[1:])
        bend_axis = upper.cross(lower, dim=-1)
        evidence = bend_axis + 0.15 * upper.cross(usual_bend, dim=-1)
        upper_rotations = self.rotations[:, self.parents[limb[1]]]
        local_axis = F.normalize((upper_rotations.mT @ evidence[..., None]).mean(0), dim=0)
        return bend_axis + _STEADY_HINGE_WEIGHT * (upper_rotations @ local_axis)[..., 0]

    def orientations(self) -> dict[tuple[str, int], Tensor]:
        """Returns each part's orientation in each frame, by its name and side."""
        anatomy = self.anatomy
        hips, chest = self.trunk_orientation(anatomy.legs), self.trunk_orientation(anatomy.arms)
        parts = {("hips", 0): hips, ("chest", 0): chest}
        for side, (arm, leg) in enumerate(zip(anatomy.arms, anatomy.legs, strict=True)):
            elbow_axis, knee_axis = self.hinge(arm, -chest[..., 2]), self.hinge(leg, hips[..., 2])
            parts["upper arm", side] = _orientation(self.bone(*arm[:2]), elbow_axis)
            parts["forearm", side] = _orientation(self.bone(*arm[1:]), elbow_axis)
            parts["thigh", side] = _orientation(self.bone(*leg[:2]), knee_axis)
            parts["shin", side] = _orientation(self.bone(*leg[1:]), knee_axis)
            ankle, toes = anatomy.soles[2 * side : 2 * side + 2]
            if toes != ankle:
                parts["foot", side] = _orientation(self.bone(ankle, toes), knee_axis)
        return parts


def retargeted(motion: Motion, neutral_pose: Motion, motion_name: str) -> Motion:
    """Returns a motion on the rig of `neutral_pose`, which is one frame of a figure standing."""
    skeleton, motion = neutral_pose.skeleton, motion.without_calibration_pose()
    try:
        if _is_same_rig(motion.skeleton, skeleton):
            return mapped_to_skeleton(motion, skeleton, motion_name)
        motion = with_y_up(motion.with_tips_as_joints())
        source = _Body.of(motion, anatomy_in(motion))
    except AnimeGamerError as error:
        raise AnimeGamerError(f"{motion_name} can't be used. {error}") from error
    neutral = _Body.of(neutral_pose, anatomy_of(skeleton))
    global_rotations = _turns(source, neutral, skeleton) @ neutral.rotations
    rotations = global_rotations.clone()
    rotations[:, 1:] = global_rotations[:, skeleton.parents[1:]].mT @ global_rotations[:, 1:]

    positions = skeleton.forward_kinematics(rotations)[1]
    hips = source.centre(source.anatomy.legs) * neutral.leg_length() / source.leg_length()
    root = hips - positions[:, [leg[0] for leg in neutral.anatomy.legs]].mean(1)
    joints = neutral.anatomy.main_joints
    floor = (positions[:, joints, 1].amin(1) + root[:, 1]).quantile(_FLOOR_QUANTILE)
    root[:, 1] += neutral.positions[:, joints, 1].min() - floor
    return Motion(skeleton, rotations, root, motion.fps, motion.credit, up_axis="Y")


def _is_same_rig(source: Skeleton, target: Skeleton) -> bool:
    """Tells whether every bone of the target is in the source, with its name and its direction."""

    def bones(skeleton: Skeleton) -> dict[tuple[str, str], tuple[float, ...]]:
        names = [name.casefold() for name in skeleton.names]
        joints = zip(names[1:], skeleton.parents[1:], skeleton.offsets[1:], strict=True)
        return {(names[parent], name): offset for name, parent, offset in joints}

    source_bones, target_bones = bones(source), bones(target)
    if source.names[0].casefold() != target.names[0].casefold() or (
        target_bones.keys() - source_bones.keys()
    ):
        return False
    offsets = torch.tensor([[source_bones[bone], target_bones[bone]] for bone in target_bones])
    return bool(
        F.cosine_similarity(offsets[:, 0].flatten(), offsets[:, 1].flatten(), dim=0)
        > _SAME_REST_POSE_COSINE
    )


def _turns(source: _Body, neutral: _Body, skeleton: Skeleton) -> Tensor:
    """Returns how each joint of the target is turned in space from its neutral pose."""
    source_parts, neutral_parts = source.orientations(), neutral.orientations()
    part_turns = {
        part: orientation @ neutral_parts[part].mT
        for part, orientation in source_parts.items()
        if part in neutral_parts
    }

    def end_turn(source_joint: int, part: tuple[str, int]) -> Tensor:
        """No bone shows how a head or a hand faces, so it is taken to be neutral on average."""
        return aligned_on_average(source.rotations[:, source_joint], part_turns[part])

    target, turns = neutral.anatomy, {0: part_turns["hips", 0]}
    chest = skeleton.common_ancestor(target.arms[0][0], target.arms[1][0])
    for start, end, end_rotation in (
        (target.pelvis, chest, part_turns["chest", 0]),
        (chest, target.head, end_turn(source.anatomy.head, ("chest", 0))),
    ):  # The joints of the spine share its twist, and so do those of the neck.
        joints = skeleton.path_to(end)[len(skeleton.path_to(start)) :]
        start_6d = to_6d(turns.get(start, turns[0]))
        for count, joint in enumerate(joints, start=1):
            turns[joint] = from_6d(start_6d.lerp(to_6d(end_rotation), count / len(joints)))
    for side, (arm, leg) in enumerate(zip(target.arms, target.legs, strict=True)):
        turns[arm[0]], turns[arm[1]] = part_turns["upper arm", side], part_turns["forearm", side]
        turns[arm[2]] = end_turn(source.anatomy.arms[side][2], ("forearm", side))
        turns[leg[0]], turns[leg[1]] = part_turns["thigh", side], part_turns["shin", side]
        toeless_turn = end_turn(source.anatomy.legs[side][2], ("shin", side))
        turns[leg[2]] = part_turns.get(("foot", side), toeless_turn)
    for joint, parent in enumerate(skeleton.parents[1:], start=1):
        turns.setdefault(joint, turns[parent])
    return torch.stack([turns[joint] for joint in range(len(skeleton.parents))], dim=1)


def _orientation(first_axis: Tensor, second_axis: Tensor) -> Tensor:
    """Returns the rotation whose first column is one axis, and whose second is near the other."""
    return from_6d(torch.cat([first_axis, second_axis], dim=-1)).mT
