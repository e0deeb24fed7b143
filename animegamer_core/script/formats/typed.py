"""Text with a line for each shot: an instruction, a plain sentence or a free prompt."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...errors import AnimeGamerError, on_line, quoted
from ..cells import CARRIED_CELLS, FIELD_NAME, WORDING_CELLS, checked_cells, is_placeholder
from ..instruction import (
    INSTRUCTION_PARTS,
    contradiction_error,
    is_instruction,
    join_parts,
    split_parts,
    tidy_line,
)
from ..rows import Row
from ..sentences import is_continue
from ..shot import CONTINUE, EMPTY_CELL, MOTION_LEVEL_FIELD
from ..sound_cells import SOUND_SUFFIX

# Any line may give these cells as `; Name: text`. A sentence gives others as `; Name = "text"`.
PLAIN_FIELDS = (
    *("id", "shot", "scene", "camera", "transition", "keys", "event"),
    *(MOTION_LEVEL_FIELD, "duration", "seed", "lock"),
)
PROSE_FIELDS = ("dialogue", "notes")
MAX_LINE_LENGTH = 20_000

_CELL_ALIASES = {"dialog": "dialogue", "note": "notes"}
_PART_ALIASES = {
    "action": "motion",
    "location": "background",
    "place": "background",
    "time": "time",
}
_PROSE_LABELS = "|".join((*PROSE_FIELDS, *_CELL_ALIASES))
_PLAIN_LABELS = "|".join((*PLAIN_FIELDS, _PROSE_LABELS))
# A free prompt may say "; style: anime", "; shot: wide" or "; time: dusk", and must keep its words.
_LABEL_IN_SENTENCE = re.compile(
    rf"[;；|]\s*(?!(?:shot|scene)\s*[:：]\s*[^\d\s])({_PLAIN_LABELS})\s*[:：]"
    r"|[;；|]\s*((?-i:Cast|Location|Time|Size|Angle|Props))\s*[:：]"
    rf"|[;；|]\s*(audio|sound)\s*[:：](?=[^;；|]+(?:{SOUND_SUFFIX})\s*(?:[;；|]|$))"
    rf"|(?:^|(?<=[.。!?]))\s*({_PROSE_LABELS})\s*[:：]",
    re.I,
)
_LABEL_IN_INSTRUCTION = re.compile(
    rf"(?:^|[;；|])\s*({FIELD_NAME})\s*[:：]|(?<=[.。])\s*({_PLAIN_LABELS})\s*[:：]", re.I
)
_EXACT_CELL = re.compile(rf'(?:^|; )({FIELD_NAME}) = ("(?:[^"\\]|\\.)*")')
_LIST_MARK = re.compile(
    r"^(?:[-*–—+] |[•・●◦▪·]|[(（]?\d{1,5}(?:[.):] |[.)）、．：](?=\D)| [-–] | (?=character))"
    r"|(?:shot|turn) ?\d{1,5} ?[.:)：–-])\s*",
    re.I,
)
_COMMENT = re.compile(r"[\s\ufeff\u200b]*(#|＃|//|$)")


def split_lines(text: str) -> list[str]:
    return re.split(r"\r\n|[\r\n\u2028\u2029]", text)


def is_comment(line: str) -> bool:
    """Tells whether a line is blank or a comment, and so is skipped."""
    return _COMMENT.match(line) is not None


def typed_rows(numbered_lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    for number, line in numbered_lines:
        if not is_comment(line):
            with on_line(number):
                row = typed_row(line, number)
            yield row


def typed_row(line: str, number: int = 1) -> Row:
    if len(line) > MAX_LINE_LENGTH:
        raise AnimeGamerError(
            f"The line has {len(line):,} characters. Shorten it to {MAX_LINE_LENGTH:,} or fewer."
        )
    text, exact_cells = _split_exact_cells(line.strip())
    cells = _plain_cells(text) if text or not exact_cells else {}
    if not (exact_cells or cells.keys() & WORDING_CELLS):
        raise AnimeGamerError(
            f"{quoted(text)} doesn't say what happens, so it is not a shot. If it belongs to "
            "another shot, add it to the end of that shot's line, after a ';'."
        )
    if repeated_names := [name for name in cells if name in exact_cells]:
        raise _repeated_cell_error(repeated_names[0])
    if is_continue(cells.get("action", "")):
        cells = {"transition": CONTINUE} | cells
    cells |= {
        name: text or EMPTY_CELL * (name in CARRIED_CELLS) for name, text in exact_cells.items()
    }
    # A typed line is never a placeholder, even if all that it says is "none".
    wording_cells = {n: cells[n] for n in WORDING_CELLS if is_placeholder(cells.get(n, ""))}
    return Row(number, checked_cells(cells) | wording_cells)


def _completed_instruction(instruction: str, extra_parts: dict[str, str]) -> str:
    """Adds the character, motion, background or time that was given beside an instruction."""
    parts = split_parts(instruction)
    for name in parts.keys() & extra_parts.keys():
        if extra_parts[name].casefold() not in parts[name].casefold():
            raise contradiction_error(name, parts[name], extra_parts[name])
    parts = extra_parts | parts
    if time := parts.get("time"):
        if "background" not in parts:
            raise AnimeGamerError(
                f"The time {quoted(time)} has no Background to go with it. Add the place, as in "
                "'Background: beach'."
            )
        if time.casefold() not in parts["background"].casefold():
            parts["background"] = f"{time} {parts['background']}"
    return join_parts({part: parts[part] for part in INSTRUCTION_PARTS if part in parts})


def _split_exact_cells(line: str) -> tuple[str, dict[str, str]]:
    """Takes cells like `; Notes = "a\\nb"` out of a line's cells. Each holds a JSON string."""
    cells: dict[str, str] = {}
    with suppress(ValueError):
        for match in reversed(list(_EXACT_CELL.finditer(line))):
            rest = line[match.end() :]
            if not rest or _LABEL_IN_SENTENCE.match(rest):
                cells = {match[1].casefold(): json.loads(match[2])} | cells
                line = line[: match.start()] + rest
    return line, cells


def _plain_cells(line: str) -> dict[str, str]:
    text = _LIST_MARK.sub("", tidy_line(line, MAX_LINE_LENGTH))
    in_instruction_form = is_instruction(text)
    labels = list(
        _instruction_labels(text) if in_instruction_form else _LABEL_IN_SENTENCE.finditer(text)
    )
    starts = [label.start() for label in labels] + [len(text)]
    wording, cells = text[: starts[0]], {}
    for label, end in zip(labels, starts[1:], strict=True):
        name = _cell_name(label)
        if name.removesuffix("s") in INSTRUCTION_PARTS:
            wording += text[label.start() : end]
        elif name in cells:
            raise _repeated_cell_error(name)
        else:
            cells[name] = text[label.end() : end].strip(" ;；|")
    if not wording:
        return cells
    if not in_instruction_form:
        return {"action": tidy_line(wording)} | cells
    if "instruction" in cells:
        raise _repeated_cell_error("instruction")
    extra_parts = {part: cells.pop(name) for name, part in _PART_ALIASES.items() if cells.get(name)}
    return {"instruction": _completed_instruction(wording, extra_parts)} | cells


def _instruction_labels(text: str) -> Iterator[re.Match[str]]:
    """Finds an instruction's labels. Dialogue may hold '; look: a whale', which is no label."""
    in_prose = False
    for label in _LABEL_IN_INSTRUCTION.finditer(text):
        name = _cell_name(label)
        if not in_prose or name in (*INSTRUCTION_PARTS, *PLAIN_FIELDS, *PROSE_FIELDS):
            in_prose = name in PROSE_FIELDS
            yield label


def _cell_name(label: re.Match[str]) -> str:
    name = label[label.lastindex or 0].casefold()
    return _CELL_ALIASES.get(name, name)


def _repeated_cell_error(name: str) -> AnimeGamerError:
    return AnimeGamerError(f"{quoted(name)} is given twice for this shot. Remove one of them.")
