"""Progressive distillation (Salimans and Ho, 2022), on latents that the student reaches itself.

For one of its steps, the student learns the estimate that takes it where the teacher gets to in
several guided steps. The teacher is the same denoiser without the LoRA.
"""

from copy import deepcopy
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ...models.denoiser import Denoiser
from ...sampling.distilled import DistilledPlan
from ...sampling.plans import mean_guidance
from ...sampling.schedule import SamplingStep, custom_schedule
from ...sampling.solver import Denoise, clean_from_velocity
from ...weights.parts import DENOISER
from ...weights.spec import WorldSpec
from ..adapters import LoraObjective
from .recipe import DistillationRecipe

_CLEAN = SamplingStep(timestep=0, signal=1.0, trained_signal=1.0, guidance=1)


@dataclass(frozen=True)
class PredictedShots:
    representations: Tensor  # [shots, tokens, width]
    flows: Tensor
    unconditional: Tensor  # the representation that guidance steers away from


class DistillationPhase(LoraObjective):
    part = DENOISER
    network: Denoiser

    def __init__(
        self, denoiser: Denoiser, spec: WorldSpec, recipe: DistillationRecipe, shots: PredictedShots
    ) -> None:
        teacher = deepcopy(denoiser, {id(weight): weight for weight in denoiser.parameters()})
        super().__init__(denoiser, recipe.rank)
        # The teacher shares the student's frozen weights. In a tuple, it is no submodule.
        self.teacher = (teacher,)
        self.spec, self.recipe, self.shots = spec, recipe, shots
        self.guidance = mean_guidance(spec.guidance)
        steps = tuple(custom_schedule(recipe.timesteps, guidance=1))
        self.plan = DistilledPlan(steps, noise_share=recipe.noise_share)

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        plan, device = self.plan, self.network.proj_out.weight.device
        shot_indices = random.choices(range(len(self.shots.flows)), k=batch_size)
        student, teacher = (
            self._denoise_with(network, shot_indices) for network in (self.network, *self.teacher)
        )
        index = random.randrange(len(plan.steps))
        step, next_step = (*plan.steps, _CLEAN)[index : index + 2]
        latents = torch.randn(batch_size, *self.spec.latent.dims)
        if index:
            latents *= torch.empty(batch_size, 1, 1, 1, 1).uniform_(self.recipe.least_noise_scale)
        with torch.no_grad():
            latents = plan.walk(student, latents.to(device), plan.steps[: index + 1])
            teacher_steps = (*self._teacher_steps(step, next_step), next_step)
            reached = plan.walk(teacher, latents, teacher_steps)
            target = plan.implied_estimate(latents, step, reached, next_step)
        return {"distil": F.mse_loss(student(latents, step), target)}

    def _teacher_steps(self, step: SamplingStep, next_step: SamplingStep) -> list[SamplingStep]:
        """The steps are closest where the noise is highest, since the layout is settled there."""
        count, span = self.recipe.teacher_step_count, step.timestep - next_step.timestep
        timesteps = [int(step.timestep - span * (index / count) ** 2) for index in range(count)]
        return custom_schedule(timesteps, self.guidance)

    def _denoise_with(self, network: Denoiser, shot_indices: list[int]) -> Denoise:
        weight = network.proj_out.weight
        representations = self.shots.representations[shot_indices].to(weight)
        unconditional = self.shots.unconditional.to(weight).expand_as(representations)
        flows = self.shots.flows[shot_indices].to(weight.device)

        def denoise(latents: Tensor, step: SamplingStep) -> Tensor:
            inputs = latents.to(weight), torch.full_like(flows, step.timestep)
            output: Tensor = network(*inputs, representations, flows).float()
            if step.guidance != 1:
                negative = network(*inputs, unconditional, flows).float()
                output = torch.lerp(negative, output, step.guidance)
            predicts_clean = self.spec.denoiser.prediction == "x0"
            return output if predicts_clean else clean_from_velocity(latents, output, step)

        return denoise
