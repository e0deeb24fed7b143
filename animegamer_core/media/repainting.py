"""Prepares a still and a mask for a sampler, and puts the repainted part back into the still."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from ..errors import AnimeGamerError, first_line
from .pictures import Pixels, resize, to_rgb
from .streams import UnreadableFootageError
from .takes import is_still, read_still, take_frames

_SIZE_STEP = 16  # the most pixels that a side of one latent cell covers, in an image model
_MAX_SAMPLED_PIXELS = 1920 * 1088
_FULL_MASK_SHARE = 0.6  # a pixel with this share of the mask's peak is wholly replaced


@dataclass(frozen=True, eq=False)
class Repainting:
    still: Pixels  # RGB or RGBA
    mask: Pixels  # [h, w], from 0 where the still is kept to 255 where it is replaced

    @classmethod
    def of(cls, take_path: Path, masked_path: Path) -> "Repainting":
        """`masked_path` is the still as a mask editor saves it: transparent where it is masked."""
        still = read_still(take_path) if is_still(take_path) else next(take_frames(take_path))
        mask = 255 - _turned_like(_read_masked(masked_path), to_rgb(still))[..., 3]
        if not mask.any():
            raise AnimeGamerError("The mask is empty. Brush over the part to repaint, then save.")
        # The editor's brush is translucent at first, which would leave a ghost of the old pixels.
        gain = 255 / (_FULL_MASK_SHARE * float(mask.max()))
        return cls(still, np.minimum(mask * gain, 255).astype(np.uint8))

    @property
    def sampled_size(self) -> tuple[int, int]:
        """The nearest height and width that an image model takes."""
        height, width = self.mask.shape
        scale = min((_MAX_SAMPLED_PIXELS / (height * width)) ** 0.5, 1) / _SIZE_STEP
        return max(round(height * scale), 1) * _SIZE_STEP, max(round(width * scale), 1) * _SIZE_STEP

    def sampled_picture(self) -> Pixels:
        return resize(to_rgb(self.still), *self.sampled_size)

    def sampled_mask(self) -> Pixels:
        """The mask, grown by half a latent cell so that a thin stroke isn't lost between cells."""
        mask = Image.fromarray(resize(self.mask, *self.sampled_size))
        return np.array(mask.filter(ImageFilter.MaxFilter(_SIZE_STEP + 1)))

    def result(self, drawn: Pixels) -> Pixels:
        """The still with the masked part of `drawn`. Every other pixel is exactly the old one."""
        old = Image.fromarray(self.still)
        new = Image.fromarray(resize(to_rgb(drawn), *self.mask.shape)).convert(old.mode)
        return np.array(Image.composite(new, old, Image.fromarray(self.mask)))


def _read_masked(path: Path) -> Pixels:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return np.array(image.convert("RGBA"))
    except Exception as error:  # Pillow's readers raise nearly anything for a damaged file
        raise UnreadableFootageError(path, first_line(error)[:60]) from error


def _turned_like(masked: Pixels, still: Pixels) -> Pixels:
    """Undoes any turning and mirroring, which the mask editor saves along with the mask."""
    views = (np.rot90(side, turns) for side in (masked, masked[:, ::-1]) for turns in range(4))
    if not (fitting_views := [view for view in views if view.shape[:2] == still.shape[:2]]):
        raise AnimeGamerError(
            "The mask is not the size of the shot's still. Another take may have been picked while "
            "you were painting the mask. Press Repaint again."
        )

    def difference(view: Pixels) -> float:
        return float(
            np.average(
                np.abs(view[..., :3].astype(np.int16) - still).sum(2), weights=view[..., 3] + 1e-6
            )
        )

    return min(fitting_views, key=difference)
