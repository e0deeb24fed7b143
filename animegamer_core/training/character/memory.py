"""Refuses to start a character's training on a GPU that it can't fit."""

from ...errors import AnimeGamerError
from ...files import format_size
from ...models.sizes import VaeSize
from ...weights.parts import DENOISER, PREDICTOR
from ...weights.spec import WorldSpec
from ..lora_memory import BYTES_PER_FLOAT16, check_lora_fits
from .plan import CharacterTrainingPlan

# The peak memory of encoding, as a multiple of the first layer's activations.
_VAE_ENCODER_PEAK_MULTIPLE = 6


def check_fits(spec: WorldSpec, plan: CharacterTrainingPlan, gpu_bytes: int) -> None:
    if isinstance(spec.codec, VaeSize):
        pixel_count = spec.frame_count * spec.frame_size[0] * spec.frame_size[1]
        peak_bytes = (
            BYTES_PER_FLOAT16 * _VAE_ENCODER_PEAK_MULTIPLE * pixel_count * spec.codec.widths[0]
        )
        if peak_bytes > gpu_bytes:
            raise AnimeGamerError(
                f"Encoding a clip takes about {format_size(peak_bytes)} of GPU memory, and this "
                f"GPU has {format_size(gpu_bytes)}. Train on a GPU with more memory."
            )
    for part, phase_name, fix_advice in (
        (DENOISER, "decoder", "Train on a GPU with more memory."),
        (
            PREDICTOR,
            "predictor",
            "Train only the decoder, which is enough for the character's look.",
        ),
    ):
        if phase_name in plan.phases:
            check_lora_fits(spec, part, plan.ranks[part.name], gpu_bytes, fix_advice)
