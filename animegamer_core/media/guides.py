"""Guide videos: what is left of a clip when only its outlines, or only its motion, is kept."""

from collections.abc import Callable

import numpy as np

from .flow import flow_fields
from .pictures import Pixels, resize

_EDGE_THRESHOLDS = 250, 500
_FASTEST = 1 / 12  # of the frame's width in a frame, at which the colour is full


def edges(frames: Pixels) -> Pixels:
    """White on black."""
    import cv2

    outlines = np.stack([cv2.Canny(frame, *_EDGE_THRESHOLDS) for frame in frames])
    return outlines[..., None].repeat(3, axis=-1).astype(np.uint8)


def motion(frames: Pixels) -> Pixels:
    """Grey where still. Red rises with motion to the right, green downwards, blue with any."""
    height, width = frames.shape[1:3]
    pictures = []
    for field in flow_fields(frames if len(frames) > 1 else frames.repeat(2, axis=0)):
        shares = np.clip(field / (_FASTEST * width), -1, 1)
        colours = np.dstack([shares, field.any(-1)])
        pictures.append(resize((128 + 127 * colours).astype(np.uint8), height, width))
    return np.stack(pictures).take(range(len(frames)), axis=0, mode="clip")


GUIDES: dict[str, Callable[[Pixels], Pixels]] = {"edges": edges, "motion": motion}
