"""Separates figures from scenery that never changes, by comparing with clean plates.

A clean plate is a picture of the scenery with nobody in it.
"""

import numpy as np
import scipy  # which loads ndimage only when it is used
from numpy.typing import NDArray

from .pictures import Pixels

Mask = NDArray[np.bool_]

_COLOUR_TOLERANCE = 12  # of 255 in every channel
_MIN_PART_SHARE = 0.003  # of a frame; a smaller part is a bird, or a speck that the codec left


def same_colour(pixels: Pixels, other_pixels: Pixels) -> Mask:
    close = np.maximum(pixels, other_pixels) - np.minimum(pixels, other_pixels) <= _COLOUR_TOLERANCE
    return np.asarray(close[..., 0] & close[..., 1] & close[..., 2])


def commonest_colours(pictures: Pixels) -> Pixels:
    """Gives each pixel the colour that it has in most of the pictures."""
    votes = np.stack([same_colour(pictures, picture).sum(0) for picture in pictures])
    return np.take_along_axis(pictures, votes.argmax(0)[None, ..., None], 0).squeeze(0)


def nearest_plate_index(frames: Pixels, plates: Pixels) -> int:
    return int(np.argmax([same_colour(frames, plate).sum() for plate in plates]))


def figure_masks(frames: Pixels, plate: Pixels) -> Mask:
    """Returns where each frame shows a figure. `plate` is one picture, or one for each frame."""
    return np.stack([_solid_parts(differs) for differs in ~same_colour(frames, plate)])


def _solid_parts(mask: Mask) -> Mask:
    ndimage = scipy.ndimage
    # Holes are filled, because a figure may have the colour of what is behind it.
    filled_mask = ndimage.binary_fill_holes(mask)
    # Only parts with some thickness count, and they keep the thin lines that touch them.
    cores = ndimage.binary_opening(filled_mask, np.ones((3, 3)))
    labels = ndimage.label(ndimage.binary_dilation(cores, iterations=2, mask=filled_mask))[0]
    is_large = np.bincount(labels.ravel()) >= _MIN_PART_SHARE * mask.size
    return np.asarray(is_large[labels] & (labels > 0))


def laid_over(frames: Pixels, masks: Mask, backdrop: Pixels) -> Pixels:
    return np.where(masks[..., None], frames, backdrop)
