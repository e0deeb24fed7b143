"""A world whose networks are under ComfyUI's memory management."""

from copy import copy
from typing import cast

import torch
from torch import nn

from ...animegamer_core.media.pictures import Pixels
from ...animegamer_core.play.memory import DeviceAssignment, assign_device, compatible_devices
from ...animegamer_core.play.runtime import LoadedModule, pick_dtype
from ...animegamer_core.play.weight_loader import WeightLoader
from ...animegamer_core.weights.lora.character import (
    LoraCharacter,
    LoraCharacters,
    characters_affecting,
)
from ...animegamer_core.weights.parts import CODEC, DENOISER, ModuleT, WorldPart
from ...animegamer_core.weights.world import World
from ..compat import (
    ModelPatcher,
    launch_options,
    model_management,
    model_patcher,
    patcher_extension,
)
from . import layers
from .patches import with_characters
from .reporter import StepProgress

PartOnDevice = tuple[str, torch.device]  # a part's name, and its device


class HostedWorld:
    """The WORLD socket, and the core's `Runtime`. Its weights are freed when ComfyUI drops it."""

    def __init__(self, world: World, storage: str = layers.AS_SAVED) -> None:
        self.world, self._storage = world, storage
        self._step_progress, self._hides_progress = StepProgress(), False
        self._patchers: dict[PartOnDevice, ModelPatcher] = {}
        self._streaming_loaders: dict[PartOnDevice, WeightLoader[nn.Module]] = {}
        # Clones are kept, because ComfyUI patches the weights again for every new one.
        self._lora_patchers: dict[tuple[PartOnDevice, LoraCharacters], ModelPatcher] = {}

    def with_character(self, character: LoraCharacter, replacing: bool = False) -> "HostedWorld":
        """Adds a character, sharing this world's networks. `replacing` drops any of that name."""
        world = self.world.without_character(character.name) if replacing else self.world
        new_world = HostedWorld(world.with_character(character), self._storage)
        new_world._patchers, new_world._streaming_loaders = self._patchers, self._streaming_loaders
        return new_world

    def without_progress(self) -> "HostedWorld":
        """Returns a copy for work whose steps are too short to watch."""
        world_copy = copy(self)
        world_copy._hides_progress = True
        return world_copy

    def model(self, characters: LoraCharacters = ()) -> ModelPatcher:
        """Returns the denoiser as a native MODEL."""
        return self._patcher_with_loras(DENOISER, model_management.get_torch_device(), characters)

    def ready(
        self,
        world: World,
        part: WorldPart[ModuleT],
        characters: LoraCharacters = (),
        low_memory: bool = False,
    ) -> LoadedModule[ModuleT]:
        assignment = assign_device(world, part, self._dtype, _capacities(), low_memory)
        if low_memory:
            model_management.unload_all_models()
        # The denoiser is never streamed here, because ComfyUI can load it partly by itself.
        is_streamed = assignment.is_streamed and part is not DENOISER
        load = self._stream_part if is_streamed else self._load_part
        module = load(part, assignment, characters_affecting(characters, part))
        return LoadedModule(
            cast(ModuleT, module), assignment.device, self._dtype(part), assignment.tile_divisor
        )

    def progress(self, done: int, total: int, preview: Pixels | None = None) -> None:
        model_management.throw_exception_if_processing_interrupted()
        if not self._hides_progress:
            self._step_progress.show(done, total, preview)

    def _dtype(self, part: WorldPart[nn.Module]) -> torch.dtype:
        device = model_management.get_torch_device()
        default_dtype = pick_dtype(
            self.world, part, device, model_management.should_use_bf16(device)
        )
        return torch.float32 if launch_options.force_fp32 else default_dtype

    def _load_part(
        self, part: WorldPart[nn.Module], assignment: DeviceAssignment, characters: LoraCharacters
    ) -> nn.Module:
        patcher = self._patcher_with_loras(part, assignment.device, characters)
        # The codec's layers can't be cast as they run, so it has to be loaded whole.
        model_management.load_models_gpu(
            [patcher], assignment.need.working_bytes, force_full_load=part is CODEC
        )
        layers.move_uncast_tensors(patcher)
        return cast(nn.Module, patcher.model.network)

    def _stream_part(
        self, part: WorldPart[nn.Module], assignment: DeviceAssignment, characters: LoraCharacters
    ) -> nn.Module:
        """Streams a part outside ComfyUI's manager, which would empty the GPU to make room."""
        if (part_on_device := (part.name, assignment.device)) not in self._streaming_loaders:
            stored_module = self.world.load_mapped(part)
            check_cancelled = model_management.throw_exception_if_processing_interrupted
            self._streaming_loaders[part_on_device] = WeightLoader(
                part, stored_module, assignment.device, self._dtype(part), check_cancelled
            )
        needed_bytes = (
            assignment.need.working_bytes
            + assignment.need.streaming_bytes
            + model_management.extra_reserved_memory()
        )
        model_management.free_memory(needed_bytes, assignment.device)
        self._streaming_loaders[part_on_device].load(characters, 0)
        return self._streaming_loaders[part_on_device].module

    def _patcher_with_loras(
        self, part: WorldPart[nn.Module], device: torch.device, characters: LoraCharacters
    ) -> ModelPatcher:
        if (part_on_device := (part.name, device)) not in self._patchers:
            self._patchers[part_on_device] = self._new_patcher(part, device)
        if (key := (part_on_device, characters)) not in self._lora_patchers:
            self._lora_patchers[key] = with_characters(
                self._patchers[part_on_device], part, characters
            )
        return self._lora_patchers[key]

    def _new_patcher(self, part: WorldPart[nn.Module], device: torch.device) -> ModelPatcher:
        module = self.world.load(part, self._dtype(part))
        if part is DENOISER:
            from .denoiser import as_comfy_denoiser
            from .native_model import NativeModel

            if self._storage != layers.AS_SAVED:
                layers.quantise(module, self._storage, device)
            holder: nn.Module = NativeModel(self.world, as_comfy_denoiser(module), self._storage)
        else:  # the patcher sets `.device`, which is read-only on transformers' models
            holder = nn.ModuleDict({"network": module})
        if part is not CODEC:
            layers.use_casting_layers(module, always_cast=part is not DENOISER)
        patcher = model_patcher.ModelPatcher(holder, device, model_management.unet_offload_device())
        patcher.add_callback(patcher_extension.CallbacksMP.ON_PRE_RUN, layers.move_uncast_tensors)
        return patcher


def _capacities() -> dict[torch.device, int]:
    """Returns the bytes that each device would hold once ComfyUI had unloaded its models."""

    def capacity(device: torch.device) -> int:
        device_models = (
            model
            for model in model_management.loaded_models()
            if model and model.load_device == device
        )
        loaded_bytes = sum(model.loaded_size() for model in device_models)
        return int(
            model_management.get_free_memory(device)
            + loaded_bytes
            - model_management.extra_reserved_memory()
        )

    other_devices = model_management.get_all_torch_devices(exclude_current=True)
    return {
        device: capacity(device)
        for device in compatible_devices(model_management.get_torch_device(), other_devices)
    }
