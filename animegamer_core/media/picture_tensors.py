"""Pictures as tensors: converted to and from frames, and matched in colour."""

import torch
from einops import rearrange
from torch import Tensor

from .pictures import Pixels


def to_signed(frames: Pixels | Tensor) -> Tensor:
    """Converts [..., h, w, 3] in 0..255 to [..., 3, h, w] in -1..1."""
    return rearrange(torch.as_tensor(frames), "... h w c -> ... c h w") / 127.5 - 1


def from_signed(video: Tensor) -> Pixels:
    levels = ((video.float() + 1) * 127.5).round().clamp(0, 255)
    return rearrange(levels, "... c h w -> ... h w c").to("cpu", torch.uint8).contiguous().numpy()


def match_colours(picture: Tensor, reference: Tensor, strength: float) -> Tensor:
    """Gives each channel the reference's mean and deviation. Pictures are [1, h, w, 3] in 0..1."""
    (std, mean), (reference_std, reference_mean) = (
        torch.std_mean(image, dim=(0, 1, 2)) for image in (picture, reference)
    )
    matched_picture = (picture - mean) / std.clamp(min=1e-3) * reference_std + reference_mean
    return picture.lerp(matched_picture, strength).clamp(0, 1)
