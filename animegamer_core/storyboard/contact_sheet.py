"""One picture of the whole story: a frame of each turn, in a grid."""

from collections.abc import Iterator
from itertools import islice
from math import ceil
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from ..media.png import write_png
from .lettering import Lettering, font
from .reel import Cut, Reel

_PAPER, _INK, _FAINT = "#17171c", "#f2f2f5", "#9c9cab"
_GAP, _TITLE_HEIGHT = 16, 64
_LONG = 60  # turns, past which the frames are drawn smaller


def write_contact_sheet(reel: Reel, path: Path, tags: dict[str, str], lettering: Lettering) -> None:
    count = len(reel)
    columns = 10 if count > _LONG else min(count, max(3, ceil(count**0.5)), 6)
    width, size = (240, 13) if count > _LONG else (384, 16)
    tile = width, min(round(width * reel.size[1] / reel.size[0]), 2 * width)
    sheet_width, row_height = columns * (width + _GAP) + _GAP, tile[1] + 4 * size + _GAP

    def strips() -> Iterator[Image.Image]:
        title = Image.new("RGB", (sheet_width, _TITLE_HEIGHT), _PAPER)
        (name,) = lettering.wrap(reel.title, 26, sheet_width - 2 * _GAP, most=1)
        ImageDraw.Draw(title).text((_GAP, _TITLE_HEIGHT / 2), name, _INK, font(26), "lm")
        yield title
        cuts = iter(reel)
        while row := list(islice(cuts, columns)):
            strip = Image.new("RGB", (sheet_width, row_height), _PAPER)
            for column, cut in enumerate(row):
                _draw_tile(strip, _GAP + column * (width + _GAP), cut, tile, size, lettering)
            yield strip

    write_png(
        path, (sheet_width, _TITLE_HEIGHT + ceil(count / columns) * row_height), strips(), tags
    )


def _draw_tile(
    strip: Image.Image, left: int, cut: Cut, tile: tuple[int, int], size: int, lettering: Lettering
) -> None:
    (still,) = cut.stills(0.5)
    strip.paste(ImageOps.pad(still, tile, Image.Resampling.HAMMING, "black"), (left, 0))
    lines = [
        (text, _INK) for text in lettering.wrap(f"{cut.label}  {cut.summary}", size, tile[0], 2)
    ]
    if dialogue := cut.field("dialogue"):
        spoken = lettering.wrap(dialogue.replace("\n", " "), size, tile[0], 3 - len(lines))
        lines += [(text, _FAINT) for text in spoken]
    draw = ImageDraw.Draw(strip)
    for number, (text, colour) in enumerate(lines):
        draw.text((left, tile[1] + size * (0.4 + 1.25 * number)), text, colour, font(size))
