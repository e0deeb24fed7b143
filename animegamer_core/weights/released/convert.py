"""Splits fused tensors and merges LoRAs, one tensor at a time, after keys have been renamed."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from ...errors import AnimeGamerError
from ...models.prompt import EXTRA_TOKEN_COUNT, PromptGrammar
from .checkpoints import DOWNLOAD_AGAIN, Tensors

TensorStream = Iterator[tuple[str, Tensor]]
Converter = Callable[[Tensors], TensorStream]

# SAT's twelve chunks are shift, scale and gate for attention and for the MLP, first for the
# video and then for the shot. diffusers groups them by layer instead.
_MODULATION_CHUNKS = {"norm1": (0, 1, 2, 6, 7, 8), "norm2": (3, 4, 5, 9, 10, 11)}


def pass_through(tensors: Tensors) -> TensorStream:
    return iter(tensors.items())


def convert_predictor(tensors: Tensors) -> TensorStream:
    for key, tensor in _merge_loras(tensors, lambda rank: 1.0):
        if key == "lm_head.weight":
            strength_ids = PromptGrammar(len(tensor) - EXTRA_TOKEN_COUNT, 0).answer_value_token_ids
            yield "strength_head.weight", tensor[strength_ids[0] : strength_ids[-1] + 1]
        else:
            yield key, tensor


def convert_denoiser(tensors: Tensors) -> TensorStream:
    split_tensors = _split_thirds(tensors, "query_key_value", ("to_q", "to_k", "to_v"))
    for key, tensor in _merge_loras(split_tensors, lambda rank: 1 / rank):  # SAT's alpha is 1
        if ".modulation." in key:
            chunks = tensor.tensor_split(12)
            for norm, chunk_indices in _MODULATION_CHUNKS.items():
                rows = torch.cat([chunks[index] for index in chunk_indices])
                yield key.replace("modulation", f"{norm}.linear"), rows
        else:
            yield key, tensor


def convert_clip(tensors: Tensors) -> TensorStream:
    return pass_through(_split_thirds(tensors, "in_proj", ("q_proj", "k_proj", "v_proj")))


def _split_thirds(tensors: Tensors, fused_name: str, names: tuple[str, str, str]) -> Tensors:
    split_tensors: Tensors = {}
    for key, tensor in tensors.items():
        if f".{fused_name}." in key:
            thirds = zip(names, tensor.tensor_split(3), strict=True)
            split_tensors |= {key.replace(fused_name, name): third for name, third in thirds}
        else:
            split_tensors[key] = tensor
    return split_tensors


def _merge_loras(tensors: Tensors, rank_scale: Callable[[int], float]) -> TensorStream:
    """Yields the tensors, with the LoRA `x.A` and `x.B` added to each weight `x.weight`."""
    for key, tensor in tensors.items():
        layer, _, suffix = key.rpartition(".")
        down, up = tensors.get(f"{layer}.A"), tensors.get(f"{layer}.B")
        if suffix in ("A", "B"):
            continue
        if suffix != "weight" or (down is None and up is None):
            yield key, tensor
        elif down is None or up is None or not _shapes_agree(tensor, down, up):
            raise AnimeGamerError(
                f"The checkpoint is damaged: its LoRA for the layer {layer} is incomplete or "
                f"misshapen. {DOWNLOAD_AGAIN}"
            )
        else:
            yield (
                key,
                torch.addmm(tensor.float(), up.float(), down.float(), alpha=rank_scale(len(down))),
            )


def _shapes_agree(weight: Tensor, down: Tensor, up: Tensor) -> bool:
    return up.shape[1:] == down.shape[:1] and weight.shape == (*up.shape[:1], *down.shape[1:])
