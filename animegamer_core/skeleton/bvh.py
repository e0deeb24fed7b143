"""Reads and writes motions as BVH files, for Blender and motion capture tools."""

import math
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from ..errors import AnimeGamerError, quoted
from ..files import write_bytes
from ..new_files import earlier_file_kept
from ..script.text_files import check_size, decode_text, read_bytes
from .anatomy import anatomy_in
from .bvh_parser import BvhFile, BvhJoint, parse_bvh
from .motion import Motion, Point3D, Skeleton

MAX_BYTES = 50 * 10**6
_EULER_ORDER = "ZXY"
_MIN_TRAVEL = 1e-3  # of the longest bone; less is an exporter's rounding
_FBX_SIGNATURES = b"Kaydara FBX Binary", b"; FBX"
_CALIBRATION_SEARCH_FRAME_COUNT, _MIN_STEP_COUNT = 20, 4
# The jump from a calibration pose is faster than a body moves, and than the take that follows.
_MIN_JUMP_RADII_PER_SECOND, _MIN_JUMP_TO_STEP = 10, 5
# At a low frame rate the jump is no longer, and the take's own steps come nearer to it.
_MIN_JUMP_FPS, _MIN_FIRST_JUMP_TO_STEP = 30, 2
_MAX_REST_ERROR = 0.02  # in a rotation matrix, which is about a degree
_MAX_STRAIGHT_BEND, _MIN_ARM_SPREAD = math.radians(30), math.radians(30)


def read_bvh(path: Path) -> Motion:
    return read_bvh_with_remarks(path)[0]


def read_bvh_with_remarks(path: Path) -> tuple[Motion, list[str]]:
    """Returns the motion, and what its user should know of how the file was read."""
    text = _read_bvh_text(path)
    try:
        motion = _to_motion(bvh := parse_bvh(text))
    except AnimeGamerError as error:
        raise AnimeGamerError(
            f"{path.name}: {error} Correct the file, or export it again."
        ) from error
    remarks = []
    if bvh.has_cut_last_row:
        remarks.append(
            "The BVH file's last row is cut short, so it was left out. The motion ends at frame "
            f"{len(motion)}."
        )
    if len(motion) + bvh.has_cut_last_row != bvh.declared_frame_count:
        remarks.append(
            f"The BVH file's header says {bvh.declared_frame_count} frames, but the file has "
            f"{len(motion)}. All of them were read."
        )
    if motion.calibration_frame_count:
        remarks.append(
            "The BVH file begins with a calibration pose, so the motion starts at frame "
            f"{motion.calibration_frame_count + 1}. Only Save BVH keeps that pose."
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


def _read_bvh_text(path: Path) -> str:
    data = read_bytes(path, MAX_BYTES)
    advice = "Open it in Blender or in the tool that made it, and export it as BVH."
    if data.startswith(_FBX_SIGNATURES):
        raise AnimeGamerError(f"{path.name} is an FBX file, not a BVH file. {advice}")
    check_size(data, path.name, MAX_BYTES)
    if data.startswith(b"HIERARCHY"):  # A write that was cut short may leave zeros at the end.
        data = data.rstrip(b"\0")
    try:
        return decode_text(data, path.name, MAX_BYTES).text
    except AnimeGamerError as error:  # Its advice, to save the file as text, can't help here.
        raise AnimeGamerError(f"{path.name} is a binary file, not a BVH file. {advice}") from error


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
                raise AnimeGamerError(
                    f"the joint {quoted(joint.name)} has a scale other than 1, which can't be read."
                )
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
    start = motion[:_CALIBRATION_SEARCH_FRAME_COUNT]
    if len(start) <= _MIN_STEP_COUNT:
        return 0
    positions = start.positions()
    poses = positions - positions.mean(1, keepdim=True)
    steps, pose_steps = (each.diff(dim=0).norm(dim=-1).amax(1) for each in (positions, poses))
    radius = poses[-1].norm(dim=-1).max()
    min_jump = _MIN_JUMP_RADII_PER_SECOND * radius / max(motion.fps, _MIN_JUMP_FPS)
    is_jump = (steps > min_jump) & (steps > _MIN_JUMP_TO_STEP * steps.median())
    is_jump[0] |= pose_steps[0] > min_jump.maximum(_MIN_FIRST_JUMP_TO_STEP * pose_steps.median())
    # A punch is as sudden as that jump, so the pose itself must be one for calibration.
    if not (is_jump[0] and _starts_in_calibration_pose(start)):
        return 0
    return int(is_jump.cumprod(0).sum())


def _starts_in_calibration_pose(motion: Motion) -> bool:
    """Tells whether the first pose is the rig's rest pose, a T-pose or an A-pose."""
    is_at_rest = (motion.rotations[0, 1:] - torch.eye(3)).abs() < _MAX_REST_ERROR
    if is_at_rest.all():
        return True
    motion = motion.with_tips_as_joints()
    try:
        anatomy = anatomy_in(motion)
    except AnimeGamerError:  # Only a human figure has a T-pose.
        return False
    limbs = motion[:1].positions()[0, torch.tensor([*anatomy.arms, *anatomy.legs])]
    upper_bones, lower_bones = limbs.diff(dim=1).unbind(1)
    left_arm, right_arm, left_leg, right_leg = F.normalize(limbs[:, 2] - limbs[:, 0], dim=-1)
    left = F.normalize(limbs[0, 0] - limbs[1, 0], dim=-1)
    min_cosine = math.cos(_MAX_STRAIGHT_BEND)
    return bool(
        F.cosine_similarity(upper_bones, lower_bones).min() > min_cosine
        and left_leg @ right_leg > min_cosine
        and (left_arm @ left).minimum(-right_arm @ left) > math.sin(_MIN_ARM_SPREAD)
        and (left_arm - 2 * (left_arm @ left) * left) @ right_arm > min_cosine  # They mirror.
    )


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
