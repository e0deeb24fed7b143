"""What a file or a folder holds: videos, runs of numbered frames, and single pictures."""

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
from ..media.streams import PICTURE_SUFFIXES, VIDEO_SUFFIXES, BrokenFootage, Frame

MAX_FILES = 100_000
RECORD_FILE = "dataset.json"

_SHORTEST_SEQUENCE = 5
_NEXT_FRAME_CHANGE = 16  # of 255; separate pictures differ by more


@dataclass(frozen=True, eq=False)
class Source:
    name: str  # inside the footage's folder
    path: Path  # what its labels are named after
    files: tuple[Path, ...]
    frames: Callable[[], Iterator[Frame]]
    is_picture: bool = False


@dataclass(frozen=True)
class Found:
    sources: list[Source]
    broken: list[str]  # a message for each


def find_sources(footage: Path, fps: float) -> Found:
    if not footage.exists():
        raise AnimeGamerError(f"There is no file or folder {footage}. Check the name.")
    root = footage if footage.is_dir() else footage.parent
    found = Found([], [])
    for folder, files in _folders(footage) if footage.is_dir() else [(root, [footage])]:
        stills = []
        for file in files:
            try:
                if file.suffix.lower() in PICTURE_SUFFIXES and not streams.is_animated(file):
                    stills.append(file)
                else:
                    found.sources.append(_file(file, root))
            except BrokenFootage as error:
                found.broken.append(str(error))
        if _is_sequence(stills):
            name = folder.name if folder == root else folder.relative_to(root).as_posix()
            frames = partial(streams.sequence_frames, stills, fps)
            found.sources.append(Source(name, folder, tuple(stills), frames))
        else:
            found.sources.extend(_file(still, root, is_picture=True) for still in stills)
    if not (found.sources or found.broken):
        kinds = listed((*VIDEO_SUFFIXES[:5], *PICTURE_SUFFIXES[:2], ".gif"))
        raise AnimeGamerError(f"{footage} holds no footage. Put in files such as {kinds}.")
    return found


def _file(path: Path, root: Path, is_picture: bool = False) -> Source:
    frames = partial(streams.file_frames, path)
    return Source(path.relative_to(root).as_posix(), path, (path,), frames, is_picture)


def _folders(root: Path) -> Iterator[tuple[Path, list[Path]]]:
    seen = 0
    for name, subfolders, files in os.walk(root):
        if (seen := seen + len(files)) > MAX_FILES:
            raise AnimeGamerError(f"{root} holds over {MAX_FILES:,} files. Give a smaller folder.")
        # A dataset that was made inside the footage is no more footage.
        subfolders[:] = [
            each for each in _in_order(subfolders) if not Path(name, each, RECORD_FILE).exists()
        ]
        paths = (Path(name, file) for file in _in_order(files))
        yield (
            Path(name),
            [p for p in paths if p.suffix.lower() in PICTURE_SUFFIXES + VIDEO_SUFFIXES],
        )


def _in_order(names: list[str]) -> list[str]:
    """As a file manager lists them: 2 before 10, and nothing hidden."""

    def key(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())

    return sorted((name for name in names if not name.startswith(".")), key=key)


def _is_sequence(stills: list[Path]) -> bool:
    """Frames share a name but for its number, have no captions, and each is like the next."""
    patterns = {re.sub(r"\d+", "#", still.name) for still in stills}
    if len(stills) < _SHORTEST_SEQUENCE or len(patterns) > 1:
        return False
    if any(still.with_suffix(".txt").exists() for still in stills):
        return False
    try:
        frames = streams.sequence_frames(stills[: 3 * _SHORTEST_SEQUENCE], 1)
        small = [resize(frame.picture, 32, 48) for frame in frames]
    except BrokenFootage:  # as single pictures, the rest are still used
        return False
    return median(frame_difference(np.stack(pair)) for pair in pairwise(small)) < _NEXT_FRAME_CHANGE
