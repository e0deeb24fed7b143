"""Checks the text of a shot's cells, and writes each kind of value in one way."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ..errors import AnimeGamerError, quoted
from .durations import checked_duration
from .film_terms import TERM_CELLS, spelt_out
from .keys import parse_keys
from .shot import CELL_ATTRIBUTES, CONTINUE, EMPTY_CELL, MAX_SEED, MOTION_LEVEL_FIELD, Shot

FIELD_NAME = r"[^\W\d_][\w ]{0,30}?"
TURN_ID = r"[0-9]{3,6}-[0-9a-f]{16}"
MAX_CELL_LENGTH = 4000
MAX_ID_LENGTH = 80
UNSAVEABLE_CHARACTER = re.compile("[\0\ud800-\udfff]")  # a null or a lone surrogate

WORDING_CELLS = ("action", "prompt", "instruction")  # the cells that say what happens
CARRIED_CELLS = ("cast", "location", "time", "scene")  # carried over from the row before
KNOWN_CELLS = frozenset((*WORDING_CELLS, *CARRIED_CELLS, *CELL_ATTRIBUTES)) | {
    "id",
    "seed",
    "lock",
    MOTION_LEVEL_FIELD,
    "keys",
    "event",
}

_READER_CELLS = (*WORDING_CELLS, "cast", "location", "time")
_PLACEHOLDER = re.compile(
    r"[(（\[]?(?:[-‐–—―−－ー/／]+|#?n/a|n\.a\.|none|无|無し?|なし)[)）\]]?", re.I
)
_UNDECIDED = re.compile(r"[(（\[]?(?:t\.?b\.?[acd]\.?|[?？]+|未定|待定)[)）\]]?", re.I)
_DITTO = re.compile(
    r"""[(（]?(?:same(?: as above)?|as above|ditto|["“”″〃]|''|同上)\.?[)）]?""", re.I
)
_NOBODY = re.compile(r"[(（\[]?(?:nobody|no[ -]one|无人|無人)[)）\]]?", re.I)


def is_placeholder(text: str) -> bool:
    """Tells whether the text is a way of leaving a cell empty, such as `N/A` or a dash."""
    return _PLACEHOLDER.fullmatch(text) is not None


def is_undecided(text: str) -> bool:
    """Tells whether the text puts a value off until later, as `TBD` does."""
    return _UNDECIDED.fullmatch(text) is not None


def is_ditto(text: str) -> bool:
    """Tells whether the text stands for the cell above it, as `same` does."""
    return _DITTO.fullmatch(text) is not None


def checked_cells(cells: dict[str, str]) -> dict[str, str]:
    """Gives the cells that hold something, with each value in its normal form."""
    normal_cells = {}
    for name, raw_text in cells.items():
        limit = MAX_ID_LENGTH if name == "id" else MAX_CELL_LENGTH
        if len(raw_text) > limit:
            raise AnimeGamerError(
                f"The shot's {name} has {len(raw_text):,} characters. Shorten it to {limit:,} or "
                "fewer."
            )
        if text := _normal_form(name, UNSAVEABLE_CHARACTER.sub("", raw_text).strip()):
            normal_cells[name] = text
    if normal_cells.get("transition") == CONTINUE:
        parse_keys(normal_cells.get("keys", ""))
    return normal_cells


def with_cells(shot: Shot, cells: dict[str, str]) -> Shot:
    """Sets a shot's labels, seed, lock and fields from text. An empty cell clears its part.

    The cells that say who does what where are left to the reader.
    """
    new_cells = {name: text for name, text in cells.items() if name not in _READER_CELLS}
    if bad_names := [name for name in new_cells if not re.fullmatch(FIELD_NAME, name)]:
        raise AnimeGamerError(
            f"A shot's field can't be named {quoted(bad_names[0])}. Use a word or two as its name, "
            "such as 'camera'."
        )
    normal_cells = {n: text for n, text in checked_cells(new_cells).items() if text != EMPTY_CELL}
    changes: dict[str, Any] = {}
    fields = dict(shot.fields)
    for name in new_cells:
        text = normal_cells.get(name, "")
        if name in _OPTIONAL_TYPES:
            changes[name] = _OPTIONAL_TYPES[name](text) if text else None
        elif name == "id" or name in CELL_ATTRIBUTES:
            changes[CELL_ATTRIBUTES.get(name, name)] = text
        elif text:
            fields[name] = text
        else:
            fields.pop(name, None)
    new_shot = replace(shot, fields=fields, **changes)
    parse_keys(new_shot.continuation_cells.get("keys", ""))
    return new_shot


def _normal_form(name: str, text: str) -> str:
    if name == "keys" and text.casefold() == "none":  # a key track's name for a frame of waiting
        return text
    if (name in KNOWN_CELLS and is_placeholder(text)) or (
        name == "cast" and _NOBODY.fullmatch(text)
    ):
        return EMPTY_CELL if name in CARRIED_CELLS else ""
    if name in _VALUE_CHECKERS:
        bare_text = unicodedata.normalize("NFKC", text).rstrip(".。")
        return bare_text and _VALUE_CHECKERS[name](bare_text)
    if name in TERM_CELLS:
        return spelt_out(name, text)
    return text


def _checked_whole_number(name: str, lowest: int, highest: int, text: str) -> str:
    match = re.fullmatch(r"(\d{1,20})(?:[.,]0{1,2})?", text)
    if not (match and lowest <= int(match[1]) <= highest):
        raise AnimeGamerError(
            f"The shot's {name} is {quoted(text)}. Use a whole number from {lowest} to {highest}."
        )
    return str(int(match[1]))


def _checked_turn_id(text: str) -> str:
    if not re.fullmatch(TURN_ID, text.casefold()):
        raise AnimeGamerError(
            f"The shot's lock is {quoted(text)}, which is not the id of a saved turn. Delete it, "
            "and lock the shot again in the Play panel."
        )
    return text.casefold()


_VALUE_CHECKERS: dict[str, Callable[[str], str]] = {
    "seed": partial(_checked_whole_number, "seed", 0, MAX_SEED),
    MOTION_LEVEL_FIELD: partial(_checked_whole_number, MOTION_LEVEL_FIELD, 1, 5),
    "duration": checked_duration,
    "lock": _checked_turn_id,
}
_OPTIONAL_TYPES: dict[str, Callable[[str], object]] = {"seed": int, "duration": float, "lock": str}
