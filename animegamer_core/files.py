"""Files that are whole or absent, never half written."""

import errno
import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from .errors import AnimeGamerError, first_line

T = TypeVar("T")

_REPLACE_DELAYS = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)
_SAMPLE_BYTES = 1 << 20
_SAMPLES = 32


@contextmanager
def explained_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise AnimeGamerError(
                f"The disk is full, so {path} was not saved. Free some space and run again; "
                "everything saved before is intact."
            ) from error
        raise AnimeGamerError(
            f"Can't write {path}: {error.strerror or first_line(error)}. Close any program that "
            "has it open, or choose a folder that you may write to."
        ) from error


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` only if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.part")
    try:
        with explained_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            replace_patiently(scratch, path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def replace_patiently(source: Path, target: Path) -> None:
    # Windows refuses while a virus scanner, indexer or player holds either file.
    for delay in _REPLACE_DELAYS:
        with suppress(PermissionError):
            os.replace(source, target)
            return
        time.sleep(delay)
    os.replace(source, target)


def require_space(folder: Path, needed: int, what: str) -> None:
    existing = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if needed > (free := shutil.disk_usage(existing).free):
        raise AnimeGamerError(
            f"{what} needs {gigabytes(needed)} in {existing}, and {gigabytes(free)} is free. "
            "Free some space, or use another disk."
        )


def gigabytes(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 10**8 else f"{count / 1e6:.1f} MB"


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)


@lru_cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def write_record(path: Path, record: object) -> None:
    """Saves a dataclass as JSON."""
    kind: type = type(record)
    write_bytes(path, _adapter(kind).dump_json(record, indent=2) + b"\n")


def read_json(path: Path, fix: str) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())  # bytes, so that a BOM or UTF-16 is detected
    except (OSError, ValueError, RecursionError) as error:
        raise AnimeGamerError(f"Can't read {path}: {first_line(error)}. {fix}") from error
    if not isinstance(data, dict):
        raise AnimeGamerError(f"{path} should hold a JSON object. {fix}")
    return data


def read_record(path: Path, kind: type[T], newest_format: int, fix: str) -> T:
    """Reads JSON into a dataclass, refusing a format from a later release."""
    return _versioned(read_json(path, fix), kind, newest_format, path, fix)


def parse_metadata(text: str, kind: type[T], newest_format: int, path: Path, fix: str) -> T:
    """Likewise, for the JSON that a safetensors file carries."""
    try:
        data = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError) as error:
        raise AnimeGamerError(f"Can't read {path}: {first_line(error)}. {fix}") from error
    return _versioned(data, kind, newest_format, path, fix)


def _versioned(data: dict[str, Any], kind: type[T], newest_format: int, path: Path, fix: str) -> T:
    found = data.get("format")
    if isinstance(found, int) and found > newest_format:
        raise AnimeGamerError(
            f"{path} has format {found}, and this version reads up to format {newest_format}. "
            "Update ComfyUI-AnimeGamer."
        )
    return parse_record(data, kind, path, fix)


def parse_record(data: dict[str, Any], kind: type[T], path: Path, fix: str) -> T:
    hashable_kind: type = kind
    try:
        record: T = _adapter(hashable_kind).validate_python(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(str(step) for step in problem["loc"])
        raise AnimeGamerError(f"{path} is not valid ({where}: {problem['msg']}). {fix}") from error
    return record


def digest(*values: object) -> str:
    """A short, stable hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def fingerprint(path: Path) -> str:
    """A hash of a file's content. Past 32 MB it reads evenly spread samples, to stay quick."""
    stat = path.stat()
    return _fingerprint(path, stat.st_size, stat.st_mtime_ns)


@lru_cache(maxsize=1024)
def _fingerprint(path: Path, size: int, _modified: int) -> str:
    content = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
            file.seek(offset)
            content.update(file.read(_SAMPLE_BYTES))
    return content.hexdigest()[:16]
