"""The sounds that a story's shots have besides their takes' own, and its characters' voices."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated

from pydantic import Field

from ..errors import AnimeGamerError, listed, quoted
from ..files import copy_file, fingerprint, read_record, write_record
from ..media.audio import sound_seconds
from ..script.shot import MAX_DURATION, Shot
from ..script.sound_cells import SOUND_SUFFIXES, sound_files
from .inputs import INPUTS_FOLDER
from .store import StoryStore
from .turn import STORY_FORMAT, Stage

SOUNDS_FILE = "sounds.json"


@dataclass(frozen=True)
class ShotSound:
    file: Annotated[str, Field(pattern=r"^sound-[0-9a-f]{16}\.[a-z0-9]{3,4}$")]  # in inputs
    seconds: Annotated[float, Field(gt=0, le=MAX_DURATION)]
    name: str = ""  # of the file that it was copied from

    def path(self, store: StoryStore) -> Path:
        return store.folder / INPUTS_FOLDER / self.file


@dataclass(frozen=True)
class WiredSound:
    """What Record Turn's `audio` was given for a shot."""

    sound: ShotSound | None  # None if it was silent
    key: str = ""  # a hash of what its nodes received; empty outside a loop
    stage: Stage | None = None  # that of the loop that recorded it


@dataclass(frozen=True, kw_only=True)
class StorySounds:
    format: int = STORY_FORMAT
    added: dict[str, ShotSound] = field(default_factory=dict)  # by the keys of `shot_keys`
    listed: dict[str, ShotSound] = field(default_factory=dict)  # by the names that the list gives
    wired: dict[str, WiredSound] = field(default_factory=dict)  # by the keys of `shot_keys`
    voices: dict[str, str] = field(default_factory=dict)  # those chosen for speakers, by name

    def of_shot(self, key: str, shot: Shot) -> ShotSound | None:
        """A sound that was added by hand comes before the list's, and that before a node's."""
        listed_sound = self.listed.get(next(iter(sound_files(shot)), ""))
        wired = self.wired.get(key)
        return self.added.get(key) or listed_sound or (wired.sound if wired else None)

    def has_wired(self, store: StoryStore, key: str, sound_key: str) -> bool:
        """Whether a shot's sound was recorded from the same inputs, and its file is still there."""
        if not (wired := self.wired.get(key)) or wired.key != sound_key:
            return False
        return not wired.sound or wired.sound.path(store).is_file()

    @property
    def all_sounds(self) -> list[ShotSound]:
        wired_sounds = (each.sound for each in self.wired.values() if each.sound)
        return [*self.added.values(), *self.listed.values(), *wired_sounds]


def read_sounds(store: StoryStore) -> StorySounds:
    path = store.folder / SOUNDS_FILE
    fix = (
        "Delete it, and play the story again. Then add again any sounds that you added to shots "
        "yourself."
    )
    return read_record(path, StorySounds, STORY_FORMAT, fix) if path.exists() else StorySounds()


@contextmanager
def edited_sounds(store: StoryStore) -> Iterator[StorySounds]:
    """Saves what the block changes in the record's dictionaries."""
    with store.write_lock():
        yield (sounds := read_sounds(store))
        if sounds != read_sounds(store):
            write_record(store.folder / SOUNDS_FILE, sounds)


def is_sound_file(name: str) -> bool:
    return name.casefold().endswith(SOUND_SUFFIXES)


def add_sound(store: StoryStore, key: str, path: Path, name: str) -> ShotSound:
    """Makes a file, which the artist knows as `name`, a shot's sound."""
    sound = _copied_sound(store, path, name)
    with edited_sounds(store) as sounds:
        sounds.added[key] = sound
    return sound


def remove_added_sound(store: StoryStore, key: str) -> None:
    with edited_sounds(store) as sounds:
        sounds.added.pop(key, None)


def record_wired_sound(
    store: StoryStore, key: str, wav: Path | None, sound_key: str = "", stage: Stage | None = None
) -> None:
    sound = replace(_copied_sound(store, wav, "audio.wav"), name="") if wav else None
    with edited_sounds(store) as sounds:
        sounds.wired[key] = WiredSound(sound, sound_key, stage)


def forget_wired_sounds(store: StoryStore, keys: Sequence[str], stage: Stage) -> None:
    """For a loop that has lost its audio. The sounds that another stage's loop gave stay."""
    wired = read_sounds(store).wired
    if unwired_keys := [key for key in keys if key in wired and wired[key].stage == stage]:
        with edited_sounds(store) as sounds:
            for key in unwired_keys:
                sounds.wired.pop(key, None)


def keep_listed_sounds(
    store: StoryStore, shots: Sequence[Shot], folders: Sequence[Path], place: str
) -> list[str]:
    """Copies the sound files that the shots name into the story, and returns remarks.

    A file must be inside one of the folders, which the user knows as `place`. If it is not, a
    copy that was made earlier stays.
    """
    names_by_shot = [names for shot in shots if (names := sound_files(shot))]
    kept_sounds, new_sounds, problems = read_sounds(store).listed, {}, {}
    for name in dict.fromkeys(names[0] for names in names_by_shot):
        kept_sound, path = kept_sounds.get(name), None
        try:
            path = _file_inside(folders, name, place)
            is_kept = kept_sound and kept_sound.file == _copy_name(path, name)
            if not (is_kept and kept_sound and kept_sound.path(store).is_file()):
                new_sounds[name] = _copied_sound(store, path, name)
        except AnimeGamerError as error:
            if path or not kept_sound:
                problems[name] = str(error)
    if new_sounds:
        with edited_sounds(store) as sounds:
            sounds.listed.update(new_sounds)
    remarks = list(problems.values())[:1]
    if other_names := listed(map(quoted, list(problems)[1:])):
        remarks.append(f"These sound files could not be used either: {other_names}.")
    if unused_names := listed(quoted(name) for names in names_by_shot for name in names[1:]):
        remarks.append(
            f"A shot can have only one sound file, so these were left out: {unused_names}."
        )
    return remarks


def _file_inside(folders: Sequence[Path], name: str, place: str) -> Path:
    """A script may come from a stranger, so no name or link in it may lead to other files."""
    relative_path = PureWindowsPath(name)
    is_relative = not relative_path.anchor and ".." not in relative_path.parts
    for folder in folders if is_relative else ():
        path = folder.joinpath(*relative_path.parts)
        if os.path.isfile(path) and path.resolve().is_relative_to(folder.resolve()):
            return path
    raise AnimeGamerError(
        f"The sound file {quoted(name)} is not in {place}, so its shot goes without it. Put the "
        "file there, and give just its name in the shot list."
    )


def _copied_sound(store: StoryStore, path: Path, name: str) -> ShotSound:
    seconds = sound_seconds(path, name, MAX_DURATION)
    sound = ShotSound(_copy_name(path, name), seconds, name)
    copy_path = sound.path(store)
    if not (copy_path.is_file() and fingerprint(copy_path) == fingerprint(path)):
        copy_file(path, copy_path)
    return sound


def _copy_name(path: Path, name: str) -> str:
    return f"sound-{fingerprint(path)}.{name.rpartition('.')[2].casefold()}"
