"""A runtime for use without ComfyUI."""

from collections.abc import Callable
from typing import cast

import torch
from accelerate import PartialState, cpu_offload
from torch import Tensor, nn

from ..media.pictures import Pixels
from ..weights.lora.character import Characters, changing
from ..weights.parts import M, Part
from ..weights.world import World
from .runtime import Ready, pick_dtype

_WORKING_BYTES = 3 << 30  # for activations, beside the weights


class _Held:
    """A loaded part, with some characters' LoRAs merged into it."""

    def __init__(self, part: Part[nn.Module], module: nn.Module, dtype: torch.dtype) -> None:
        self.part, self.module, self.dtype = part, module, dtype
        # The module's own tensors, or once it is streamed, those that it reads as it runs.
        self._tensors: Callable[[], dict[str, Tensor]] = lambda: module.state_dict(keep_vars=True)
        self._characters: Characters = ()
        self._originals: dict[str, Tensor] = {}

    def stream(self, device: torch.device) -> None:
        weights = {key: tensor.detach() for key, tensor in self.module.named_parameters()}
        cpu_offload(self.module, device, state_dict=weights)
        self._tensors = lambda: dict(self.module.named_buffers()) | weights

    def patch(self, characters: Characters) -> None:
        if (characters := changing(characters, self.part)) == self._characters:
            return
        tensors = self._tensors()
        for key, original in self._originals.items():  # subtracting wouldn't be exact
            tensors[key].data = original.to(tensors[key].device)
        self._characters, self._originals = characters, {}
        for character in characters:
            for key, update in character.updates(self.part).items():
                self._originals.setdefault(key, tensors[key].data.cpu())
                tensors[key].data = update.added_to(tensors[key], character.strength(self.part))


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
        self._parts: dict[tuple[str, str], _Held] = {}
        self._resident: list[_Held] = []
        self._streamed: list[_Held] = []

    def ready(self, world: World, part: Part[M], characters: Characters = ()) -> Ready[M]:
        key = world.fingerprint, part.name
        if key not in self._parts:
            bf16 = self.device.type == "cuda" and torch.cuda.is_bf16_supported()
            dtype = self._dtype or pick_dtype(world, part, self.device, bf16)
            self._parts[key] = _Held(part, world.load(part, dtype), dtype)
        held = self._parts[key]
        self._place(held)
        held.patch(characters)
        return Ready(cast(M, held.module), self.device, held.dtype)

    def progress(self, done: int, total: int, preview: Pixels | None = None) -> None:
        if self._on_progress:
            self._on_progress(done, total)

    def _place(self, held: _Held) -> None:
        if held in self._resident or held in self._streamed:
            return
        while self._resident and not self._fits(held.module):
            self._resident.pop(0).module.cpu()
        if self._fits(held.module):
            held.module.to(self.device)
            self._resident.append(held)
        else:
            held.stream(self.device)
            self._streamed.append(held)

    def _fits(self, module: nn.Module) -> bool:
        if self.device.type != "cuda":
            return True
        torch.cuda.empty_cache()
        free, _ = torch.cuda.mem_get_info(self.device)
        weights = sum(parameter.nbytes for parameter in module.parameters())
        return weights + min(2 * weights, _WORKING_BYTES) < free
