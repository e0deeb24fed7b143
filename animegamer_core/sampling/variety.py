"""What a sampler can do to make the takes of one prompt differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .solver import NoiseSource


@dataclass(frozen=True)
class ConditionControls:
    """How one step treats the condition. Each tensor has one value for each sample."""

    guidance: Tensor  # 1 means no guidance, which halves the work
    condition_noise: Tensor  # the standard deviation of the noise to add to the condition


# Maps noisy samples, their timesteps, their controls and their batch indices to clean samples.
PerSampleDenoise = Callable[[Tensor, Tensor, ConditionControls, Tensor], Tensor]


def noise_for_takes(shape: Sequence[int], seeds: Sequence[int], is_antithetic: bool) -> NoiseSource:
    """Returns a source of [seeds, *shape] noise, in which each row depends only on its own seed.

    If `is_antithetic`, an odd seed gets the opposite of the noise of the seed before it. That
    pushes their takes apart at no cost in quality, since Gaussian noise's opposite is as likely.
    """
    flips = [seed % 2 if is_antithetic else 0 for seed in seeds]
    generators = [
        torch.Generator().manual_seed(seed - flip) for seed, flip in zip(seeds, flips, strict=True)
    ]
    return lambda: torch.stack(
        [
            (-1) ** flip * torch.randn(*shape, generator=generator)
            for generator, flip in zip(generators, flips, strict=True)
        ]
    )


def noised_condition(embeddings: Tensor, noise: Tensor, noise_scales: Tensor) -> Tensor:
    """Adds noise to [batch, width] embeddings of unit variance, as CADS does (Sadat et al., 2024).

    The result has the embedding's length, so a condition that is absent, and so zero, stays absent.
    """
    noisy = embeddings + noise_scales[:, None] * noise
    lengths, noisy_lengths = (each.norm(dim=1, keepdim=True) for each in (embeddings, noisy))
    rescaled: Tensor = noisy * (lengths / noisy_lengths.clamp(min=1e-6))
    return rescaled


def repelled(estimate: Tensor, first_estimate: Tensor, repulsion: Tensor | float) -> Tensor:
    """Pushes an estimate away from the other takes of its prompt, without drawing any of them.

    The first estimate is made from pure noise, so it is the mean of all takes. Pushing away from
    it is what pushing apart the samples of a large batch comes to, and a seed still fixes its take.
    """
    return estimate + repulsion * (estimate - first_estimate)
