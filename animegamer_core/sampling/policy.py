"""A small network that steers a sampler: each step's timestep, fresh noise and guidance.

It sees only the noise level, the steps so far, and how much the estimate is still changing, so it
serves any denoiser.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .schedule import TIMESTEPS, Step, custom_schedule, training_signal
from .solver import Noise

# Noisy samples, their timesteps, their guidance and their rows in the batch, to clean ones.
DenoiseEach = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]

MOST_STEPS = 16
MOST_GUIDANCE = 5.0

_SIGNAL = torch.from_numpy(training_signal()).float()
_FIRST_STRIDE = 1 / 8  # of all the timesteps, before any training


class Policy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 32), nn.Tanh())
        self.head = nn.Linear(32, 3)
        self.log_spread = nn.Parameter(torch.full((3,), -0.5))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, states: Tensor) -> torch.distributions.Normal:
        return torch.distributions.Normal(self.head(self.body(states)), self.log_spread.exp())


@dataclass(frozen=True)
class Even:
    """The plain sampler that a policy has to beat."""

    steps: float
    guidance: float

    def schedule(self) -> list[Step]:
        timesteps = torch.linspace(TIMESTEPS - 1, 0, round(self.steps) + 1)[:-1].long()
        return custom_schedule(timesteps.tolist(), float(self.guidance))


Sampler = Policy | Even


@dataclass(frozen=True)
class Episode:
    samples: Tensor
    steps: Tensor  # that each took
    # Every choice that was made, with the sample that it was made for.
    states: Tensor
    actions: Tensor
    rows: Tensor

    def evened(self) -> Even:
        return Even(float(self.steps.mean()), float(_guidance(self.actions).mean()))


def _guidance(actions: Tensor) -> Tensor:
    return (actions[:, 2] - 1).sigmoid().mul(MOST_GUIDANCE - 1).add(1)


@torch.no_grad()
def follow(policy: Policy, denoise: DenoiseEach, noise: Noise, exploring: bool = False) -> Episode:
    """Each sample goes its own way, and stops once its next timestep would be below zero."""
    latents = noise()
    count, wide = len(latents), (-1, *[1] * (latents.dim() - 1))
    clean, rows = torch.zeros_like(latents), torch.arange(count)
    timesteps, steps, change = (
        torch.full((count,), TIMESTEPS - 1),
        torch.zeros(count),
        torch.ones(count),
    )
    history = []
    for step in range(MOST_STEPS):
        here = timesteps[rows]
        seen = 2 * here / TIMESTEPS - 1, _SIGNAL[here], steps[rows] / 4 - 1, change[rows].log() / 2
        states = torch.stack(seen, dim=1)
        actions = policy(states).sample() if exploring else policy(states).mean
        history.append((states, actions, rows))
        stride, renewal, _ = actions.unbind(1)
        estimate = denoise(latents[rows], here, _guidance(actions).to(latents), rows)
        change[rows] = (estimate - clean[rows]).flatten(1).square().mean(1).sqrt().cpu() + 1e-4
        clean[rows], steps[rows] = estimate, step + 1.0

        there = here - (TIMESTEPS * _FIRST_STRIDE * stride.exp()).clamp(1, TIMESTEPS).long()
        signal, coming, fresh = (
            each.view(wide).to(latents)
            for each in (_SIGNAL[here], _SIGNAL[there.clamp(min=0)], renewal.sigmoid())
        )
        implied = (latents[rows] - signal * estimate) / (1 - signal**2).sqrt()
        mixed = (1 - fresh).sqrt() * implied + fresh.sqrt() * noise()[rows]
        latents[rows], timesteps[rows] = coming * estimate + (1 - coming**2).sqrt() * mixed, there
        if not len(rows := rows[there >= 0]):
            break
    return Episode(clean, steps, *map(torch.cat, zip(*history, strict=True)))
