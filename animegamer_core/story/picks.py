"""A story's picks in the form that a workflow carries, to be drawn again without the story."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from ..errors import AnimeGamerError
from ..files import digest
from ..script.cells import MAX_ID_LENGTH
from ..script.shot import Script, Shot
from ..script.shot_matching import with_inherited_id
from .store import StoryStore
from .turn import Mismatch, Take, Turn, TurnId

PICKS_FORMAT = 1

Seed = Annotated[int, Field(ge=0, lt=2**64)]


@dataclass(frozen=True)
class TakeSettings:
    seed: Seed | None  # None for a take that was recorded outside a loop
    quality: str = ""
    fast_lora: str = ""  # the hash of the LoRA that drew it, if its quality is 'fast'

    @classmethod
    def of(cls, take: Take) -> "TakeSettings":
        return cls(take.seed, take.quality, take.fast_lora)


@dataclass(frozen=True, kw_only=True)
class Pick:
    """How a shot's picked take was drawn."""

    # The shot's id is empty if a story of format 1 hasn't given it one yet.
    shot_id: Annotated[str, Field(max_length=MAX_ID_LENGTH, pattern=r"^[^\x00]*$")] = ""
    instruction_hash: str
    turn_id: TurnId  # the turn that lists the take, in the story where it was picked
    take_cache_key: str = ""  # that turn's take key, if it has one
    shot_seed: Seed | None = None  # the turn's seed, which a retake's differs from
    take: TakeSettings
    first_take: TakeSettings | None = None  # the turn's first take, if it isn't the picked one
    loop_quality: str = ""
    migrated: bool = False  # whether later turns hashed this one by its id, as in format 1
    mismatch: Mismatch = ""  # why no loop could draw this take again; empty if one could

    @property
    def shot_key(self) -> tuple[str, str]:
        return self.shot_id, self.instruction_hash

    def is_among(self, takes: Iterable[Take]) -> bool:
        return self.take in map(TakeSettings.of, takes)

    def is_in(self, store: StoryStore) -> bool:
        """Whether a story has this take itself, so that its own pick is the one that counts."""
        try:
            return store.has(self.turn_id) and self.is_among(store.turn(self.turn_id).takes)
        except AnimeGamerError:  # an unreadable turn is reported only if a script leads to it
            return False


@dataclass(frozen=True)
class _PicksRecord:
    format: int
    picks: tuple[Pick, ...]


_RECORD_ADAPTER = TypeAdapter(_PicksRecord)


def parse_picks(text: str) -> tuple[Pick, ...]:
    if not text.strip():
        return ()
    try:
        record: _PicksRecord | None = _RECORD_ADAPTER.validate_json(text)
    except ValidationError:
        record = None
    if not record or record.format != PICKS_FORMAT:
        raise AnimeGamerError(
            "This workflow's picks can't be read. They record which take was chosen for each shot, "
            "and are damaged or were saved by a newer version of the pack. Update "
            "ComfyUI-AnimeGamer, or right-click the Story node and choose 'Forget picks from other "
            "stories'."
        )
    return record.picks


def picks_text(picks: Sequence[Pick]) -> str:
    record = _PicksRecord(PICKS_FORMAT, tuple(picks))
    return _RECORD_ADAPTER.dump_json(record, exclude_defaults=True).decode() if picks else ""


def shot_key(shot: Shot) -> tuple[str, str]:
    return shot.id, digest(shot.instruction)


def pick_of(turn: Turn, store: StoryStore, picked_files: Collection[str]) -> Pick | None:
    """A turn's pick, if it has a take. `picked_files` are the picked takes of its branch."""
    if not (take := turn.take):
        return None
    turn_with_takes = store.turn(turn.takes_turn_id) if turn.origin else turn
    is_copy_without_cache_keys = bool(turn.origin) and not turn_with_takes.keys
    mismatch: Mismatch = ""
    if take.seed is None:
        mismatch = "recorded"
    elif take.departs_from_keys or is_copy_without_cache_keys:
        mismatch = "settings"
    elif not all(file in picked_files for file in take.read):
        mismatch = "earlier take"
    shot_id, instruction_hash = shot_key(turn.shot)
    return Pick(
        shot_id=shot_id,
        instruction_hash=instruction_hash,
        turn_id=turn.takes_turn_id,
        take_cache_key=turn_with_takes.keys.take if turn_with_takes.keys else "",
        shot_seed=turn.seed,
        take=TakeSettings.of(take),
        first_take=TakeSettings.of(turn.takes[0]) if turn.picked else None,
        loop_quality=turn.quality,
        migrated=turn_with_takes.format_1_fields is not None,
        mismatch=mismatch,
    )


def picks_of(turns: Sequence[Turn], store: StoryStore) -> list[Pick]:
    picked_files = {turn.take.file for turn in turns if turn.take}
    return [pick for turn in turns if (pick := pick_of(turn, store, picked_files))]


def merged_picks(new_picks: Sequence[Pick], old_picks: Sequence[Pick]) -> list[Pick]:
    """The new picks, and the old ones of other shots, which may be waiting to be drawn."""
    new_keys = {pick.shot_key for pick in new_picks}
    new_keys |= {("", pick.instruction_hash) for pick in new_picks}
    unidentified_hashes = {pick.instruction_hash for pick in new_picks if not pick.shot_id}
    other_picks = (
        pick
        for pick in old_picks
        if pick.shot_key not in new_keys and pick.instruction_hash not in unidentified_hashes
    )
    return [*new_picks, *other_picks]


def match_picks(shots: Iterable[Shot], picks: Iterable[Pick]) -> list[Pick | None]:
    """Each shot's pick. A shot that was reworded has none, and repeats are matched in order."""
    queues: dict[tuple[str, str], deque[Pick]] = defaultdict(deque)
    for pick in picks:
        queues[pick.shot_key].append(pick)
    matches = []
    for shot_id, instruction_hash in map(shot_key, shots):
        queue = queues[shot_id, instruction_hash] or queues["", instruction_hash]
        matches.append(queue.popleft() if queue else None)
    return matches


def with_ids_of_picks(shot_list: Script, picks: Sequence[Pick]) -> Script:
    """Gives a list's shots the ids that they had in the story of these picks.

    Seeds follow from ids, and a file that was edited between runs would derive others afresh.
    """
    list_ids = {shot.id for shot in shot_list}
    id_queues: dict[str, deque[str]] = defaultdict(deque)
    for pick in picks:
        if pick.shot_id and pick.shot_id not in list_ids:
            id_queues[pick.instruction_hash].append(pick.shot_id)
    picked_keys = {pick.shot_key for pick in picks}

    def identified(shot: Shot) -> Shot:
        key = shot_key(shot)
        if (shot.id and key in picked_keys) or not (ids := id_queues[key[1]]):
            return shot
        return with_inherited_id(shot, ids.popleft())

    return tuple(map(identified, shot_list))
