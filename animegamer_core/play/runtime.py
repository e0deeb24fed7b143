"""What playing needs from whoever owns the GPU."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from ..errors import AnimeGamerError
from ..media.pictures import Pixels
from ..weights.lora.character import Characters
from ..weights.parts import SMALL_BYTES, M, Part
from ..weights.world import World

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Ready(Generic[T]):
    """A module that can run now, and what its inputs must be."""

    module: T
    device: torch.device
    dtype: torch.dtype
    split: int = 1  # past 1, there is room only for tiles that much smaller on each side

    def put(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.dtype)


class Runtime(Protocol):
    def ready(
        self, world: World, part: Part[M], characters: Characters = (), frugal: bool = False
    ) -> Ready[M]:
        """With just those LoRAs. It may take other parts off the device; `frugal` takes all."""

    def progress(self, done: int, total: int, preview: Pixels | None = None) -> None:
        """Raises if the user has cancelled."""


def pick_dtype(
    world: World, part: Part[nn.Module], device: torch.device, bf16: bool
) -> torch.dtype:
    """Half precision only where the memory matters. `bf16` is whether a GPU can do it."""
    if world.stored_bytes(part) < SMALL_BYTES:
        return torch.float32
    if device.type == "cpu":
        return torch.bfloat16
    return part.half if bf16 or part.half == torch.float16 else torch.float32


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    if device.type != "cuda":
        return True
    with torch.cuda.device(device):
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))


def checked(output: Tensor, part: Part[nn.Module], dtype: torch.dtype) -> Tensor:
    """In float32, and never the NaN that would become a black video."""
    if not output.isfinite().all():
        name = str(dtype).removeprefix("torch.")
        fix = "Remove any LoRA or patch; if it goes on, the world's files are damaged."
        if dtype != torch.float32:
            fix = "Start ComfyUI with --force-fp32, or give the command --dtype float32."
        raise AnimeGamerError(f"The {part.name} gave NaN in {name}. {fix}")
    return output.float()
