"""The deterministic sampler of a distilled denoiser, which draws a clip in a few steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from torch import Tensor
from torch.nn import functional as F

from .plans import REFERENCE_STEP_COUNT, SamplingPlan
from .schedule import SamplingStep, reference_schedule
from .solver import Denoise, NoiseSource, solve_sparsely

_LAYOUT_TIMESTEP = 900  # The reference sampler forgets the noise that it drew much before this.
_JITTER = 0.2


@dataclass(frozen=True)
class DistilledPlan(SamplingPlan):
    # How much of the first noise each later step is shown: 1 is DDIM, and 0 shows it none.
    noise_share: float = 1.0
    # Learnt latents to start from in place of noise, in opposite pairs: [pairs, 2, *latent shape].
    starts: Tensor | None = field(default=None, compare=False)

    def sample(self, denoise: Denoise, noise_source: NoiseSource) -> Tensor:
        noise = _reference_noise(min(self.steps[0].timestep, _LAYOUT_TIMESTEP), noise_source)
        if self.starts is not None:
            noise = jittered(_nearest_start(self.starts.to(noise), noise), noise)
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


def jittered(starts: Tensor, noise: Tensor) -> Tensor:
    """Adds a little noise, so that two seeds which choose one start still differ in detail."""
    return starts + _JITTER * noise


def _nearest_start(starts: Tensor, noise: Tensor) -> Tensor:
    """Noise chooses the pair whose difference it follows most, so opposite noise gets the other."""
    scores = F.normalize((starts[:, 0] - starts[:, 1]).flatten(1)) @ noise.flatten()
    pair = int(scores.abs().argmax())
    return starts[pair, int(scores[pair] < 0)]


def _reference_noise(timestep: int, noise_source: NoiseSource) -> Tensor:
    """Returns the noise that the reference sampler has gathered by `timestep`, at unit variance.

    A take that starts from this noise leans towards the reference take of the same seed.
    """
    steps = reference_schedule(REFERENCE_STEP_COUNT, guidance=0)
    step = min(steps, key=lambda step: abs(step.timestep - timestep))
    noise = solve_sparsely(lambda latents, _: latents, steps, [step], noise_source)
    return noise / step.noise_level
