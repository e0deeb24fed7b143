"""A small network that steers a sampler: each step's timestep, noise and guidance.

It sees only the noise level, the steps so far, and how much the estimate is still changing, so it
serves any denoiser.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, repeat

import torch
from torch import Tensor, nn

from .schedule import TIMESTEPS, Step, custom_schedule, training_signal
from .solver import Noise, solve

# Noisy samples, their timesteps, their guidance and their rows in the batch, to clean ones.
DenoiseEach = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]

MOST_STEPS = 16
MOST_GUIDANCE = 5.0
MOST_TEMPERATURE = 3.0

_SIGNAL = torch.from_numpy(training_signal()).float()
_FIRST_STRIDE = 1 / 8  # of all the timesteps, before any training


class Policy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 32), nn.Tanh())
        self.head = nn.Linear(32, 4)  # stride, how much noise is renewed, guidance, temperature
        self.log_spread = nn.Parameter(torch.full((4,), -0.5))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, states: Tensor) -> torch.distributions.Normal:
        return torch.distributions.Normal(self.head(self.body(states)), self.log_spread.exp())


@dataclass(frozen=True)
class Even:
    """The plain sampler that a policy has to beat."""

    steps: float
    guidance: float
    temperature: float = 1.0  # scales all noise but the first, as a policy's does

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
        choices = self.steps, _guidance(self.actions), _temperature(self.actions)
        return Even(*(float(each.mean()) for each in choices))


def sample(sampler: Sampler, denoise: DenoiseEach, noise: Noise) -> tuple[Tensor, Even]:
    """The samples, and the even sampler that is most like this one."""
    if isinstance(sampler, Policy):
        episode = follow(sampler, denoise, noise)
        return episode.samples, episode.evened()

    def together(noisy: Tensor, step: Step) -> Tensor:
        rows = torch.arange(len(noisy))
        timesteps, guidance = (torch.full(rows.shape, n) for n in (step.timestep, step.guidance))
        return denoise(noisy, timesteps, guidance, rows)

    scales = chain([1.0], repeat(sampler.temperature))
    return solve(together, sampler.schedule(), lambda: next(scales) * noise()), sampler


def _guidance(actions: Tensor) -> Tensor:
    return (actions[:, 2] - 1).sigmoid().mul(MOST_GUIDANCE - 1).add(1)


def _temperature(actions: Tensor) -> Tensor:
    return torch.pow(MOST_TEMPERATURE, (actions[:, 3] / 2).tanh())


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
        stride, renewal = actions[:, 0], actions[:, 1].sigmoid()
        estimate = denoise(latents[rows], here, _guidance(actions).to(latents), rows)
        change[rows] = (estimate - clean[rows]).flatten(1).square().mean(1).sqrt().cpu() + 1e-4
        clean[rows], steps[rows] = estimate, step + 1.0

        there = here - (TIMESTEPS * _FIRST_STRIDE * stride.exp()).clamp(1, TIMESTEPS).long()
        signal, coming, fresh, temperature = (
            each.view(wide).to(latents)
            for each in (_SIGNAL[here], _SIGNAL[there.clamp(min=0)], renewal, _temperature(actions))
        )
        implied = (latents[rows] - signal * estimate) / (1 - signal**2).sqrt()
        mixed = (1 - fresh).sqrt() * implied + fresh.sqrt() * temperature * noise()[rows]
        latents[rows], timesteps[rows] = coming * estimate + (1 - coming**2).sqrt() * mixed, there
        if not len(rows := rows[there >= 0]):
            break
    return Episode(clean, steps, *map(torch.cat, zip(*history, strict=True)))
