"""A dataset's table: one row for each clip, in story order."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import AnimeGamerError, listed, quoted
from ..files import write_bytes
from .instruction import parse_cast, parse_instruction
from .labels import Labels
from .stats import DEFAULT_MOTION, STAT_NAMES, Changes
from .text_files import read_text

TABLE_FILE = "clips.csv"
COLUMNS = ("clip", "story", "instruction", "motion", *STAT_NAMES, "cast", "memory")
_REQUIRED = ("clip", "instruction")
_MAX_BYTES = 200 * 10**6
_HEADER_SEARCH_LINES = 20


@dataclass(frozen=True)
class Row:
    clip: str  # relative to the table
    story: str = ""
    labels: Labels | None = None  # unlabelled footage trains only the codec


def write_table(path: Path, rows: Iterable[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    for row in rows:
        cells: dict[str, object] = {"clip": row.clip, "story": row.story}
        if labels := row.labels:
            cells |= asdict(labels.changes)
            cells |= {"instruction": labels.instruction, "motion": labels.motion}
            cells |= {"cast": " and ".join(map(str, labels.cast)), "memory": labels.memory}
        writer.writerow(cells)
    write_bytes(path, text.getvalue().encode("utf-8-sig"))  # the BOM is for Excel


def read_table(path: Path) -> list[Row]:
    rows = []
    for line, cells in _records(path):
        try:
            rows.append(_row(cells))
        except AnimeGamerError as error:
            raise AnimeGamerError(f"{path.name}, line {line}: {error}") from error
    return rows


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(read_text(path, _MAX_BYTES), newline=None).readlines()
    skipped, delimiter, header = _find_header(path, lines)
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for record in reader:
            cells, line = [cell.strip() for cell in record], skipped + reader.line_num
            if any(cells[len(header) :]):
                raise AnimeGamerError(
                    f"{path.name}, line {line}: there are more cells than columns. Put quotes "
                    f"round a cell that contains {delimiter!r}."
                )
            if any(cells) and [cell.casefold() for cell in cells] != header:
                yield line, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise AnimeGamerError(
            f"{path.name}, line {skipped + reader.line_num}: {error}. Save it again as CSV."
        ) from error


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_HEADER_SEARCH_LINES], start=1):
        for delimiter in ",;\t|":
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            header = [cell.strip().casefold() for cell in cells]
            if twice := [name for name in COLUMNS if header.count(name) > 1]:
                raise AnimeGamerError(f"{path.name} has two {twice[0]!r} columns. Remove one.")
            if set(_REQUIRED) <= set(header):
                return number, delimiter, header
    raise AnimeGamerError(
        f"{path.name} has no header row. It needs the columns {listed(_REQUIRED)}."
    )


def _row(cells: dict[str, str]) -> Row:
    clip, story = cells.get("clip", "").replace("\\", "/"), cells.get("story", "")
    if not clip:
        raise AnimeGamerError("the clip cell is empty. Give a video's path, or delete the row.")
    if not cells.get("instruction"):
        return Row(clip, story)
    instruction = parse_instruction(cells["instruction"])
    labels = Labels(
        instruction,
        parse_cast(" ".join(cells.get("cast", "").split()) or instruction.character),
        _number(cells, "motion", DEFAULT_MOTION, 1, 5),
        Changes(**{name: _number(cells, name, 0, -5, 5) for name in STAT_NAMES}),
        _number(cells, "memory", 0, 0, 100),
    )
    return Row(clip, story, labels)


def _number(cells: dict[str, str], column: str, default: int, low: int, high: int) -> int:
    text = cells.get(column, "")
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-").replace(",", ".") or default)
    except ValueError:
        value = float("nan")
    if not (value.is_integer() and low <= value <= high):
        raise AnimeGamerError(f"{column} is {quoted(text)}. Use a whole number, {low} to {high}.")
    return int(value)
