"""A runtime for use without ComfyUI."""

from collections.abc import Callable
from typing import cast

import torch
from accelerate import PartialState, cpu_offload
from torch import nn

from ..media.pictures import Pixels
from ..weights.parts import M, Part
from ..weights.world import World
from .runtime import Ready, pick_dtype

_WORKING_BYTES = 3 << 30  # for activations, beside the weights


class LocalRuntime:
    """Keeps every part in RAM, and on the GPU as many as fit."""

    def __init__(
        self,
        device: torch.device | None = None,
        dtype: torch.dtype | None = None,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.device: torch.device = device or PartialState().device
        self._dtype, self._on_progress = dtype, on_progress
        self._parts: dict[tuple[str, str], Ready[nn.Module]] = {}
        self._resident: list[nn.Module] = []
        self._streamed: list[nn.Module] = []

    def ready(self, world: World, part: Part[M]) -> Ready[M]:
        key = world.fingerprint, part.name
        if key not in self._parts:
            bf16 = self.device.type == "cuda" and torch.cuda.is_bf16_supported()
            dtype = self._dtype or pick_dtype(world, part, self.device, bf16)
            self._parts[key] = Ready(world.load(part, dtype), self.device, dtype)
        self._place(self._parts[key].module)
        return cast(Ready[M], self._parts[key])

    def progress(self, done: int, total: int, preview: Pixels | None = None) -> None:
        if self._on_progress:
            self._on_progress(done, total)

    def _place(self, module: nn.Module) -> None:
        if module in self._resident or module in self._streamed:
            return
        while self._resident and not self._fits(module):
            self._resident.pop(0).cpu()
        if self._fits(module):
            self._resident.append(module.to(self.device))
        else:
            self._streamed.append(cpu_offload(module, self.device))

    def _fits(self, module: nn.Module) -> bool:
        if self.device.type != "cuda":
            return True
        torch.cuda.empty_cache()
        free, _ = torch.cuda.mem_get_info(self.device)
        weights = sum(parameter.nbytes for parameter in module.parameters())
        return weights + min(2 * weights, _WORKING_BYTES) < free
