"""SDE DPM-Solver++ 2M, drawing its noise in the original's order."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from .schedule import Step

Denoise = Callable[[Tensor, Step], Tensor]  # noisy latents to an estimate of the clean ones
Noise = Callable[[], Tensor]


def seeded_noise(shape: Sequence[int], seed: int, device: torch.device) -> Noise:
    """Drawn on the CPU, so that a seed means the same noise on every machine."""
    generator = torch.Generator().manual_seed(seed)
    return lambda: torch.randn(*shape, generator=generator).to(device)


def clean_from_velocity(noisy: Tensor, velocity: Tensor, step: Step) -> Tensor:
    return step.trained_signal * noisy - _noise_level(step.trained_signal) * velocity


def solve(denoise: Denoise, steps: Sequence[Step], noise: Noise) -> Tensor:
    latents = noise()
    clean = denoise(latents, steps[0])
    previous_clean, previous_stride = clean, math.inf
    for index, (here, there) in enumerate(pairwise(steps)):
        stride = _log_snr(there.signal) - _log_snr(here.signal)  # infinite from pure noise
        target = clean
        if math.isfinite(previous_stride):
            target = clean + (clean - previous_clean) * (stride / (2 * previous_stride))
        if index:
            noise()  # the original draws twice, and uses the second
        spread, fresh = _noise_level(there.signal), -math.expm1(-2 * stride)
        latents = (
            spread / _noise_level(here.signal) * math.exp(-stride) * latents
            + there.signal * fresh * target
            + spread * math.sqrt(fresh) * noise()
        )
        previous_clean, previous_stride = clean, stride
        clean = denoise(latents, there)
    return clean


def _noise_level(signal: float) -> float:
    return math.sqrt(1 - signal**2)


def _log_snr(signal: float) -> float:
    return math.log(signal / _noise_level(signal)) if signal else -math.inf
