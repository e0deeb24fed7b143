"""How much a clip moves, by optical flow. It needs only what every build of OpenCV has."""

from itertools import pairwise

import numpy as np

from .pictures import Pixels

_WIDEST = 384  # a film is shrunk to this for speed, and pixel art is doubled for its thin limbs
_BACKGROUND = 0.4  # pixels; slower flow is noise
_UNCHANGED = 12  # of 255; flow spreads over plain areas, and this keeps it to what changed
_SMALLEST_SUBJECT = 0.06  # of the frame, so that a passing bird is not a fast clip


def flow_profile(frames: Pixels) -> list[float]:
    """From each frame to the next, the mean flow of what moves, in the clip's own pixels."""
    import cv2

    scale = min(2, _WIDEST / frames.shape[2])
    greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
    sized = [
        cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for each in greys
    ]
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setVariationalRefinementIterations(0)  # most of its time, and the mean hardly changes
    profile = []
    for before, after in pairwise(sized):
        speeds = np.linalg.norm(finder.calc(before, after, np.empty(0)), axis=-1) / scale
        moving = speeds[(speeds > _BACKGROUND) & (cv2.absdiff(before, after) > _UNCHANGED)]
        profile.append(float(moving.sum()) / max(moving.size, _SMALLEST_SUBJECT * speeds.size))
    return profile
