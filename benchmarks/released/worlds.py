"""Worlds of the released size, with no download."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn

from animegamer_core.files import require_space, write_record
from animegamer_core.weights.lora.character import LoraCharacter
from animegamer_core.weights.lora.shared_base import is_attention_or_mlp
from animegamer_core.weights.lora.stored import LoraWeights, StoredUpdate
from animegamer_core.weights.parts import DENOISER, PLAY_PARTS, PREDICTOR, WorldPart, stored_tensors
from animegamer_core.weights.spec import WorldSpec
from animegamer_core.weights.tensors import save_shards
from animegamer_core.weights.tokenizer import PREDICTOR_TOKENIZER
from animegamer_core.weights.world import SPEC_FILE, STARTER_FOLDER, World

INSTRUCTION = "Character: Qiqi; Motion: quickly run; Background: day meadow."


def released_spec(layers: int | None = None) -> WorldSpec:
    spec = WorldSpec(name="random", examples=(INSTRUCTION,))
    if layers is None:
        return spec
    # The vocabulary shrinks too, or the baseline's output head would weigh more than its share.
    vocabulary = spec.predictor.text_vocabulary * layers // spec.predictor.layers
    predictor = replace(spec.predictor, layers=layers, text_vocabulary=vocabulary)
    return replace(spec, predictor=predictor, denoiser=replace(spec.denoiser, layers=layers))


@cache
def _random_pool(dtype: torch.dtype) -> Tensor:
    return torch.randn(1 << 28, generator=torch.Generator().manual_seed(0)).mul_(0.01).to(dtype)


def random_tensor(key: str, shape: torch.Size, dtype: torch.dtype) -> Tensor:
    """Cuts a tensor from one shared random draw, since ten billion numbers take minutes."""
    if len(shape) == 1:  # a norm's scale, or a bias
        return torch.full(shape, float(key.endswith("weight")), dtype=dtype)
    start = int(torch.randint(1 << 20, ()))
    return _random_pool(dtype)[start : start + shape.numel()].view(shape).clone()


def random_world(folder: Path, spec: WorldSpec) -> World:
    shapes = {part: stored_tensors(part.build_empty(spec)) for part in PLAY_PARTS}
    require_space(folder, 2 * sum(map(_weight_count, shapes.values())), "The random world")
    for part, wanted in shapes.items():
        tensors = (
            (key, random_tensor(key, template.shape, part.half_dtype))
            for key, template in wanted.items()
        )
        save_shards(folder, part.name, tensors)
    _random_pool.cache_clear()
    shutil.copy(STARTER_FOLDER / PREDICTOR_TOKENIZER, folder)
    write_record(folder / SPEC_FILE, spec)
    return World.open(folder)


def blank_character(world: World, name: str, rank: int = 64) -> LoraCharacter:
    """A character whose LoRAs are of the usual size, and change nothing."""
    zeros = torch.zeros((), dtype=torch.float16).expand
    updates = {
        part.name: {
            key: StoredUpdate(
                zeros(rank, weight.shape[1]).numpy(), zeros(len(weight), rank).numpy()
            )
            for key, weight in world.read(part).items()
            if is_attention_or_mlp(key)
        }
        for part in (PREDICTOR, DENOISER)
    }
    return LoraCharacter(name, LoraWeights("blank", updates, 0, (), 0, name))


class ShapesOnlyWorld(World):
    """A world whose weights have shapes but take no memory, for counting on the meta device."""

    @classmethod
    def of(cls, spec: WorldSpec) -> "ShapesOnlyWorld":
        return cls(STARTER_FOLDER, spec)  # The starter's folder supplies the tokenizer.

    def read(self, part: WorldPart[nn.Module]) -> dict[str, Tensor]:
        wanted, zero = _shapes(self, part), torch.zeros((), dtype=part.half_dtype)
        return {key: zero.expand(template.shape) for key, template in wanted.items()}

    def weight_count(self, part: WorldPart[nn.Module]) -> int:
        return _weight_count(_shapes(self, part))

    def stored_bytes(self, part: WorldPart[nn.Module]) -> int:
        return 2 * self.weight_count(part)

    __hash__ = object.__hash__


@cache
def _shapes(world: ShapesOnlyWorld, part: WorldPart[nn.Module]) -> dict[str, Tensor]:
    return stored_tensors(part.build_empty(world.spec))


def _weight_count(tensors: Mapping[str, Tensor]) -> int:
    return sum(tensor.numel() for tensor in tensors.values())
