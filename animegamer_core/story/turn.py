"""A turn: a shot as it was played at one place in a story, with its stats and its takes."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import Field

from ..script.cells import TURN_ID
from ..script.shot import MOTION_LEVEL_FIELD, Shot
from .direction import DirectorDecision
from .stats import Points, StatChanges, Stats

STORY_FORMAT = 2
FINAL_QUALITY = "reference"

TURN_FILE = rf"{TURN_ID}[a-z0-9-]{{0,40}}\.(?:json|safetensors|mp4|png)"
# Ids and file names become paths, and a story may come from a stranger.
TurnId = Annotated[str, Field(pattern=f"^{TURN_ID}$")]
FileName = Annotated[str, Field(pattern=f"^{TURN_FILE}$")]
# Why a take that was drawn for the pick in someone's workflow is not the take that they picked.
Mismatch = Literal["", "recorded", "settings", "earlier take", "lock"]
Stage = Literal["layout", "still", "clip"]
STAGES: tuple[Stage, ...] = get_args(Stage)  # in the order in which a shot reaches them
TakeSource = Literal["drawn", "brought", "repainted"]


@dataclass(frozen=True)
class Take:
    file: FileName
    seed: int | None = None  # None for a clip that was recorded outside a loop
    quality: str = ""
    read: tuple[FileName, ...] = ()  # the earlier takes that it was drawn from
    approximations: tuple[str, ...] = ()  # how it departs from its quality, such as 'tiled VAE'
    departs_from_keys: bool = False  # drawn under a lock, by a renderer that had changed
    mismatch: Mismatch = ""
    stage: Stage = "clip"
    source: TakeSource = "drawn"
    still: str = ""  # the `content_hash` of the shot's own picture that it was animated from
    fast_lora: str = ""  # the hash of the LoRA that drew it, if its quality is 'fast'

    @property
    def content_hash(self) -> str:
        return self.file.rpartition(".")[0].rpartition("-")[2]

    def is_of_stage(self, loop_stage: Stage) -> bool:
        """Whether a loop at that stage could have this take. Its images may be a clip's frames."""
        is_batch = loop_stage == "still" and self.stage == "clip" and not self.still
        return self.stage == loop_stage or is_batch or self.seed is None


@dataclass(frozen=True)
class TurnCacheKeys:
    """Hashes of what a turn was made from. Each part is reused while its key is unchanged."""

    take: str  # the shot's id, and all that its renderer received
    memory: str  # the inputs of the representation that later turns read as history
    stats: str  # the rules that turned its changes into stats
    starting_stats: str = ""  # also covers the `command` cell, if the shot has one


@dataclass(frozen=True, kw_only=True)
class Turn:
    format: int = STORY_FORMAT
    id: TurnId
    parent: TurnId | None
    shot: Shot
    instruction: str  # as it was recorded, which a director may have reworded from the shot's
    seed: int | None = None  # None outside a loop, where a turn has no cache keys either
    keys: TurnCacheKeys | None = None  # hashes of what it was made from
    representation: FileName | None = None
    predicted: FileName | None = None  # the representation that was drawn, if history has another
    motion: Points | None = None  # the motion level
    changes: StatChanges | None = None
    stats: Stats
    direction: DirectorDecision | None = None
    takes: tuple[Take, ...] = ()
    picked: int = 0  # the index of the picked take
    quality: str = ""  # the loop's own quality at the time when the take was picked
    origin: TurnId | None = None  # the turn at another place in the story whose takes it shares
    format_1_fields: dict[str, str] | None = None  # the fields hashed into a migrated turn's id

    def __post_init__(self) -> None:
        if self.number != turn_number(self.parent) + 1:  # this also rules out cycles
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
    def takes_turn_id(self) -> str:
        """The id of the turn whose file lists this turn's takes."""
        return self.origin or self.id

    def matches_shot(self, shot: Shot) -> bool:
        """Whether a lock to this turn still holds. A seed counts only if the shot fixes one."""
        return (
            self.shot.instruction == shot.instruction
            and shot.seed in (None, self.seed)
            and self.shot.cell(MOTION_LEVEL_FIELD) == shot.cell(MOTION_LEVEL_FIELD)
            and self.shot.continuation_cells == shot.continuation_cells
        )


def turn_id(parent: str | None, key: str) -> str:
    """A turn's id is its number in the story, followed by a hash."""
    return f"{turn_number(parent) + 1:03}-{key}"


def turn_number(turn_id: str | None) -> int:
    return int(turn_id.partition("-")[0]) if turn_id else 0


def is_turn_id(text: str) -> bool:
    return re.fullmatch(TURN_ID, text) is not None
