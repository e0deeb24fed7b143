"""Safetensors files: written in shards so that memory stays low, and checked when read."""

import errno
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import AnimeGamerError, first_line, listed
from ..files import atomic_path
from .tensor_files import explained_load_errors

_SHARD_BYTES = 256 << 20


def save_tensors(
    path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None
) -> None:
    # The tensors are cloned, because checkpoints hold views into one flat storage.
    copies = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in tensors.items()}
    with atomic_path(path) as temporary_path:
        # safetensors makes its file private, so the mode of an ordinary new file is put back.
        temporary_path.touch()
        ordinary_mode = stat.S_IMODE(temporary_path.stat().st_mode)
        try:
            save_file(copies, temporary_path, metadata)
        except SafetensorError as error:
            # A full disk is error 28 on POSIX and error 112 on Windows.
            is_disk_full = "os error 28" in str(error) or "os error 112" in str(error)
            raise OSError(errno.ENOSPC if is_disk_full else errno.EIO, first_line(error)) from error
        with suppress(PermissionError):  # A FAT drive or a network share may have no modes.
            temporary_path.chmod(ordinary_mode)


def load_tensors(path: Path, fix: str) -> dict[str, Tensor]:
    """Loads every tensor of a file. `fix` is the advice that ends any error message."""
    with explained_load_errors(path, fix):
        return load_file(path)


def save_shards(folder: Path, part_name: str, tensors: Iterable[tuple[str, Tensor]]) -> None:
    shard: dict[str, Tensor] = {}
    shard_index = 0
    for key, tensor in tensors:
        if shard and sum(stored.nbytes for stored in shard.values()) + tensor.nbytes > _SHARD_BYTES:
            save_tensors(folder / f"{part_name}-{shard_index:03}.safetensors", shard)
            shard, shard_index = {}, shard_index + 1
        shard[key] = tensor
    save_tensors(folder / f"{part_name}-{shard_index:03}.safetensors", shard)


def check_shapes(
    tensors: Mapping[str, Tensor],
    expected_tensors: Mapping[str, Tensor],
    source_name: str,
    fix: str,
) -> None:
    if missing_keys := [key for key in expected_tensors if key not in tensors]:
        raise AnimeGamerError(
            f"{source_name} is incomplete, so it is damaged or is the wrong file. {fix} For a bug "
            f"report: it lacks {len(missing_keys)} tensors: {listed(missing_keys, 3)}."
        )
    if extra_keys := [key for key in tensors if key not in expected_tensors]:
        raise AnimeGamerError(
            f"{source_name} doesn't fit this model, so it belongs to another model or is damaged. "
            f"{fix} For a bug report: it has {len(extra_keys)} unknown tensors "
            f"({listed(extra_keys, 3)})."
        )
    for key, tensor in expected_tensors.items():
        if tensors[key].shape != tensor.shape:
            raise AnimeGamerError(
                f"{source_name} doesn't fit this model, so it belongs to another model or is "
                f"damaged. {fix} For a bug report: the shape of {key} is "
                f"{list(tensors[key].shape)} and should be {list(tensor.shape)}."
            )
