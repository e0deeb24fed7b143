"""Keeps the chat in a chatbot's answer from being read as shots."""

import re

from ...errors import AnimeGamerError, quoted
from ..columns import ACTION_CELLS, cell_for_title
from ..instruction import is_instruction
from ..rows import Row
from .typed import is_comment, split_lines

CODE_FENCE = re.compile(r"^```\w*[ \t]*(?=\r?$)", re.M)

_LIST_MARK = r"(?:[-*+•] +|\d{1,5}[.)、] *)"
_BOLD_LABEL = re.compile(rf"{_LIST_MARK}?\*\*[^*]+(?:[:：]\*\*|\*\*(?: ?[:：(–—-]|$))")
_LABEL = re.compile(rf"{_LIST_MARK}?([\w /]{{1,30}})[:：]")
_OPENING = re.compile(
    r"(?:[\w ]{1,12}[!,.] )?(?:here|below)(?:['’]s| is| are| you go)\b"
    r".*(?::$|\b(?:shot list|shots|storyboard)\b)",
    re.I,
)
_CLOSING = re.compile(
    r"let me know (?:if|wh)|(?:i )?hope (?:this|that) helps|feel free to"
    r"|(?:would you like|(?:do you )?want) me to",
    re.I,
)


def fenced_text(text: str) -> tuple[str, list[Row]]:
    """Gives the text inside code fences, on its own lines, and the chat outside as asides."""
    lines, asides, is_inside = split_lines(text), [], False
    for index, line in enumerate(lines):
        if CODE_FENCE.match(line):
            lines[index], is_inside = "", not is_inside
        elif not (is_inside or is_comment(line)):
            lines[index] = ""
            asides.append(Row.aside(index + 1, " ".join(line.split())))
    has_instructions = any(is_instruction(row.cells["action"]) for row in asides)
    if is_inside or has_instructions or all(map(is_comment, lines)):
        return CODE_FENCE.sub("", text), []
    return "\n".join(lines), asides


def refuse_chat(text: str, name: str) -> None:
    """Refuses typed lines that are chat or an outline, where a line is not always a shot."""
    lines = [line.strip()[:300] for line in split_lines(text) if not is_comment(line)]
    if len(lines) > 1 and (line := _telltale_line(lines)):
        raise AnimeGamerError(
            f"{name or 'The text'} is a chatbot's answer or an outline, with lines such as "
            f"{quoted(line)}, so its shots can't be told from its other text. Give the shots as a "
            "table, or keep only one plain line for each shot."
        )


def _telltale_line(lines: list[str]) -> str:
    introduces_list = lines[0].endswith((":", "：")) and re.match(_LIST_MARK, lines[1])
    if not is_instruction(lines[0]) and (introduces_list or _OPENING.match(lines[0])):
        return lines[0]
    if _CLOSING.match(lines[-1]):
        return lines[-1]
    other_lines = [line for line in lines if not is_instruction(line)]
    if len(bold_lines := list(filter(_BOLD_LABEL.match, other_lines))) > 1:
        return bold_lines[0]
    # An outline gives a shot's action on one line, and its other cells on lines of their own.
    labels = filter(None, map(_LABEL.match, other_lines))
    line_by_cell = {cell: label.string for label in labels if (cell := cell_for_title(label[1]))}
    cell_lines = [line for cell, line in line_by_cell.items() if cell not in ACTION_CELLS]
    return cell_lines[0] if 0 < len(cell_lines) < len(line_by_cell) else ""
