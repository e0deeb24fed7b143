"""Reads a safetensors file with NumPy alone: its metadata, its shapes and its numbers."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from ..errors import AnimeGamerError, first_line, quoted
from ..read_errors import explained_read_errors

_LENGTH_BYTES = 8  # A file starts with the length of its JSON header.
_NUMPY_TYPES = {
    "BOOL": "?",
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"<u{bits // 8}" for bits in (8, 16, 32, 64)},
}


@dataclass(frozen=True)
class StoredTensor:
    """A tensor whose numbers are read only on request, since a file may be of any size."""

    shape: tuple[int, ...]
    read: Callable[[], NDArray[Any]]  # gives a copy, because Windows locks a file that is mapped

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def read_metadata(path: Path, fix: str) -> dict[str, str]:
    with explained_load_errors(path, fix), safe_open(path, "np") as file:
        return dict(file.metadata() or {})


def open_tensors(path: Path, fix: str) -> dict[str, StoredTensor]:
    """Lists a file's tensors. `fix` is the advice that ends any error message."""
    # The library checks the header. It can't give NumPy bfloat16 or float8, nor their offsets.
    with explained_load_errors(path, fix), safe_open(path, "np"), path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(_LENGTH_BYTES), "little")))
        data_start = file.tell()
    header.pop("__metadata__", None)
    return {
        key: StoredTensor(tuple(entry["shape"]), partial(_read, path, data_start, entry, fix))
        for key, entry in sorted(header.items())
    }


def _read(path: Path, data_start: int, entry: dict[str, Any], fix: str) -> NDArray[Any]:
    start, end = entry["data_offsets"]
    with explained_load_errors(path, fix), path.open("rb") as file:
        file.seek(data_start + start)
        data = np.empty(end - start, np.uint8)
        if file.readinto(data.data) < len(data):
            raise OSError("it ends inside a tensor")
    if (numbers := _as_numbers(data, entry["dtype"])) is None:
        raise AnimeGamerError(
            f"{path.name} has numbers of the type {quoted(entry['dtype'])}, which can't be read. "
            "Use a copy in float16, bfloat16 or float32."
        )
    return numbers.reshape(entry["shape"])


def _as_numbers(data: NDArray[np.uint8], type_name: str) -> NDArray[Any] | None:
    """A type that NumPy lacks becomes a wider one, which holds each of its values exactly."""
    if type_name == "BF16":  # the upper half of a float32
        return (data.view("<u2").astype(np.uint32) << 16).view(np.float32)
    if type_name == "F8_E5M2":  # the upper half of a float16
        return (data.astype(np.uint16) << 8).view(np.float16)
    if type_name == "F8_E4M3":  # Its exponent's bias is 8 less than float16's.
        sign, magnitude = (data.astype(np.uint16) & mask for mask in (0x80, 0x7F))
        numbers = (sign << 8 | magnitude << 7).view(np.float16) * np.float16(2**8)
        return np.where(magnitude == 0x7F, np.float16("nan"), numbers)
    return data.view(_NUMPY_TYPES[type_name]) if type_name in _NUMPY_TYPES else None


@contextmanager
def explained_load_errors(path: Path, fix: str) -> Iterator[None]:
    try:
        with explained_read_errors(path):
            yield
    except FileNotFoundError as error:
        raise AnimeGamerError(f"There is no file {path}. {fix}") from error
    except (SafetensorError, OSError) as error:
        raise AnimeGamerError(
            f"{path} is cut short or damaged ({first_line(error)}). {fix}"
        ) from error


def shard_paths(folder: Path, part_name: str) -> list[Path]:
    return sorted(folder.glob(f"{part_name}-[0-9][0-9][0-9].safetensors"))
