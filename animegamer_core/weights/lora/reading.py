"""Reads a LoRA's file, and matches its layers to the tensors of a world."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import AnimeGamerError, listed, quoted
from ...files import digest, fingerprint
from ..part_names import DENOISER, PREDICTOR
from ..spec import WorldSpec
from ..tensor_files import StoredTensor, open_tensors
from ..world import World
from . import keys
from .scales import SAT_SCALING, read_scaling
from .stored import KEY_PREFIXES, LoraWeights, StoredUpdate

_ERROR_ADVICE = "Use a character that this pack trained, or a LoRA for CogVideoX-2B or Mistral-7B."


@dataclass(frozen=True)
class _TargetWeight:
    part: str
    key: str
    shape: tuple[int, int]  # output and input features, with a convolution's kernel flattened


def read_lora(path: Path, metadata: Mapping[str, str], world: World) -> LoraWeights:
    layers = keys.group_by_layer(_open_lora_file(path), path.name)
    _refuse_unsupported(path.name, layers)
    scaling = SAT_SCALING if layers.format == "SAT" else read_scaling(path, metadata)
    targets = _target_by_layer(world)
    updates: dict[str, dict[str, StoredUpdate]] = {}
    unmatched_names, matched_key_count = list(layers.other_keys), 0
    wrong_shapes: list[tuple[_TargetWeight, int]] = []
    assumed_alpha: float | None = None
    for layer, layer_tensors in layers.tensors_by_layer.items():
        if not (target := targets.get(layer)):
            unmatched_names.append(layer)
            continue
        down, up = _checked_down_and_up(path.name, layer, layer_tensors)
        if (len(up), down.shape[1]) != target.shape:
            unmatched_names.append(layer)
            wrong_shapes.append((target, down.shape[1]))
            continue
        alpha, rank = layer_tensors.get("alpha"), len(down)
        scale = (
            scaling.scale_for(layer, rank) if alpha is None else float(alpha.read().item()) / rank
        )
        if alpha is None and (scaling is SAT_SCALING or scaling.alpha_for(layer) is None):
            assumed_alpha = scale * rank
        updates.setdefault(target.part, {})[target.key] = StoredUpdate(down, up, scale)
        matched_key_count += len(layer_tensors)

    key_count = len(layers.other_keys) + sum(map(len, layers.tensors_by_layer.values()))
    if len(wrong_shapes) > sum(map(len, updates.values())):
        raise _wrong_width_error(path.name, wrong_shapes, world.spec)
    if not updates:
        raise AnimeGamerError(
            f"{path.name} is not a LoRA for the world {quoted(world.spec.name)}: 0 of the "
            f"{key_count} keys in it match. So it was made for another model, with layers such as "
            f"{listed(map(quoted, unmatched_names), 2)}. {_ERROR_ADVICE}"
        )
    lora_fingerprint = digest(fingerprint(path), asdict(scaling))
    return LoraWeights(
        layers.format,
        updates,
        matched_key_count,
        tuple(unmatched_names),
        key_count,
        lora_fingerprint,
        None if "animegamer_format" in metadata else assumed_alpha,  # Ours fold the scale in.
    )


def _open_lora_file(path: Path) -> dict[str, StoredTensor]:
    if path.suffix == ".safetensors":
        return open_tensors(path, "Download it again.")
    from ..released.checkpoints import open_pickled_tensors  # Only torch reads its own pickles.

    return open_pickled_tensors(path)


def _target_by_layer(world: World) -> dict[str, _TargetWeight]:
    targets = {}
    for part, prefix in KEY_PREFIXES.items():
        for key, shape in world.shapes(part).items():
            if shape:  # A visitor also changes vectors, such as biases.
                layer = key.removesuffix(".weight")
                target = _TargetWeight(part, key, (shape[0], math.prod(shape[1:])))
                targets[keys.normalised_layer_name(f"{prefix}.{layer}")] = target
                if part == PREDICTOR:  # peft names Mistral's layers with no prefix.
                    targets[keys.normalised_layer_name(layer)] = target
    return targets


def _checked_down_and_up(
    file_name: str, layer: str, layer_tensors: dict[str, StoredTensor]
) -> tuple[NDArray[Any], NDArray[Any]]:
    arrays = {role: tensor.read() for role, tensor in layer_tensors.items()}
    down, up = (arrays.get(role, np.empty(0)) for role in ("down", "up"))
    is_complete = (
        min(down.ndim, up.ndim) > 1
        and 0 < len(down) == math.prod(up.shape[1:])
        and arrays.get("alpha", np.ones(())).size == 1
    )
    if not (is_complete and all(map(_is_finite, arrays.values()))):
        raise AnimeGamerError(
            f"{file_name} is damaged: its LoRA for the layer {quoted(layer)} is incomplete, "
            "misshapen or holds NaN. Get the file again, or use an earlier checkpoint of its "
            "training."
        )
    return down.reshape(len(down), down[0].size), up.reshape(len(up), len(down))


def _is_finite(array: NDArray[Any]) -> bool:
    """An update is added in float32, so a larger number counts as infinite."""
    with np.errstate(over="ignore"):
        return bool(np.isfinite(array.astype(np.float32, copy=False)).all())


def _refuse_unsupported(file_name: str, layers: keys.LoraLayers) -> None:
    if model := keys.detect_other_model(layers):
        raise AnimeGamerError(f"{file_name} is a LoRA for another model: {model}. {_ERROR_ADVICE}")
    if method := keys.detect_other_method(layers):
        raise AnimeGamerError(
            f"{file_name} is a {method}, and only plain LoRAs can be used with a world. "
            f"{_ERROR_ADVICE}"
        )


def _wrong_width_error(
    file_name: str, wrong_shapes: list[tuple[_TargetWeight, int]], spec: WorldSpec
) -> AnimeGamerError:
    mismatch_counts = Counter(
        (target.part, target.shape[1], lora_width) for target, lora_width in wrong_shapes
    )
    part, world_width, lora_width = mismatch_counts.most_common(1)[0][0]
    model_by_width = (
        {1920: " (CogVideoX-2B)", 3072: " (such as CogVideoX-5B)"} if part == DENOISER else {}
    )
    return AnimeGamerError(
        f"{file_name} was trained for a model of another size. It is for a model {lora_width} "
        f"wide{model_by_width.get(lora_width, '')}, and the {part} of {quoted(spec.name)} is "
        f"{world_width} wide. Use a LoRA that was trained for this size."
    )
