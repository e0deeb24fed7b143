"""An estimate of the GPU memory that a LoRA's training takes, to refuse a run that can't fit."""

from torch import nn

from ..errors import AnimeGamerError
from ..files import format_size
from ..story.stats import MAX_HISTORY_TURNS
from ..weights.parts import DENOISER, WorldPart
from ..weights.spec import WorldSpec
from .adapters import adapted_layers

BYTES_PER_FLOAT16, _BYTES_PER_FLOAT32 = 2, 4
_TENSORS_PER_LORA_WEIGHT = 3  # the weight, its gradient and the optimiser's momentum
_TEXT_TOKENS_PER_TURN = 60  # for an instruction, its motion level and its stat changes


def needed_bytes(spec: WorldSpec, part: WorldPart[nn.Module], rank: int, batch_size: int) -> int:
    """Estimates the memory for one step, with gradient checkpointing and fused attention."""
    if part is DENOISER:
        token_count = spec.denoiser_token_count
        block_count, width = spec.denoiser.layers, spec.shot.width
    else:  # Each turn has three sets of representation tokens: two of queries, and one as history.
        token_count = (MAX_HISTORY_TURNS + 1) * (3 * spec.shot.token_count + _TEXT_TOKENS_PER_TURN)
        block_count, width = spec.predictor.layers, spec.predictor.width
    network = part.build_empty(spec)
    layer_feature_count = sum(
        layer.in_features + layer.out_features for layer in adapted_layers(network, part).values()
    )
    weight_bytes = BYTES_PER_FLOAT16 * sum(parameter.numel() for parameter in network.parameters())
    lora_bytes = _BYTES_PER_FLOAT32 * _TENSORS_PER_LORA_WEIGHT * rank * layer_feature_count
    block_input_bytes = BYTES_PER_FLOAT16 * block_count * token_count * width
    # The backward pass recomputes the inputs and outputs of one block's layers at a time.
    recomputed_bytes = _BYTES_PER_FLOAT32 * token_count * layer_feature_count // block_count
    return weight_bytes + lora_bytes + batch_size * (block_input_bytes + recomputed_bytes)


def check_lora_fits(
    spec: WorldSpec,
    part: WorldPart[nn.Module],
    rank: int,
    gpu_bytes: int,
    fix_advice: str,
    batch_size: int = 1,
) -> None:
    if (peak_bytes := needed_bytes(spec, part, rank, batch_size)) > gpu_bytes:
        raise AnimeGamerError(
            f"Training the {'decoder' if part is DENOISER else part.name} takes about "
            f"{format_size(peak_bytes)} of GPU memory, and this GPU has {format_size(gpu_bytes)}. "
            f"{fix_advice}"
        )
