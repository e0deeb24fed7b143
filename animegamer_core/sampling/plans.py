"""Sampling plans: the reference schedule, two faster presets, and the user's own timesteps."""

from dataclasses import dataclass, replace
from statistics import fmean

from torch import Tensor

from .qualities import PRESETS, SamplerOverrides
from .schedule import SamplingStep, custom_schedule, reference_schedule
from .solver import Denoise, NoiseSource, solve, solve_sparsely

REFERENCE_STEP_COUNT = 50


@dataclass(frozen=True)
class SamplingPlan:
    steps: tuple[SamplingStep, ...]  # the steps at which the denoiser runs
    # The steps at which noise is drawn, or () if they are the same as `steps`.
    noise_steps: tuple[SamplingStep, ...] = ()

    @property
    def forward_pass_count(self) -> int:
        return sum(1 if step.guidance == 1 else 2 for step in self.steps)

    def sample(self, denoise: Denoise, noise_source: NoiseSource) -> Tensor:
        if self.noise_steps:
            return solve_sparsely(denoise, self.noise_steps, self.steps, noise_source)
        return solve(denoise, self.steps, noise_source)


def mean_guidance(world_guidance: float) -> float:
    """The reference guidance jumps about from step to step, so a shorter plan uses its mean."""
    return fmean(step.guidance for step in reference_schedule(REFERENCE_STEP_COUNT, world_guidance))


def plan_for_quality(
    quality: str, world_guidance: float, overrides: SamplerOverrides
) -> SamplingPlan:
    """Builds the sampling plan for a named quality, with the user's overrides applied."""
    reference_steps = reference_schedule(REFERENCE_STEP_COUNT, world_guidance)
    constant_guidance = overrides.guidance or mean_guidance(world_guidance)
    if overrides.timesteps:
        return SamplingPlan(tuple(custom_schedule(overrides.timesteps, constant_guidance)))
    if quality == "reference":
        return SamplingPlan(
            tuple(
                replace(step, guidance=overrides.guidance or step.guidance)
                for step in reference_steps
            )
        )
    preset = PRESETS[quality]
    steps = (
        replace(
            reference_steps[index],
            guidance=constant_guidance if position < preset.guided_step_count else 1,
        )
        for position, index in enumerate(preset.step_indices)
    )
    return SamplingPlan(tuple(steps), tuple(reference_steps))
