"""How trainers name a LoRA's tensors, and which names give another model away."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor

from ..released import key_tables

# What follows a layer's name, and which piece of its update that is.
_PIECES = {
    "down": re.compile(r"\.(lora_A(\.\w+)?\.weight|lora[_.]down\.weight|A)$"),
    "up": re.compile(r"\.(lora_B(\.\w+)?\.weight|lora[_.]up\.weight|B)$"),
    "alpha": re.compile(r"\.alpha$"),
}
_WRAPPERS = re.compile(
    r"^(base_model_model_|lora_unet_+|(model_)?diffusion_model_|transformer_(?!blocks))+"
)
_SAT = re.compile(r"\.matrix_[AB]\.\d$")

_OTHER_MODELS = {
    "SDXL or Stable Diffusion": r"(unet_)?(down|up|input|output)_blocks_\d",
    "Flux or HunyuanVideo": r"(double|single|single_transformer)_blocks_\d",
    "Wan": r"blocks_\d+_(self_attn|cross_attn|attn[12]|ffn)_",
}
_OTHER_METHODS = {
    "DoRA": r"dora_scale|lora_magnitude_vector",
    "LoHa": r"\.hada_w",
    "LoKr": r"\.lokr_w",
}


@dataclass(frozen=True)
class Layers:
    format: str
    pieces: dict[str, dict[str, Tensor]]  # by `plain_name`, then 'down', 'up' or 'alpha'
    others: list[str]  # keys that are no piece of a LoRA


def plain_name(layer: str) -> str:
    """kohya writes dots as underscores, which can't be undone, so every name is compared so."""
    return _WRAPPERS.sub("", layer.replace(".", "_"))


def group_by_layer(tensors: Mapping[str, Tensor]) -> Layers:
    kind = _format(tensors)
    if kind == "SAT":  # its checkpoints hold the frozen model too
        pairs = {
            key.removeprefix(key_tables.DIFFUSION_PREFIX): tensor
            for key, tensor in tensors.items()
            if _SAT.search(key)
        }
        tensors = key_tables.renamed(pairs, key_tables.DENOISER)
    pieces: dict[str, dict[str, Tensor]] = defaultdict(dict)
    others = []
    for key, tensor in tensors.items():
        for piece, ending in _PIECES.items():
            if found := ending.search(key):
                pieces[plain_name(key[: found.start()])][piece] = tensor
                break
        else:
            others.append(key)
    return Layers(kind, dict(pieces), others)


def other_model(layers: Layers) -> str | None:
    for model, pattern in _OTHER_MODELS.items():
        if any(re.match(pattern, name) for name in layers.pieces):
            return model
    return None


def other_method(layers: Layers) -> str | None:
    for method, pattern in _OTHER_METHODS.items():
        if any(re.search(pattern, key) for key in layers.others):
            return method
    return None


def _format(tensors: Mapping[str, Tensor]) -> str:
    if any(map(_SAT.search, tensors)):
        return "SAT"
    if any(key.endswith("lora_down.weight") for key in tensors):
        return "kohya"
    return "PEFT" if any(key.startswith("base_model.") for key in tensors) else "diffusers"
