"""Reads and writes motions as BVH files, for Blender and motion capture tools."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..errors import AnimeGamerError, quoted
from ..files import write_bytes
from ..new_files import earlier_file_kept
from ..script.text_files import read_text
from .bvh_parser import BvhFile, BvhJoint, parse_bvh
from .motion import Motion, Point3D, Skeleton

MAX_BYTES = 50 * 10**6
_EULER_ORDER = "ZXY"
_MIN_TRAVEL = 1e-3  # of the longest bone; less is an exporter's rounding
_CALIBRATION_SEARCH_FRAME_COUNT = 20
# The jump from a calibration pose is faster than a body moves, and than the take that follows.
_MIN_JUMP_RADII_PER_SECOND, _MIN_JUMP_TO_STEP = 10, 5


def read_bvh(path: Path) -> Motion:
    return read_bvh_with_remarks(path)[0]


def read_bvh_with_remarks(path: Path) -> tuple[Motion, list[str]]:
    """Returns the motion, and what its user should know of how the file was read."""
    text = read_text(path, MAX_BYTES).text
    try:
        motion = _to_motion(bvh := parse_bvh(text))
    except AnimeGamerError as error:
        raise AnimeGamerError(
            f"{path.name}: {error} Correct the file, or export it again."
        ) from error
    remarks = []
    if len(motion) != bvh.declared_frame_count:
        remarks.append(
            f"The header says {bvh.declared_frame_count} frames, but the file has {len(motion)}. "
            "All of them were read."
        )
    if motion.calibration_frame_count:
        remarks.append(
            f"The take starts at frame {motion.calibration_frame_count + 1}. The calibration pose "
            "before it is kept only by Save BVH."
        )
    return motion, remarks


def write_bvh(path: Path, motion: Motion) -> None:
    from scipy.spatial.transform import Rotation

    joint_indices = sorted(range(len(motion.skeleton.names)), key=motion.skeleton.path_to)
    matrices = motion.rotations[:, joint_indices].flatten(0, 1).double().numpy()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # The rotation is still correct.
        angles = Rotation.from_matrix(matrices).as_euler(_EULER_ORDER, degrees=True)
    # The angles are unwrapped, or an editor would spin a joint the long way between two frames.
    angles = np.unwrap(angles.reshape(len(motion), -1), period=360, axis=0)
    positions = _positions_by_joint(motion)
    columns = []
    for joint, joint_angles in zip(
        joint_indices, np.hsplit(angles, len(joint_indices)), strict=True
    ):
        columns += (
            [positions[joint].numpy(), joint_angles] if joint in positions else [joint_angles]
        )
    frame_lines = (" ".join(f"{x:.5f}" for x in row) for row in np.hstack(columns))
    hierarchy_lines = _hierarchy_lines(motion.skeleton, joint_indices, set(positions))
    header = "MOTION", f"Frames: {len(motion)}", f"Frame Time: {1 / motion.fps:.7f}"
    lines = "HIERARCHY", *hierarchy_lines, *header, *frame_lines, ""
    write_bytes(path, "\n".join(lines).encode())
    if motion.credit:  # A BVH file has no place for a licence notice.
        notice_path, notice = path.with_name(f"{path.stem} licence.txt"), f"{motion.credit}\n"
        if not notice_path.is_file() or notice_path.read_bytes() != notice.encode():
            with earlier_file_kept(notice_path):
                write_bytes(notice_path, notice.encode())


def _to_motion(bvh: BvhFile) -> Motion:
    positions, rotations = _local_transforms(bvh)
    translations = torch.from_numpy(positions).float()
    root_index, root_positions = 0, translations[:, 0]
    if _hips_are_real_root(bvh.joints, positions):
        root_index = 1
        root_positions = root_positions + (rotations[:, 0] @ translations[:, 1, :, None])[..., 0]
        rotations[:, 1] = rotations[:, 0] @ rotations[:, 1]
    offsets = np.median(positions[:, root_index + 1 :], axis=0).tolist()
    skeleton = Skeleton(
        tuple(joint.name for joint in bvh.joints[root_index:]),
        (-1, *(joint.parent_index - root_index for joint in bvh.joints[root_index + 1 :])),
        ((0.0, 0.0, 0.0), *((x, y, z) for x, y, z in offsets)),
        tuple(
            (joint - root_index, offset) for joint, offset in bvh.end_sites if joint >= root_index
        ),
    )
    motion = Motion(
        skeleton, rotations[:, root_index:], root_positions, round(1 / bvh.frame_seconds, 3)
    )
    travels = np.ptp(positions[:, root_index:], axis=0).max(1)
    is_sliding = torch.from_numpy(travels > _MIN_TRAVEL * np.abs(skeleton.offsets).max())
    is_sliding[0] = False
    if is_sliding.any():
        rest_offsets = torch.tensor(skeleton.offsets)
        frame_offsets = translations[:, root_index:].where(is_sliding[:, None], rest_offsets)
        motion = replace(motion, offsets=frame_offsets)
    return replace(motion, calibration_frame_count=_calibration_frame_count(motion))


def _local_transforms(bvh: BvhFile) -> tuple[NDArray[np.float64], Tensor]:
    """Returns each frame's joint positions and rotation matrices, relative to their parents."""
    from scipy.spatial.transform import Rotation

    columns, offsets = (
        iter(np.array(bvh.frames).T),
        np.array([joint.offset for joint in bvh.joints]),
    )
    positions = np.tile(offsets, (len(bvh.frames), 1, 1))
    has_channel = np.zeros_like(offsets, dtype=bool)
    rotations = torch.eye(3).repeat(len(bvh.frames), len(bvh.joints), 1, 1)
    for index, joint in enumerate(bvh.joints):
        angles_by_axis = {}
        for channel in joint.channels:
            axis, kind, values = channel[0], channel[1:], next(columns)
            if kind == "rotation":
                angles_by_axis[axis] = values
            elif kind == "position":
                positions[:, index, "XYZ".index(axis)] = values
                has_channel[index, "XYZ".index(axis)] = True
            elif not np.allclose(values, 1, atol=0.01):
                raise AnimeGamerError(f"the joint {quoted(joint.name)} has a scale other than 1.")
        if angles_by_axis:
            angles = np.stack(list(angles_by_axis.values()), axis=1)
            rotation = Rotation.from_euler("".join(angles_by_axis), angles, degrees=True)
            rotations[:, index] = torch.from_numpy(rotation.as_matrix())
    # Most tools write a position in place of the offset. Some add it, so that it is mostly zero.
    is_bone = has_channel.all(1) & offsets.any(1) & (np.arange(len(offsets)) > 0)
    is_zero = np.abs(positions).mean(0).max(1) < 0.1 * np.abs(offsets).max(1)
    if (is_bone & is_zero).sum() > max(is_bone.sum() / 2, 1):
        positions += offsets * has_channel
    return positions, rotations


def _hips_are_real_root(joints: list[BvhJoint], positions: NDArray[np.float64]) -> bool:
    """Tells whether the file's root only stands on the floor, with travelling hips hung from it."""
    if [joint.parent_index for joint in joints].count(0) != 1 or not any(
        channel.endswith("position") for channel in joints[1].channels
    ):
        return False
    root_range, hips_range = np.ptp(positions[:, :2], axis=0).max(1)
    longest_offset = np.abs([joint.offset for joint in joints]).max()
    return bool(hips_range > _MIN_TRAVEL * longest_offset or not root_range)


def _calibration_frame_count(motion: Motion) -> int:
    """Counts the frames in which the body jumps from the T-pose that many tools put first."""
    positions = motion[:_CALIBRATION_SEARCH_FRAME_COUNT].positions()
    steps = positions.diff(dim=0).norm(dim=-1).amax(1)
    if len(steps) < _CALIBRATION_SEARCH_FRAME_COUNT // 2:
        return 0
    radius = (positions[-1] - positions[-1].mean(0)).norm(dim=-1).max()
    is_jump = (steps * motion.fps > _MIN_JUMP_RADII_PER_SECOND * radius) & (
        steps > _MIN_JUMP_TO_STEP * steps.median()
    )
    return int(is_jump.cumprod(0).sum())


def _positions_by_joint(motion: Motion) -> dict[int, Tensor]:
    """Returns the position channels of the root, and of each joint that slides."""
    if motion.offsets is None:
        return {0: motion.root}
    is_sliding = (motion.offsets != motion.offsets[0]).any(2).any(0)
    sliding_joints = is_sliding.nonzero().flatten().tolist()
    return {joint: motion.offsets[:, joint] for joint in sliding_joints} | {0: motion.root}


def _hierarchy_lines(
    skeleton: Skeleton, joints_depth_first: list[int], positioned_joints: set[int]
) -> list[str]:
    def block_lines(title: str, offset: Point3D, *body_lines: str) -> list[str]:
        lines = "OFFSET " + " ".join(f"{x:.6f}" for x in offset), *body_lines
        return [title, "{", *(f"\t{line}" for line in lines), "}"]

    blocks: dict[int, list[str]] = {}
    for joint in reversed(joints_depth_first):
        channels = [f"{axis}position" for axis in "XYZ" if joint in positioned_joints]
        channels += [f"{axis}rotation" for axis in _EULER_ORDER]
        child_lines = [line for child in skeleton.children(joint) for line in blocks.pop(child)]
        blocks[joint] = block_lines(
            f"{'JOINT' if joint else 'ROOT'} {skeleton.names[joint]}",
            skeleton.offsets[joint],
            f"CHANNELS {len(channels)} {' '.join(channels)}",
            *(child_lines or block_lines("End Site", dict(skeleton.tips).get(joint, (0, 0, 0)))),
        )
    return blocks[0]
