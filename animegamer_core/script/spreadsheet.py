"""Reads CSV and TSV as spreadsheets save them, and writes CSV that they can safely open."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import AnimeGamerError
from ..files import atomic_path

HEADER_SEARCH_ROWS = 20

NumberedRow = tuple[int, list[str]]  # the line that a row starts on, and its cells

_DELIMITERS = ",;\t|，；"
_MAX_HEADER_LINES = 8  # a quoted title may hold line breaks
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-?\d+")


@dataclass(frozen=True)
class Table:
    """Delimited text whose header row has been found."""

    header: list[str]
    delimiter: str
    lines: list[str]  # every line of the whole text
    header_line: int  # the line that the header ends on
    titles_above: list[tuple[int, str]]  # the number and the text of each line above the header

    @classmethod
    def find(cls, text: str, count_known: Callable[[list[str]], int]) -> "Table | None":
        """Finds the row with the most known titles. `count_known` gives 0 for any other row."""
        lines = text_lines(text)
        filled_indexes = (index for index, line in enumerate(lines) if _without_delimiters(line))
        candidates = [
            (start, delimiter, *first_record(lines[start : start + _MAX_HEADER_LINES], delimiter))
            for start in islice(filled_indexes, HEADER_SEARCH_ROWS)
            for delimiter in _DELIMITERS
        ]
        counts = [count_known(header) for *_, header in candidates]
        if not any(counts):
            return None
        start, delimiter, height, header = candidates[counts.index(max(counts))]
        top_lines = enumerate(map(_without_delimiters, lines[:start]), start=1)
        titles = [(line, title) for line, title in top_lines if title]
        return cls(header, delimiter, lines, start + height, titles)

    def rows(self) -> Iterator[NumberedRow]:
        """Gives each row below the header, with a cell for each column."""
        width, header = len(self.header), [title.casefold() for title in self.header]
        for line, record in read_records(self.lines, self.delimiter, self.header_line):
            if any(record[width:]):
                raise AnimeGamerError(
                    f"Line {line}: there are more cells than the table has columns. Put double "
                    f"quotes round any cell that contains {self.delimiter!r}."
                )
            cells = (record + [""] * width)[:width]
            if [cell.casefold() for cell in cells] != header:
                yield line, cells


def text_lines(text: str) -> list[str]:
    """Splits delimited text into lines, leaving Excel's opening `sep=;` line blank."""
    text = re.sub(r"\A\ufeff?(?:\"?sep=[^\w\r\n]*(?=[\r\n]))?", "", text, flags=re.I)
    return io.StringIO(text, newline=None).readlines()


def first_record(lines: Sequence[str], delimiter: str) -> NumberedRow:
    """Gives the number of lines in the first row and its cells, and forgives stray quotes."""
    short_lines = (line[:10_000].replace("\0", "") for line in lines)
    reader = csv.reader(short_lines, delimiter=delimiter, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader, [])]
    return reader.line_num, cells


def read_records(lines: Sequence[str], delimiter: str, skip: int = 0) -> Iterator[NumberedRow]:
    """Gives the rows that aren't empty, after the first `skip` lines."""
    body = lines[skip:]
    if delimiter == "\t":  # A spreadsheet copies a ditto mark without putting quotes round it.
        body = [re.sub(r'(?<=\t)"(?=\t|$)', '""""', text) for text in body]
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skip + 1
    try:
        for record in reader:
            if any(cells := [_unescape_formula(cell.strip()) for cell in record]):
                yield line, cells
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise AnimeGamerError(
            f"Line {line}: a quotation mark is out of place, or a cell is too long "
            f"({error}). Save the table again as CSV."
        ) from error


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Excel needs the byte order mark to read the file as UTF-8.
    with (
        atomic_path(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([_escape_formula(str(cell)) for cell in row] for row in rows)


def _without_delimiters(line: str) -> str:
    return line.strip(f'{_DELIMITERS}" \n')


def _escape_formula(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running someone's text as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
