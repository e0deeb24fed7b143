"""Splits a source at its cuts, and its scenes into clips of the world's length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..media.pictures import Pixels
from ..media.streams import Fit, fitted, pictures_at
from ..weights.spec import WorldSpec
from .cuts import scene_edges
from .sources import Source

_SHORTEST_CLIP = 0.5  # of the world's length; such a clip holds its last frame


@dataclass(frozen=True)
class Span:
    source: Source
    scene: int
    start: float
    end: float


@dataclass(frozen=True)
class Cutting:
    spans: list[Span]
    scenes: list[float]  # when each begins
    short: list[tuple[float, float]]  # the scenes that give no clip


def cut(source: Source, spec: WorldSpec, tick: Callable[[], None]) -> Cutting:
    """`tick` is called for each frame, and may raise to cancel."""
    length = spec.frame_count / spec.fps
    edges = scene_edges(source.frames(), tick, few_places=spec.vocabulary is not None)
    if source.is_picture:
        return Cutting([Span(source, 0, *edges)], edges[:1], [])
    spans, short = [], []
    for scene, (start, end) in enumerate(pairwise(edges)):
        whole = int((end - start + 1.5 / spec.fps) / length)  # a frame short still counts
        if end - start < _SHORTEST_CLIP * length:
            short.append((start, end))
            continue
        for number in range(max(whole, 1)):
            begins = start + number * length
            spans.append(Span(source, scene, begins, min(begins + length, end)))
    return Cutting(spans, edges[:-1], short)


def clips(spans: Sequence[Span], spec: WorldSpec, fit: Fit) -> Iterator[Pixels]:
    """The frames of each of one source's spans, at the world's rate and size."""
    # A little into each tick, to be clear of timestamps that a container has rounded.
    ticks = [(number + 0.1) / spec.fps for number in range(spec.frame_count)]
    times = (min(span.start + tick, span.end - ticks[0]) for span in spans for tick in ticks)
    pictures = pictures_at(spans[0].source.frames(), times)
    for _ in spans:
        yield np.stack([fitted(next(pictures), spec.frame_size, fit) for _ in ticks])
