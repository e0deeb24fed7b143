"""A script: one line for each turn."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import AnimeGamerError, quoted
from ..files import digest
from .instruction import FORM, PARTS, has_parts, parse_instruction, tidy
from .text_files import read_text

MAX_BYTES = 5 * 10**6
MAX_LINES = 10_000
MAX_SEED = 2**53 - 1  # the largest that a browser holds exactly

_USUAL_FIELDS = "seed|dialogue|duration|camera|keys|notes"
_USUAL_LABEL = re.compile(rf"[;；|]\s*({_USUAL_FIELDS})\s*[:：]", re.I)
_ANY_LABEL = re.compile(
    rf"[;；|]\s*([^\W\d][\w ]{{0,30}}?)\s*[:：]|(?<=[.。])\s*({_USUAL_FIELDS})\s*[:：]", re.I
)
_LIST_MARK = re.compile(r"^(?:[-*•–] |\(?\d{1,5}(?:[.):] |[.)、．](?=\D)))\s*")
_COMMENT = re.compile(r"[\s\ufeff\u200b]*(#|//|$)")


@dataclass(frozen=True)
class Line:
    instruction: str  # in its standard form, or a free prompt for another model
    number: int = 1  # in the file
    seed: int | None = None
    fields: dict[str, str] = field(default_factory=dict)


Script = tuple[Line, ...]


def read_script(path: Path) -> Script:
    return parse_script(read_text(path, MAX_BYTES))


def parse_script(text: str) -> Script:
    if len(text) > MAX_BYTES:
        raise AnimeGamerError(f"The script is over {MAX_BYTES // 10**6} MB. Split it up.")
    numbered = enumerate(re.split(r"\r\n|[\r\n\u2028\u2029]", text), start=1)
    written = [(number, line) for number, line in numbered if not _COMMENT.match(line)]
    if not written:
        raise AnimeGamerError(f"The script is empty. Write a line for each turn, like: {FORM}")
    if len(written) > MAX_LINES:
        raise AnimeGamerError(f"The script is over {MAX_LINES:,} lines. Split it up.")
    lines = []
    for number, line in written:
        try:
            lines.append(_parse_line(line, number))
        except AnimeGamerError as error:
            raise AnimeGamerError(f"Line {number}: {error}") from error
    return tuple(lines)


def line_seeds(script: Sequence[Line], seed: int) -> list[int]:
    """Each line's own seed, or one from its text, so that inserting a line shifts no other."""
    seen: Counter[str] = Counter()
    seeds = []
    for line in script:
        seen[line.instruction] += 1
        default = derived_seed(seed, line.instruction, seen[line.instruction])
        seeds.append(default if line.seed is None else line.seed)
    return seeds


def derived_seed(*sources: object) -> int:
    return int(digest(*sources), 16) % 2**32


def parse_turn_numbers(text: str, lowest: int, highest: int) -> frozenset[int]:
    """'2, 5-7' as a set."""
    numbers: set[int] = set()
    for item in re.findall(r"[^,，;\s]+", re.sub(r" ?[-–] ?", "-", " ".join(text.split()))):
        found = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", item)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not lowest <= first <= last <= highest:
            raise AnimeGamerError(
                f"Can't retake {quoted(item)}: this script plays turns {lowest} to {highest}. "
                "Write turn numbers like '2, 5-7', or leave it empty."
            )
        numbers.update(range(first, last + 1))
    return frozenset(numbers)


def _parse_line(text: str, number: int) -> Line:
    text = _LIST_MARK.sub("", tidy(text))
    # A free prompt may well say "style: anime", so only the usual names are taken out of it.
    formal = has_parts(text)
    labels = list(_labels(text) if formal else _USUAL_LABEL.finditer(text))
    starts = [label.start() for label in labels] + [len(text)]
    instruction, fields = text[: starts[0]], {}
    for label, end in zip(labels, starts[1:], strict=True):
        name = _name(label)
        if name.removesuffix("s") in PARTS:
            instruction += text[label.start() : end]
        elif name in fields:
            raise AnimeGamerError(f"{quoted(name)} is given twice. Remove one.")
        else:
            fields[name] = text[label.end() : end].strip(" ;；|")
    seed = _seed(fields.pop("seed")) if "seed" in fields else None
    return Line(
        str(parse_instruction(instruction)) if formal else tidy(instruction), number, seed, fields
    )


def _labels(text: str) -> Iterator[re.Match[str]]:
    """Prose may hold '; look: a whale', so only a name that we know ends it."""
    in_prose = False
    for label in _ANY_LABEL.finditer(text):
        name = _name(label)
        if not in_prose or name in (*PARTS, *_USUAL_FIELDS.split("|")):
            in_prose = name in ("dialogue", "notes")
            yield label


def _name(label: re.Match[str]) -> str:
    return label[label.lastindex or 0].casefold()


def _seed(text: str) -> int:
    digits = text.rstrip(".。")
    if not (digits.isdecimal() and int(digits) <= MAX_SEED):
        raise AnimeGamerError(f"The seed is {quoted(text)}. Use a whole number, 0 to {MAX_SEED}.")
    return int(digits)
