"""Makes rows of named cells from the tables in a CSV file, a workbook or Markdown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mean

from ...errors import AnimeGamerError, on_line, quoted
from ..cells import checked_cells, is_ditto, is_placeholder, is_undecided
from ..columns import (
    ACTION_CELLS,
    KEEP_AS_FIELD,
    LEAVE_OUT,
    MAX_COLUMNS,
    Column,
    cell_names,
    check_columns,
    count_known_titles,
    looks_like_value,
    recognise_columns,
)
from ..durations import FRAME_RATE, is_estimate, parse_range, with_title_unit
from ..instruction import is_instruction, tidy_line
from ..rows import Row
from ..shot import MOTION_LEVEL_FIELD
from ..spreadsheet import HEADER_SEARCH_ROWS, NumberedRow
from .audio_cells import with_audio_sorted
from .screenplay import INT_OR_EXT, read_heading

_SCENE_HEADING = re.compile(
    r"(?:scene|sc\.?|シーン|场景|場景|第) ?#?(\d{1,4}[a-z]?)(?![a-z\d])[场場]?", re.I
)
# Above a table, "Est." is more often an estimate than an establishing shot.
_PLACE_HEADING = re.compile(rf"(?:\d{{1,4}}[a-z]?\b)?\W*(?!EST)({INT_OR_EXT}.+)", re.I)
_OMITTED = re.compile(r"\W*(?:(?:shot |scene )?omit(?:ted)?|deleted|欠番)\W*", re.I)
# These cells may hold a ditto mark or TBD. In any other, such as dialogue, those are words.
_SHORT_CELLS = (
    *("cast", "location", "time", "scene", "size", "angle", "camera", "transition"),
    *("duration", "frames", "speaker", "seed", MOTION_LEVEL_FIELD),
)
_UNREPEATED_CELLS = ("id", "dialogue", "voiceover", "audio")  # even where they are merged
_DATE = re.compile(r"\d{4}-0?(\d+)-0?(\d+)")
# The cells that a column provides, for the columns that don't just provide their namesake.
_CELLS_BY_COLUMN = {
    "motion": ("action", MOTION_LEVEL_FIELD),
    "frames": ("duration",),
    "speaker": ("dialogue",),
    "voiceover": ("dialogue",),
    "audio": ("dialogue", "sound"),
    LEAVE_OUT: (),
}


@dataclass(frozen=True)
class Grid:
    """The rows of one table that aren't empty, with its header and any titles still among them."""

    records: Sequence[NumberedRow]
    name: str = ""  # the worksheet's name, or the heading above the table
    header_index: int | None = None  # among the records, if the format marks the header
    # The line and column of each cell that repeats the one above it, because the two are merged.
    merged: frozenset[tuple[int, int]] = frozenset()


@dataclass
class _EarlierRows:
    """What a row needs from the shots above it, in its own table or an earlier one."""

    cells: dict[str, str] = field(default_factory=dict)
    timeline_end: float = 0

    def without_dittos(self, cells: dict[str, str]) -> dict[str, str]:
        dittos = {n: self.cells.get(n, "") for n in _SHORT_CELLS if is_ditto(cells.get(n, ""))}
        return {name: text for name, text in (cells | dittos).items() if text}

    def remember(self, cells: dict[str, str]) -> None:
        self.cells = {n: t for n, t in self.cells.items() if n in ("location", "time", "scene")}
        self.cells |= cells

    def off_timeline(self, duration: str) -> str:
        """Gives the length of a range that follows on from the last, and other text as it is."""
        span = parse_range(duration)
        if not span or (span[0] and not 0 < self.timeline_end <= span[0]):
            return duration
        self.timeline_end = span[1]
        return f"{span[1] - span[0]:.3f}"


@dataclass(frozen=True)
class ShotTable:
    """A grid whose header has been found, and whose columns have been given their meaning."""

    grid: Grid
    columns: tuple[Column, ...]
    header_line: int
    titles_above: Sequence[NumberedRow]
    body: Sequence[NumberedRow]  # each has a cell for every column
    remarks: dict[str, str] = field(default_factory=dict)  # the first of each kind

    @classmethod
    def from_grid(cls, grid: Grid, choices: Mapping[str, str] | Mapping[int, str]) -> "ShotTable":
        """`choices` has the user's choices, by the index or the title of a column."""
        width = min(max(len(cells) for _, cells in grid.records), MAX_COLUMNS)
        if any(any(cells[width:]) for _, cells in grid.records):
            raise AnimeGamerError(
                f"The table has over {MAX_COLUMNS} columns. Remove those that the shots don't need."
            )
        records = [(line, (cells + [""] * width)[:width]) for line, cells in grid.records]
        start, has_header = _find_start(records, grid.header_index)
        line, titles = records[start] if has_header else (records[start][0], [""] * width)
        folded_titles = [title.casefold() for title in titles]
        body = [
            (row_line, cells)
            for row_line, cells in records[start + has_header :]
            if [cell.casefold() for cell in cells] != folded_titles
        ]
        rows = [cells for _, cells in body]
        columns = recognise_columns(titles, rows, {})
        cell_by_key = dict[object, str](choices.items())
        cell_by_index = {
            index: cell_by_key[key]
            for index, column in enumerate(columns)
            for key in (index, column.title)
            if key in cell_by_key
        }
        if cell_by_index:
            columns = recognise_columns(titles, rows, cell_by_index)
        return cls(grid, columns, line, records[:start], body)

    @property
    def known_cells(self) -> set[str]:
        return {column.cell for column in self.columns} - {LEAVE_OUT, KEEP_AS_FIELD}

    @property
    def given_cells(self) -> set[str]:
        names = cell_names(self.columns)
        return {cell for name in names for cell in _CELLS_BY_COLUMN.get(name, (name,))}

    def rows(self, name_is_scene: bool, earlier_rows: _EarlierRows) -> Iterator[Row]:
        check_columns(self.columns, self.header_line)
        names, scene = cell_names(self.columns), ""
        setting = _heading_cells(self.grid.name)  # for the next shot, from which it carries over
        if name_is_scene or setting:
            scene = _scene_number(self.grid.name) or self.grid.name
        for line, values in self.titles_above:
            if _heading_cells(title := " ".join(filter(None, values))):
                scene, setting = _scene_number(title) or title, _heading_cells(title)
            else:
                yield _aside_row(line, values)
        for line, values in self._joined_body(names):
            cells = self._named_cells(names, values)
            texts = list(filter(None, values))
            if len(texts) == 1 and (label := _banner_scene(values)):
                scene, setting = label, _heading_cells(texts[0])
            elif not _is_shot(cells) or all(re.fullmatch(":?-{3,}:?", text) for text in texts):
                if cells.get("scene", "")[:1].isdigit():
                    scene, setting = cells["scene"], _heading_cells(" ".join(texts))
                if any(re.search(r"[^\W\d]", text) for text in texts):
                    yield _aside_row(line, values)
            else:
                cells = earlier_rows.without_dittos(cells)
                self._restore_labels(cells)
                if "duration" in cells:
                    cells["duration"] = earlier_rows.off_timeline(cells["duration"])
                if is_estimate(duration := cells.get("duration", "")):
                    remark = (
                        f"A duration that is an estimate, such as {quoted(duration)}, was read as "
                        "the middle of its range."
                    )
                    self.remarks.setdefault("estimate", remark)
                if cells.get("scene") != earlier_rows.cells.get("scene"):
                    setting = _heading_cells(cells.get("scene", "")) or setting
                if scene and "scene" not in cells:
                    cells["scene"] = scene
                scene = "" if "scene" in names else scene
                with on_line(line):
                    shot_cells = _shot_cells(cells)
                    if "instruction" not in shot_cells:  # An instruction has its own background.
                        shot_cells = checked_cells(setting) | shot_cells
                earlier_rows.remember(setting | cells)
                setting = {}
                yield Row(line, shot_cells, "table")

    def _named_cells(self, names: Sequence[str], values: Sequence[str]) -> dict[str, str]:
        cells = {}
        for name, column, text in zip(names, self.columns, values, strict=True):
            if name == "duration":
                text = with_title_unit(text, column.title)
            if name and text and not (name in _SHORT_CELLS and is_undecided(text)):
                cells[name] = text
        return cells

    def _joined_body(self, names: Sequence[str]) -> list[NumberedRow]:
        """Joins the rows that one shot spans, and keeps merged dialogue from being said twice."""
        shot_indexes = [n for n, name in enumerate(names) if name in (*ACTION_CELLS, "shot")]
        joined_rows: list[NumberedRow] = []
        for line, values in self.body:
            merged_indexes = {n for n in range(len(names)) if (line, n) in self.grid.merged}
            if joined_rows and merged_indexes.issuperset(shot_indexes):
                _, shot_values = joined_rows[-1]
                for n, text in enumerate(values):
                    if n not in merged_indexes and text not in ("", shot_values[n]):
                        shot_values[n] = f"{shot_values[n]}\n{text}".strip()
            else:
                repeats = {n for n in merged_indexes if names[n] in _UNREPEATED_CELLS}
                texts = ["" if n in repeats else text for n, text in enumerate(values)]
                joined_rows.append((line, texts))
        return joined_rows

    def _restore_labels(self, cells: dict[str, str]) -> None:
        """Undoes what Excel does to a label such as 1-2, which it stores as the 2nd of January."""
        for name in ("scene", "shot"):
            if date := _DATE.fullmatch(cells.get(name, "")):
                cells[name] = f"{date[1]}-{date[2]}"
                self.remarks.setdefault(
                    "date",
                    f"The {name} number {date[0]} is stored as a date, and was read as "
                    f"{cells[name]}. If that is wrong, format the column as text in your "
                    "spreadsheet, and type its numbers again.",
                )


def shot_tables(
    grids: Sequence[Grid], choices: Mapping[int, str]
) -> tuple[list[ShotTable], list[ShotTable]]:
    """Gives the tables that list shots, and the others, such as a table of the cast.

    The user's choices are for the first table of shots, and for the same titles in later ones.
    """
    tables = [ShotTable.from_grid(grid, {}) for grid in grids]
    best_table = max(tables, key=_shot_list_score)
    shot_lists = [table for table in tables if _has_similar_columns(table, best_table)]
    other_tables = [table for table in tables if not _has_similar_columns(table, best_table)]
    if choices:
        first_columns = enumerate(shot_lists[0].columns)
        cell_by_title = {column.title: choices[n] for n, column in first_columns if n in choices}
        shot_lists = [
            ShotTable.from_grid(table.grid, cell_by_title if index else choices)
            for index, table in enumerate(shot_lists)
        ]
    return shot_lists, other_tables


def table_rows(tables: Sequence[ShotTable], is_workbook: bool) -> Iterator[Row]:
    names, earlier_rows = {table.grid.name for table in tables}, _EarlierRows()
    for table in tables:
        # A worksheet always has a name, so only one like "Scene 2" says anything.
        is_scene = bool(_scene_number(table.grid.name)) or (len(names) > 1 and not is_workbook)
        try:
            yield from table.rows(is_scene, earlier_rows)
        except AnimeGamerError as error:
            if is_workbook and len(tables) > 1:
                error.args = (f"Worksheet {quoted(table.grid.name)}: {error}",)
            raise


def _shot_list_score(table: ShotTable) -> tuple[int, bool, int]:
    """Ranks tables by how likely each is to be the list of shots."""
    return len(table.known_cells), "shot" in table.known_cells, len(table.body)


def _has_similar_columns(table: ShotTable, best_table: ShotTable) -> bool:
    if [each.title for each in table.columns] == [each.title for each in best_table.columns]:
        return True
    cells, best_cells = table.known_cells, best_table.known_cells
    is_numbered_alike = "shot" in cells or "shot" not in best_cells
    shares_most_cells = len(cells & best_cells) * 2 > len(best_cells)
    return is_numbered_alike and bool(cells & ACTION_CELLS) and shares_most_cells


def _find_start(records: Sequence[NumberedRow], header_index: int | None) -> tuple[int, bool]:
    """Gives the index of the table's first row below any titles, and whether it is a header."""
    if header_index is not None:
        return header_index, True
    rows = [cells for _, cells in records[:HEADER_SEARCH_ROWS]]
    counts = [count_known_titles(cells, is_table=True) for cells in rows]
    widths = [sum(map(bool, cells)) for cells in rows]
    start = next(index for index, width in enumerate(widths) if width * 2 > max(widths))
    best_index = counts.index(max(counts))
    if counts[best_index] > 1 or (counts[best_index] and best_index <= start):
        return best_index, True
    # A row is taken for unknown titles only if it is unlike the rows below, so no shot is lost.
    first_row, *rows_below = rows[start:]
    columns = ([cells[n] for cells in rows_below if cells[n]] for n in range(len(first_row)))
    is_unlike_rows_below = any(
        title
        and values
        and (all(map(looks_like_value, values)) or mean(map(len, values)) > 3 * len(title) + 5)
        for title, values in zip(first_row, columns, strict=True)
    )
    return start, is_unlike_rows_below and not any(map(looks_like_value, first_row))


def _scene_number(heading: str) -> str:
    match = _SCENE_HEADING.match(" ".join(heading.split()))
    return match[1] if match else ""


def _heading_cells(heading: str) -> dict[str, str]:
    """Gives the location and time of a heading such as `Scene 2: INT. KITCHEN - DAY`."""
    text = " ".join(heading[:300].split())
    number = _SCENE_HEADING.match(text)
    match = _PLACE_HEADING.fullmatch(text, number.end() if number else 0)
    # The reader gives a time of "continuous" the time of the shot before.
    return read_heading(match[1], "continuous") if match else {}


def _banner_scene(values: Sequence[str]) -> str:
    """Gives the scene that a row with one filled cell opens, or nothing if it opens none."""
    text = "".join(values)
    if len(values) > 1 and text.isupper() and _heading_cells(text):
        return _scene_number(text) or text
    return _scene_number(values[0])


def _aside_row(line: int, values: Sequence[str]) -> Row:
    words = ", ".join(text for text in values if text and not text.isdigit())
    return Row.aside(line, " ".join(words.split()))


def _is_shot(cells: dict[str, str]) -> bool:
    """Tells a shot from a row that is omitted, or holds a heading, a total or only a number."""
    filled_cells = {name for name, text in cells.items() if not is_placeholder(text)}
    is_total = filled_cells <= {*ACTION_CELLS, "shot", "scene", "duration", "frames"} and any(
        re.fullmatch(r"(total( \w+)?|合計|合计|总计):?", text, re.I) for text in cells.values()
    )
    shot_cells = {
        *ACTION_CELLS,
        "cast",
        "location",
        "time",
        "dialogue",
        "voiceover",
        MOTION_LEVEL_FIELD,
    }
    is_omitted = any(_OMITTED.fullmatch(cells.get(name, "")) for name in ACTION_CELLS)
    return bool(filled_cells & shot_cells) and not (is_total or is_omitted)


def _shot_cells(table_cells: dict[str, str]) -> dict[str, str]:
    """Turns the values of a table's columns into the cells that a row holds."""
    optional_cells = {*_CELLS_BY_COLUMN, "description"}
    cells = {
        n: t for n, t in table_cells.items() if not (n in optional_cells and is_placeholder(t))
    }
    if frames := cells.pop("frames", ""):
        cells["duration"] = _with_frames(cells.get("duration", ""), frames)
    cells = checked_cells(with_audio_sorted(cells))
    motion = cells.pop("motion", "")  # Some lists use it for the action, and some for its level.
    if motion[:1].isdigit():
        cells, motion = checked_cells({MOTION_LEVEL_FIELD: motion}) | cells, ""
    source_cell = next((n for n in ("instruction", "action", "description") if n in cells), "")
    text = cells.pop(source_cell, "")
    if is_instruction(text):
        cells["instruction"], text = tidy_line(text), ""
    texts = (text, cells.pop("action", ""), motion)
    if action := ", ".join(tidy_line(words) for words in texts if words):
        cells["action"] = action
    return cells


def _with_frames(duration: str, frames: str) -> str:
    """Anime boards give seconds and the frames left over. Other lists give the total twice."""
    if not duration or is_placeholder(duration):
        return f"{frames}f" if frames.isdecimal() else frames
    if duration.isdecimal() and frames.isdecimal() and int(frames[:9]) < FRAME_RATE:
        return f"{duration}+{frames}"
    return duration
