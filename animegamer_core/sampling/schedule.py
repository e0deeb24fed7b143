"""How much signal is left at each timestep, and which timesteps a run visits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TIMESTEPS = 1000
_SNR_SHIFT = 3
_GUIDANCE_EXPONENT = 5


@dataclass(frozen=True)
class Step:
    timestep: int
    signal: float  # sqrt(alpha), as the solver takes it
    trained_signal: float  # the nearest level that the network was trained on
    guidance: float  # 1 is none, and needs half the work


def shifted_signal() -> NDArray[np.float64]:
    """sqrt(alpha) for every timestep, before it is stretched to end at zero."""
    betas = np.linspace(math.sqrt(0.00085), math.sqrt(0.012), TIMESTEPS) ** 2
    alphas = np.cumprod(1 - betas)
    return np.asarray(np.sqrt(alphas / (_SNR_SHIFT + (1 - _SNR_SHIFT) * alphas)))


def _ending_at_zero(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    top, bottom = signal.max(), signal.min()
    return np.asarray((signal - bottom) * top / (top - bottom))


def training_signal() -> NDArray[np.float64]:
    return _ending_at_zero(shifted_signal())


def schedule(count: int, guidance: float) -> list[Step]:
    """The original's steps. Guidance swings between 1 and 1 + `guidance`."""
    timesteps = np.linspace(TIMESTEPS - 1, 0, count, endpoint=False).astype(int)
    # Stretched over the chosen timesteps only, so it is slightly off the training table.
    signals = _ending_at_zero(shifted_signal()[timesteps]) if count > 1 else np.zeros(1)
    trained = training_signal()
    return [
        Step(
            timestep,
            float(signal),
            float(trained[np.abs(trained - signal).argmin()]),
            _guidance(timestep, count, guidance),
        )
        for timestep, signal in zip(timesteps.tolist(), signals, strict=True)
    ]


def custom_schedule(timesteps: Sequence[int], guidance: float) -> list[Step]:
    """At just these timesteps, as a few-step LoRA was trained."""
    signals = training_signal()[list(timesteps)].tolist()
    return [Step(t, signal, signal, guidance) for t, signal in zip(timesteps, signals, strict=True)]


def _guidance(timestep: int, count: int, scale: float) -> float:
    # The formula was meant for a step's index, but the released worlds were shown with this.
    phase = math.pi * ((count - timestep) / count) ** _GUIDANCE_EXPONENT
    return 1 + scale * (1 - math.cos(phase)) / 2
