"""A played line, as it is saved."""

import re
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from .stats import Changes, Points, Stats

STORY_FORMAT = 1

_ID = r"[0-9]{3,6}-[0-9a-f]{16}"
# Ids and file names become paths, and a story may come from a stranger.
TurnId = Annotated[str, Field(pattern=f"^{_ID}$")]
FileName = Annotated[str, Field(pattern=rf"^{_ID}[a-z0-9-]*\.[a-z0-9]+$")]


@dataclass(frozen=True)
class Take:
    file: FileName
    seed: int | None = None  # None for a clip that was recorded outside a loop
    quality: str = ""


@dataclass(frozen=True, kw_only=True)
class Turn:
    format: int = STORY_FORMAT
    id: TurnId
    parent: TurnId | None
    instruction: str
    seed: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    shot: FileName | None = None
    motion: Points | None = None
    changes: Changes | None = None
    stats: Stats
    takes: tuple[Take, ...] = ()
    picked: int = 0

    def __post_init__(self) -> None:
        if self.number != turn_number(self.parent) + 1:  # which also rules out cycles
            raise ValueError("its number doesn't follow its parent's")
        if not 0 <= self.picked < max(len(self.takes), 1):
            raise ValueError("it picks a take that it doesn't have")

    @property
    def number(self) -> int:
        return turn_number(self.id)

    @property
    def take(self) -> Take | None:
        return self.takes[self.picked] if self.takes else None


def turn_id(parent: str | None, key: str) -> str:
    """Its place in the story, then its key, so that finding a saved turn needs no index."""
    return f"{turn_number(parent) + 1:03}-{key}"


def turn_number(identifier: str | None) -> int:
    return int(identifier.partition("-")[0]) if identifier else 0


def is_turn_id(text: str) -> bool:
    return re.fullmatch(_ID, text) is not None
