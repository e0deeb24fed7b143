"""A line as it was written, before a world's words and the line above give it meaning."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

from ...errors import AnimeGamerError, quoted
from ..script import CONTINUE, CUT, LEVEL_FIELD, MAX_SEED, TRANSITION_FIELD
from ..turn import is_turn_id

FIELD_NAME = r"[^\W\d_][\w ]{0,30}?"
MAX_FIELD = 4000
MAX_SECONDS = 600

_SECONDS = re.compile(
    r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+) ?(s|secs?\.?|seconds?|秒|\")?"
)


@dataclass(frozen=True)
class Draft:
    number: int
    # A form names its parts in the world's own words. The others are matched loosely, but for an
    # aside, which is no shot and is only reported.
    kind: Literal["form", "sentence", "row", "prose", "aside"]
    text: str = ""
    parts: dict[str, str] = field(default_factory=dict)  # character, motion, background, time
    fields: dict[str, str] = field(default_factory=dict)  # with the seed and the lock
    heading: int = 0  # in a screenplay, the line that gives the place


def completed(parts: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    """A form's parts, with those that were given beside it, and a time in its Background."""
    for name in parts.keys() & given.keys():
        if given[name].casefold() not in parts[name].casefold():
            raise AnimeGamerError(
                f"The {name} is both {quoted(parts[name])} and {quoted(given[name])}. Remove one."
            )
    parts = given | parts
    if time := parts.pop("time", ""):
        if "background" not in parts:
            raise AnimeGamerError(f"The time {quoted(time)} has no Background. Add one.")
        if time.casefold() not in parts["background"].casefold():
            parts["background"] = f"{time} {parts['background']}"
    return parts


def checked_fields(fields: dict[str, str]) -> dict[str, str]:
    """Without the empty ones, and with each number written one way."""
    checked = {}
    for name, text in fields.items():
        if len(text) > MAX_FIELD:
            raise AnimeGamerError(
                f"The {name} has {len(text):,} characters. Shorten it to {MAX_FIELD:,} or fewer."
            )
        text = re.sub("[\0\ud800-\udfff]", "", text).strip()
        if text and name in _NORMAL_FORMS:
            text = _NORMAL_FORMS[name](unicodedata.normalize("NFKC", text).rstrip(".。"))
        if text:
            checked[name] = text
    return checked


def _whole(text: str, name: str, lowest: int, highest: int) -> str:
    found = re.fullmatch(r"(\d{1,20})(?:[.,]0{1,2})?", text)
    if not (found and lowest <= int(found[1]) <= highest):
        raise AnimeGamerError(
            f"The {name} is {quoted(text)}. Use a whole number, {lowest} to {highest}."
        )
    return str(int(found[1]))


def _duration(text: str) -> str:
    seconds = 0.0
    if found := _SECONDS.fullmatch(text[:30].casefold()):
        hours, minutes = int(found[1] or 0), int(found[2] or 0)
        seconds = 3600 * hours + 60 * minutes + float(found[3].replace(",", "."))
    if not 0.01 <= seconds <= MAX_SECONDS:
        raise AnimeGamerError(
            f"The duration is {quoted(text)}. Give seconds, up to {MAX_SECONDS}, like 2.5 or 0:04."
        )
    return f"{round(seconds, 3):g}"


def _lock(text: str) -> str:
    if not is_turn_id(text.casefold()):
        raise AnimeGamerError(
            f"The lock is {quoted(text)}. Give a turn's id, or lock the turn in the Play panel."
        )
    return text.casefold()


def _transition(text: str) -> str:
    """Any other, such as a dissolve, is a note for the editor."""
    return text.casefold() if text.casefold() in (CUT, CONTINUE) else text


_NORMAL_FORMS = {
    TRANSITION_FIELD: _transition,
    "seed": lambda text: _whole(text, "seed", 0, MAX_SEED),
    LEVEL_FIELD: lambda text: _whole(text, LEVEL_FIELD, 1, 5),
    "duration": _duration,
    "lock": _lock,
}
