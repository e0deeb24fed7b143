"""Finds room in a codec's palette for a character's own colours."""

import torch
from torch import Tensor

from ...media.pictures import Pixels

_NEAR = 0.1  # in -1..1; such a colour needs no place of its own
_RARE = 1e-4  # of the pixels; less is what compression leaves at edges
_MOST_NEW = 32


def palette_shift(palette: Tensor, footage: Pixels, kept: Pixels) -> Tensor:
    """What to add to `palette` for it to hold the colours of `footage`.

    Each takes the place of the nearest colour that neither the footage nor `kept` uses.
    """
    colours, counts = _colours(footage)
    gaps, nearest = torch.cdist(colours, palette).min(1)
    uses = torch.bincount(nearest, counts * (gaps < _NEAR), len(palette))
    taken = uses > _RARE * counts.sum()
    taken[torch.cdist(_colours(kept)[0], palette).argmin(1)] = True

    missing = counts * (gaps >= _NEAR)
    shift = torch.zeros_like(palette)
    for _ in range(min(_MOST_NEW, int((~taken).sum()))):
        cluster = missing * ((colours - colours[missing.argmax()]).norm(dim=1) < _NEAR)
        if cluster.sum() <= _RARE * counts.sum():
            break
        colour = (cluster[:, None] * colours).sum(0) / cluster.sum()
        slot = (palette - colour).norm(dim=1).masked_fill(taken, torch.inf).argmin()
        shift[slot], taken[slot] = colour - palette[slot], True
        missing -= cluster
    return shift


def _colours(pixels: Pixels) -> tuple[Tensor, Tensor]:
    """Each one in -1..1, and its count. As one number they sort many times faster."""
    places = torch.tensor([1 << 16, 1 << 8, 1])
    codes, counts = (
        (torch.from_numpy(pixels).reshape(-1, 3) * places).sum(1).unique(return_counts=True)
    )
    return (codes[:, None] // places % 256) / 127.5 - 1, counts
