"""The interface through which the core uses a GPU that ComfyUI or a command owns."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from ..errors import AnimeGamerError
from ..media.pictures import Pixels
from ..weights.lora.character import LoraCharacters
from ..weights.parts import SMALL_PART_BYTES, ModuleT, WorldPart
from ..weights.world import World

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class LoadedModule(Generic[T]):
    """A module that can run now, with the device and dtype that its inputs must have."""

    module: T
    device: torch.device
    dtype: torch.dtype
    # Above 1, there is room only for tiles that many times smaller on each side.
    tile_divisor: int = 1

    def to_input(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.dtype)


class Runtime(Protocol):
    def ready(
        self,
        world: World,
        part: WorldPart[ModuleT],
        characters: LoraCharacters = (),
        low_memory: bool = False,
    ) -> LoadedModule[ModuleT]:
        """Loads a network with only these characters' LoRAs. `low_memory` unloads the others."""

    def progress(self, done_count: int, total_count: int, preview: Pixels | None = None) -> None:
        """Reports progress, and raises if the user has cancelled."""


def pick_dtype(
    world: World, part: WorldPart[nn.Module], device: torch.device, supports_bfloat16: bool
) -> torch.dtype:
    """Chooses a part's dtype. Half precision is used only for parts that are large."""
    if world.stored_bytes(part) < SMALL_PART_BYTES:
        return torch.float32
    if device.type == "cpu":
        return torch.bfloat16
    return (
        part.half_dtype if supports_bfloat16 or part.half_dtype == torch.float16 else torch.float32
    )


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    if device.type != "cuda":
        return True
    with torch.cuda.device(device):
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))


def require_finite(output: Tensor, part: WorldPart[nn.Module], dtype: torch.dtype) -> Tensor:
    """Returns the output in float32, and refuses NaN, which would become a black video."""
    if not output.isfinite().all():
        dtype_name = str(dtype).removeprefix("torch.")
        fix_advice = (
            "Remove any LoRA or model patch, and run again. If it still happens, the world's files "
            "are damaged: copy or import the world again."
        )
        if dtype != torch.float32:
            fix_advice = (
                "Start ComfyUI with --force-fp32 added to the command that launches it, for higher "
                "precision. With the 'animegamer' terminal command, add --dtype float32."
            )
        raise AnimeGamerError(
            f"The world's {part.name} gave NaN in {dtype_name}, which means that its numbers "
            f"became invalid. {fix_advice}"
        )
    return output.float()
