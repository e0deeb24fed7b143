"""A dataset's table: one row for each clip, in story order."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import AnimeGamerError, listed, on_line, quoted
from ..script.instruction import parse_cast, parse_instruction
from ..script.keys import Keys, parse_keys
from ..script.spreadsheet import Table, write_csv
from ..script.text_files import read_text
from .labels import ClipLabels
from .stats import DEFAULT_MOTION_LEVEL, STAT_NAMES, StatChanges

TABLE_FILE = "clips.csv"
COLUMNS = ("clip", "story", "instruction", "motion", *STAT_NAMES, "cast", "memory")
CONTROL_COLUMNS = ("keys", "event", "guides")
_REQUIRED_COLUMNS = ("clip", "instruction")
_MAX_BYTES = 200 * 10**6


@dataclass(frozen=True)
class ClipRow:
    clip: str  # the video's path, relative to the table
    story: str = ""
    labels: ClipLabels | None = None  # unlabelled footage trains only the codec
    has_changes: bool = True  # False if the three stat cells are empty, and so read as 0
    keys: Keys = ()  # the keys held in the frames after a continuation's context
    event: str = ""
    guides: tuple[str, ...] = ()  # videos, relative to the table


def write_table(path: Path, rows: Iterable[ClipRow]) -> None:
    write_csv(path, COLUMNS, map(_cells_of_row, rows))


def read_table(path: Path) -> list[ClipRow]:
    table = Table.find(read_text(path, _MAX_BYTES).text, _has_required_columns)
    if not table:
        raise AnimeGamerError(
            f"{path.name} has no header row. It needs the columns {listed(_REQUIRED_COLUMNS)}."
        )
    header = [title.casefold() for title in table.header]
    if duplicates := [name for name in COLUMNS + CONTROL_COLUMNS if header.count(name) > 1]:
        raise AnimeGamerError(f"{path.name} has two {duplicates[0]!r} columns. Remove one.")
    rows = []
    try:
        for line, cells in table.rows():
            with on_line(line):
                rows.append(_parse_row(dict(zip(header, cells, strict=True))))
    except AnimeGamerError as error:
        raise AnimeGamerError(f"{path.name}: {error}") from error
    return rows


def _has_required_columns(titles: list[str]) -> bool:
    return set(_REQUIRED_COLUMNS) <= {title.casefold() for title in titles}


def _cells_of_row(row: ClipRow) -> list[object]:
    cells: dict[str, object] = {"clip": row.clip, "story": row.story}
    if labels := row.labels:
        cells |= asdict(labels.changes)
        cells |= {"instruction": labels.instruction, "motion": labels.motion}
        cells |= {"cast": " and ".join(map(str, labels.cast)), "memory": labels.memory}
    return [cells.get(column, "") for column in COLUMNS]


def _parse_row(cells: dict[str, str]) -> ClipRow:
    clip, story = cells.get("clip", "").replace("\\", "/"), cells.get("story", "")
    if not clip:
        raise AnimeGamerError("the 'clip' cell is empty. Give a video's path, or delete the row.")
    if not cells.get("instruction"):
        return ClipRow(clip, story)
    instruction = parse_instruction(cells["instruction"])
    changes = changes_in(cells)
    labels = ClipLabels(
        instruction,
        parse_cast(" ".join(cells.get("cast", "").split()) or instruction.character),
        whole_number(cells, "motion", DEFAULT_MOTION_LEVEL, 1, 5),
        changes or StatChanges(),
        whole_number(cells, "memory", 0, 0, 100),
    )
    guide_paths = cells.get("guides", "").replace("\\", "/").split("|")
    guides = tuple(filter(None, map(str.strip, guide_paths)))
    event = unicodedata.normalize("NFKC", cells.get("event", "")).casefold().strip(". ")
    keys = parse_keys(cells.get("keys", ""))
    return ClipRow(clip, story, labels, changes is not None, keys, " ".join(event.split()), guides)


def changes_in(cells: dict[str, str]) -> StatChanges | None:
    """Reads a row's changes to the three stats. Gives None if all three cells are empty."""
    points = {name: whole_number(cells, name, 0, -5, 5) for name in STAT_NAMES if cells.get(name)}
    return StatChanges(**points) if points else None


def whole_number(cells: dict[str, str], column: str, default: int, low: int, high: int) -> int:
    """Reads a cell as a whole number within limits, also if a spreadsheet saved it as 4,0."""
    text = cells.get(column, "")
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-").replace(",", ".") or default)
    except ValueError:
        value = float("nan")
    if not (value.is_integer() and low <= value <= high):
        raise AnimeGamerError(
            f"The '{column}' cell is {quoted(text)}. Use a whole number from {low} to {high}."
        )
    return int(value)
