"""A story's folder. Takes and representations are written first, then the turn, then story.json."""

import json
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import AnimeGamerError, quoted
from ..file_names import is_portable_name
from ..files import (
    atomic_path,
    explained_write_errors,
    fingerprint,
    parse_versioned,
    read_json,
    read_record,
    write_bytes,
    write_record,
)
from ..media.takes import STILL_SUFFIX, is_decodable, is_still
from ..script.shot import Shot
from .catalogue import CatalogueEntry, TurnCatalogue
from .migration import upgraded_turn, with_stages
from .representation import ShotRepresentation, write_representation
from .turn import (
    STORY_FORMAT,
    Mismatch,
    Stage,
    Take,
    Turn,
    TurnCacheKeys,
    TurnId,
    is_turn_id,
    turn_number,
)

INDEX_FILE = "story.json"
WORKFLOW_FILE = "workflow.json"
SCRIPTS_FILE = "scripts.json"
SHOTS_FILE = "shots.json"
TAKES_FILE = "takes.json"
_LOCK_SECONDS = 60
_MAX_NAME_LENGTH = 80
_BAD_NAME = re.compile(r"[\ud800-\udfff]|^\.")


@dataclass(frozen=True, kw_only=True)
class StoryIndex:
    format: int = STORY_FORMAT
    id: str = ""  # tells this story from another of the same name
    latest: TurnId | None = None  # where the story was last left
    heads: tuple[TurnId, ...] = ()  # the last turn of each branch


@dataclass(frozen=True)
class DrawingDetails:
    """What a world's decoder drew a clip from, and the approximations that it used."""

    representation: ShotRepresentation | None = None
    approximations: tuple[str, ...] = ()


@dataclass(frozen=True)
class NewTake:
    """A PNG or an H.264 MP4 that is about to be saved as a take."""

    path: Path
    seed: int | None
    quality: str
    takes_read: tuple[str, ...] = ()  # the files of the earlier takes that it was drawn from
    drawing: DrawingDetails = field(default_factory=DrawingDetails)
    renderer_changed_since_lock: bool = False
    mismatch: Mismatch = ""
    stage: Stage = "still"  # a take that moves is a clip, whatever this says
    still: str = ""
    fast_lora: str = ""


def story_folder(root: Path, name: str) -> Path:
    """A story's folder. Its name must be valid on every system, so that workflows are portable."""
    name = unicodedata.normalize("NFC", name.strip())
    if not is_portable_name(name) or len(name) > _MAX_NAME_LENGTH or _BAD_NAME.search(name):
        raise AnimeGamerError(
            f"A story can't be named {quoted(name)}, because its name is also its folder's. Use 1 "
            f'to {_MAX_NAME_LENGTH} characters, with none of \\ / : * ? " < > |, and no dot at '
            "either end."
        )
    return root / name


@dataclass(frozen=True)
class StoryStore:
    folder: Path

    def path(self, file: str) -> Path:
        return self.folder / "turns" / file

    def has(self, turn_id: str) -> bool:
        return is_turn_id(turn_id) and self.path(f"{turn_id}.json").is_file()

    def turn(self, turn_id: str) -> Turn:
        turn = self._read_turn(turn_id)
        if not turn.origin:
            return turn
        origin_turn = self._read_turn(turn.origin)
        return replace(
            turn, takes=origin_turn.takes, picked=origin_turn.picked, quality=origin_turn.quality
        )

    def locked_turn(self, shot: Shot) -> Turn | None:
        """The turn that a shot is locked to, unless that is gone or the shot has been edited."""
        turn = self.turn(shot.lock) if shot.lock and self.has(shot.lock) else None
        return turn if turn and turn.matches_shot(shot) else None

    def is_intact(self, take: Take) -> bool:
        """Whether a take's file is as it was saved, or else can at least be decoded."""
        path = self.path(take.file)
        if not path.is_file():
            return False
        return path.stem.endswith(_content_suffix(path)) or is_decodable(path)

    def catalogue(self) -> TurnCatalogue:
        """Every turn that can be read. Those of the latest branch come first, then the newest."""
        folder = self.path("")
        files = list(os.scandir(folder)) if folder.is_dir() else []
        versions = [
            (file.stat().st_mtime_ns, file.stat().st_size, turn_id)
            for file in files
            if file.name.endswith(".json") and is_turn_id(turn_id := file.name[:-5])
        ]
        versions.sort(reverse=True)
        newest_first = (_catalogue_entry(self, *version) for version in versions)
        entries = {entry.id: entry for entry in newest_first if entry}
        latest_branch, head = [], self.index().latest
        while entry := entries.pop(head or "", None):
            latest_branch.append(entry)
            head = entry.parent
        return TurnCatalogue([*latest_branch, *entries.values()])

    def _read_turn(self, turn_id: str) -> Turn:
        path = self.path(f"{turn_id}.json")
        fix = "Delete it if it is there, and play the script from the start to make it again."
        record = read_json(path, fix)
        turn = parse_versioned(upgraded_turn(record), Turn, STORY_FORMAT, path, fix)
        if turn.id != turn_id:
            raise AnimeGamerError(
                f"The story's file {path} was renamed or damaged: it holds another turn than its "
                f"name says ({turn.id}). {fix}"
            )
        return with_stages(turn, path.parent) if record.get("format", 1) == 1 else turn

    def _write_turn(self, turn: Turn) -> None:
        write_record(self.path(f"{turn.id}.json"), turn)

    def lineage(self, turn_id: str | None) -> Iterator[Turn]:
        """A turn and those before it, newest first, read only as far as they are asked for."""
        while turn_id:
            turn = self.turn(turn_id)
            yield turn
            turn_id = turn.parent

    def index(self) -> StoryIndex:
        path = self.folder / INDEX_FILE
        if path.exists():
            return read_record(
                path,
                StoryIndex,
                STORY_FORMAT,
                "Delete it, and it will be rebuilt from the story's saved turns.",
            )
        files = [file for file in self.path("").glob("*.json") if is_turn_id(file.stem)]
        files.sort(key=lambda file: (file.stat().st_mtime_ns, file.name))
        parents = {self.turn(file.stem).parent for file in files}
        heads = tuple(file.stem for file in files if file.stem not in parents)
        return StoryIndex(latest=heads[-1] if heads else None, heads=heads)

    def save(
        self,
        turn: Turn,
        representation: ShotRepresentation | None,
        take: NewTake | None,
        joins_branch: bool = True,
    ) -> Turn:
        """Saves a new turn. One that is saved already keeps its state, and gains the take."""
        with self.write_lock():
            index, quality = self.index(), turn.quality
            if self.has(turn.id):
                turn = self._read_turn(turn.id)
            elif representation:
                turn = replace(turn, representation=f"{turn.id}.safetensors")
            if representation and (file := turn.representation) and not self.path(file).exists():
                write_representation(self.path(file), representation)
            if take:
                turn = self._with_predicted(turn, take.drawing.representation, representation)
                if turn.origin:
                    self._write_turn(self._with_take(self._read_turn(turn.origin), take, quality))
                else:
                    turn = self._with_take(turn, take, quality)
            self._write_turn(turn)
            if joins_branch:
                self._write_index(index, turn)
            elif not index.id:
                write_record(self.folder / INDEX_FILE, replace(index, id=uuid.uuid4().hex))
        return turn

    def annotate(self, turn_id: str, shot: Shot, cache_keys: TurnCacheKeys | None = None) -> None:
        """Brings a turn up to date with what its shot now says, such as new dialogue."""
        saved_shot = self._read_turn(turn_id).shot
        shot = replace(shot, lock=saved_shot.lock)  # only a locked turn's copy has a lock
        if cache_keys or saved_shot != shot:
            with self.write_lock():
                turn = self._read_turn(turn_id)
                self._write_turn(replace(turn, shot=shot, keys=cache_keys or turn.keys))

    def pick(self, turn_id: str, index: int, quality: str | None = None) -> None:
        with self.write_lock():
            turn = self._read_turn(self._read_turn(turn_id).takes_turn_id)
            if not 0 <= index < len(turn.takes):
                raise AnimeGamerError(
                    f"That turn has no take {index + 1}. Pick one of the takes on its card in the "
                    "Play panel."
                )
            turn = replace(turn, picked=index, quality=turn.quality if quality is None else quality)
            self._write_turn(turn)

    def workflow(self) -> dict[str, Any] | None:
        """The ComfyUI workflow that last played the story."""
        path = self.folder / WORKFLOW_FILE
        return (
            read_json(
                path, "Delete it, and it will be saved again the next time that you press Run."
            )
            if path.exists()
            else None
        )

    def save_workflow(self, workflow: dict[str, Any]) -> None:
        with self.write_lock():
            write_bytes(self.folder / WORKFLOW_FILE, json.dumps(workflow).encode())

    def scripts(self) -> dict[str, str]:
        """The text that each branch was last seen with, by its head."""
        path = self.folder / SCRIPTS_FILE
        scripts = (
            read_json(
                path, "Delete it. The words of each shot are also kept in the story's saved turns."
            )
            if path.exists()
            else {}
        )
        return {head: text for head, text in scripts.items() if isinstance(text, str)}

    def save_script(self, head: str, text: str) -> None:
        with self.write_lock():
            heads, old_scripts = self.index().heads, self.scripts()
            all_scripts = old_scripts | {head: text}
            scripts = {key: script for key, script in all_scripts.items() if key in heads}
            if scripts != old_scripts:
                write_bytes(self.folder / SCRIPTS_FILE, json.dumps(scripts).encode())

    def leave_at(self, turn_id: str) -> None:
        """Makes a turn the one that the story opens at as 'latest'."""
        if self.index().latest != turn_id or not (self.folder / INDEX_FILE).exists():
            with self.write_lock():
                self._write_index(self.index(), self.turn(turn_id))

    def _with_predicted(
        self,
        turn: Turn,
        prediction: ShotRepresentation | None,
        representation: ShotRepresentation | None,
    ) -> Turn:
        """Saves the prediction that was drawn, if it isn't the turn's own representation."""
        if not (prediction and prediction.answer):
            return turn
        if representation and representation.answer == prediction.answer:
            return turn
        if not self.path(file := f"{turn.id}-predicted.safetensors").exists():
            write_representation(self.path(file), prediction)
        return replace(turn, predicted=file)

    def _with_take(self, turn: Turn, new_take: NewTake, loop_quality: str) -> Turn:
        file = take_file_name(turn.id, new_take.path)
        take = Take(
            file,
            new_take.seed,
            new_take.quality,
            new_take.takes_read,
            new_take.drawing.approximations,
            new_take.renderer_changed_since_lock,
            mismatch=new_take.mismatch,
            stage=new_take.stage if is_still(new_take.path) else "clip",
            still=new_take.still,
            fast_lora=new_take.fast_lora,
        )
        if not self.is_intact(take):
            with atomic_path(self.path(file)) as temporary_path:
                shutil.copyfile(new_take.path, temporary_path)
        takes = list(turn.takes)
        for index, old_take in enumerate(takes):
            is_redrawn = (old_take.seed, old_take.quality) == (take.seed, take.quality)
            if is_redrawn and not self.is_intact(old_take):
                takes[index] = take
        takes = list(dict.fromkeys((*takes, take)))
        return replace(turn, takes=tuple(takes), picked=takes.index(take), quality=loop_quality)

    def _write_index(self, index: StoryIndex, turn: Turn) -> None:
        heads = index.heads
        extends_branch = turn.parent in heads  # the usual case, which needs no search
        if extends_branch or not (turn.id in heads or self._has_children(turn)):
            ancestor_ids = {turn.parent} if extends_branch else self._ancestor_ids(turn, heads)
            heads = (*(head for head in heads if head not in ancestor_ids), turn.id)
        story_id = index.id or uuid.uuid4().hex
        write_record(self.folder / INDEX_FILE, StoryIndex(id=story_id, latest=turn.id, heads=heads))

    def _ancestor_ids(self, turn: Turn, heads: tuple[str, ...]) -> set[str | None]:
        """The ancestors that may still be heads, after a crash before story.json was written."""
        lowest_number = min(map(turn_number, heads), default=turn.number)
        ancestors = takewhile(
            lambda ancestor: ancestor.number >= lowest_number, self.lineage(turn.parent)
        )
        return {ancestor.id for ancestor in ancestors}

    def _has_children(self, turn: Turn) -> bool:
        next_turn_files = self.path("").glob(f"{turn.number + 1:03}-*.json")
        return any(
            self.turn(file.stem).parent == turn.id
            for file in next_turn_files
            if is_turn_id(file.stem)
        )

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        lock = FileLock(self.folder / ".lock", timeout=_LOCK_SECONDS)
        with explained_write_errors(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout as error:
                raise AnimeGamerError(
                    f"Another program has been writing to {self.folder} for {_LOCK_SECONDS} "
                    "seconds. Let it finish, then run again."
                ) from error
        try:
            yield
        finally:
            lock.release()


def take_file_name(prefix: str, path: Path) -> str:
    """A take is named by content, so that none can replace another and a lost one can return."""
    return f"{prefix}-{_content_suffix(path)}{STILL_SUFFIX if is_still(path) else '.mp4'}"


def _content_suffix(take_path: Path) -> str:
    return fingerprint(take_path)[:8]


@lru_cache(maxsize=50_000)
def _catalogue_entry(
    store: StoryStore, _mtime_ns: int, _size: int, turn_id: str
) -> CatalogueEntry | None:
    try:
        return CatalogueEntry.of(store.turn(turn_id))
    except AnimeGamerError:  # an unreadable turn is reported only if a script leads to it
        return None
