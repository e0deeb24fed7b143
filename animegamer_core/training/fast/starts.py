"""Learns the latents that a pixel-art world's fast sampler starts from.

Plain noise often lies between two layouts, and two steps then draw a blend of both. A LoRA that is
trained against blends learns to always draw one layout. So each start is instead moved towards the
layouts that it already leans to, until it leaves no doubt about any shot.
"""

import torch
from torch import Tensor

from ...sampling.distilled import DistilledPlan, jittered
from ...sampling.schedule import SamplingStep, custom_schedule
from ...sampling.solver import Denoise

# The teacher corrects a clip by denoising it with no noise added, so that it keeps its layout.
(_CORRECTION_STEP,) = custom_schedule((650,), guidance=1)
_UPDATE_RATE = 0.04
_DECAY = 0.9975  # Each use fades the noise that a start began as.


def random_starts(pair_count: int, shape: tuple[int, ...]) -> Tensor:
    noise = torch.randn(pair_count, *shape)
    return torch.stack([noise, -noise], dim=1)


@torch.no_grad()
def update_starts(
    starts: Tensor, plan: DistilledPlan, student: Denoise, teacher: Denoise, count: int
) -> None:
    """Draws `count` clips, and adds to each one's start what its first step left out."""
    all_starts = starts.flatten(0, 1)
    indices = torch.randint(len(all_starts), (count,)).to(starts.device)
    latents = jittered(all_starts[indices], torch.randn_like(all_starts[indices]))
    estimates: list[Tensor] = []

    def recorded_student(latents: Tensor, step: SamplingStep) -> Tensor:
        estimates.append(student(latents, step))
        return estimates[-1]

    clips = plan.sample_from(recorded_student, latents)
    corrected = teacher(_CORRECTION_STEP.signal * clips, _CORRECTION_STEP)
    all_starts[indices] *= _DECAY
    all_starts.index_add_(0, indices, corrected - estimates[0], alpha=_UPDATE_RATE)
