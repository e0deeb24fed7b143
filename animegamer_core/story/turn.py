"""A played line, as it is saved."""

import re
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from .direction import Direction
from .script import LEVEL_FIELD, Line, steering_in
from .stats import Changes, Points, Stats

STORY_FORMAT = 1
FINAL_QUALITY = "reference"

_ID = r"[0-9]{3,6}-[0-9a-f]{16}"
TURN_FILE = rf"{_ID}[a-z0-9-]{{0,40}}\.(?:json|safetensors|mp4)"
# Ids and file names become paths, and a story may come from a stranger.
TurnId = Annotated[str, Field(pattern=f"^{_ID}$")]
FileName = Annotated[str, Field(pattern=f"^{TURN_FILE}$")]


@dataclass(frozen=True)
class Take:
    file: FileName
    seed: int | None = None  # None for a clip that was recorded outside a loop
    quality: str = ""
    read: tuple[FileName, ...] = ()  # the earlier takes that it was drawn from
    approximations: tuple[str, ...] = ()  # how it departs from its quality, such as 'tiled VAE'


@dataclass(frozen=True, kw_only=True)
class Turn:
    format: int = STORY_FORMAT
    id: TurnId
    parent: TurnId | None
    instruction: str
    line: str | None = None  # as the script had it, which a loop's body may have reworded
    seed: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    shot: FileName | None = None
    predicted: FileName | None = None  # the shot that was drawn, where history keeps another
    motion: Points | None = None
    changes: Changes | None = None
    stats: Stats
    direction: Direction | None = None
    takes: tuple[Take, ...] = ()
    picked: int = 0
    quality: str = ""  # the loop's own, when the take was picked
    origin: TurnId | None = None  # the locked turn that this stands in for, and shares takes with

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

    @property
    def as_written(self) -> str:
        return self.line or self.instruction

    @property
    def owner(self) -> str:
        """The id of the turn whose file lists its takes."""
        return self.origin or self.id

    def played(self, line: Line) -> bool:
        """Whether it shows that line. A seed counts only where the line fixes one."""
        return (
            self.as_written == line.instruction
            and line.seed in (None, self.seed)
            and self.fields.get(LEVEL_FIELD) == line.fields.get(LEVEL_FIELD)
            and steering_in(self.fields) == steering_in(line.fields)
        )


def turn_id(parent: str | None, key: str) -> str:
    """Its place in the story, then its key, so that finding a saved turn needs no index."""
    return f"{turn_number(parent) + 1:03}-{key}"


def turn_number(identifier: str | None) -> int:
    return int(identifier.partition("-")[0]) if identifier else 0


def is_turn_id(text: str) -> bool:
    return re.fullmatch(_ID, text) is not None
