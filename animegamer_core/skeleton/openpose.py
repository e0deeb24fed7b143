"""Projects a motion through a camera to OpenPose's 18 keypoints, and draws them."""

import colorsys
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor
from torch.nn import functional as F

from ..media.pictures import Pixels
from .anatomy import Anatomy, anatomy_in, with_y_up
from .motion import Motion, aligned_on_average, rotation_about_y

# The limbs are in OpenPose's order, which gives each its colour.
_LIMBS = (
    *((1, 2), (1, 5), (2, 3), (3, 4), (5, 6), (6, 7), (1, 8), (8, 9), (9, 10), (1, 11)),
    *((11, 12), (12, 13), (1, 0), (0, 14), (14, 16), (0, 15), (15, 17)),
)
_COLOURS = [
    np.array(colorsys.hsv_to_rgb(index / 18, 1, 255)).round().astype(int) for index in range(18)
]
# The nose, eyes and ears (right first), in metres left, up and forward of the head's joint.
_FACE_OFFSETS = torch.tensor(
    [[0, 0.06, 0.11], [-0.035, 0.1, 0.09], [0.035, 0.1, 0.09], [-0.075, 0.08, 0], [0.075, 0.08, 0]]
)
_FACE_POINT_INDICES = [0, 14, 15, 16, 17]
_CAMERA_DISTANCE, _VIEW_HEIGHT = 6.0, 2.4  # in metres
_NEAR_PLANE = 0.3
_WIDTH_MARGIN, _HEIGHT_MARGIN = 1.1, 1.02
_MAX_JUMP_HEIGHT = 0.75  # in metres; feet that rise or drop further have left the floor behind
_HEIGHT_SMOOTHING_SECONDS, _MAX_HEIGHT_LAG = 1.0, 0.15  # The lag is in metres.


@dataclass(frozen=True)
class Camera:
    width: int = 512
    height: int = 512
    angle: float = 35  # degrees round the body as it first stands, towards its left side
    tilt: float = 5  # degrees above the body
    zoom: float = 1
    follows: bool = True  # whether the camera moves with the body


def keypoints(motion: Motion, camera: Camera) -> Tensor:
    """Returns [frames, 18, 3]: each keypoint's x and y in pixels, and 1 if it is visible."""
    motion = with_y_up(motion.without_calibration_pose().with_tips_as_joints())
    anatomy = anatomy_in(motion)
    joint_positions = motion.positions() * anatomy.metres_per_unit
    is_lying = anatomy.is_lying(joint_positions)
    chest = _chest_rotations(anatomy, joint_positions, is_lying)
    face, normals = _face_points(motion, anatomy, chest)
    face = face + joint_positions[:, anatomy.head, None]
    (left_arm, right_arm), (left_leg, right_leg) = anatomy.arms, anatomy.legs
    neck = joint_positions[:, [left_arm[0], right_arm[0]]].mean(1, keepdim=True)
    limbs = joint_positions[:, [*right_arm, *left_arm, *right_leg, *left_leg]]
    points = torch.cat([face[:, :1], neck, limbs, face[:, 1:]], dim=1)

    pelvis = joint_positions[:, anatomy.pelvis, None]
    target = pelvis.clone() if camera.follows else pelvis.mean(0, keepdim=True)
    heights = joint_positions[:, anatomy.main_joints, 1]
    low, high = heights.aminmax()
    if camera.follows and heights.amin(1).max() - low > _MAX_JUMP_HEIGHT:
        target[:, 0, 1] = _followed_heights(heights, motion.fps)
    else:
        target[..., 1] = (low + 1).clamp((low + high) / 2, high)
    heading = _first_heading(anatomy, joint_positions, chest, is_lying)
    cos, sin = math.cos(math.radians(camera.tilt)), math.sin(math.radians(camera.tilt))
    tilt = torch.tensor([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    view_rotation = tilt @ rotation_about_y(-heading - math.radians(camera.angle))
    view_x, view_y, view_z = ((points - target) @ view_rotation.T).unbind(-1)
    # The camera stands back until it sees a fixed camera's whole path, a following camera's whole
    # height, and all of a figure that lies down.
    half_width = _VIEW_HEIGHT / 2 * camera.width / camera.height
    width_distance = _WIDTH_MARGIN * view_x.abs() * _CAMERA_DISTANCE / half_width + view_z
    height_distance = _HEIGHT_MARGIN * view_y.abs() * _CAMERA_DISTANCE / (_VIEW_HEIGHT / 2) + view_z
    needed_distances = torch.cat(
        [
            width_distance[is_lying | (not camera.follows)],
            height_distance[is_lying | camera.follows],
        ]
    )
    view_z = view_z - (needed_distances.max() - _CAMERA_DISTANCE).clamp(min=0)
    depth = _CAMERA_DISTANCE - view_z
    scale = (
        camera.zoom * camera.height / _VIEW_HEIGHT * _CAMERA_DISTANCE / depth.clamp(min=_NEAR_PLANE)
    )
    x, y = camera.width / 2 + view_x * scale, camera.height / 2 - view_y * scale
    is_visible = depth > _NEAR_PLANE
    # The head hides the points that face away.
    is_visible[:, _FACE_POINT_INDICES] &= (normals @ view_rotation.T)[..., 2] > -0.45
    return torch.stack([x, y, torch.ones_like(x)], dim=-1) * is_visible[..., None]


def draw_poses(points: Tensor, camera: Camera) -> Iterator[Pixels]:
    radius = max(min(camera.width, camera.height) / 128, 1.5)
    angles = np.linspace(0, math.tau, 24)[:, None]
    for pose in points.numpy():
        pen = ImageDraw.Draw(image := Image.new("RGB", (camera.width, camera.height)))
        for end_indices, colour in zip(_LIMBS, _COLOURS, strict=False):
            if pose[end_indices, 2].all():
                start, end = pose[end_indices, :2]
                long_axis = (end - start) / 2
                short_axis = (
                    long_axis[::-1] * (1, -1) * radius / max(float(np.hypot(*long_axis)), 1e-3)
                )
                outline = (
                    start + long_axis + np.cos(angles) * long_axis + np.sin(angles) * short_axis
                )
                pen.polygon(outline.flatten().tolist(), tuple((colour * 3 // 5).tolist()))
        for (x, y, is_visible), colour in zip(pose.tolist(), _COLOURS, strict=True):
            if is_visible:
                pen.ellipse(
                    (x - radius, y - radius, x + radius, y + radius), tuple(colour.tolist())
                )
        yield np.array(image)


def as_openpose(points: Tensor, camera: Camera) -> list[dict[str, object]]:
    """Returns OpenPose's JSON for each frame.

    Other tools expect a face and hands, so those are included as invisible points.
    """
    point_counts = {"face": 70, "hand_left": 21, "hand_right": 21}
    empty_keypoints = {
        f"{part}_keypoints_2d": [0.0] * 3 * count for part, count in point_counts.items()
    }
    canvas = {"canvas_width": camera.width, "canvas_height": camera.height}
    return [
        {**canvas, "people": [{"pose_keypoints_2d": pose.flatten().tolist(), **empty_keypoints}]}
        for pose in points
    ]


def _followed_heights(joint_heights: Tensor, fps: float) -> Tensor:
    """Returns the camera's height in each frame of a take that climbs or falls."""
    middles = (joint_heights.amin(1) + joint_heights.amax(1)) / 2
    # The camera doesn't bob with each step, but a fast fall must not outrun it.
    radius = round(_HEIGHT_SMOOTHING_SECONDS * fps / 2)
    padded = F.pad(middles[None], (radius, radius), mode="replicate")
    smoothed = F.avg_pool1d(padded, 2 * radius + 1, stride=1)[0]
    return middles + _MAX_HEIGHT_LAG * ((smoothed - middles) / _MAX_HEIGHT_LAG).tanh()


def _first_heading(anatomy: Anatomy, positions: Tensor, chest: Tensor, is_lying: Tensor) -> Tensor:
    """Returns the angle about Y that the body faces when it first stands, or else as it lies."""
    if not is_lying.all():
        return anatomy.headings(positions[~is_lying])[0]
    left, _, forward = chest[0].unbind(-1)
    if left[1].abs() > forward[1].abs():  # It lies on its side.
        return torch.atan2(forward[0], forward[2])
    return anatomy.headings(positions)[0]


def _chest_rotations(anatomy: Anatomy, positions: Tensor, is_lying: Tensor) -> Tensor:
    """Returns the chest's left, up and forward axes, as the columns of a matrix for each frame."""
    shoulders = positions[:, [arm[0] for arm in anatomy.arms]].mean(1)
    hips = positions[:, [leg[0] for leg in anatomy.legs]].mean(1)
    pelvis = positions[:, anatomy.pelvis]
    # The joint that carries the body may be on the floor, or high up the back.
    is_at_hips = (pelvis - hips).norm(dim=-1).mean() < (shoulders - hips).norm(dim=-1).mean() / 4
    up = F.normalize(shoulders - (pelvis if is_at_hips else hips), dim=-1)
    left = anatomy.left_directions(positions)
    left[~is_lying, 1] = 0  # Someone on their feet holds their head level.
    forward = F.normalize(left.cross(up, dim=-1), dim=-1)
    return torch.stack([up.cross(forward, dim=-1), up, forward], -1)


def _face_points(motion: Motion, anatomy: Anatomy, chest: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the face's keypoints relative to the head, and the direction that each faces.

    Rigs don't agree on which of a head's axes is its front, so the head is taken to sit square on
    the chest on average.
    """
    global_rotations, _ = motion.skeleton.forward_kinematics(motion.rotations)
    face_rotations = aligned_on_average(global_rotations[:, anatomy.head], chest)
    offsets = _FACE_OFFSETS + torch.tensor([0, anatomy.head_rise, 0])
    normals = F.normalize(_FACE_OFFSETS * torch.tensor([1, 0, 1]), dim=-1)
    return offsets @ face_rotations.mT, normals @ face_rotations.mT
