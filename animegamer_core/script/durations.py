"""Lengths of time as shot lists write them: `2.5s`, `0:04`, `3+12`, `36f` or `00:00:02:12`."""

import re
import unicodedata

from ..errors import AnimeGamerError, quoted
from .shot import MAX_DURATION

FRAME_RATE = 24

_NUMBER = r"\d+(?:[.,]\d*)?|[.,]\d+"
_SECOND_UNIT = r'(?:s|secs?|seconds?|秒钟?|"|″|′′)'
_FRAME_UNIT = r"(?:f|frm?s?|frames?|k|コマ|帧|幀|格)"
_NOTATIONS = (
    rf"(?:(?:(?P<hours>\d+):)?(?P<minutes>\d*):)?(?P<seconds>{_NUMBER}){_SECOND_UNIT}?",
    r"(?P<hours>\d+):(?P<minutes>\d+):(?P<seconds>\d+)[:;](?P<frames>\d+)",
    rf"(?P<seconds>\d+)(?:{_SECOND_UNIT}\+?|\+)(?P<frames>\d+){_FRAME_UNIT}?",
    rf"\+?(?P<frames>\d+){_FRAME_UNIT}",
    rf"(?P<minutes>{_NUMBER})(?:m|mins?|minutes?|分钟?)(?:(?P<seconds>{_NUMBER}){_SECOND_UNIT}?)?",
    rf"(?P<milliseconds>{_NUMBER})(?:ms|msecs?|milliseconds?|毫秒|ミリ秒)",
)
_UNIT_SECONDS = {
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
    "frames": 1 / FRAME_RATE,
    "milliseconds": 0.001,
}
_MAX_TEXT_LENGTH = 40


def parse_seconds(text: str) -> float | None:
    """Gives the seconds that the text stands for, or None if it is in no notation for time."""
    bare_text = re.sub(r"(?<!\d) | (?!\d)", "", unicodedata.normalize("NFKC", text).casefold())
    bare_text = re.sub(r"^(?:[~≈约約]|about|approx\.?)", "", bare_text).lstrip("(").rstrip(").。")
    for notation in _NOTATIONS if len(bare_text) <= _MAX_TEXT_LENGTH else ():
        if match := re.fullmatch(notation, bare_text):
            amounts = match.groupdict().items()
            return sum(float(n.replace(",", ".")) * _UNIT_SECONDS[unit] for unit, n in amounts if n)
    return None


def parse_range(text: str) -> tuple[float, float] | None:
    """Gives the start and end of a range such as `0:00-0:03`, or None if the text isn't one."""
    ends = [end.strip() for end in re.split(r"(?<=.)[-–—~～〜→]| to ", text, maxsplit=2)]
    if len(ends) != 2:
        return None
    if ends[0][-1:].isdigit() and (match := re.fullmatch(rf"(?:{_NUMBER})(\D+)", ends[1][:40])):
        ends[0] += match[1]  # Both ends of "24-48f" are in frames.
    start, end = map(parse_seconds, ends)
    return None if start is None or end is None else (start, end)


def is_estimate(text: str) -> bool:
    """Tells a range such as `2-3s` from a place on the timeline, such as `0:02-0:03`."""
    span = parse_range(text)
    return span is not None and 0 < span[0] <= span[1] and ":" not in text


def with_title_unit(text: str, title: str) -> str:
    """Gives a bare number the unit that its column's title names, as `Length (f)` does."""
    words = re.findall(r"[^\W\d_]+(?::\w+)*", title[:80])
    units = [word for word in words if parse_seconds(f"1{word}")]
    is_bare = re.fullmatch(r"[\d.,\s~～〜–—-]*\d", text)
    return (
        text + units[0]
        if is_bare and len(units) == 1 and parse_seconds(f"1{units[0]}") != 1
        else text
    )


def parse_duration(text: str) -> float | None:
    """Gives a length, the middle of an estimate or the length of a range. Other text gives None."""
    if span := parse_range(text):
        return sum(span) / 2 if is_estimate(text) else span[1] - span[0]
    return parse_seconds(text)


def checked_duration(text: str) -> str:
    """Gives a shot's duration as a plain number of seconds."""
    seconds = parse_duration(text) or 0
    if not 0.01 <= seconds <= MAX_DURATION:
        raise AnimeGamerError(
            f"The duration is {quoted(text)}. Give one length of up to {MAX_DURATION} seconds, "
            "such as 2.5, 0:04, 3+12 (seconds and frames) or 36f (frames)."
        )
    return f"{round(seconds, 3):g}"
