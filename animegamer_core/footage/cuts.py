"""Finds where one scene ends and the next begins, with PySceneDetect."""

from collections.abc import Callable, Iterator

import numpy as np

from ..media.pictures import Pixels, resize
from ..media.streams import Frame

_ANALYSED_SIZE = 64, 96
_REPEAT_CHANGE = 1.0  # of 255; less is the same drawing, held for another frame
_LONGEST_HOLD = 0.3  # seconds; longer is a still scene
_CERTAIN_CHANGE = 35.0  # of hue, saturation and value: a cut, even right beside another


def scene_edges(frames: Iterator[Frame], tick: Callable[[], None], few_places: bool) -> list[float]:
    """In seconds, from the start to the end. With `few_places`, a cut may keep its background."""
    from scenedetect import AdaptiveDetector, ContentDetector, FrameTimecode

    ratio, least = (1.6, 10.0) if few_places else (3.0, 15.0)  # the latter are its own defaults
    detectors = (
        AdaptiveDetector(ratio, min_scene_len=0, min_content_val=least),
        ContentDetector(_CERTAIN_CHANGE, min_scene_len=0),
    )
    starts: list[float] = []  # of each frame that the detectors have seen
    edges, end = {0.0}, 0.0
    shown: Pixels | None = None
    for frame in frames:
        tick()
        picture, end = resize(frame.picture, *_ANALYSED_SIZE), frame.end
        # Animation holds each drawing for some frames, and would seem to cut at every change.
        if shown is not None and _repeats(picture, shown) and end - starts[-1] < _LONGEST_HOLD:
            continue
        shown, number = picture, FrameTimecode(len(starts), 1.0)
        starts.append(frame.start)
        for detector in detectors:
            found = detector.process_frame(number, np.ascontiguousarray(picture[..., ::-1]))
            edges.update(starts[each.frame_num] for each in found)
    return [*sorted(edges), end]


def _repeats(picture: Pixels, shown: Pixels) -> bool:
    return bool(np.abs(picture.astype(np.int16) - shown).mean() < _REPEAT_CHANGE)
