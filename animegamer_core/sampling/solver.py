"""SDE DPM-Solver++ 2M, drawing its noise in the original's order."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class _Move:
    """From one step to the next: how much of the latents, the clean ones and fresh noise to mix."""

    start: float  # in log signal-to-noise, as is the stride
    stride: float  # infinite from pure noise
    kept: float
    clean: float
    fresh: float

    @classmethod
    def between(cls, here: Step, there: Step) -> "_Move":
        start = _log_snr(here.signal)
        stride = _log_snr(there.signal) - start
        spread, renewed = _noise_level(there.signal), -math.expm1(-2 * stride)
        kept = spread / _noise_level(here.signal) * math.exp(-stride)
        return cls(start, stride, kept, there.signal * renewed, spread * math.sqrt(renewed))

    def make(self, latents: Tensor, clean: Tensor, noise: Noise, first: bool) -> Tensor:
        if not first:
            noise()  # the original draws twice, and uses the second
        return self.kept * latents + self.clean * clean + self.fresh * noise()


def solve(denoise: Denoise, steps: Sequence[Step], noise: Noise) -> Tensor:
    latents = noise()
    clean = denoise(latents, steps[0])
    previous_clean, previous_stride = clean, math.inf
    for index, (here, there) in enumerate(pairwise(steps)):
        move, target = _Move.between(here, there), clean
        if math.isfinite(previous_stride):
            target = clean + (clean - previous_clean) * (move.stride / (2 * previous_stride))
        latents = move.make(latents, target, noise, first=not index)
        previous_clean, previous_stride = clean, move.stride
        clean = denoise(latents, there)
    return clean


def solve_sparsely(
    denoise: Denoise, path: Sequence[Step], stops: Sequence[Step], noise: Noise
) -> Tensor:
    """Walks all of `path` with the noise that `solve` would draw, but denoises only at `stops`.

    Between stops it holds the last estimate. Each new one then mends the way just walked, as if
    the estimate had changed evenly along it, which costs no further call.
    """
    moves = [_Move.between(*pair) for pair in pairwise(path)]
    timesteps = [step.timestep for step in path]
    latents, begin = noise(), 0
    clean = torch.zeros_like(latents)  # so early, the latents barely depend on it
    for stop in stops:
        end, share = timesteps.index(stop.timestep), 0.0
        for index, move in enumerate(moves[begin:end], begin):
            latents = move.make(latents, clean, noise, first=not index)
            along = _way_along(move, moves[begin].start, _log_snr(stop.signal))
            share = move.kept * share + move.clean * along
        held, clean, begin = clean, denoise(latents, stop), end
        latents = latents + share * (clean - held)
    return clean


def _way_along(move: _Move, start: float, end: float) -> float:
    """Of its middle, from 0 to 1. The first estimate stands for all the way before it."""
    return (move.start + move.stride / 2 - start) / (end - start) if math.isfinite(start) else 1.0


def _noise_level(signal: float) -> float:
    return math.sqrt(1 - signal**2)


def _log_snr(signal: float) -> float:
    return math.log(signal / _noise_level(signal)) if signal else -math.inf
