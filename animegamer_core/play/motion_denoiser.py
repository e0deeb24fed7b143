"""Wraps a motion network as the denoiser that a sampler calls, and gives it noise."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..models.motion_net import MotionCondition, MotionNet, MotionSize
from ..sampling.solver import NoiseSource
from ..sampling.variety import (
    ConditionControls,
    PerSampleDenoise,
    noise_for_takes,
    noised_condition,
)
from ..script.ids import derived_seed


def motion_noise(size: MotionSize, seeds: Sequence[int], is_antithetic: bool) -> NoiseSource:
    return noise_for_takes((size.frames, size.features), seeds, is_antithetic)


def motion_denoiser(
    network: MotionNet, condition: MotionCondition, seeds: Sequence[int], is_antithetic: bool
) -> PerSampleDenoise:
    """Each seed fixes the direction of its condition's noise, so that a take keeps one manner."""
    # These seeds are apart from those of the motion's noise, and keep their neighbours.
    condition_seeds = [2 * derived_seed(seed // 2, "condition") + seed % 2 for seed in seeds]
    noise_source = noise_for_takes((network.size.sentence,), condition_seeds, is_antithetic)
    action_noise, style_noise = noise_source(), noise_source()

    def denoise(
        noisy_features: Tensor, timesteps: Tensor, controls: ConditionControls, indices: Tensor
    ) -> Tensor:
        asked, scales = condition[indices], controls.condition_noise
        asked = replace(
            asked,
            action_embedding=noised_condition(
                asked.action_embedding, action_noise[indices], scales
            ),
            style_embedding=noised_condition(asked.style_embedding, style_noise[indices], scales),
        )
        # The style is left unguided, because it pulls towards the actions it was trained with.
        is_guided = controls.guidance != 1
        without_action = replace(asked, action_embedding=asked.action_embedding * 0)[is_guided]
        output: Tensor = network(
            torch.cat([noisy_features, noisy_features[is_guided]]),
            torch.cat([timesteps, timesteps[is_guided]]),
            MotionCondition.concatenated([asked, without_action]),
        )
        estimate, unguided_estimate = output[: len(indices)].clone(), output[len(indices) :]
        estimate[is_guided] = unguided_estimate.lerp(
            estimate[is_guided], controls.guidance[is_guided, None, None]
        )
        return estimate

    return denoise
