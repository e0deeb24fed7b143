"""Trains a sampler's policy by policy gradient. The denoiser is only ever called."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from .policy import DenoiseEach, Policy, follow
from .solver import Noise

GROUP = 6  # samples of one prompt, which are each other's baseline
_LEARNING_RATE = 0.015


@dataclass(frozen=True)
class Problem:
    """A batch of prompts, each GROUP times running."""

    denoise: DenoiseEach
    noise: Noise
    appraise: Callable[[Tensor], tuple[Tensor, Tensor]]  # to their quality, and their looks


@dataclass(frozen=True)
class Reward:
    variety: float
    step_cost: float

    def of(self, quality: Tensor, looks: Tensor, steps: Tensor) -> Tensor:
        """Variety counts in proportion to quality, or nonsense would be the way to differ."""
        groups = looks.unflatten(0, (-1, GROUP))
        apart = torch.cdist(groups, groups).sum(-1).flatten() / (GROUP - 1)
        return quality * (1 + self.variety * apart) - self.step_cost * steps


def reinforce(
    policy: Policy, problems: Callable[[], Problem], reward: Reward, rounds: int
) -> Iterator[float]:
    """Yields each round's mean reward."""
    optimiser = torch.optim.Adam(policy.parameters(), _LEARNING_RATE)
    cooling = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, rounds)
    for _ in range(rounds):
        problem = problems()
        episode = follow(policy, problem.denoise, problem.noise, exploring=True)
        rewards = reward.of(*problem.appraise(episode.samples), episode.steps).view(-1, GROUP)
        advantages = (rewards - rewards.mean(1, keepdim=True)).flatten()
        advantages = advantages / (advantages.std() + 1e-6)
        likelihood = policy(episode.states).log_prob(episode.actions).sum(1)
        optimiser.zero_grad()
        (-(likelihood * advantages[episode.rows]).sum() / len(advantages)).backward()
        optimiser.step()
        cooling.step()
        yield float(rewards.mean())
