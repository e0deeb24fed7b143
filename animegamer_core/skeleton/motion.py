"""A skeleton, and its rotations and travel over time. Y is up."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Skeleton:
    names: tuple[str, ...]
    parents: tuple[int, ...]  # each comes before its children; the root's is -1
    offsets: tuple[Point, ...]
    tips: tuple[tuple[int, Point], ...] = ()  # BVH's end sites, by their joints

    def __post_init__(self) -> None:
        ordered = all((0 <= up < n) == (n > 0) for n, up in enumerate(self.parents))
        if not (ordered and len(self.names) == len(self.parents) == len(self.offsets) > 0):
            raise ValueError("its joints don't form a tree")

    @property
    def size(self) -> float:
        return sum(math.hypot(*offset) for offset in self.offsets[1:])

    def pose(self, rotations: Tensor) -> tuple[Tensor, Tensor]:
        """From local rotations [..., joints, 3, 3]: global ones, and positions from the root."""
        offsets, local = rotations.new_tensor(self.offsets), rotations.unbind(-3)
        turned, places = [local[0]], [torch.zeros_like(local[0][..., 0])]
        for joint, parent in enumerate(self.parents[1:], start=1):
            turned.append(turned[parent] @ local[joint])
            places.append(places[parent] + turned[parent] @ offsets[joint])
        return torch.stack(turned, -3), torch.stack(places, -2)


@dataclass(frozen=True, eq=False)
class Motion:
    """Only the root travels, so every bone keeps its length."""

    skeleton: Skeleton
    rotations: Tensor  # [frames, joints, 3, 3], each relative to its parent
    root: Tensor  # [frames, 3]
    fps: float
    credit: str = ""  # whose licence it comes under, if a model made it

    def __len__(self) -> int:
        return len(self.root)

    def __getitem__(self, frames: slice) -> "Motion":
        return replace(self, rotations=self.rotations[frames], root=self.root[frames])

    @property
    def seconds(self) -> float:
        return len(self) / self.fps

    def positions(self) -> Tensor:
        return self.skeleton.pose(self.rotations)[1] + self.root[:, None]

    def at_rate(self, fps: float, tempo: float = 1) -> "Motion":
        step = tempo * self.fps / fps
        return self.at(torch.arange(int((len(self) - 1) / step + 1e-3) + 1) * step, fps)

    def at(self, frames: Tensor, fps: float) -> "Motion":
        """`frames` may lie between this one's. Past its end, it holds still."""
        frames = frames.clamp(0, len(self) - 1)
        before, after, share = frames.floor().long(), frames.ceil().long(), frames.frac()[:, None]
        sixes = to_6d(self.rotations)
        rotations = from_6d(sixes[before].lerp(sixes[after], share[..., None]))
        root = self.root[before].lerp(self.root[after], share)
        return replace(self, rotations=rotations, root=root, fps=fps)

    def turned(self, rotation: Tensor) -> "Motion":
        """About the origin."""
        rotations = torch.cat([rotation @ self.rotations[:, :1], self.rotations[:, 1:]], dim=1)
        return replace(self, rotations=rotations, root=self.root @ rotation.T)


def to_6d(rotations: Tensor) -> Tensor:
    """A rotation's first two rows, which unlike angles never jump (Zhou et al., 2019)."""
    return rotations[..., :2, :].flatten(-2)


def from_6d(sixes: Tensor) -> Tensor:
    first = F.normalize(sixes[..., :3], dim=-1)
    second = sixes[..., 3:] - (first * sixes[..., 3:]).sum(-1, keepdim=True) * first
    second = F.normalize(second, dim=-1)
    return torch.stack([first, second, first.cross(second, dim=-1)], dim=-2)


def about_y(angles: Tensor) -> Tensor:
    cos, sin, zero = angles.cos(), angles.sin(), torch.zeros_like(angles)
    rows = cos, zero, sin, zero, zero + 1, zero, -sin, zero, cos
    return torch.stack(rows, dim=-1).view(*angles.shape, 3, 3)
