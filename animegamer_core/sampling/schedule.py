"""How much signal is left at each timestep, and which timesteps a sampler visits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TIMESTEP_COUNT = 1000
_SNR_SHIFT = 3
_GUIDANCE_EXPONENT = 5


@dataclass(frozen=True)
class SamplingStep:
    timestep: int
    signal: float  # sqrt(alpha), as the solver takes it
    trained_signal: float  # the nearest signal level that the network was trained on
    guidance: float  # 1 means no guidance, which halves the work

    @property
    def noise_level(self) -> float:
        return noise_level_of(self.signal)


def noise_level_of(signal: float) -> float:
    return math.sqrt(1 - signal**2)


def shifted_signal() -> NDArray[np.float64]:
    """Returns sqrt(alpha) for every timestep, before it is rescaled to end at zero."""
    betas = np.linspace(math.sqrt(0.00085), math.sqrt(0.012), TIMESTEP_COUNT) ** 2
    alphas = np.cumprod(1 - betas)
    return np.asarray(np.sqrt(alphas / (_SNR_SHIFT + (1 - _SNR_SHIFT) * alphas)))


def _rescale_to_zero_terminal_snr(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    max_signal, min_signal = signal.max(), signal.min()
    return np.asarray((signal - min_signal) * max_signal / (max_signal - min_signal))


def training_signal() -> NDArray[np.float64]:
    return _rescale_to_zero_terminal_snr(shifted_signal())


def reference_schedule(step_count: int, guidance: float) -> list[SamplingStep]:
    """Returns the steps of AnimeGamer's own sampler. Guidance varies from 1 to 1 + `guidance`."""
    timesteps = np.linspace(TIMESTEP_COUNT - 1, 0, step_count, endpoint=False).astype(int)
    # Only the chosen timesteps are rescaled, so their signals differ slightly from training's.
    signals = (
        _rescale_to_zero_terminal_snr(shifted_signal()[timesteps])
        if step_count > 1
        else np.zeros(1)
    )
    trained_signals = training_signal()
    return [
        SamplingStep(
            timestep,
            float(signal),
            float(trained_signals[np.abs(trained_signals - signal).argmin()]),
            _dynamic_guidance(timestep, step_count, guidance),
        )
        for timestep, signal in zip(timesteps.tolist(), signals, strict=True)
    ]


def custom_schedule(timesteps: Sequence[int], guidance: float) -> list[SamplingStep]:
    """Returns steps at exactly these timesteps, such as those of a few-step LoRA."""
    signals = training_signal()[list(timesteps)].tolist()
    return [
        SamplingStep(timestep, signal, signal, guidance)
        for timestep, signal in zip(timesteps, signals, strict=True)
    ]


def _dynamic_guidance(timestep: int, step_count: int, scale: float) -> float:
    # CogVideoX meant this formula for a step's index, but AnimeGamer gives it the timestep.
    phase = math.pi * ((step_count - timestep) / step_count) ** _GUIDANCE_EXPONENT
    return 1 + scale * (1 - math.cos(phase)) / 2
