"""SDE DPM-Solver++ 2M, which draws its noise in the same order as AnimeGamer's original code."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from .schedule import SamplingStep, noise_level_of
from .seeds import is_opposite_seed, opposite_seed

# Maps noisy latents to an estimate of the clean ones.
Denoise = Callable[[Tensor, SamplingStep], Tensor]
NoiseSource = Callable[[], Tensor]


def seeded_noise(shape: Sequence[int], seed: int, device: torch.device) -> NoiseSource:
    """Returns a noise source that draws on the CPU, so that seeds agree on every machine."""
    if is_opposite_seed(seed):
        noise_source = seeded_noise(shape, opposite_seed(seed), device)
        return lambda: -noise_source()
    generator = torch.Generator().manual_seed(seed)
    return lambda: torch.randn(*shape, generator=generator).to(device)


def clean_from_velocity(noisy_latents: Tensor, velocity: Tensor, step: SamplingStep) -> Tensor:
    return step.trained_signal * noisy_latents - noise_level_of(step.trained_signal) * velocity


@dataclass(frozen=True)
class _SolverUpdate:
    """The weights that mix latents, their clean estimate and new noise into the next latents."""

    start_log_snr: float
    stride: float  # the change in log signal-to-noise, which is infinite from pure noise
    latent_weight: float
    clean_weight: float
    noise_weight: float

    @classmethod
    def between(cls, step: SamplingStep, next_step: SamplingStep) -> "_SolverUpdate":
        start_log_snr = _log_snr(step.signal)
        stride = _log_snr(next_step.signal) - start_log_snr
        next_noise_level, renewed_share = next_step.noise_level, -math.expm1(-2 * stride)
        latent_weight = next_noise_level / step.noise_level * math.exp(-stride)
        return cls(
            start_log_snr,
            stride,
            latent_weight,
            next_step.signal * renewed_share,
            next_noise_level * math.sqrt(renewed_share),
        )

    def apply(
        self, latents: Tensor, estimate: Tensor, noise_source: NoiseSource, is_first: bool
    ) -> Tensor:
        if not is_first:
            noise_source()  # AnimeGamer's original code draws twice, and uses the second draw.
        return (
            self.latent_weight * latents
            + self.clean_weight * estimate
            + self.noise_weight * noise_source()
        )


def solve(denoise: Denoise, steps: Sequence[SamplingStep], noise_source: NoiseSource) -> Tensor:
    latents = noise_source()
    estimate = denoise(latents, steps[0])
    previous_estimate, previous_stride = estimate, math.inf
    for index, (step, next_step) in enumerate(pairwise(steps)):
        update, extrapolation = _SolverUpdate.between(step, next_step), estimate
        if math.isfinite(previous_stride):
            extrapolation = estimate + (estimate - previous_estimate) * (
                update.stride / (2 * previous_stride)
            )
        latents = update.apply(latents, extrapolation, noise_source, is_first=not index)
        previous_estimate, previous_stride = estimate, update.stride
        estimate = denoise(latents, next_step)
    return estimate


def solve_sparsely(
    denoise: Denoise,
    noise_steps: Sequence[SamplingStep],
    denoising_steps: Sequence[SamplingStep],
    noise_source: NoiseSource,
) -> Tensor:
    """Draws noise at all `noise_steps` as `solve` would, but denoises only at `denoising_steps`.

    The other steps reuse the last estimate of the clean latents. Each new estimate corrects those
    steps as if the estimate had changed linearly, which needs no further call to `denoise`.
    """
    updates = [_SolverUpdate.between(*pair) for pair in pairwise(noise_steps)]
    timesteps = [step.timestep for step in noise_steps]
    latents, start_index = noise_source(), 0
    # At the first steps, the latents barely depend on the estimate.
    estimate = torch.zeros_like(latents)
    for denoising_step in denoising_steps:
        end_index, correction_weight = timesteps.index(denoising_step.timestep), 0.0
        for index, update in enumerate(updates[start_index:end_index], start_index):
            latents = update.apply(latents, estimate, noise_source, is_first=not index)
            fraction = _midpoint_fraction(
                update, updates[start_index].start_log_snr, _log_snr(denoising_step.signal)
            )
            correction_weight = (
                update.latent_weight * correction_weight + update.clean_weight * fraction
            )
        previous_estimate, estimate, start_index = (
            estimate,
            denoise(latents, denoising_step),
            end_index,
        )
        latents = latents + correction_weight * (estimate - previous_estimate)
    return estimate


def _midpoint_fraction(update: _SolverUpdate, start_log_snr: float, end_log_snr: float) -> float:
    """Returns how far an update's midpoint lies between two log SNRs, from 0 to 1.

    From pure noise the result is 1, because the first estimate stands for all earlier updates.
    """
    return (
        (update.start_log_snr + update.stride / 2 - start_log_snr) / (end_log_snr - start_log_snr)
        if math.isfinite(start_log_snr)
        else 1.0
    )


def _log_snr(signal: float) -> float:
    return math.log(signal / noise_level_of(signal)) if signal else -math.inf
