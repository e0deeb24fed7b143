"""Swaps a network's layers for ComfyUI's, which can be partly loaded, patched and quantised."""

import json

import torch
from torch import nn

from ...animegamer_core.errors import AnimeGamerError
from ..compat import ModelPatcher, comfy_ops, quant_ops

AS_SAVED = "as saved"
# Each choice of storage maps to ComfyUI's name for that quantisation format.
STORAGES = {AS_SAVED: "", "int8": "int8_tensorwise", "fp8": "float8_e4m3fn"}

_CASTABLE_LAYERS = (nn.Linear, nn.Conv2d, nn.LayerNorm, nn.Embedding)


def use_casting_layers(network: nn.Module, always_cast: bool = True) -> None:
    """Swaps in ComfyUI's casting layers, which let a model that doesn't fit load with its LoRAs.

    Without `always_cast`, only the layers that ComfyUI offloads pay for a cast, as in its own
    models. The network must then be loaded before each use, and be given its own dtype.
    """
    operations = comfy_ops.manual_cast if always_cast else comfy_ops.disable_weight_init
    for layer in network.modules():
        if type(layer) in _CASTABLE_LAYERS:
            layer.__class__ = getattr(operations, type(layer).__name__)
            vars(layer).update(weight_function=[], bias_function=[])
            if not hasattr(layer, "bias"):
                layer.register_parameter("bias", None)


def move_uncast_tensors(patcher: ModelPatcher) -> None:
    """Moves the tensors that a partial load leaves behind, such as a position table."""
    for layer in patcher.model.modules():
        if not hasattr(layer, "comfy_cast_weights"):
            for tensor in (*layer.parameters(recurse=False), *layer.buffers(recurse=False)):
                if tensor.device != patcher.load_device:
                    tensor.data = tensor.data.to(patcher.load_device)


def quantise(denoiser: nn.Module, storage: str, device: torch.device) -> None:
    """Quantises the attention and MLP weights. Modulation is small and sensitive, so it stays."""
    if storage == "fp8" and device.type == "mps":
        raise AnimeGamerError(
            "Apple's GPUs can't use the fp8 format. In Load World, set the storage to int8."
        )
    for name, layer in list(denoiser.named_modules()):
        if isinstance(layer, nn.Linear) and (".attn1." in name or ".ff." in name):
            denoiser.set_submodule(name, _quantise_layer(layer, STORAGES[storage]))


def _quantise_layer(layer: nn.Linear, format_name: str) -> nn.Module:
    layout = quant_ops.get_layout_class(quant_ops.QUANT_ALGOS[format_name]["comfy_tensor_layout"])
    quantise_options = (
        {"per_channel": True} if format_name == STORAGES["int8"] else {"scale": "recalculate"}
    )
    weight, parameters = layout.quantize(layer.weight.data, **quantise_options)
    # Only the storage is narrow. Activations keep their precision.
    operations = comfy_ops.mixed_precision_ops({}, layer.weight.dtype, full_precision_mm=True)
    new_layer: nn.Module = operations.Linear(layer.in_features, layer.out_features)
    format_tensor = torch.tensor(
        list(json.dumps({"format": format_name}).encode()), dtype=torch.uint8
    )
    new_layer.load_state_dict(
        {
            "weight": weight,
            "weight_scale": parameters.scale,
            "bias": layer.bias,
            "comfy_quant": format_tensor,
        }
    )
    vars(new_layer).update(weight_function=[], bias_function=[])
    return new_layer.requires_grad_(False)
