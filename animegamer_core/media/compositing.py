"""Cuts figures out of clips that share a backdrop, and sets them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .pictures import Pixels

Matte = NDArray[np.bool_]  # [frames, h, w]

_COLOUR_TOLERANCE = 16  # of 255, in every channel
_MAX_FIGURE_SHARE = 0.35  # If more of a clip differs from the backdrop, it isn't that backdrop.
_EXTRA_FIGURE_SHARE = 0.1  # what each figure after the first adds to that
_MIN_FIGURE_SIZE = 0.5  # of the average figure. A smaller shape may be a prop.
_PROP_REACH = 1 / 8  # of the frame's height
_CROSS = ndimage.generate_binary_structure(2, 1)[None]  # joins pixels only within a frame
_WITHIN_FRAME = np.pad(_CROSS, ((1, 1), (0, 0), (0, 0)))


@dataclass(frozen=True)
class CutOut:
    frames: Pixels
    matte: Matte

    def mirrored(self) -> "CutOut":
        return CutOut(self.frames[:, :, ::-1], self.matte[:, :, ::-1])

    def shifted(self, distance: int) -> "CutOut":
        width = self.matte.shape[2]
        source_x = np.arange(width) - distance
        is_in_frame = (source_x >= 0) & (source_x < width)
        return CutOut(
            np.roll(self.frames, distance, 2), np.roll(self.matte, distance, 2) & is_in_frame
        )

    def between(self, left: int, right: int) -> "CutOut":
        x = np.arange(self.matte.shape[2])
        return replace(self, matte=self.matte & (x >= left) & (x < right))

    @property
    def path(self) -> tuple[float, float]:
        """The x of the figure's centre in the first and in the last frame that show it."""
        columns = self.matte.sum(1)
        first, last = columns[columns.any(1)][[0, -1]]
        return _centre(first), _centre(last)

    @property
    def travel(self) -> float:
        start_x, end_x = self.path
        return end_x - start_x


def cut_out(frames: Pixels, backdrop: Pixels, figure_count: int = 1) -> CutOut | None:
    """Finds the figures by where the frames differ from a backdrop, if that is their backdrop."""
    differences = np.abs(frames.astype(np.int16) - backdrop) > _COLOUR_TOLERANCE
    differs = differences[..., 0] | differences[..., 1] | differences[..., 2]
    if differs.mean() > _MAX_FIGURE_SHARE + _EXTRA_FIGURE_SHARE * (figure_count - 1):
        return None
    shapes = ndimage.binary_opening(_without_holes(differs), _CROSS)
    is_still = (frames == frames[0]).all((0, 3))
    matte = np.stack([_figures_and_props(each, is_still, figure_count) for each in shapes])
    return CutOut(frames, matte) if matte.any() else None


def cut_out_all(clips: Sequence[Pixels], backdrops: Sequence[Pixels]) -> list[CutOut]:
    """Returns a cut-out for every clip, or none if one of them doesn't fit its backdrop."""
    figures = list(takewhile(bool, map(cut_out, clips, backdrops)))
    return list(filter(None, figures)) if len(figures) == len(clips) else []


def erased(figure: CutOut, backdrop: Pixels) -> Pixels:
    """Returns the frames without the figure, or the flecks that a model leaves round it."""
    side = 2 * int(_PROP_REACH * len(backdrop) / 2) + 1
    area = ndimage.maximum_filter(figure.matte, (1, side, side))
    return np.where(area[..., None], backdrop, figure.frames)


def in_column(figure: CutOut, index: int, count: int, step: int) -> CutOut:
    """Moves a figure, by a multiple of `step`, so that it starts in its own column of the frame.

    One that would soon travel out of the frame is turned round.
    """
    width = figure.matte.shape[2]
    column_centre, margin = (index + 0.5) * width / count, width / count / 6
    is_outward = figure.travel * (column_centre - width / 2) > 0
    if is_outward and abs(figure.travel) > 2 * margin + step / 2:
        figure = figure.mirrored()
    start_x = column_centre - np.clip(figure.travel / 2, -margin, margin)
    distance = nearest_multiple(start_x, step) - nearest_multiple(figure.path[0], step)
    # A figure that is wider than its column, such as a sleeper, is kept inside the frame.
    left, *_, right = np.flatnonzero(figure.matte[figure.matte.any((1, 2))][0].any(0))
    least, most = -(left // step) * step, (width - 1 - right) // step * step
    return figure.shifted(int(np.clip(distance, least, most)))


def facing_partner(pair: CutOut, index: int, count: int, faces_left: bool, step: int) -> CutOut:
    """Keeps the left figure of a pair, and moves it to the edge of its column that it faces."""
    width = pair.matte.shape[2]
    middle = _border_of_pair(pair, step)
    figure = pair.between(0, middle)
    if faces_left:
        return figure.mirrored().shifted(index * width // count - (width - middle))
    return figure.shifted((index + 1) * width // count - middle)


def over(scenery: Pixels, figures: Sequence[CutOut]) -> Pixels:
    """Paints the figures over the scenery. Whoever travels further passes behind."""
    visible_figures = (figure for figure in figures if figure.matte.any())
    for figure in sorted(visible_figures, key=lambda figure: -abs(figure.travel)):
        scenery = np.where(figure.matte[..., None], figure.frames, scenery)
    return scenery


def even_borders(width: int, count: int) -> list[int]:
    return [index * width // count for index in range(count + 1)]


def borders_between(figures: CutOut, count: int, step: int) -> list[int]:
    """Divides the last frame among `count` figures, at the emptiest multiples of `step`."""
    columns, width = figures.matte[-1].sum(0), figures.matte.shape[2]
    shares = (np.arange(count) + 0.5) / count
    centres = np.searchsorted(columns.cumsum(), shares * columns.sum())
    borders = [
        min(
            range(left // step * step + step, right + 1, step),
            key=lambda x: (columns[x - 1 : x + 1].sum(), abs(2 * x - left - right)),
            default=nearest_multiple(right, step),
        )
        for left, right in pairwise(centres.tolist())
    ]
    return [0, *borders, width]


def joined_columns(clips: Sequence[Pixels], borders: Sequence[int]) -> Pixels:
    """Takes each column, where it is, from its own clip."""
    columns = zip(clips, pairwise(borders), strict=True)
    return np.concatenate([clip[:, :, left:right] for clip, (left, right) in columns], axis=2)


def split_screen(clips: Sequence[Pixels]) -> Pixels:
    """Gives each clip a column, which shows the part of it that moves."""
    width, panels = clips[0].shape[2], []
    for clip, (left, right) in zip(clips, pairwise(even_borders(width, len(clips))), strict=True):
        movement = (clip.max(0) - clip.min(0)).sum((0, 2))
        centre = _centre(movement) if movement.any() else width / 2
        start = int(np.clip(centre - (right - left) / 2, 0, width - (right - left)))
        panels.append(clip[:, :, start : start + right - left])
    return np.concatenate(panels, axis=2)


def _border_of_pair(pair: CutOut, step: int) -> int:
    """Returns the emptier of the multiples of `step` on either side of the pair's centre.

    The nearer one may cut through the larger figure, who pulls the centre towards them.
    """
    columns = pair.matte.sum((0, 1))
    centre = _centre(columns)
    before = int(centre // step) * step
    return min(
        (before, before + step), key=lambda x: (columns[x - 1 : x + 1].sum(), abs(x - centre))
    )


def _without_holes(shapes: Matte) -> Matte:
    """Adds what a shape encloses, such as a white coat in front of snow."""
    gaps, _ = ndimage.label(~shapes, _WITHIN_FRAME)
    edge_gaps = np.concatenate([gaps[:, [0, -1]].ravel(), gaps[:, :, [0, -1]].ravel()])
    return shapes | ~np.isin(gaps, edge_gaps)


def _figures_and_props(shapes: Matte, is_still: Matte, figure_count: int) -> Matte:
    """Keeps a frame's large shapes, and small ones that move near them. A cloud is neither."""
    labels, count = ndimage.label(shapes)
    if not count:
        return shapes
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    # Figures that touch are one shape, so the largest may be more than one figure.
    is_figure = sizes >= _MIN_FIGURE_SIZE * np.sort(sizes)[-figure_count:].sum() / figure_count
    near_figure = ndimage.maximum_filter(is_figure[labels], 2 * int(_PROP_REACH * len(shapes)) + 1)
    is_near = np.bincount(labels[near_figure & shapes], minlength=len(sizes)) > 0
    is_moving = np.bincount(labels[~is_still], minlength=len(sizes)) > sizes / 2
    return np.asarray((is_figure | (is_near & is_moving))[labels])


def _centre(weights: NDArray[np.integer]) -> float:
    return float(np.average(np.arange(len(weights)) + 0.5, weights=weights))


def nearest_multiple(x: float, step: int) -> int:
    return step * round(x / step)
