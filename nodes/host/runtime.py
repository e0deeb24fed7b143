"""A world whose networks are under ComfyUI's memory management."""

from copy import copy
from typing import cast

import comfy.model_management as memory
import torch
from comfy.cli_args import args
from comfy.model_patcher import ModelPatcher
from comfy.patcher_extension import CallbacksMP
from comfy.utils import ProgressBar
from PIL import Image
from torch import nn

from ...animegamer_core.media.pictures import Pixels, enlarge
from ...animegamer_core.play.memory import Berth, find_berth, with_peers
from ...animegamer_core.play.placement import Placement
from ...animegamer_core.play.runtime import Ready, pick_dtype
from ...animegamer_core.weights.lora.character import Character, Characters, changing
from ...animegamer_core.weights.parts import CODEC, DENOISER, M, Part
from ...animegamer_core.weights.world import World
from . import layers
from .native_model import NativeModel
from .patches import with_characters

_PREVIEW_WIDTH = 360

Where = tuple[str, torch.device]  # a part's name, and its card


class HostedWorld:
    """The WORLD socket, and the core's `Runtime`. When ComfyUI drops it, its weights go too."""

    def __init__(self, world: World, storage: str = layers.AS_SAVED) -> None:
        self.world, self._storage = world, storage
        self._is_quiet = False
        self._patchers: dict[Where, ModelPatcher] = {}
        self._streams: dict[Where, Placement[nn.Module]] = {}
        # Kept, because ComfyUI patches the weights again for every new clone.
        self._patched: dict[tuple[Where, Characters], ModelPatcher] = {}

    def with_character(self, character: Character, replacing: bool = False) -> "HostedWorld":
        """Shares this one's networks. `replacing` drops any other of that name."""
        world = self.world.without(character.name) if replacing else self.world
        joined = HostedWorld(world.with_character(character), self._storage)
        joined._patchers, joined._streams = self._patchers, self._streams
        return joined

    def quiet(self) -> "HostedWorld":
        """Shows no progress, for work whose steps are too short to watch."""
        twin = copy(self)
        twin._is_quiet = True
        return twin

    def model(self, characters: Characters = ()) -> ModelPatcher:
        """The denoiser as a native MODEL."""
        return self._patched_for(DENOISER, memory.get_torch_device(), characters)

    def ready(
        self, world: World, part: Part[M], characters: Characters = (), frugal: bool = False
    ) -> Ready[M]:
        berth = find_berth(world, part, self._dtype, _rooms(), frugal)
        if frugal:
            memory.unload_all_models()
        # ComfyUI loads the denoiser partly by itself.
        place = self._streamed if berth.streamed and part is not DENOISER else self._loaded
        module = place(part, berth, changing(characters, part))
        return Ready(cast(M, module), berth.device, self._dtype(part), berth.split)

    def progress(self, done: int, total: int, preview: Pixels | None = None) -> None:
        memory.throw_exception_if_processing_interrupted()
        if self._is_quiet:
            return
        picture = None
        if preview is not None:
            scale = max(1, _PREVIEW_WIDTH // preview.shape[1])
            picture = "JPEG", Image.fromarray(enlarge(preview, scale)), None
        ProgressBar(total).update_absolute(done, total, picture)

    def _dtype(self, part: Part[nn.Module]) -> torch.dtype:
        device = memory.get_torch_device()
        usual = pick_dtype(self.world, part, device, memory.should_use_bf16(device))
        return torch.float32 if args.force_fp32 else usual

    def _loaded(self, part: Part[nn.Module], berth: Berth, characters: Characters) -> nn.Module:
        patcher = self._patched_for(part, berth.device, characters)
        # The codec's layers can't be cast as they run, so it has to be loaded whole.
        memory.load_models_gpu([patcher], berth.need.working, force_full_load=part is CODEC)
        layers.move_uncast_tensors(patcher)
        return cast(nn.Module, patcher.model.network)

    def _streamed(self, part: Part[nn.Module], berth: Berth, characters: Characters) -> nn.Module:
        """Not as a loaded model: ComfyUI would empty the card to make room for all of it."""
        if (where := (part.name, berth.device)) not in self._streams:
            stored, cancel = (
                self.world.load(part, None),
                memory.throw_exception_if_processing_interrupted,
            )
            self._streams[where] = Placement(part, stored, berth.device, self._dtype(part), cancel)
        needed = berth.need.working + berth.need.streaming + memory.extra_reserved_memory()
        memory.free_memory(needed, berth.device)
        self._streams[where].arrange(characters, 0)
        return self._streams[where].module

    def _patched_for(
        self, part: Part[nn.Module], device: torch.device, characters: Characters
    ) -> ModelPatcher:
        if (where := (part.name, device)) not in self._patchers:
            self._patchers[where] = self._new_patcher(part, device)
        if (key := (where, characters)) not in self._patched:
            self._patched[key] = with_characters(self._patchers[where], part, characters)
        return self._patched[key]

    def _new_patcher(self, part: Part[nn.Module], device: torch.device) -> ModelPatcher:
        module = self.world.load(part, self._dtype(part))
        if part is DENOISER:
            from .denoiser import hosted

            if self._storage != layers.AS_SAVED:
                layers.quantise(module, self._storage, device)
            holder: nn.Module = NativeModel(self.world, hosted(module), self._storage)
        else:  # the patcher sets `.device`, which is read-only on transformers' models
            holder = nn.ModuleDict({"network": module})
        if part is not CODEC:
            layers.cast_as_it_runs(module)
        patcher = ModelPatcher(holder, device, memory.unet_offload_device())
        patcher.add_callback(CallbacksMP.ON_PRE_RUN, layers.move_uncast_tensors)
        return patcher


def _rooms() -> dict[torch.device, int]:
    """What each card would hold once ComfyUI had unloaded its models."""

    def room(device: torch.device) -> int:
        loaded = (each for each in memory.loaded_models() if each and each.load_device == device)
        held = sum(each.loaded_size() for each in loaded)
        return int(memory.get_free_memory(device) + held - memory.extra_reserved_memory())

    others = memory.get_all_torch_devices(exclude_current=True)
    return {device: room(device) for device in with_peers(memory.get_torch_device(), others)}
