"""The tables in Markdown, as chatbots write shot lists."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from ...errors import AnimeGamerError
from ..rows import Row
from ..spreadsheet import NumberedRow
from .tables import Grid
from .typed import MAX_LINE_LENGTH, split_lines

if TYPE_CHECKING:
    from markdown_it.token import Token

_DELIMITER_ROW = re.compile(r"(?=.*\|)(?=.*-)[\s>|:-]+")
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
_STYLE_TAG = re.compile(r"</?(b|i|u|em|strong|span|small|sub|sup|p)\b[^>]*>", re.I)
_BOLD_LINE = re.compile(r"(\*\*|__).*\1:?")


def has_markdown_table(text: str) -> bool:
    lines = pairwise(split_lines(text))
    return any("|" in header and _DELIMITER_ROW.fullmatch(line[:2000]) for header, line in lines)


def markdown_grids(text: str) -> tuple[list[Grid], list[Row]]:
    """Gives the tables, and the text around them as asides."""
    from markdown_it import MarkdownIt

    lines = [line.replace("\xa0", " ").strip() for line in split_lines(text)]
    for number, written_line in enumerate(lines, start=1):
        if len(written_line) > MAX_LINE_LENGTH:
            raise AnimeGamerError(
                f"Line {number} has over {MAX_LINE_LENGTH:,} characters. Shorten it, or split it "
                "into several shots."
            )
    # Without these rules, a table that directly follows a tag or sits in a fence is still found.
    parser = MarkdownIt().enable("table").disable(["html_block", "fence", "lheading"])
    grids: list[Grid] = []
    asides: list[Row] = []
    records: list[NumberedRow] = []
    heading, line = "", 0
    for previous_token, token in pairwise(parser.parse("\n".join(lines))):
        line = token.map[0] + 1 if token.map else line
        if previous_token.type == "table_open":
            grids.append(Grid(records := [], heading, header_index=0))
        elif token.type == "tr_open":
            records.append((line, []))
        elif token.type == "tr_close":
            line, cells = records[-1]
            raw_cells = re.split(r"(?<!\\)\|", lines[line - 1].lstrip("> ").removeprefix("|"))
            if "".join(raw_cells[len(cells) :]).strip():
                raise AnimeGamerError(
                    f"Line {line}: there are more cells than the table has columns. If a cell's "
                    "text has a | in it, write \\| there."
                )
            if "|" not in lines[line - 1]:  # The line is chat, directly below the table.
                asides.append(Row.aside(line, records.pop()[1][0]))
        elif token.type == "inline":
            words = _plain_text(token)
            if previous_token.type in ("th_open", "td_open"):
                records[-1][1].append(words)
            elif previous_token.type == "heading_open" or _BOLD_LINE.fullmatch(token.content):
                heading = re.sub(r"^\W+", "", words)
            elif words:
                asides.append(Row.aside(line, " ".join(words.split())))
    return grids, asides


def _plain_text(inline: "Token") -> str:
    pieces = []
    for token in inline.children or ():
        if token.type.endswith("break") or _LINE_BREAK.fullmatch(token.content):
            pieces.append("\n")
        elif token.type != "html_inline" or not _STYLE_TAG.fullmatch(token.content):
            # Markdown takes a prompt's <lora:name:1> for a link.
            is_bracket = token.markup == "autolink"
            pieces.append(("<" if token.nesting > 0 else ">") if is_bracket else token.content)
    return re.sub(r" ?\n ?", "\n", "".join(pieces)).strip()
