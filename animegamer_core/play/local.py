"""A runtime for use without ComfyUI."""

import math
from collections.abc import Mapping
from typing import cast

import psutil
import torch
from torch import nn

from ..media.pictures import Pixels
from ..weights.lora.character import LoraCharacters, characters_affecting
from ..weights.parts import DENOISER, ModuleT, WorldPart
from ..weights.world import World
from .memory import DeviceAssignment, assign_device, compatible_devices
from .runtime import LoadedModule, has_bfloat16, pick_dtype
from .weight_loader import WeightLoader

HEADROOM_BYTES = 1 << 30  # for the driver, its kernels' scratch space and the desktop


class LocalRuntime:
    """Keeps as many weights on each device as fit, and streams the rest from the world's files."""

    def __init__(
        self,
        device: torch.device | None = None,
        dtype: torch.dtype | None = None,
        byte_budgets: Mapping[torch.device, int] | None = None,
    ) -> None:
        """With no `device`, every GPU is used. `byte_budgets` overrides their free memory."""
        self._devices = list(byte_budgets or ([device] if device else best_devices()))
        self.device = self._devices[0]
        self._dtype, self._byte_budgets = dtype, byte_budgets
        self._loaders: dict[tuple[str, str, torch.device], WeightLoader[nn.Module]] = {}

    def ready(
        self,
        world: World,
        part: WorldPart[ModuleT],
        characters: LoraCharacters = (),
        low_memory: bool = False,
    ) -> LoadedModule[ModuleT]:
        def dtype_of(world_part: WorldPart[nn.Module]) -> torch.dtype:
            return self._dtype or pick_dtype(
                world, world_part, self.device, has_bfloat16(self.device)
            )

        capacity_by_device = {device: self._capacity_bytes(device) for device in self._devices}
        assignment = assign_device(world, part, dtype_of, capacity_by_device, low_memory)
        loader_key = world.fingerprint, part.name, assignment.device
        if loader_key not in self._loaders:
            stored_module = world.load_mapped(part)
            self._loaders[loader_key] = WeightLoader(
                part, stored_module, assignment.device, dtype_of(part)
            )
        loader = self._loaders[loader_key]
        self._load_weights(
            loader,
            assignment,
            characters_affecting(characters, part),
            capacity_by_device[assignment.device],
            low_memory,
        )
        return LoadedModule(
            cast(ModuleT, loader.module), assignment.device, loader.dtype, assignment.tile_divisor
        )

    def progress(self, done_count: int, total_count: int, preview: Pixels | None = None) -> None:
        """Does nothing, because the commands count turns rather than steps."""

    def _load_weights(
        self,
        loader: WeightLoader[nn.Module],
        assignment: DeviceAssignment,
        characters: LoraCharacters,
        capacity_bytes: int,
        low_memory: bool,
    ) -> None:
        memory_need, is_streamed = assignment.need, assignment.is_streamed
        resident_bytes = memory_need.weight_bytes
        working_bytes = memory_need.working_bytes + is_streamed * memory_need.streaming_bytes
        if is_streamed:  # Only the denoiser runs often enough to gain from keeping some layers.
            resident_bytes = (
                max(0, capacity_bytes - working_bytes)
                if loader.part is DENOISER and not low_memory
                else 0
            )
        self._evict(
            loader,
            allowed_bytes=0 if low_memory else capacity_bytes - resident_bytes - working_bytes,
        )
        # Without this, Windows spills into RAM while torch still holds cached memory.
        torch.cuda.empty_cache()
        loader.load(characters, resident_bytes if is_streamed else math.inf)

    def _evict(self, incoming_loader: WeightLoader[nn.Module], allowed_bytes: int) -> None:
        """Releases other parts until they take at most `allowed_bytes`.

        The denoiser goes last, because it takes the longest to load again.
        """
        device_loaders = [
            loader for loader in self._loaders.values() if loader.device == incoming_loader.device
        ]
        for other_loader in sorted(device_loaders, key=lambda loader: loader.part is DENOISER):
            is_over_limit = (
                self._resident_bytes(other_loader.device) - incoming_loader.resident_bytes
                > allowed_bytes
            )
            if is_over_limit and other_loader is not incoming_loader:
                other_loader.release()

    def _resident_bytes(self, device: torch.device) -> int:
        return sum(
            loader.resident_bytes for loader in self._loaders.values() if loader.device == device
        )

    def _capacity_bytes(self, device: torch.device) -> int:
        if self._byte_budgets:
            return self._byte_budgets[device] - HEADROOM_BYTES
        if device.type == "cuda":
            cached_bytes = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
            return (
                torch.cuda.mem_get_info(device)[0]
                + cached_bytes
                + self._resident_bytes(device)
                - HEADROOM_BYTES
            )
        if device.type == "mps":
            return torch.mps.recommended_max_memory() - HEADROOM_BYTES
        return (
            int(psutil.virtual_memory().available) + self._resident_bytes(device) - HEADROOM_BYTES
        )


def best_devices() -> list[torch.device]:
    """Returns the devices to use when the user names none, with the main one first."""
    if torch.cuda.is_available():
        main_gpu, *other_gpus = (
            torch.device("cuda", index) for index in range(torch.cuda.device_count())
        )
        return compatible_devices(main_gpu, other_gpus)
    return [torch.device("mps" if torch.backends.mps.is_available() else "cpu")]
