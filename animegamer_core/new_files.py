"""Chooses names for new files, so that writing one never costs the user another."""

import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from .file_names import require_portable_path
from .files import copy_file, explained_write_errors


def numbered_paths(path: Path) -> Iterator[Path]:
    """Yields 'a.csv', 'a 2.csv', 'a 3.csv' and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem} {number}") for number in count(2))


@contextmanager
def reserved_path(candidates: Iterable[Path]) -> Iterator[Path]:
    """Yields the first unused path, which an empty file keeps from other writers meanwhile."""
    path = next(filter(_create_if_unused, candidates))
    try:
        yield path
    finally:
        with suppress(OSError):
            if not path.stat().st_size:
                path.unlink()


@contextmanager
def new_folder(candidates: Iterable[Path]) -> Iterator[Path]:
    """Makes the first unused folder, and removes it with all that it holds if the block fails."""
    for folder in candidates:
        require_portable_path(folder)
        with explained_write_errors(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                folder.mkdir()
                break
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


@contextmanager
def no_empty_folders_left(folder: Path) -> Iterator[None]:
    """If the block fails, removes the folders that it made on the way to `folder`, and that too."""
    new_folders = [each for each in (folder, *folder.parents) if not os.path.exists(each)]
    try:
        yield
    except BaseException:
        for new_folder in new_folders:
            with suppress(OSError):
                new_folder.rmdir()
        raise


@contextmanager
def earlier_file_kept(path: Path) -> Iterator[list[str]]:
    """Keeps a file that the block replaces under another name, and yields a remark on that."""
    if not path.is_file():
        yield []
        return
    candidates = (path.with_stem(f"{path.stem} (earlier {number})") for number in count(1))
    with reserved_path(candidates) as kept_path:
        copy_file(path, kept_path)
        try:
            yield [
                f"A file with this name was there already, and has been kept as {kept_path.name}."
            ]
        except BaseException:
            if _is_copy(path, kept_path):
                kept_path.unlink()
            raise


def copy_without_replacing(source: Path, target: Path) -> Path:
    """Gives the path of a copy: `target`, or a numbered one if that holds something else."""
    return next(
        path
        for path in numbered_paths(target)
        if _is_copy(source, path) or _copy_if_unused(source, path)
    )


def _copy_if_unused(source: Path, target: Path) -> bool:
    if not _create_if_unused(target):
        return False
    try:
        copy_file(source, target)
    except BaseException:
        target.unlink()
        raise
    return True


def _create_if_unused(path: Path) -> bool:
    with explained_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            if not path.exists():  # Windows reports a folder of that name as a lack of permission.
                path.touch(exist_ok=False)
                return True
    return False


def _is_copy(source: Path, other: Path) -> bool:
    with explained_write_errors(other):
        return other.is_file() and filecmp.cmp(source, other, shallow=False)
