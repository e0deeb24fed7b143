"""Copies a network's weights from mapped files to a device, to stay or only while a layer runs."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Generic

import torch
from torch import Tensor, nn

from ..weights.lora.character import LoraCharacters
from ..weights.lora.updates import LoraUpdate
from ..weights.parts import ModuleT, WorldPart

Weights = dict[str, Tensor]


@dataclass(frozen=True, eq=False)
class StoredLayer:
    name_prefix: str
    module: nn.Module
    weights: Weights
    # The list that holds this layer, if it is one of several layers that run in order.
    stack: nn.ModuleList | None = None


class WeightLoader(Generic[ModuleT]):
    """Loads one network's weights. LoRAs are added to the copies, so they come off exactly."""

    def __init__(
        self,
        part: WorldPart[ModuleT],
        module: ModuleT,
        device: torch.device,
        dtype: torch.dtype,
        before_layer: Callable[[], None] = lambda: None,
    ) -> None:
        """`module` holds the stored weights. `before_layer` may raise, to cancel."""
        self.part, self.module, self.device, self.dtype = part, module, device, dtype
        self.resident_bytes = 0
        self._characters: LoraCharacters = ()
        self._capacity_bytes: float | None = None  # None until `load` is called
        self._before_layer, self._cleanup = before_layer, ExitStack()
        self._whole_network = StoredLayer("", module, module.state_dict())
        self._layers = list(_stored_layers(module))
        self._copy_stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._prefetched: dict[StoredLayer, Future[Weights]] = {}
        for name, buffer in module.named_buffers():
            # Buffers that are not saved, such as rotary frequencies, stay in float32.
            if name not in self._whole_network.weights:
                module_path, _, buffer_name = name.rpartition(".")
                setattr(module.get_submodule(module_path), buffer_name, buffer.to(device))

    def load(self, characters: LoraCharacters, capacity_bytes: float) -> None:
        """Keeps up to `capacity_bytes` bytes on the device, and streams the rest."""
        if (characters, capacity_bytes) == (self._characters, self._capacity_bytes):
            return
        self.release()
        self._characters, streamed_layers = characters, []
        fits_whole = self._layer_bytes(self._whole_network) <= capacity_bytes
        for layer in [self._whole_network] if fits_whole else self._layers:
            if self.resident_bytes + self._layer_bytes(layer) <= capacity_bytes:
                self._cleanup.callback(_assign_weights, layer, layer.weights)
                _assign_weights(layer, self.fetch(layer, self.device))
                self.resident_bytes += self._layer_bytes(layer)
            else:
                streamed_layers.append(layer)
        if streamed_layers:
            self._stream_layers(streamed_layers)
        self._capacity_bytes = capacity_bytes

    def release(self) -> None:
        self._cleanup.close()
        self.resident_bytes, self._capacity_bytes = 0, None

    def fetch(self, layer: StoredLayer, device: torch.device) -> Weights:
        weights = {}
        for name, tensor in layer.weights.items():
            dtype = self.dtype if tensor.is_floating_point() else tensor.dtype
            # A tensor is copied even on a CPU, because that reads the file ahead of its use.
            weights[name] = tensor.to(device, dtype, copy=True)
            for character in self._characters:
                if stored := character.updates(self.part).get(layer.name_prefix + name):
                    update, strength = LoraUpdate.of(stored), character.strength(self.part)
                    weights[name] = update.added_to(weights[name], strength)
        return weights

    def _layer_bytes(self, layer: StoredLayer) -> int:
        return sum(tensor.numel() for tensor in layer.weights.values()) * self.dtype.itemsize

    def _stream_layers(self, layers: list[StoredLayer]) -> None:
        reader = self._cleanup.enter_context(ThreadPoolExecutor(1))
        copy_stream = self._copy_stream
        self._cleanup.callback(self._prefetched.clear)

        def read_weights(layer: StoredLayer) -> Weights:
            with _on_copy_stream(copy_stream):
                # Metal can't be driven from two threads, so its layers wait in RAM.
                on_metal = self.device.type == "mps"
                return self.fetch(layer, torch.device("cpu") if on_metal else self.device)

        def load_layer(layer: StoredLayer, prefetch_layer: StoredLayer | None, *_: object) -> None:
            self._before_layer()
            weights = (
                self._prefetched.pop(layer, None) or reader.submit(read_weights, layer)
            ).result()
            if prefetch_layer:
                self._prefetched[prefetch_layer] = reader.submit(read_weights, prefetch_layer)
            _assign_weights(
                layer, {name: tensor.to(self.device) for name, tensor in weights.items()}
            )

        def unload_layer(
            layer: StoredLayer, _module: nn.Module, _inputs: object, output: object
        ) -> None:
            if copy_stream is not None:  # the reader is about to reuse this layer's memory
                torch.cuda.current_stream(self.device).synchronize()
            _assign_weights(layer, layer.weights)
            if output is None:  # The layer raised, so the next one won't run.
                self._prefetched.clear()

        for layer, next_layer in zip(layers, [*layers[1:], None], strict=True):
            is_same_stack = next_layer and layer.stack and next_layer.stack is layer.stack
            prefetch_layer = next_layer if is_same_stack else None
            for hook in (
                layer.module.register_forward_pre_hook(partial(load_layer, layer, prefetch_layer)),
                layer.module.register_forward_hook(partial(unload_layer, layer), always_call=True),
            ):
                self._cleanup.enter_context(hook)


def _stored_layers(module: nn.Module, name_prefix: str = "") -> Iterator[StoredLayer]:
    stack = module if isinstance(module, nn.ModuleList) else None
    for name, child in module.named_children():
        if stack or list(child.parameters(recurse=False)):
            yield StoredLayer(f"{name_prefix}{name}.", child, child.state_dict(), stack)
        else:
            yield from _stored_layers(child, f"{name_prefix}{name}.")


def _assign_weights(layer: StoredLayer, weights: Weights) -> None:
    layer.module.load_state_dict(weights, assign=True)


@contextmanager
def _on_copy_stream(copy_stream: "torch.cuda.Stream | None") -> Iterator[None]:
    """Runs copies on their own CUDA stream, so that they overlap the work of the layer before."""
    if copy_stream is None:
        yield
        return
    with torch.cuda.stream(copy_stream):
        yield
    copy_stream.synchronize()
