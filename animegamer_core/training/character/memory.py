"""An estimate of the GPU memory that training takes, so that a run which can't fit never starts."""

from torch import nn

from ...errors import AnimeGamerError
from ...files import gigabytes
from ...models.sizes import VaeSize
from ...story.stats import MAX_HISTORY
from ...weights.parts import DENOISER, PREDICTOR, Part
from ...weights.spec import WorldSpec
from .adapters import adapted_layers
from .plan import Plan

_HALF, _FULL = 2, 4  # bytes in a number
_LORA_COPIES = 3  # its weights, their gradients and the optimiser's momentum
_ENCODER_COPIES = 6  # of the VAE's first activations, counted on the meta device
_WORDS_PER_TURN = 60  # tokens of an instruction and its states


def needed_bytes(spec: WorldSpec, plan: Plan, part: Part[nn.Module]) -> int:
    """For one clip or one story at a time, with gradient checkpointing and fused attention."""
    if part is DENOISER:
        tokens = spec.denoiser_tokens
        blocks, width = spec.denoiser.layers, spec.shot.width
    else:  # a turn has queries for its shot and for its states, and is then history
        tokens = (MAX_HISTORY + 1) * (3 * spec.shot.tokens + _WORDS_PER_TURN)
        blocks, width = spec.predictor.layers, spec.predictor.width
    network = part.skeleton(spec)
    sides = sum(
        each.in_features + each.out_features for each in adapted_layers(network, part).values()
    )
    weights = _HALF * sum(parameter.numel() for parameter in network.parameters())
    loras = _FULL * _LORA_COPIES * plan.ranks[part.name] * sides
    kept = _HALF * blocks * tokens * width  # each block's input
    recomputed = _FULL * tokens * sides // blocks  # all that goes in and out of one block's layers
    return weights + loras + kept + recomputed


def check_fits(spec: WorldSpec, plan: Plan, card_bytes: int) -> None:
    if isinstance(spec.codec, VaeSize):
        pixels = spec.frame_count * spec.frame_size[0] * spec.frame_size[1]
        if (needed := _HALF * _ENCODER_COPIES * pixels * spec.codec.widths[0]) > card_bytes:
            raise AnimeGamerError(
                f"Encoding a clip takes about {gigabytes(needed)}, and this GPU has "
                f"{gigabytes(card_bytes)}. Use a larger card."
            )
    for part, phase, fix in (
        (DENOISER, "decoder", "Use a larger card."),
        (
            PREDICTOR,
            "predictor",
            "Train only the decoder, which is enough for the character's look.",
        ),
    ):
        if phase in plan.phases and (needed := needed_bytes(spec, plan, part)) > card_bytes:
            raise AnimeGamerError(
                f"Training the {phase} takes about {gigabytes(needed)}, and this GPU has "
                f"{gigabytes(card_bytes)}. {fix}"
            )
