"""Copies a network's weights from its mapped files to a device: to stay, or as each layer runs."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Generic

import torch
from torch import Tensor, nn

from ..weights.lora.character import Characters
from ..weights.parts import M, Part

Weights = dict[str, Tensor]


@dataclass(frozen=True, eq=False)
class Layer:
    prefix: str
    module: nn.Module
    stored: Weights
    stack: nn.ModuleList | None = None  # if it is one of several that run in order


class Placement(Generic[M]):
    """LoRAs are added to the copies, so they come off exactly."""

    def __init__(
        self,
        part: Part[M],
        module: M,
        device: torch.device,
        dtype: torch.dtype,
        before_layer: Callable[[], None] = lambda: None,
    ) -> None:
        """`module` is as it is stored. `before_layer` may raise, to cancel."""
        self.part, self.module, self.device, self.dtype = part, module, device, dtype
        self.resident_bytes = 0
        self._characters: Characters = ()
        self._room: float | None = None  # None: not arranged
        self._before_layer, self._undo = before_layer, ExitStack()
        self._whole, self._layers = Layer("", module, module.state_dict()), list(_layers(module))
        self._lane = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._ahead: dict[Layer, Future[Weights]] = {}
        for name, buffer in module.named_buffers():
            if name not in self._whole.stored:  # such as rotary frequencies, which stay float32
                owner, _, leaf = name.rpartition(".")
                setattr(module.get_submodule(owner), leaf, buffer.to(device))

    def arrange(self, characters: Characters, room: float) -> None:
        """Keeps up to `room` bytes on the device, and streams the rest."""
        if (characters, room) == (self._characters, self._room):
            return
        self.release()
        self._characters, streamed = characters, []
        for layer in [self._whole] if self._bytes(self._whole) <= room else self._layers:
            if self.resident_bytes + self._bytes(layer) <= room:
                self._undo.callback(_install, layer, layer.stored)
                _install(layer, self.fetch(layer, self.device))
                self.resident_bytes += self._bytes(layer)
            else:
                streamed.append(layer)
        if streamed:
            self._stream(streamed)
        self._room = room

    def release(self) -> None:
        self._undo.close()
        self.resident_bytes, self._room = 0, None

    def fetch(self, layer: Layer, device: torch.device) -> Weights:
        fetched = {}
        for name, tensor in layer.stored.items():
            dtype = self.dtype if tensor.is_floating_point() else tensor.dtype
            # Always a copy: on a CPU too, that is what reads the file ahead of its use.
            fetched[name] = tensor.to(device, dtype, copy=True)
            for character in self._characters:
                if update := character.updates(self.part).get(layer.prefix + name):
                    fetched[name] = update.added_to(fetched[name], character.strength(self.part))
        return fetched

    def _bytes(self, layer: Layer) -> int:
        return sum(tensor.numel() for tensor in layer.stored.values()) * self.dtype.itemsize

    def _stream(self, layers: list[Layer]) -> None:
        reader = self._undo.enter_context(ThreadPoolExecutor(1))
        lane = self._lane
        self._undo.callback(self._ahead.clear)

        def read(layer: Layer) -> Weights:
            with _on_lane(lane):
                # Metal can't be driven from two threads, so its layers wait in RAM.
                on_metal = self.device.type == "mps"
                return self.fetch(layer, torch.device("cpu") if on_metal else self.device)

        def enter(layer: Layer, following: Layer | None, *_: object) -> None:
            self._before_layer()
            weights = (self._ahead.pop(layer, None) or reader.submit(read, layer)).result()
            if following:
                self._ahead[following] = reader.submit(read, following)
            _install(layer, {name: tensor.to(self.device) for name, tensor in weights.items()})

        def leave(layer: Layer, _module: nn.Module, _inputs: object, output: object) -> None:
            if lane is not None:  # the reader is about to reuse this layer's memory
                torch.cuda.current_stream(self.device).synchronize()
            _install(layer, layer.stored)
            if output is None:  # it raised, so the next layer won't run
                self._ahead.clear()

        for layer, after in zip(layers, [*layers[1:], None], strict=True):
            following = after if after and layer.stack and after.stack is layer.stack else None
            for hook in (
                layer.module.register_forward_pre_hook(partial(enter, layer, following)),
                layer.module.register_forward_hook(partial(leave, layer), always_call=True),
            ):
                self._undo.enter_context(hook)


def _layers(module: nn.Module, prefix: str = "") -> Iterator[Layer]:
    stack = module if isinstance(module, nn.ModuleList) else None
    for name, child in module.named_children():
        if stack or list(child.parameters(recurse=False)):
            yield Layer(f"{prefix}{name}.", child, child.state_dict(), stack)
        else:
            yield from _layers(child, f"{prefix}{name}.")


def _install(layer: Layer, weights: Weights) -> None:
    layer.module.load_state_dict(weights, assign=True)


@contextmanager
def _on_lane(lane: "torch.cuda.Stream | None") -> Iterator[None]:
    """On a stream of their own, copies overlap the work of the layer before."""
    if lane is None:
        yield
        return
    with torch.cuda.stream(lane):
        yield
    lane.synchronize()
