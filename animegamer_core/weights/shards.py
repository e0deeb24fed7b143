"""Reads a part's tensors one at a time, with only one of its shards mapped."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path

from torch import Tensor, nn

from .parts import WorldPart, stored_tensors
from .tensor_files import shard_paths
from .tensors import check_shapes, load_tensors
from .world import World

_ERROR_ADVICE = "Copy or import the world again."


class PartTensors(Mapping[str, Tensor]):
    """Unlike `World.read`, this lets go of what it has read, so memory holds one shard at most."""

    def __init__(self, world: World, part: WorldPart[nn.Module]) -> None:
        self._read_shard = lru_cache(maxsize=1)(partial(load_tensors, fix=_ERROR_ADVICE))
        self._path_by_key: dict[str, Path] = {}
        shapes = {}
        for path in shard_paths(world.folder, part.name):
            for key, tensor in self._read_shard(path).items():
                self._path_by_key[key], shapes[key] = path, tensor.to("meta")
        expected_tensors = stored_tensors(part.build_empty(world.spec))
        check_shapes(shapes, expected_tensors, f"The {part.name} of {world.folder}", _ERROR_ADVICE)

    def __getitem__(self, key: str) -> Tensor:
        return self._read_shard(self._path_by_key[key])[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._path_by_key)

    def __len__(self) -> int:
        return len(self._path_by_key)
