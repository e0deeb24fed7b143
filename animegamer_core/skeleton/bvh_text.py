"""Goes over a BVH file's text before the library does, which is strict and names no line."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import AnimeGamerError, on_line, quoted
from ..story.lists.typed import split_lines

MAX_JOINTS, MAX_FRAMES = 500, 100_000
_LARGEST = 1e9

# What may follow each kind of line.
_NEXT = {
    "": ("HIERARCHY",),
    "HIERARCHY": ("ROOT",),
    "ROOT": ("{",),
    "JOINT": ("{",),
    "End Site": ("{",),
    "{": ("OFFSET",),
    "OFFSET": ("CHANNELS",),
    "CHANNELS": ("JOINT", "End Site", "}"),
    "}": ("JOINT", "End Site", "}"),
    "MOTION": ("Frames:",),
    "Frames:": ("Frame Time:",),
}
_CHANNELS = re.compile(r"3( [XYZ]rotation){3}|6( [XYZ]position){3}( [XYZ]rotation){3}")


@dataclass
class Checked:
    """The file in one plain spelling, with its joints' names set aside."""

    lines: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    width: int = 0  # numbers in a frame
    frames: int = 0


def check_text(text: str) -> Checked:
    checked, lines = Checked(), _statements(text)
    last, opened, number = "", list[str](), 1
    for number, line in lines:
        with on_line(number):
            wanted = _NEXT[last]
            if last == "OFFSET" and opened[-1] == "End Site":
                wanted = ("}",)
            elif last == "}" and not opened:
                wanted = ("MOTION",)
            kind, rest = _kind_of(line, wanted)
            checked.lines.append(f"{kind} {_values(kind, rest, checked)}".strip())
        opened = [*opened, last] if kind == "{" else opened[:-1] if kind == "}" else opened
        if (last := kind) == "Frame Time:":
            break
    found = 0
    for number, line in lines:
        with on_line(number):
            checked.lines.append(_numbers(line, checked.width))
            if (found := found + 1) > checked.frames:
                raise AnimeGamerError(f"the header gives only {checked.frames} frames.")
    if not found or found < checked.frames:
        raise AnimeGamerError(f"Line {number}: it is cut short, after {found} frames.")
    return checked


def _statements(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(split_lines(text), start=1):
        for piece in re.split(r"([{}])", line.replace("\ufeff", "")):
            if words := piece.split():
                yield number, " ".join(words)


def _kind_of(line: str, wanted: tuple[str, ...]) -> tuple[str, str]:
    for kind in wanted:
        if found := re.match(re.escape(kind).replace(":", " ?:"), line, re.I):
            return kind, line[found.end() :].strip()
    raise AnimeGamerError(f"{quoted(line, 30)} stands where {' or '.join(wanted)} should.")


def _values(kind: str, rest: str, checked: Checked) -> str:
    if kind in ("ROOT", "JOINT"):
        checked.names.append(rest.replace(" ", "_") or f"joint{len(checked.names)}")
        if len(checked.names) > MAX_JOINTS:
            raise AnimeGamerError(f"there are over {MAX_JOINTS} joints.")
        return "unnamed"
    if kind == "CHANNELS":
        channels = rest.title()
        if not _CHANNELS.fullmatch(channels) or len(set(channels.split())) != int(rest[0]) + 1:
            raise AnimeGamerError("a joint needs three rotations, after three positions or none.")
        checked.width += int(rest[0])
        return channels
    if kind == "Frames:":
        checked.frames = int(rest) if rest.isdecimal() and len(rest) < 10 else 0
        if not 1 <= checked.frames <= MAX_FRAMES:
            raise AnimeGamerError(f"the frames are {quoted(rest)}, not 1 to {MAX_FRAMES:,}.")
        return str(checked.frames)
    if kind == "Frame Time:":
        if not 1e-3 <= float(seconds := _numbers(rest, 1)) <= 1:
            raise AnimeGamerError(f"a frame lasts {seconds} seconds, not 0.001 to 1.")
        return seconds
    return _numbers(rest, 3) if kind == "OFFSET" else ""


def _numbers(text: str, count: int) -> str:
    words = text.replace(",", ".").split()  # some exporters write the locale's decimal comma
    if len(words) != count:
        raise AnimeGamerError(f"there are {len(words)} numbers, and there should be {count}.")
    try:
        total = sum(map(abs, map(float, words)))
    except ValueError:
        total = math.nan
    if not (total < _LARGEST and text.isascii()):
        raise AnimeGamerError("something on it is not a number, or is far too large.")
    return " ".join(words)
