"""A shot list in any format, and the script that it gives for a world."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePath

from ..errors import AnimeGamerError, listed, quoted
from .columns import Column, cell_for_title, unknown_titles
from .formats import delimited, final_draft, fountain, workbook
from .formats.chat import CODE_FENCE, fenced_text, refuse_chat
from .formats.markdown import has_markdown_table, markdown_grids
from .formats.screenplay import Element, screenplay_rows
from .formats.tables import Grid, shot_tables, table_rows
from .formats.typed import is_comment, split_lines, typed_rows
from .formats.unsupported import is_workbook, refuse_unsupported_name, refuse_unsupported_text
from .people import Person
from .question import Question
from .reader import ShotReader
from .rows import Row
from .shot import Script, Shot
from .spreadsheet import HEADER_SEARCH_ROWS
from .text_files import check_size, decode_text, read_bytes
from .vocabulary import Lexicon

MAX_BYTES = 5 * 10**6
MAX_SHOTS = 10_000
SUFFIXES = (
    *(".txt", ".md", ".markdown"),
    *delimited.SUFFIXES,
    *workbook.SUFFIXES,
    *fountain.SUFFIXES,
    *final_draft.SUFFIXES,
)

_MAX_TABLE_ROWS = 3 * MAX_SHOTS  # This leaves room for headings between the shots.
_MAX_REMARKS = 50


@dataclass(frozen=True)
class ParsedScript:
    script: Script
    remarks: tuple[str, ...]  # what was ignored or guessed, for the user to check
    ignored_columns: tuple[str, ...]  # the titles of unknown columns, which are kept as fields
    given_cells: frozenset[str]  # the cells that the list provides, even where they are empty


@dataclass(frozen=True)
class ShotList:
    rows: tuple[Row, ...]
    is_typed: bool = False  # whether the list has a line of text for each shot
    columns: tuple[Column, ...] = ()  # the first table's columns
    ignored_columns: tuple[str, ...] = ()
    format_cells: frozenset[str] = frozenset()  # the cells it provides even if no row has them
    remarks: tuple[str, ...] = ()  # about the file as a whole
    questions: tuple[Question, ...] = ()  # those taken out of the rows, for a director to answer

    def read(
        self, lexicon: Lexicon | None, people: Sequence[Person] = (), after: Shot | None = None
    ) -> ParsedScript:
        """Reads the rows as shots. The first takes what it leaves out from the shot `after`."""
        reader = ShotReader(lexicon, people)
        reader.follow(after)
        script = tuple(islice(reader.shots(self.rows, self.format_cells), MAX_SHOTS + 1))
        if len(script) > MAX_SHOTS:
            raise _shot_limit_error()
        if self.rows and not script:
            raise AnimeGamerError(
                "No sentence in the script says what a character does, so it has no shots. Write "
                "such a sentence for each shot."
            )
        remarks = list(reader.remarks)
        if len(remarks) > _MAX_REMARKS:
            remarks[_MAX_REMARKS:] = [
                f"There are {len(remarks) - _MAX_REMARKS} more remarks, which are not shown."
            ]
        given_cells = self.format_cells.union(*(r.cells for r in self.rows if r.kind != "aside"))
        return ParsedScript(script, (*self.remarks, *remarks), self.ignored_columns, given_cells)

    def not_empty(self) -> "ShotList":
        if not self.rows:
            raise AnimeGamerError(
                "The script is empty. Write a line for each shot that says who does what and "
                "where, such as 'Mira runs on the beach'."
            )
        return self


def read_list(path: Path, columns: Mapping[int, str] | None = None) -> ShotList:
    return parse_file(read_bytes(path, MAX_BYTES), path.name, columns)


def parse_file(data: bytes, name: str, columns: Mapping[int, str] | None = None) -> ShotList:
    check_size(data, name, MAX_BYTES)
    if is_workbook(data, name):
        grids = workbook.workbook_grids(data, name)
        return _table_list(grids, columns or {}, in_workbook=True).not_empty()
    refuse_unsupported_name(name)
    decoded_file = decode_text(data, name, MAX_BYTES)
    shot_list = parse_list(decoded_file.text, name, columns).not_empty()
    if not decoded_file.code_page:
        return shot_list
    remark = (
        f"The file was read as {decoded_file.code_page} text. If any letters look wrong, save it "
        "as UTF-8 and load it again."
    )
    return replace(shot_list, remarks=(remark, *shot_list.remarks))


def parse_list(text: str, name: str = "", columns: Mapping[int, str] | None = None) -> ShotList:
    """Reads text in any format. A file's `name` settles the format where the text leaves doubt.

    `columns` gives one of ASSIGNABLE_CELLS for any of a table's columns, by its index.
    """
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise AnimeGamerError(
            f"The script is over {MAX_BYTES // 10**6} MB. Split it into several smaller ones."
        )
    asides: list[Row] = []
    if CODE_FENCE.search(text):
        # The headings outside a fence give a Markdown table its scenes.
        text, asides = (
            (CODE_FENCE.sub("", text), []) if has_markdown_table(text) else fenced_text(text)
        )
    shot_list = _parse_formatted(text, name, columns or {}) or ShotList(
        _limit_rows(typed_rows(enumerate(split_lines(text), start=1))), is_typed=not asides
    )
    return _with_asides(shot_list, asides)


def parse_script(text: str, lexicon: Lexicon | None = None) -> Script:
    return parse_list(text).not_empty().read(lexicon).script


def looks_typed(line: str) -> bool:
    """Tells whether a line can open a script without making it pass for another format."""
    try:
        texts = (line, f"{line}\n\n{line}")
        return not (CODE_FENCE.match(line) or any(_parse_formatted(t, "", {}) for t in texts))
    except AnimeGamerError:  # The line was taken for another format, and refused as that.
        return False


def _parse_formatted(text: str, name: str, columns: Mapping[int, str]) -> ShotList | None:
    """Reads a table or a screenplay, and gives None for typed lines."""
    if final_draft.looks_like_final_draft(text):
        return _screenplay_list(final_draft.final_draft_elements(text))
    refuse_unsupported_name(name)
    refuse_unsupported_text(text, name)
    suffix = PurePath(name).suffix.casefold()
    is_table = suffix in (*delimited.SUFFIXES, *workbook.SUFFIXES)
    if suffix not in fountain.SUFFIXES and has_markdown_table(text):
        if sum(not is_comment(line) for line in split_lines(text)) > _MAX_TABLE_ROWS:
            raise _shot_limit_error()
        grids, asides = markdown_grids(text)
        if grids:
            return _with_asides(_table_list(grids, columns), asides)
    if suffix in fountain.SUFFIXES or (not is_table and fountain.looks_like_fountain(text)):
        return _screenplay_list(fountain.fountain_elements(text))
    if (records := delimited.delimited_records(text, is_table)) is None:
        refuse_chat(text, name)
        return None
    grid = Grid(list(islice(records, _MAX_TABLE_ROWS + 1)))
    return _table_list([grid] if grid.records else [], columns)


def _with_asides(shot_list: ShotList, asides: Sequence[Row]) -> ShotList:
    rows = sorted((*shot_list.rows, *asides), key=lambda row: row.line)
    return replace(shot_list, rows=_limit_rows(rows))


def _screenplay_list(elements: Iterable[Element]) -> ShotList:
    return ShotList(_limit_rows(screenplay_rows(elements)), format_cells=frozenset({"dialogue"}))


def _table_list(
    grids: Sequence[Grid], columns: Mapping[int, str], in_workbook: bool = False
) -> ShotList:
    if sum(len(grid.records) for grid in grids) > _MAX_TABLE_ROWS:
        raise _shot_limit_error()
    if not grids or (len(grids) == 1 and not columns and _is_column_of_lines(grids[0])):
        lines = ((line, "".join(cells)) for grid in grids for line, cells in grid.records)
        return ShotList(_limit_rows(typed_rows(lines)))
    tables, other_tables = shot_tables(grids, columns)
    rows = _limit_rows(table_rows(tables, in_workbook))
    titles = tuple(
        dict.fromkeys(title for table in tables for title in unknown_titles(table.columns))
    )
    remarks = list({kind: r for t in reversed(tables) for kind, r in t.remarks.items()}.values())
    if titles:
        remarks.append(
            "These columns are unknown, so they were kept with each shot as fields: "
            f"{listed(map(quoted, titles), 30)}."
        )
    if other_tables:
        names = (quoted(table.grid.name or table.columns[0].title) for table in other_tables)
        remarks.append(
            "These tables were left out, because their columns differ from the shot list's: "
            f"{listed(names)}."
        )
    cells = frozenset(cell for table in tables for cell in table.given_cells)
    return ShotList(rows, False, tables[0].columns, titles, cells, tuple(remarks))


def _is_column_of_lines(grid: Grid) -> bool:
    """Tells whether a table is one column with no header, which holds a typed line in each row."""
    top_cells = (text for _, cells in grid.records[:HEADER_SEARCH_ROWS] for text in cells if text)
    is_narrow = all(sum(map(bool, cells)) <= 1 for _, cells in grid.records)
    return grid.header_index is None and is_narrow and not any(map(cell_for_title, top_cells))


def _limit_rows(rows: Iterable[Row]) -> tuple[Row, ...]:
    kept_rows, shot_count = [], 0
    for row in rows:
        kept_rows.append(row)
        shot_count += row.kind != "aside"
        if shot_count > MAX_SHOTS or len(kept_rows) > _MAX_TABLE_ROWS:
            raise _shot_limit_error()
    return tuple(kept_rows)


def _shot_limit_error() -> AnimeGamerError:
    return AnimeGamerError(
        f"The script has over {MAX_SHOTS:,} shots. Split it into several smaller ones."
    )
