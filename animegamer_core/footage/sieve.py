"""Knows the clips that would teach nothing."""

import numpy as np

from ..media.pictures import Pixels, resize

_STILL_CHANGE = 12  # of 255, anywhere in a thumbnail
_BLACK = 12


class Sieve:
    def __init__(self) -> None:
        self._kept: list[Pixels] = []

    def fault(self, frames: Pixels, may_be_still: bool) -> str | None:
        small = np.stack([resize(frame, 16, 24) for frame in frames])
        if np.median(small.mean(axis=(1, 2, 3))) < _BLACK and np.median(small.std((1, 2, 3))) < 6:
            return "black"
        if not may_be_still and _alike(small, small[:1]):
            return "still"
        # Their first rows rule out nearly all of them, and cheaply.
        if any(_alike(small[0, 8], kept[0, 8]) and _alike(small, kept) for kept in self._kept):
            return "duplicate"
        self._kept.append(small)
        return None


def _alike(one: Pixels, other: Pixels) -> bool:
    return bool(np.abs(one.astype(np.int16) - other).max() < _STILL_CHANGE)
