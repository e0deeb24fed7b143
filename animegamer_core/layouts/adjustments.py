"""Reads and writes the field of a shot that holds the artist's changes to its layout."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..errors import AnimeGamerError, quoted
from ..script.shot import LAYOUT_FIELD

MIN_SCALE, MAX_SCALE, MAX_SHIFT = 0.1, 8.0, 2.0

_CHANGE = r"(?:(left|right|up|down|size) +(\d{1,4}(?:\.\d{1,6})?) ?%|flipped)"
_ENTRY = re.compile(
    rf"\s*(?P<name>[^\n]+?) ?[:：] *(?P<changes>{_CHANGE}(?:, *{_CHANGE})*) *(?:[|\n]|$)", re.I
)


@dataclass(frozen=True)
class Adjustment:
    """How one figure differs from where the layout would put it."""

    x: float = 0  # to the right, as a share of the frame's width
    y: float = 0  # down, as a share of the frame's height
    scale: float = 1
    flipped: bool = False


def parse_adjustments(text: str) -> dict[str, Adjustment]:
    """Reads `Nao: left 10%, size 120% | Bolt: flipped`. The names are given in lower case."""
    adjustments, rest = {}, text.strip()
    while rest:
        if not (entry := _ENTRY.match(rest)):
            raise AnimeGamerError(
                f"This shot's {LAYOUT_FIELD} can't be read at {quoted(rest)}. Write them like "
                "'Nao: left 10%, up 5%, size 120% | Bolt: flipped', or delete them."
            )
        changes = entry["changes"].casefold()
        shares = {
            word: float(number) / 100 for word, number in re.findall(_CHANGE, changes) if word
        }
        adjustment = Adjustment(
            shares.get("right", 0) - shares.get("left", 0),
            shares.get("down", 0) - shares.get("up", 0),
            shares.get("size", 1),
            "flipped" in changes,
        )
        if not MIN_SCALE <= adjustment.scale <= MAX_SCALE:
            raise AnimeGamerError(
                f"This shot's {LAYOUT_FIELD} give {quoted(entry['name'])} a size of "
                f"{adjustment.scale:.0%}. Use a size from {MIN_SCALE:.0%} to {MAX_SCALE:.0%}."
            )
        adjustments[entry["name"].casefold()] = adjustment
        rest = rest[entry.end() :]
    return adjustments


def adjustments_text(adjustments: Mapping[str, Adjustment]) -> str:
    """The field's text, to the nearest percent and within the limits."""
    entries = ((name, _changes_text(adjustment)) for name, adjustment in adjustments.items())
    return " | ".join(f"{name}: {changes}" for name, changes in entries if changes)


def _changes_text(adjustment: Adjustment) -> str:
    changes = []
    for shift, back, forward in ((adjustment.x, "left", "right"), (adjustment.y, "up", "down")):
        if percent := round(min(MAX_SHIFT, abs(shift)) * 100):
            changes.append(f"{back if shift < 0 else forward} {percent}%")
    if (percent := round(min(MAX_SCALE, max(MIN_SCALE, adjustment.scale)) * 100)) != 100:
        changes.append(f"size {percent}%")
    return ", ".join(changes + ["flipped"] * adjustment.flipped)
