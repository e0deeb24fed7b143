"""Atomic writes, validated JSON records, and hashes of values and files."""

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
from .file_names import nearest_existing, require_portable_path
from .read_errors import explained_read_errors

RecordT = TypeVar("RecordT")

_RETRY_DELAY_SECONDS = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)
_HASH_SAMPLE_BYTES = 1 << 20
_HASH_SAMPLE_COUNT = 32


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
    """Yields a temporary path that becomes `path` only if the block succeeds."""
    require_portable_path(path)
    temporary_path = path.with_name(f".{uuid.uuid4().hex[:8]}.part")
    try:
        with explained_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            replace_with_retries(temporary_path, path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def replace_with_retries(source: Path, target: Path) -> None:
    # Windows refuses to rename while a virus scanner, indexer or player holds either file.
    for delay in _RETRY_DELAY_SECONDS:
        with suppress(PermissionError):
            os.replace(source, target)
            return
        time.sleep(delay)
    os.replace(source, target)


def require_space(folder: Path, needed_bytes: int, purpose: str) -> None:
    """Checks that the folder can be written to, and has room."""
    require_portable_path(folder)
    existing_folder = nearest_existing(folder)
    # TemporaryFile is no test, since on Windows it tries name after name in a forbidden folder.
    with explained_write_errors(folder):
        (trial_file := existing_folder / f".{uuid.uuid4().hex[:8]}.part").touch()
        trial_file.unlink()
    if needed_bytes > (free_bytes := shutil.disk_usage(existing_folder).free):
        raise AnimeGamerError(
            f"{purpose} needs {format_size(needed_bytes)} in {existing_folder}, and "
            f"{format_size(free_bytes)} is free. Free some space, or use another disk."
        )


def share_a_disk(*folders: Path) -> bool:
    return len({nearest_existing(folder).stat().st_dev for folder in folders}) == 1


def format_size(byte_count: int) -> str:
    return f"{byte_count / 1e9:.1f} GB" if byte_count >= 10**8 else f"{byte_count / 1e6:.1f} MB"


def copy_file(source: Path, target: Path) -> Path:
    with atomic_path(target) as temporary_path:
        shutil.copyfile(source, temporary_path)
    return target


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_path(path) as temporary_path:
        temporary_path.write_bytes(data)


@lru_cache
def type_adapter(record_type: type) -> TypeAdapter[Any]:
    """Builds a validator on first use, and only once, since that takes milliseconds."""
    return TypeAdapter(record_type)


def write_record(path: Path, record: object) -> None:
    """Saves a dataclass as JSON."""
    record_type: type = type(record)
    write_bytes(path, type_adapter(record_type).dump_json(record, indent=2) + b"\n")


def read_json(path: Path, fix: str) -> dict[str, Any]:
    try:
        with explained_read_errors(path):
            data = json.loads(path.read_bytes())  # From bytes, json detects a BOM or UTF-16.
    except (OSError, ValueError, RecursionError) as error:
        raise AnimeGamerError(f"Can't read {path}: {first_line(error)}. {fix}") from error
    if not isinstance(data, dict):
        raise AnimeGamerError(
            f"{path} should hold a JSON object, so it is damaged or is the wrong file. {fix}"
        )
    return data


def read_record(path: Path, record_type: type[RecordT], newest_version: int, fix: str) -> RecordT:
    """Reads a JSON file into a dataclass, and refuses a format from a later release.

    `fix` is the advice that ends any error message.
    """
    return parse_versioned(read_json(path, fix), record_type, newest_version, path, fix)


def parse_metadata(
    text: str, record_type: type[RecordT], newest_version: int, path: Path, fix: str
) -> RecordT:
    """Reads and validates the JSON in a safetensors file's metadata."""
    try:
        data = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError) as error:
        raise AnimeGamerError(f"Can't read {path}: {first_line(error)}. {fix}") from error
    return parse_versioned(data, record_type, newest_version, path, fix)


def parse_versioned(
    data: dict[str, Any], record_type: type[RecordT], newest_version: int, path: Path, fix: str
) -> RecordT:
    stored_version = data.get("format")
    if isinstance(stored_version, int) and stored_version > newest_version:
        raise AnimeGamerError(
            f"{path} was saved by a newer version of this pack: it has format {stored_version}, "
            f"and this version reads up to format {newest_version}. Update ComfyUI-AnimeGamer."
        )
    return parse_record(data, record_type, path, fix)


def parse_record(data: dict[str, Any], record_type: type[RecordT], path: Path, fix: str) -> RecordT:
    hashable_type: type = record_type
    try:
        record: RecordT = type_adapter(hashable_type).validate_python(data)
    except ValidationError as error:
        first_error = error.errors()[0]
        field_path = ".".join(str(key) for key in first_error["loc"])
        raise AnimeGamerError(
            f"{path} is not valid ({field_path}: {first_error['msg']}). {fix}"
        ) from error
    return record


def digest(*values: object) -> str:
    """Returns a short, stable hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def fingerprint(path: Path) -> str:
    """Hashes a file's content. To stay quick, it reads only evenly spread samples past 32 MB."""
    with explained_read_errors(path):
        stat = path.stat()
        return _cached_fingerprint(path, stat.st_size, stat.st_mtime_ns)


@lru_cache(maxsize=1024)
def _cached_fingerprint(path: Path, size: int, _modified_ns: int) -> str:
    hasher = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in range(0, size, max(_HASH_SAMPLE_BYTES, size // _HASH_SAMPLE_COUNT)):
            file.seek(offset)
            hasher.update(file.read(_HASH_SAMPLE_BYTES))
    return hasher.hexdigest()[:16]
