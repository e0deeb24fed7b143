"""A script: one line for each turn."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..errors import AnimeGamerError, quoted
from ..files import digest

MAX_SEED = 2**53 - 1  # the largest that a browser holds exactly
LEVEL_FIELD = "motion level"  # the one field that Predict Turn reads
TRANSITION_FIELD, CUT, CONTINUE = "transition", "cut", "continue"
STEERING_FIELDS = (TRANSITION_FIELD, "keys", "event")


@dataclass(frozen=True)
class Line:
    instruction: str  # in its standard form, or a free prompt for another model
    number: int = field(default=1, compare=False)  # in the file
    seed: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    lock: str | None = None  # the turn whose take it keeps
    ignored: tuple[str, ...] = field(default=(), compare=False)  # words that meant nothing


def steering_in(fields: dict[str, str]) -> dict[str, str]:
    """What makes a continuation what it is. Nothing for a cut, whose keys are only a label."""
    names = STEERING_FIELDS if fields.get(TRANSITION_FIELD) == CONTINUE else ()
    return {name: fields[name] for name in names if name in fields}


Script = tuple[Line, ...]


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
                f"Can't draw {quoted(item)} again: this script plays turns {lowest} to {highest}. "
                "Write turn numbers like '2, 5-7', or leave it empty."
            )
        numbers.update(range(first, last + 1))
    return frozenset(numbers)
