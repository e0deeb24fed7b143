"""A world whose networks are under ComfyUI's memory management."""

from typing import cast

import comfy.model_management as memory
import comfy.ops
import torch
from comfy.cli_args import args
from comfy.model_patcher import ModelPatcher
from comfy.patcher_extension import CallbacksMP
from comfy.utils import ProgressBar
from PIL import Image
from torch import nn

from ...animegamer_core.media.pictures import Pixels, enlarge
from ...animegamer_core.models.denoiser import Denoiser
from ...animegamer_core.play.runtime import Ready, pick_dtype
from ...animegamer_core.weights.lora.character import Character, Characters, changing
from ...animegamer_core.weights.parts import CODEC, DENOISER, M, Part
from ...animegamer_core.weights.world import World
from .native_model import NativeModel
from .patches import with_characters

_PREVIEW_WIDTH = 360
# A generous guess, from the size of the released VAE's widest activations.
_CODEC_BYTES_PER_PIXEL = 1200
_CASTING_LAYERS: dict[type, type[nn.Module]] = {
    kind: getattr(comfy.ops.manual_cast, kind.__name__)
    for kind in (nn.Linear, nn.Conv2d, nn.LayerNorm, nn.Embedding)
}


class HostedWorld:
    """The WORLD socket, and the core's `Runtime`. When ComfyUI drops it, its weights go too."""

    def __init__(self, world: World, patchers: dict[str, ModelPatcher] | None = None) -> None:
        self.world = world
        self._patchers = {} if patchers is None else patchers
        # Kept, because ComfyUI patches the weights again for every new clone.
        self._patched: dict[tuple[str, Characters], ModelPatcher] = {}

    def with_character(self, character: Character) -> "HostedWorld":
        """Shares this one's networks."""
        return HostedWorld(self.world.with_character(character), self._patchers)

    def model(self, characters: Characters = ()) -> ModelPatcher:
        """The denoiser as a native MODEL."""
        return self._patched_for(DENOISER, characters)

    def ready(self, world: World, part: Part[M], characters: Characters = ()) -> Ready[M]:
        patcher, spec = self._patched_for(part, changing(characters, part)), world.spec
        pixels = spec.frame_count * spec.frame_size[0] * spec.frame_size[1]
        # The codec's layers can't be cast as they run, so it has to be loaded whole.
        whole = part is CODEC
        memory.load_models_gpu(
            [patcher],
            memory_required=whole * pixels * _CODEC_BYTES_PER_PIXEL,
            force_full_load=whole,
        )
        _move_uncast_tensors(patcher)
        module = cast(M, patcher.model.network)
        return Ready(module, patcher.load_device, next(module.parameters()).dtype)

    def progress(self, done: int, total: int, preview: Pixels | None = None) -> None:
        memory.throw_exception_if_processing_interrupted()
        picture = None
        if preview is not None:
            scale = max(1, _PREVIEW_WIDTH // preview.shape[1])
            picture = "JPEG", Image.fromarray(enlarge(preview, scale)), None
        ProgressBar(total).update_absolute(done, total, picture)

    def _patched_for(self, part: Part[nn.Module], characters: Characters) -> ModelPatcher:
        if (key := (part.name, characters)) not in self._patched:
            self._patched[key] = with_characters(self._patcher(part), part, characters)
        return self._patched[key]

    def _patcher(self, part: Part[nn.Module]) -> ModelPatcher:
        if part.name not in self._patchers:
            device = memory.get_torch_device()
            usual = pick_dtype(self.world, part, device, memory.should_use_bf16(device))
            module = self.world.load(part, torch.float32 if args.force_fp32 else usual)
            if part is not CODEC:
                _cast_as_it_runs(module)
            if isinstance(module, Denoiser):
                holder: nn.Module = NativeModel(self.world, module)
            else:  # the patcher sets `.device`, which is read-only on transformers' models
                holder = nn.ModuleDict({"network": module})
            patcher = ModelPatcher(holder, device, memory.unet_offload_device())
            patcher.add_callback(CallbacksMP.ON_PRE_RUN, _move_uncast_tensors)
            self._patchers[part.name] = patcher
        return self._patchers[part.name]


def _cast_as_it_runs(network: nn.Module) -> None:
    """With plain layers, a model that doesn't fit stays unloaded and its LoRAs are skipped."""
    for layer in network.modules():
        if casting := _CASTING_LAYERS.get(type(layer)):
            layer.__class__ = casting
            vars(layer).update(weight_function=[], bias_function=[])
            if not hasattr(layer, "bias"):
                layer.register_parameter("bias", None)


def _move_uncast_tensors(patcher: ModelPatcher) -> None:
    """A partial load leaves behind what no casting layer owns, such as a position table."""
    for layer in patcher.model.modules():
        if not hasattr(layer, "comfy_cast_weights"):
            for tensor in (*layer.parameters(recurse=False), *layer.buffers(recurse=False)):
                if tensor.device != patcher.load_device:
                    tensor.data = tensor.data.to(patcher.load_device)
