"""How trainers name a LoRA's tensors, and which names show a LoRA for another model."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...errors import AnimeGamerError, quoted
from ..released import key_tables
from ..tensor_files import StoredTensor

# The suffixes that follow a layer's name, by the role of the tensor in its LoRA. peft may put the
# adapter's name, which is any text, before "weight".
_KEY_SUFFIXES = {
    "down": re.compile(r"\.(lora_A(\.[^.]+)?\.weight|lora[_.]down\.weight|A)$"),
    "up": re.compile(r"\.(lora_B(\.[^.]+)?\.weight|lora[_.]up\.weight|B)$"),
    "alpha": re.compile(r"\.alpha$"),
}
# A wrapper adds one of these to the keys of whatever it wraps: a network, a block or a layer.
_WRAPPER_ATTRIBUTES = (
    "_checkpoint_wrapped_module",  # activation checkpointing
    "_fsdp_wrapped_module",
    "_forward_module",  # Lightning
    "_orig_mod",  # torch.compile
    "module",  # DDP, DataParallel and DeepSpeed
)
_WRAPPER_WORDS = re.compile(
    f"_({'|'.join(name.lstrip('_') for name in _WRAPPER_ATTRIBUTES)})(?=_|$)"
)
# The names under which trainers hold the whole network.
_NETWORK_PREFIXES = re.compile(
    r"^(_(base_model|model|lora_unet|diffusion_model|pipe|dit|transformer(?!_blocks))(?=_))*_"
)
_SAT_KEY = re.compile(r"\.matrix_[AB]\.\d$")

_LAYER_PATTERN_BY_MODEL = {
    "SDXL or Stable Diffusion": r"(unet_)?(down|up|input|output)_blocks_\d",
    "Flux or HunyuanVideo": r"(double|single|single_transformer)_blocks_\d",
    "Wan": r"blocks_\d+_(self_attn|cross_attn|attn[12]|ffn)_",
}
_KEY_PATTERN_BY_METHOD = {
    "DoRA": r"dora_scale|lora_magnitude_vector",
    "LoHa": r"\.hada_w",
    "LoKr": r"\.lokr_w",
}


@dataclass(frozen=True)
class LoraLayers:
    format: str
    # By normalised layer name, then 'down', 'up' or 'alpha'.
    tensors_by_layer: dict[str, dict[str, StoredTensor]]
    other_keys: list[str]  # keys that belong to no LoRA layer


def normalised_layer_name(layer: str) -> str:
    """Strips what wrappers add, and writes dots as underscores, since kohya's keys have no dots."""
    words = re.sub(r"[._]+", "_", f"_{layer}")
    return _NETWORK_PREFIXES.sub("", _WRAPPER_WORDS.sub("", words))


def group_by_layer(tensors: Mapping[str, StoredTensor], file_name: str) -> LoraLayers:
    lora_format = _detect_format([*map(_without_wrappers, tensors)])
    if lora_format == "SAT":  # SAT's checkpoints hold the frozen model too.
        lora_tensors = {
            key.removeprefix(key_tables.DIFFUSION_PREFIX): tensor
            for key, tensor in zip(map(_without_wrappers, tensors), tensors.values(), strict=True)
            if _SAT_KEY.search(key)
        }
        tensors = key_tables.rename_keys(lora_tensors, key_tables.DENOISER)
    tensors_by_layer: dict[str, dict[str, StoredTensor]] = defaultdict(dict)
    first_keys: dict[tuple[str, str], str] = {}
    other_keys = []
    for key, tensor in tensors.items():
        if not (layer_and_role := _layer_and_role(key)):
            other_keys.append(key)
            continue
        first_key, (layer, role) = first_keys.setdefault(layer_and_role, key), layer_and_role
        # A wrapper may list one tensor under two keys, but two adapters can't be told apart.
        if first_key != key and not np.array_equal(tensors[first_key].read(), tensor.read()):
            raise AnimeGamerError(
                f"{file_name} holds more than one LoRA for the layer {quoted(layer)}, and they "
                "can't be told apart. Ask whoever trained it to save each LoRA in a file of its "
                "own."
            )
        tensors_by_layer[layer][role] = tensor
    return LoraLayers(lora_format, dict(tensors_by_layer), other_keys)


def detect_other_model(layers: LoraLayers) -> str | None:
    for model, pattern in _LAYER_PATTERN_BY_MODEL.items():
        if any(re.match(pattern, name) for name in layers.tensors_by_layer):
            return model
    return None


def detect_other_method(layers: LoraLayers) -> str | None:
    for method, pattern in _KEY_PATTERN_BY_METHOD.items():
        if any(re.search(pattern, key) for key in layers.other_keys):
            return method
    return None


def _without_wrappers(key: str) -> str:
    return ".".join(name for name in key.split(".") if name not in _WRAPPER_ATTRIBUTES)


def _layer_and_role(key: str) -> tuple[str, str] | None:
    key = _without_wrappers(key)
    for role, suffix in _KEY_SUFFIXES.items():
        if match := suffix.search(key):
            return normalised_layer_name(key[: match.start()]), role
    return None


def _detect_format(keys: list[str]) -> str:
    if any(map(_SAT_KEY.search, keys)):
        return "SAT"
    if any(key.endswith("lora_down.weight") for key in keys):
        return "kohya"
    return "PEFT" if any("base_model." in key for key in keys) else "diffusers"
