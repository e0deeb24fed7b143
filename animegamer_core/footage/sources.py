"""Finds the footage in a file or a folder: videos, numbered frames and single pictures."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np

from ..errors import AnimeGamerError, listed
from ..media import streams
from ..media.pictures import frame_difference, resize
from ..media.streams import PICTURE_SUFFIXES, VIDEO_SUFFIXES, TimedFrame, UnreadableFootageError

MAX_FILES = 100_000
RECORD_FILE = "dataset.json"

_MIN_SEQUENCE_FRAMES = 5
_MAX_SEQUENCE_CHANGE = 16  # of 255; separate pictures differ by more


@dataclass(frozen=True, eq=False)
class FootageSource:
    name: str  # the source's path inside the footage's folder
    path: Path  # The source's label files are named after this path.
    files: tuple[Path, ...]
    read_frames: Callable[[], Iterator[TimedFrame]]
    is_picture: bool = False


@dataclass(frozen=True)
class FootageScan:
    sources: list[FootageSource]
    errors: list[str]  # a message for each file that can't be read


def find_sources(footage: Path, fps: float) -> FootageScan:
    if not footage.exists():
        raise AnimeGamerError(f"There is no file or folder {footage}. Check the name.")
    root = footage if footage.is_dir() else footage.parent
    scan = FootageScan([], [])
    for folder, files in (
        _media_files_by_folder(footage) if footage.is_dir() else [(root, [footage])]
    ):
        stills = []
        for file in files:
            try:
                if file.suffix.lower() in PICTURE_SUFFIXES and not streams.is_animated(file):
                    stills.append(file)
                else:
                    scan.sources.append(_file_source(file, root))
            except UnreadableFootageError as error:
                scan.errors.append(str(error))
        if _is_frame_sequence(stills):
            name = folder.name if folder == root else folder.relative_to(root).as_posix()
            read_frames = partial(streams.sequence_frames, stills, fps)
            scan.sources.append(FootageSource(name, folder, tuple(stills), read_frames))
        else:
            scan.sources.extend(_file_source(still, root, is_picture=True) for still in stills)
    if not (scan.sources or scan.errors):
        suffixes = listed((*VIDEO_SUFFIXES[:5], *PICTURE_SUFFIXES[:2], ".gif"))
        raise AnimeGamerError(
            f"{footage} holds no footage. Put videos or pictures in it, such as {suffixes} files."
        )
    return scan


def as_single_pictures(source: FootageSource) -> list[FootageSource]:
    """Splits numbered frames into a source for each picture."""
    if len(source.files) == 1:
        return [source]
    return [_file_source(file, source.path, is_picture=True) for file in source.files]


def _file_source(path: Path, root: Path, is_picture: bool = False) -> FootageSource:
    read_frames = partial(streams.file_frames, path)
    return FootageSource(path.relative_to(root).as_posix(), path, (path,), read_frames, is_picture)


def _media_files_by_folder(root: Path) -> Iterator[tuple[Path, list[Path]]]:
    file_count = 0
    for folder, subfolders, file_names in os.walk(root):
        if (file_count := file_count + len(file_names)) > MAX_FILES:
            raise AnimeGamerError(
                f"{root} holds over {MAX_FILES:,} files, which is too many to search. Choose a "
                "folder that holds only the footage."
            )
        # A dataset that was made inside the footage's folder is skipped.
        subfolders[:] = [
            subfolder
            for subfolder in _in_natural_order(subfolders)
            if not Path(folder, subfolder, RECORD_FILE).exists()
        ]
        paths = (Path(folder, file) for file in _in_natural_order(file_names))
        yield (
            Path(folder),
            [path for path in paths if path.suffix.lower() in PICTURE_SUFFIXES + VIDEO_SUFFIXES],
        )


def _in_natural_order(names: list[str]) -> list[str]:
    """Sorts names as a file manager does, with 2 before 10, and leaves out hidden ones."""

    def sort_key(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())

    return sorted((name for name in names if not name.startswith(".")), key=sort_key)


def _is_frame_sequence(stills: list[Path]) -> bool:
    """Tells whether pictures are a video's frames: numbered, uncaptioned and alike."""
    name_patterns = {re.sub(r"\d+", "#", still.name) for still in stills}
    if len(stills) < _MIN_SEQUENCE_FRAMES or len(name_patterns) > 1:
        return False
    if any(still.with_suffix(".txt").exists() for still in stills):
        return False
    try:
        frames = streams.sequence_frames(stills[: 3 * _MIN_SEQUENCE_FRAMES], 1)
        thumbnails = [resize(frame.picture, 32, 48) for frame in frames]
    except UnreadableFootageError:  # The readable pictures are then used as single pictures.
        return False
    return (
        median(frame_difference(np.stack(pair)) for pair in pairwise(thumbnails))
        < _MAX_SEQUENCE_CHANGE
    )
