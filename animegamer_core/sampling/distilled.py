"""The deterministic sampler of a distilled denoiser, which draws a clip in a few steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor

from .plans import REFERENCE_STEP_COUNT, SamplingPlan
from .schedule import SamplingStep, reference_schedule
from .solver import Denoise, NoiseSource, solve_sparsely

_LAYOUT_TIMESTEP = 900  # The reference sampler forgets the noise that it drew much before this.


@dataclass(frozen=True)
class DistilledPlan(SamplingPlan):
    # How much of the first noise each later step is shown: 1 is DDIM, and 0 shows it none.
    noise_share: float = 1.0

    def sample(self, denoise: Denoise, noise_source: NoiseSource) -> Tensor:
        noise = _reference_noise(min(self.steps[0].timestep, _LAYOUT_TIMESTEP), noise_source)
        return self.sample_from(denoise, noise)

    def sample_from(self, denoise: Denoise, noise: Tensor) -> Tensor:
        return denoise(self.walk(denoise, noise, self.steps), self.steps[-1])

    def walk(self, denoise: Denoise, latents: Tensor, steps: Sequence[SamplingStep]) -> Tensor:
        """Takes latents from the first of `steps` to the last, without denoising at the last."""
        for step, next_step in pairwise(steps):
            latent_weight, clean_weight = self._weights(step, next_step)
            latents = latent_weight * latents + clean_weight * denoise(latents, step)
        return latents

    def implied_estimate(
        self, latents: Tensor, step: SamplingStep, next_latents: Tensor, next_step: SamplingStep
    ) -> Tensor:
        """Returns the clean estimate that leads from `latents` to `next_latents` in one step."""
        latent_weight, clean_weight = self._weights(step, next_step)
        return (next_latents - latent_weight * latents) / clean_weight

    def _weights(self, step: SamplingStep, next_step: SamplingStep) -> tuple[float, float]:
        latent_weight = self.noise_share * next_step.noise_level / step.noise_level
        return latent_weight, next_step.signal - latent_weight * step.signal


def _reference_noise(timestep: int, noise_source: NoiseSource) -> Tensor:
    """Returns the noise that the reference sampler has gathered by `timestep`, at unit variance.

    Starting from it makes a fast take lean towards the reference take of the same seed.
    """
    steps = reference_schedule(REFERENCE_STEP_COUNT, guidance=0)
    step = min(steps, key=lambda step: abs(step.timestep - timestep))
    noise = solve_sparsely(lambda latents, _: latents, steps, [step], noise_source)
    return noise / step.noise_level
