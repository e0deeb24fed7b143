"""A motion through a camera, as OpenPose's 18 points and as its pictures."""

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
from .anatomy import anatomy_of, upright
from .motion import Motion, about_y

# In OpenPose's order, which gives each its colour.
_LIMBS = (
    *((1, 2), (1, 5), (2, 3), (3, 4), (5, 6), (6, 7), (1, 8), (8, 9), (9, 10), (1, 11)),
    *((11, 12), (12, 13), (1, 0), (0, 14), (14, 16), (0, 15), (15, 17)),
)
_COLOURS = [np.array(colorsys.hsv_to_rgb(n / 18, 1, 255)).round().astype(int) for n in range(18)]
# From the head's joint, in metres to its left, up and forward: nose, eyes and ears, right first.
_FACE = torch.tensor(
    [[0, 0.06, 0.11], [-0.035, 0.1, 0.09], [0.035, 0.1, 0.09], [-0.075, 0.08, 0], [0.075, 0.08, 0]]
)
_FACE_POINTS = [0, 14, 15, 16, 17]
_DISTANCE, _VIEW = 6.0, 2.4  # metres: to the camera, and from the bottom of the picture to its top
_NEAREST = 0.3


@dataclass(frozen=True)
class Camera:
    width: int = 512
    height: int = 512
    angle: float = 35  # degrees round the body as it first stands, towards its left
    tilt: float = 5  # degrees above it
    zoom: float = 1
    follows: bool = True


def keypoints(motion: Motion, camera: Camera) -> Tensor:
    """[frames, 18, 3]: x and y in pixels, and 1 if the point is seen."""
    motion = upright(motion)
    body = anatomy_of(motion.skeleton)
    joints = motion.positions() * body.metres
    headings = body.headings(joints)
    face, normals = _face(motion, headings)
    face = face + joints[:, body.head, None]
    (left_arm, right_arm), (left_leg, right_leg) = body.arms, body.legs
    neck = joints[:, [left_arm[0], right_arm[0]]].mean(1, keepdim=True)
    limbs = joints[:, [*right_arm, *left_arm, *right_leg, *left_leg]]
    points = torch.cat([face[:, :1], neck, limbs, face[:, 1:]], dim=1)

    target = joints[:, :1].clone() if camera.follows else joints[:, :1].mean(0, keepdim=True)
    target[..., 1] = joints[..., 1].min() + 1
    cos, sin = math.cos(math.radians(camera.tilt)), math.sin(math.radians(camera.tilt))
    tilt = torch.tensor([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    view = tilt @ about_y(-headings[0] - math.radians(camera.angle))
    right, up, nearer = ((points - target) @ view.T).unbind(-1)
    if not camera.follows:  # it stands back until the whole path is in view
        reach = 1.1 * right.abs() * _DISTANCE / (_VIEW / 2 * camera.width / camera.height)
        nearer = nearer - ((reach + nearer).max() - _DISTANCE).clamp(min=0)
    depth = _DISTANCE - nearer
    scale = camera.zoom * camera.height / _VIEW * _DISTANCE / depth.clamp(min=_NEAREST)
    x, y = camera.width / 2 + right * scale, camera.height / 2 - up * scale
    seen = depth > _NEAREST
    seen[:, _FACE_POINTS] &= (normals @ view.T)[..., 2] > -0.45  # or the head hides it
    return torch.stack([x, y, torch.ones_like(x)], dim=-1) * seen[..., None]


def draw_poses(points: Tensor, camera: Camera) -> Iterator[Pixels]:
    radius = max(min(camera.width, camera.height) / 128, 1.5)
    around = np.linspace(0, math.tau, 24)[:, None]
    for pose in points.numpy():
        pen = ImageDraw.Draw(image := Image.new("RGB", (camera.width, camera.height)))
        for ends, colour in zip(_LIMBS, _COLOURS, strict=False):
            if pose[ends, 2].all():
                start, end = pose[ends, :2]
                along = (end - start) / 2
                across = along[::-1] * (1, -1) * radius / max(float(np.hypot(*along)), 1e-3)
                outline = start + along + np.cos(around) * along + np.sin(around) * across
                pen.polygon(outline.flatten().tolist(), tuple((colour * 3 // 5).tolist()))
        for (x, y, seen), colour in zip(pose.tolist(), _COLOURS, strict=True):
            if seen:
                pen.ellipse(
                    (x - radius, y - radius, x + radius, y + radius), tuple(colour.tolist())
                )
        yield np.array(image)


def as_openpose(points: Tensor, camera: Camera) -> list[dict[str, object]]:
    """Its JSON for each frame. Readers expect a face and hands, which are there as unseen."""
    unseen = {"face": 70, "hand_left": 21, "hand_right": 21}
    blanks = {f"{part}_keypoints_2d": [0.0] * 3 * count for part, count in unseen.items()}
    canvas = {"canvas_width": camera.width, "canvas_height": camera.height}
    return [
        {**canvas, "people": [{"pose_keypoints_2d": pose.flatten().tolist(), **blanks}]}
        for pose in points
    ]


def _face(motion: Motion, headings: Tensor) -> tuple[Tensor, Tensor]:
    """Its points from the head, and the way that each looks out.

    Rigs don't agree on which of a head's axes is its front. On average it sits square on the chest.
    """
    body = anatomy_of(motion.skeleton)
    turned, joints = motion.skeleton.pose(motion.rotations)
    shoulders = joints[:, [arm[0] for arm in body.arms]].mean(1)
    up = F.normalize(shoulders, dim=-1)
    forward = F.normalize(about_y(headings)[..., 0].cross(up, dim=-1), dim=-1)
    chest, head = torch.stack([up.cross(forward, dim=-1), up, forward], -1), turned[:, body.head]
    left, _, right = torch.linalg.svd((head.mT @ chest).mean(0))
    frames = head @ left @ right
    return _FACE @ frames.mT, F.normalize(_FACE * torch.tensor([1, 0, 1]), dim=-1) @ frames.mT
