"""A skeleton, and its rotations and travel over time."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

Point3D = tuple[float, float, float]
UpAxis = Literal["Y", "Z"]


@dataclass(frozen=True)
class Skeleton:
    names: tuple[str, ...]  # of the joints
    parents: tuple[int, ...]  # Each joint comes before its children. The root's parent is -1.
    offsets: tuple[Point3D, ...]  # from each joint's parent, at rest
    # The offsets of BVH's end sites, each with its joint.
    tips: tuple[tuple[int, Point3D], ...] = ()

    def __post_init__(self) -> None:
        parents_come_first = all(
            (0 <= parent_index < joint_index) == (joint_index > 0)
            for joint_index, parent_index in enumerate(self.parents)
        )
        if not (
            parents_come_first and len(self.names) == len(self.parents) == len(self.offsets) > 0
        ):
            raise ValueError("the skeleton's joints don't form a tree")

    @property
    def total_bone_length(self) -> float:
        return sum(math.hypot(*offset) for offset in self.offsets[1:])

    def children(self, joint: int) -> list[int]:
        return [child for child, parent in enumerate(self.parents) if parent == joint]

    def path_to(self, joint: int) -> list[int]:
        """Returns the joints from the root to this one."""
        path = [joint]
        while path[-1]:
            path.append(self.parents[path[-1]])
        return path[::-1]

    def common_ancestor(self, *joints: int) -> int:
        return max(set.intersection(*(set(self.path_to(joint)) for joint in joints)))

    def forward_kinematics(
        self, rotations: Tensor, offsets: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Turns local rotations, [..., joints, 3, 3], into global rotations and joint positions.

        `offsets`, [..., joints, 3], takes the place of the skeleton's own.
        """
        local_rotations = rotations.unbind(-3)
        rest_offsets = rotations.new_tensor(self.offsets)
        global_rotations, positions = (
            [local_rotations[0]],
            [torch.zeros_like(local_rotations[0][..., 0])],
        )
        for joint_index, parent_index in enumerate(self.parents[1:], start=1):
            global_rotations.append(global_rotations[parent_index] @ local_rotations[joint_index])
            parent_rotation = global_rotations[parent_index]
            bone = (
                parent_rotation @ rest_offsets[joint_index]
                if offsets is None
                else (parent_rotation @ offsets[..., joint_index, :, None])[..., 0]
            )
            positions.append(positions[parent_index] + bone)
        return torch.stack(global_rotations, -3), torch.stack(positions, -2)


@dataclass(frozen=True, eq=False)
class Motion:
    """A skeleton's animation."""

    skeleton: Skeleton
    rotations: Tensor  # [frames, joints, 3, 3], each relative to its parent
    root: Tensor  # the root's position, [frames, 3]
    fps: float
    credit: str = ""  # the licence notice of the model that made it, if one did
    # Each joint's offset in each frame, [frames, joints, 3], if a bone slides or stretches.
    offsets: Tensor | None = None
    up_axis: UpAxis | None = None  # None leaves it to be guessed
    calibration_frame_count: int = 0  # of a T-pose before the take, and of the jump from it

    def __len__(self) -> int:
        return len(self.root)

    def __getitem__(self, frame_slice: slice) -> "Motion":
        frames = range(len(self))[frame_slice]
        calibration_frame_count = sum(frame < self.calibration_frame_count for frame in frames[:-1])
        return replace(
            self,
            rotations=self.rotations[frame_slice],
            root=self.root[frame_slice],
            offsets=None if self.offsets is None else self.offsets[frame_slice],
            calibration_frame_count=calibration_frame_count,
        )

    @property
    def seconds(self) -> float:
        return len(self) / self.fps

    def positions(self) -> Tensor:
        return (
            self.skeleton.forward_kinematics(self.rotations, self.offsets)[1] + self.root[:, None]
        )

    def at_rate(self, fps: float, tempo: float = 1) -> "Motion":
        frame_step = tempo * self.fps / fps
        return self.at_frames(
            torch.arange(int((len(self) - 1) / frame_step + 1e-3) + 1) * frame_step, fps
        )

    def at_frames(self, frame_positions: Tensor, fps: float) -> "Motion":
        """Interpolates the motion at fractional frame numbers, holding the pose past each end.

        A calibration pose counts as being before the start.
        """
        frame_positions = frame_positions.clamp(self.calibration_frame_count, len(self) - 1)
        floor_indices, ceil_indices = frame_positions.floor().long(), frame_positions.ceil().long()
        fraction = frame_positions.frac()[:, None]
        rotations_6d = to_6d(self.rotations)
        rotations = from_6d(
            rotations_6d[floor_indices].lerp(rotations_6d[ceil_indices], fraction[..., None])
        )
        root = self.root[floor_indices].lerp(self.root[ceil_indices], fraction)
        if (offsets := self.offsets) is not None:
            offsets = offsets[floor_indices].lerp(offsets[ceil_indices], fraction[..., None])
        return replace(
            self,
            rotations=rotations,
            root=root,
            fps=fps,
            offsets=offsets,
            calibration_frame_count=0,
        )

    def without_calibration_pose(self) -> "Motion":
        """Shows the take's own first pose in its place, so that the timing stays."""
        if not self.calibration_frame_count:
            return self
        return self.at_frames(torch.arange(len(self)).float(), self.fps)

    def with_tips_as_joints(self) -> "Motion":
        """Makes a joint of each end site, since in a small rig one may be a hand or a foot."""
        skeleton = self.skeleton
        if not (tips := {joint: offset for joint, offset in skeleton.tips if any(offset)}):
            return self
        extended_skeleton = Skeleton(
            (*skeleton.names, *(f"{skeleton.names[joint]}_End" for joint in tips)),
            (*skeleton.parents, *tips),
            (*skeleton.offsets, *tips.values()),
        )
        rotations = torch.cat([self.rotations, torch.eye(3).expand(len(self), len(tips), 3, 3)], 1)
        if (offsets := self.offsets) is not None:
            tip_offsets = offsets.new_tensor(list(tips.values())).expand(len(self), -1, -1)
            offsets = torch.cat([offsets, tip_offsets], 1)
        return replace(self, skeleton=extended_skeleton, rotations=rotations, offsets=offsets)

    def rotated(self, rotation: Tensor) -> "Motion":
        """Returns the motion rotated about the origin."""
        rotations = torch.cat([rotation @ self.rotations[:, :1], self.rotations[:, 1:]], dim=1)
        return replace(self, rotations=rotations, root=self.root @ rotation.T)


def to_6d(rotations: Tensor) -> Tensor:
    """Returns a rotation's first two rows, which unlike angles never jump (Zhou et al., 2019)."""
    return rotations[..., :2, :].flatten(-2)


def from_6d(rotations_6d: Tensor) -> Tensor:
    first_row = F.normalize(rotations_6d[..., :3], dim=-1)
    second_row = (
        rotations_6d[..., 3:]
        - (first_row * rotations_6d[..., 3:]).sum(-1, keepdim=True) * first_row
    )
    second_row = F.normalize(second_row, dim=-1)
    return torch.stack([first_row, second_row, first_row.cross(second_row, dim=-1)], dim=-2)


def aligned_on_average(rotations: Tensor, targets: Tensor) -> Tensor:
    """Changes a joint's own axes, once for all frames, to bring it nearest the targets."""
    svd_u, _, svd_vh = torch.linalg.svd((rotations.mT @ targets).mean(0))
    svd_u[:, -1] *= torch.linalg.det(svd_u @ svd_vh).sign()  # The nearest may be a reflection.
    aligned: Tensor = rotations @ svd_u @ svd_vh
    return aligned


def rotation_about_y(angles: Tensor) -> Tensor:
    cos, sin, zero = angles.cos(), angles.sin(), torch.zeros_like(angles)
    entries = cos, zero, sin, zero, zero + 1, zero, -sin, zero, cos
    return torch.stack(entries, dim=-1).view(*angles.shape, 3, 3)
