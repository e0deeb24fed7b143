"""The takes that belong to each shot, across its stages, and which of them is picked.

A turn lists the takes that one renderer drew. takes.json names the turn that stands for each stage
of a shot, and lists the artist's own takes, which belong to no turn.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from pathlib import Path

from ..errors import AnimeGamerError
from ..files import copy_file, digest, read_record, write_record
from ..media.takes import is_still
from ..script.shot import Shot
from .store import TAKES_FILE, StoryStore, take_file_name
from .turn import STAGES, STORY_FORMAT, FileName, Stage, Take, TakeSource, Turn, TurnId


@dataclass(frozen=True)
class ShotRecord:
    turns: dict[Stage, TurnId] = field(default_factory=dict)  # each lists that stage's takes
    own_takes: tuple[Take, ...] = ()
    own_picks: dict[Stage, FileName] = field(default_factory=dict)  # in place of a turn's pick
    picked_stage: Stage | None = None  # None shows the furthest stage


@dataclass(frozen=True, kw_only=True)
class TakesRecord:
    format: int = STORY_FORMAT
    shots: dict[str, ShotRecord] = field(default_factory=dict)  # by the keys of `shot_keys`


@dataclass(frozen=True)
class ShotTake:
    take: Take
    turn: Turn | None  # None for one of the artist's own
    index: int  # among that turn's takes, or among the artist's own


@dataclass(frozen=True)
class ShotTakes:
    takes: tuple[ShotTake, ...] = ()  # in the order of their stages
    picks: dict[Stage, ShotTake] = field(default_factory=dict)  # likewise
    picked_stage: Stage | None = None

    @property
    def furthest_stage(self) -> Stage | None:
        return next(reversed(self.picks), None)

    @property
    def picked(self) -> ShotTake | None:
        """The take that the card and the exports show."""
        stage = self.picked_stage if self.picked_stage in self.picks else self.furthest_stage
        return self.picks[stage] if stage else None

    @property
    def own_pick(self) -> Take | None:
        return self.picked.take if self.picked and not self.picked.turn else None

    @property
    def still(self) -> Take | None:
        """The picture to animate or repaint: the picked still, or else the picked layout."""
        pick = self.picks.get("still") or self.picks.get("layout")
        return pick.take if pick else None

    @property
    def start(self) -> Take | None:
        """The take that a new clip starts from. A shot may have only a clip that was brought."""
        return self.still or next((each.take for each in self.takes[::-1] if not each.turn), None)

    def still_has_changed(self, take: Take) -> bool:
        """Whether a take was animated from another picture than the one that is picked now."""
        return bool(take.still and self.still and take.still != self.still.content_hash)


class TakeIndex:
    """takes.json as it was when this was made. The functions below change the file."""

    def __init__(self, store: StoryStore) -> None:
        self._store, path = store, store.folder / TAKES_FILE
        try:
            self.record = _read_takes_record(path, path.read_bytes())
        except FileNotFoundError:
            self.record = _record_of_latest_branch(store)
        except OSError:
            self.record = _read_takes_record(path, b"")  # which explains the error

    def shot_record(self, key: str) -> ShotRecord:
        return self.record.shots.get(key) or ShotRecord()

    def turn_at_stage(self, key: str, stage: Stage) -> Turn | None:
        turn_id = self.shot_record(key).turns.get(stage)
        with suppress(AnimeGamerError):  # an unreadable turn is reported if a script leads to it
            return self._store.turn(turn_id) if turn_id else None
        return None

    def takes_of(self, key: str, branch_turn: Turn | None = None) -> ShotTakes:
        """`branch_turn` is the shot's turn on the branch on show, and stands for its own stage."""
        record, takes, picks = self.shot_record(key), list[ShotTake](), dict[Stage, ShotTake]()
        branch_stage = branch_turn and branch_turn.take and branch_turn.take.stage
        for stage in STAGES:
            turn = branch_turn if stage == branch_stage else self.turn_at_stage(key, stage)
            if turn and turn.takes:
                drawn_takes = [ShotTake(take, turn, n) for n, take in enumerate(turn.takes)]
                takes += drawn_takes
                picks[stage] = drawn_takes[turn.picked]
            for index, take in enumerate(record.own_takes):
                if take.stage == stage:
                    takes.append(ShotTake(take, None, index))
                    if take.file == record.own_picks.get(stage) or stage not in picks:
                        picks[stage] = takes[-1]
        return ShotTakes(tuple(takes), picks, record.picked_stage)


def shot_keys(shots: Iterable[Shot]) -> list[str]:
    """What each shot's takes are filed under: its id, with a count if a story repeats that.

    A shot with no id, as in story format 1, has the one that `with_ids` will give it.
    """
    keys: dict[str, None] = {}
    counters: dict[tuple[str, str], Iterator[int]] = {}
    for shot in shots:
        stem, separator = (shot.id, "#") if shot.id else (digest(shot.instruction)[:8], "-")
        numbers = counters.setdefault((stem, separator), count(1))
        candidates = (f"{stem}{separator}{n}" if n > 1 else stem for n in numbers)
        keys[next(key for key in candidates if key not in keys)] = None
    return list(keys)


def index_latest_branch(store: StoryStore) -> None:
    """Writes takes.json for a story that lacks it, before the story leaves its latest branch."""
    if not (store.folder / TAKES_FILE).exists():
        with _edited_records(store):
            pass


def index_turns(store: StoryStore, turns_by_key: dict[str, Turn]) -> None:
    """Makes each turn the one that stands for its stage of a shot. The artist's picks stay."""
    index = TakeIndex(store)
    if any(_with_turn(r := index.shot_record(k), turn) != r for k, turn in turns_by_key.items()):
        with _edited_records(store) as records:
            for key, turn in turns_by_key.items():
                records[key] = _with_turn(records.get(key) or ShotRecord(), turn)


def index_new_take(store: StoryStore, key: str, turn: Turn) -> None:
    """Like `index_turns`, but the first clip to be drawn from a picked still takes its place."""
    with _edited_records(store) as records:
        record = records.get(key) or ShotRecord()
        if turn.take and turn.take.still and "clip" not in record.own_picks:
            old_turn = TakeIndex(store).turn_at_stage(key, "clip")
            if not (old_turn and old_turn.take and old_turn.take.still == turn.take.still):
                record = replace(record, picked_stage=None)
        records[key] = _with_turn(record, turn)


def pick_drawn_take(store: StoryStore, key: str, turn_id: str) -> None:
    """Makes a turn's picked take the pick of the whole shot."""
    turn = store.turn(turn_id)
    if not turn.take:
        return
    with _edited_records(store) as records:
        record, stage = _with_turn(records.get(key) or ShotRecord(), turn), turn.take.stage
        reached_stages = [*record.turns, *(take.stage for take in record.own_takes)]
        records[key] = replace(
            record,
            own_picks={other: file for other, file in record.own_picks.items() if other != stage},
            picked_stage=None if stage == max(reached_stages, key=STAGES.index) else stage,
        )


def pick_own_take(store: StoryStore, key: str, index: int) -> None:
    with _edited_records(store) as records:
        record = records.get(key) or ShotRecord()
        if not 0 <= index < len(record.own_takes):
            raise AnimeGamerError(
                "That shot has no such take. Pick one of the takes on its card in the Play panel."
            )
        records[key] = _with_own_pick(record, record.own_takes[index])


def add_own_take(
    store: StoryStore, key: str, path: Path, source: TakeSource, seed: int | None = None
) -> Take:
    """Copies a PNG or an H.264 MP4 into the story, as a shot's picked take."""
    # No turn has the number 0, so these files are named, served and packed like any other take.
    file = take_file_name(f"000-{digest(key)}", path)
    take = Take(file, seed, stage="still" if is_still(path) else "clip", source=source)
    with _edited_records(store) as records:
        if not store.is_intact(take):
            copy_file(path, store.path(file))
        record = records.get(key) or ShotRecord()
        if all(old_take.file != file for old_take in record.own_takes):
            record = replace(record, own_takes=(*record.own_takes, take))
        records[key] = _with_own_pick(record, take)
    return take


def _with_own_pick(record: ShotRecord, take: Take) -> ShotRecord:
    own_picks = record.own_picks | {take.stage: take.file}
    return replace(record, own_picks=own_picks, picked_stage=take.stage)


def _with_turn(record: ShotRecord, turn: Turn) -> ShotRecord:
    if not turn.take:
        return record
    return replace(record, turns=record.turns | {turn.take.stage: turn.takes_turn_id})


@contextmanager
def _edited_records(store: StoryStore) -> Iterator[dict[str, ShotRecord]]:
    with store.write_lock():
        path, old_records = store.folder / TAKES_FILE, TakeIndex(store).record.shots
        yield (records := dict(old_records))
        if records != old_records or not path.exists():
            write_record(path, TakesRecord(shots=records))


@lru_cache(maxsize=8)
def _read_takes_record(path: Path, _content: bytes) -> TakesRecord:
    fix = (
        "Restore it from a backup. If you have none, delete it, run the story's workflows again, "
        "and add your own takes again. They are the files in the story's 'turns' folder whose "
        "names begin with 000."
    )
    return read_record(path, TakesRecord, STORY_FORMAT, fix)


def _record_of_latest_branch(store: StoryStore) -> TakesRecord:
    try:
        turns = list(store.lineage(store.index().latest))[::-1]
    except AnimeGamerError:  # playing from the start repairs an unreadable turn
        return TakesRecord()
    keyed_turns = zip(shot_keys(turn.shot for turn in turns), turns, strict=True)
    return TakesRecord(shots={key: _with_turn(ShotRecord(), turn) for key, turn in keyed_turns})
