"""How much a clip moves, by optical flow. It needs only what every build of OpenCV has."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from einops import rearrange
from numpy.typing import NDArray

from .pictures import Pixels

_WIDEST = 384  # a film is shrunk to this for speed, and pixel art is doubled for its thin limbs
_BACKGROUND = 0.4  # pixels; slower flow is noise
_UNCHANGED = 12  # of 255; flow spreads over plain areas, and this keeps it to what changed
_GRID, _BUSY_CELL, _PAN_SHARE = 4, 0.02, 0.7  # a pan stirs most cells, and a figure only a few
_SMALLEST_SUBJECT = 0.06  # of the frame, so that a passing bird is not a fast clip


def flow_fields(frames: Pixels) -> Iterator[NDArray[np.float32]]:
    """From each frame to the next, [h, w, 2] in the clip's own pixels. Zero where nothing moves."""
    import cv2

    scale = min(2, _WIDEST / frames.shape[2])
    greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
    sized = [
        cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for each in greys
    ]
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setVariationalRefinementIterations(0)  # most of its time, and the mean hardly changes
    for before, after in pairwise(sized):
        field = np.asarray(finder.calc(before, after, np.empty(0)) / scale, np.float32)
        moving = np.linalg.norm(field, axis=-1) > _BACKGROUND
        yield field * (moving & (cv2.absdiff(before, after) > _UNCHANGED))[..., None]


def flow_profile(frames: Pixels) -> list[float]:
    """From each frame to the next, the mean speed of what moves."""
    return [
        float(_mean_of_moving(np.linalg.norm(f, axis=-1)[..., None])[0])
        for f in flow_fields(frames)
    ]


def drift(frames: Pixels) -> list[tuple[float, float]]:
    """From each frame to the next, how far the player goes to the right, and down.

    Where most of the picture moves, it is the camera that does, and so the other way.
    """
    steps = []
    for field in flow_fields(frames):
        height, width = (side - side % _GRID for side in field.shape[:2])
        moving = np.asarray(field[:height, :width].any(-1))
        cells = rearrange(moving, "(r h) (c w) -> (r c) (h w)", r=_GRID, c=_GRID)
        pans = (cells.mean(1) > _BUSY_CELL).mean() > _PAN_SHARE
        x, y = _mean_of_moving(field) * (-1 if pans else 1)
        steps.append((float(x), float(y)))
    return steps


def _mean_of_moving(field: NDArray[np.float32]) -> NDArray[np.float32]:
    moving = field.any(-1)
    return np.asarray(field.sum((0, 1)) / max(moving.sum(), _SMALLEST_SUBJECT * moving.size))
