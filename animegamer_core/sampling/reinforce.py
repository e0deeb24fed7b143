"""Trains a sampler's policy for variety at a fixed quality. No gradient enters the denoiser."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from .policy import ACTION_COUNT, MAX_POLICY_STEPS, SamplerPolicy, run_episode
from .solver import NoiseSource
from .variety import PerSampleDenoise

_LEARNING_RATE, _MULTIPLIER_LEARNING_RATE = 0.0015, 0.5
_EXPLORATION_STD = 0.3
_FIRST_MULTIPLIER = 0.5


@dataclass(frozen=True)
class SampleScores:
    variety: Tensor  # [batch]: each sample's distance from the other takes of its prompt
    # [batch, measures]: how far each measure of quality is above the level that it must keep.
    quality_margins: Tensor


@dataclass(frozen=True)
class RolloutBatch:
    size: int
    denoise: PerSampleDenoise
    new_noise_source: Callable[[], NoiseSource]  # Each source that it makes draws the same noise.
    score: Callable[[Tensor], SampleScores]


def reinforce(
    policy: SamplerPolicy,
    next_batch: Callable[[], RolloutBatch],
    step_cost: float,
    round_count: int,
) -> Iterator[float]:
    """Trains the policy with REINFORCE, and yields each round's mean reward.

    Each measure of quality has a Lagrange multiplier, which grows while its margin is negative.
    Each batch is sampled twice from the same noise, with opposite exploration. Otherwise the luck
    of the noise would drown the effect of the actions.
    """
    optimiser = torch.optim.Adam(policy.parameters(), _LEARNING_RATE)
    scheduler = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, round_count)
    multipliers = torch.tensor(_FIRST_MULTIPLIER)
    for _ in range(round_count):
        batch = next_batch()
        exploration = _EXPLORATION_STD * torch.randn(MAX_POLICY_STEPS, batch.size, ACTION_COUNT)
        episodes = [
            run_episode(policy, batch.denoise, batch.new_noise_source(), sign * exploration)
            for sign in (1, -1)
        ]
        scores = [batch.score(episode.samples) for episode in episodes]
        margins = torch.stack([each.quality_margins for each in scores])
        rewards = (
            torch.stack([each.variety for each in scores])
            + (multipliers * margins).sum(2)
            - step_cost * torch.stack([episode.step_counts for episode in episodes])
        )
        advantages = rewards - rewards.mean(0)
        advantages = advantages / (advantages.std() + 1e-6)
        optimiser.zero_grad()
        for episode, episode_advantages in zip(episodes, advantages, strict=True):
            actions = torch.distributions.Normal(policy(episode.observations), _EXPLORATION_STD)
            log_probabilities = actions.log_prob(episode.actions).sum(1)
            weights = episode_advantages[episode.batch_indices] / batch.size
            (-log_probabilities * weights).sum().backward()
        optimiser.step()
        scheduler.step()
        multipliers = (multipliers - _MULTIPLIER_LEARNING_RATE * margins.mean((0, 1))).clamp(min=0)
        yield float(rewards.mean())
