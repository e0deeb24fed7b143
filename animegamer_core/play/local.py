"""A runtime for use without ComfyUI."""

import math
from collections.abc import Mapping
from typing import cast

import psutil
import torch
from torch import nn

from ..media.pictures import Pixels
from ..weights.lora.character import Characters, changing
from ..weights.parts import DENOISER, M, Part
from ..weights.world import World
from .memory import Berth, find_berth, with_peers
from .placement import Placement
from .runtime import Ready, has_bfloat16, pick_dtype

HEADROOM = 1 << 30  # for the driver, its kernels' scratch space and the desktop


class LocalRuntime:
    """Keeps on each device as much as fits, and the rest in the world's files."""

    def __init__(
        self,
        device: torch.device | None = None,
        dtype: torch.dtype | None = None,
        budgets: Mapping[torch.device, int] | None = None,
    ) -> None:
        """With no `device`, it takes every GPU. `budgets` are bytes, in place of what is free."""
        self._devices = list(budgets or ([device] if device else _best_devices()))
        self.device = self._devices[0]
        self._dtype, self._budgets = dtype, budgets
        self._placements: dict[tuple[str, str, torch.device], Placement[nn.Module]] = {}

    def ready(
        self, world: World, part: Part[M], characters: Characters = (), frugal: bool = False
    ) -> Ready[M]:
        def dtype_of(each: Part[nn.Module]) -> torch.dtype:
            return self._dtype or pick_dtype(world, each, self.device, has_bfloat16(self.device))

        rooms = {device: self._room(device) for device in self._devices}
        berth = find_berth(world, part, dtype_of, rooms, frugal)
        key = world.fingerprint, part.name, berth.device
        if key not in self._placements:
            stored = world.load(part, None)
            self._placements[key] = Placement(part, stored, berth.device, dtype_of(part))
        placement = self._placements[key]
        self._settle(placement, berth, changing(characters, part), rooms[berth.device], frugal)
        return Ready(cast(M, placement.module), berth.device, placement.dtype, berth.split)

    def progress(self, done: int, total: int, preview: Pixels | None = None) -> None:
        """The commands count turns rather than steps."""

    def _settle(
        self,
        placement: Placement[nn.Module],
        berth: Berth,
        characters: Characters,
        room: int,
        frugal: bool,
    ) -> None:
        need, streamed = berth.need, berth.streamed
        kept, beside = need.weights, need.working + streamed * need.streaming
        if streamed:  # a part that runs twice a turn gains little from keeping some layers
            kept = max(0, room - beside) if placement.part is DENOISER and not frugal else 0
        self._evict(placement, leaving=0 if frugal else room - kept - beside)
        # Windows would sooner spill into RAM than have torch give back what it has cached.
        torch.cuda.empty_cache()
        placement.arrange(characters, kept if streamed else math.inf)

    def _evict(self, newcomer: Placement[nn.Module], leaving: int) -> None:
        """The denoiser goes last, since it takes the longest to bring back."""
        present = [each for each in self._placements.values() if each.device == newcomer.device]
        for other in sorted(present, key=lambda each: each.part is DENOISER):
            crowded = self._held(other.device) - newcomer.resident_bytes > leaving
            if crowded and other is not newcomer:
                other.release()

    def _held(self, device: torch.device) -> int:
        return sum(p.resident_bytes for p in self._placements.values() if p.device == device)

    def _room(self, device: torch.device) -> int:
        if self._budgets:
            return self._budgets[device] - HEADROOM
        if device.type == "cuda":
            cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
            return torch.cuda.mem_get_info(device)[0] + cached + self._held(device) - HEADROOM
        if device.type == "mps":
            return torch.mps.recommended_max_memory() - HEADROOM
        return int(psutil.virtual_memory().available) + self._held(device) - HEADROOM


def _best_devices() -> list[torch.device]:
    if torch.cuda.is_available():
        main, *others = (torch.device("cuda", index) for index in range(torch.cuda.device_count()))
        return with_peers(main, others)
    return [torch.device("mps" if torch.backends.mps.is_available() else "cpu")]
