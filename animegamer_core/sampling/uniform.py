"""A sampler with evenly spaced timesteps and hand-set settings: the baseline for a policy."""

from dataclasses import dataclass
from itertools import chain, repeat

import torch
from torch import Tensor

from .schedule import TIMESTEP_COUNT, SamplingStep, custom_schedule
from .solver import NoiseSource, solve
from .variety import ConditionControls, PerSampleDenoise, repelled


@dataclass(frozen=True)
class UniformSampler:
    steps: float  # how many steps it takes, which is fractional if it is a mean
    guidance: float
    temperature: float = 1.0  # scales all noise but the first draw
    guided_share: float = 1.0  # the share of the steps, from the first, that use guidance
    condition_noise: float = 0.0  # at the first step, from which it falls evenly towards 0
    repulsion: float = 0.0
    is_antithetic: bool = False  # whether neighbouring seeds get opposite noise

    def sample(self, denoise: PerSampleDenoise, noise_source: NoiseSource) -> Tensor:
        step_count = round(self.steps)
        timesteps = torch.linspace(TIMESTEP_COUNT - 1, 0, step_count + 1)[:-1].long().tolist()
        first_estimates: list[Tensor] = []

        def denoise_batch(noisy_samples: Tensor, step: SamplingStep) -> Tensor:
            index, ones = timesteps.index(step.timestep), torch.ones(len(noisy_samples))
            is_guided = index < round(self.guided_share * step_count)
            controls = ConditionControls(
                ones * (self.guidance if is_guided else 1),
                ones * self.condition_noise * (1 - index / step_count),
            )
            estimate = denoise(
                noisy_samples, ones.long() * step.timestep, controls, torch.arange(len(ones))
            )
            if not index:
                first_estimates.append(estimate)
            if index == step_count - 1:  # The network has the last word, so a take stays natural.
                return estimate
            return repelled(estimate, first_estimates[0], self.repulsion)

        noise_scales = chain([1.0], repeat(self.temperature))
        return solve(
            denoise_batch,
            custom_schedule(timesteps, self.guidance),
            lambda: next(noise_scales) * noise_source(),
        )
