"""A story's own settings for its film: the frame size, the frame rate, the music and voices."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import AnimeGamerError, quoted
from ..file_names import portable_name
from ..files import read_record, write_record
from ..media.frame_rates import check_rate
from ..new_files import copy_without_replacing
from .inputs import INPUTS_FOLDER, is_input_name
from .store import StoryStore
from .turn import STORY_FORMAT

FILM_FILE = "film.json"
MIN_SIDE, MAX_SIDE = 16, 8192

FrameSize = tuple[int, int]  # width and height
NO_SIZE = 0, 0


@dataclass(frozen=True)
class FilmSettings:
    width: int = (
        0  # Both sides are 0 until the story's first film, which takes them from its takes.
    )
    height: int = 0
    fps: float = 24
    music: str = ""  # a file's name in the story's inputs folder
    voices: bool = False  # whether temporary voices speak the dialogue
    format: int = STORY_FORMAT

    def __post_init__(self) -> None:
        check_rate(self.fps)
        if self.width or self.height:
            check_size((self.width, self.height))
        if self.music and not is_input_name(self.music):
            raise AnimeGamerError(
                f"The story's music has a file name that can't be used, {quoted(self.music)}. "
                "Choose the music again in the Play panel's Export dialog."
            )

    @property
    def size(self) -> FrameSize | None:
        return (self.width, self.height) if self.width else None


@dataclass(frozen=True)
class FilmChanges:
    """What the artist has asked to change in a story's settings. None leaves one as it is."""

    size: FrameSize | None = None  # NO_SIZE has it chosen from the takes again.
    fps: float | None = None
    music: Path | None = None
    removes_music: bool = False
    voices: bool | None = None

    def applied_to(self, settings: FilmSettings) -> FilmSettings:
        """New music is left out, since it has no name until the story has a copy of it."""
        width, height = self.size or (settings.width, settings.height)
        return FilmSettings(
            width,
            height,
            settings.fps if self.fps is None else self.fps,
            "" if self.removes_music else settings.music,
            settings.voices if self.voices is None else self.voices,
        )


def check_size(size: FrameSize) -> None:
    if not all(MIN_SIDE <= side <= MAX_SIDE and side % 2 == 0 for side in size):
        raise AnimeGamerError(
            f"The frame size is {size[0]}x{size[1]}. Use even numbers from {MIN_SIDE} to "
            f"{MAX_SIDE}, such as 1280x720."
        )


def parse_size(text: str) -> FrameSize:
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×*]\s*(\d{1,9})\s*", text)):
        raise AnimeGamerError(
            f"The frame size is {quoted(text)}. Give a width and a height, such as 1280x720."
        )
    check_size(size := (int(match[1]), int(match[2])))
    return size


def read_film_settings(store: StoryStore) -> FilmSettings:
    if not (path := store.folder / FILM_FILE).exists():
        return FilmSettings()
    fix = "Delete it, and choose the frame size and rate again when you export."
    try:
        return read_record(path, FilmSettings, STORY_FORMAT, fix)
    except AnimeGamerError as error:
        if str(path) in str(error):
            raise
        raise AnimeGamerError(f"{path} is not valid. {error} {fix}") from error


def save_film_settings(store: StoryStore, settings: FilmSettings) -> None:
    if settings != read_film_settings(store):
        with store.write_lock():
            write_record(store.folder / FILM_FILE, settings)


def save_film_changes(store: StoryStore, changes: FilmChanges) -> None:
    if changes == FilmChanges():
        return
    settings = changes.applied_to(read_film_settings(store))
    if changes.music:
        if not is_input_name(name := portable_name(changes.music.name)):
            name = "music.wav"  # Sound is read by its content, whatever its suffix says.
        copy = copy_without_replacing(changes.music, store.folder / INPUTS_FOLDER / name)
        settings = replace(settings, music=copy.name)
    save_film_settings(store, settings)


def music_path(store: StoryStore, settings: FilmSettings) -> Path | None:
    if not settings.music:
        return None
    path = store.folder / INPUTS_FOLDER / settings.music
    if not path.is_file() or path.is_symlink():
        raise AnimeGamerError(
            f"The story's music {path} is missing. Choose it again or remove it in the Play "
            "panel's Export dialog. In a terminal, export with --music or --no-music."
        )
    return path
