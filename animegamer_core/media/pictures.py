"""Resizes and compares frames, which are uint8 [frames, h, w, 3]."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]


def to_rgb(picture: Pixels) -> Pixels:
    """Converts a grey or RGB picture, with or without alpha, to RGB on white."""
    if picture.shape[2:] == (3,):
        return picture.copy()
    image = Image.fromarray(picture[..., 0] if picture.shape[2:] == (1,) else picture)
    white_background = Image.new("RGBA", image.size, "white")
    return np.array(Image.alpha_composite(white_background, image.convert("RGBA")).convert("RGB"))


def resize(picture: Pixels, height: int, width: int) -> Pixels:
    """Stretches the whole picture. Shrinking averages areas, which undoes `enlarge` exactly."""
    if picture.shape[:2] == (height, width):
        return picture
    is_shrinking = height <= picture.shape[0] and width <= picture.shape[1]
    method = Image.Resampling.BOX if is_shrinking else Image.Resampling.BICUBIC
    return np.array(Image.fromarray(picture).resize((width, height), method))


def with_even_sides(picture: Pixels) -> Pixels:
    """Repeats the last row or column of a picture whose size is odd, which 4:2:0 can't hold."""
    height, width = picture.shape[:2]
    padding = ((0, height % 2), (0, width % 2), (0, 0))
    return np.pad(picture, padding, "edge") if height % 2 or width % 2 else picture


def enlarge(frames: Pixels, scale: int) -> Pixels:
    # Widening is slow, pixel by pixel, so it comes while there are still few rows.
    return frames.repeat(scale, axis=-2).repeat(scale, axis=-3)


def frame_difference(frames: Pixels) -> float:
    """Returns the mean change of a pixel from one frame to the next, in 0..255."""
    return float(np.abs(np.diff(frames.astype(np.int16), axis=0)).mean())
