"""Fits text for pictures and pages in one bundled font, so that every machine draws the same."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

from PIL import ImageFont

from ..errors import listed
from .line_breaking import break_lines

FONT_FILE = Path(__file__).parent / "font" / "wqy-microhei.ttf"
STAT_COLOURS = {"stamina": "#f5a623", "social": "#4aa8ff", "entertainment": "#e86bb8"}

_PLACEHOLDER = "□"


class TextFitter:
    """Prepares text for the bundled font, and remembers the characters that the font lacks."""

    def __init__(self) -> None:
        self._missing_chars: dict[str, None] = {}

    def drawable_text(self, text: str) -> str:
        """Returns the text with plain spaces, and a box for each character that the font lacks."""
        text = re.sub(r"[^\S\n]", " ", "\n".join(unicodedata.normalize("NFC", text).splitlines()))
        text = re.sub("[\u200b-\u200f\ufe00-\ufe0f]", "", text)
        code_points = _character_widths()
        self._missing_chars |= dict.fromkeys(
            c for c in text if ord(c) not in code_points and c != "\n"
        )
        return "".join(_PLACEHOLDER if letter in self._missing_chars else letter for letter in text)

    def wrap(
        self, text: str, font_size: int, width: float, max_lines: int | None = None
    ) -> list[str]:
        """Breaks text into lines of `width` pixels. An ellipsis marks a cut at `max_lines`."""
        all_lines = break_lines(self.drawable_text(text), width, font(font_size).getlength)
        lines = list(islice(all_lines, max_lines))
        if next(all_lines, None) is not None:
            lines[-1] = f"{lines[-1][:-1]}…"
        return lines

    def remarks(self) -> list[str]:
        if not self._missing_chars:
            return []
        return [
            f"The font lacks {listed(map(repr, self._missing_chars))}, so {_PLACEHOLDER} is "
            "printed in place of each."
        ]


@lru_cache(maxsize=8)
def font(font_size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(FONT_FILE), font_size)


def width_in_ems(drawable_text: str) -> float:
    """The width of a line as a PDF sets it, with no kerning or hinting."""
    return sum(map(_character_widths().__getitem__, map(ord, drawable_text)))


@cache
def _character_widths() -> dict[int, float]:
    """The width in ems of each code point that the font has."""
    from fontTools.ttLib import TTFont

    with TTFont(FONT_FILE, lazy=True) as file:
        metrics, em = file["hmtx"], file["head"].unitsPerEm
        return {point: metrics[glyph][0] / em for point, glyph in file.getBestCmap().items()}
