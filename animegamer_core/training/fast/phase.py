"""Progressive distillation (Salimans and Ho, 2022), from latents that the student reaches itself.

One step of the student should end where several guided steps of the teacher do. The teacher is the
same denoiser without the LoRA.
"""

from copy import deepcopy
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ...models.denoiser import Denoiser
from ...sampling.distilled import DistilledPlan, jittered
from ...sampling.plans import mean_guidance
from ...sampling.schedule import SamplingStep, custom_schedule
from ...sampling.solver import Denoise, clean_from_velocity
from ...weights.fast import STARTS_KEY
from ...weights.parts import DENOISER
from ...weights.spec import WorldSpec
from ..adapters import LoraObjective
from .recipe import DistillationRecipe
from .starts import random_starts, update_starts

_CLEAN = SamplingStep(timestep=0, signal=1.0, trained_signal=1.0, guidance=1)
_PLAIN_NOISE_SHARE = 0.25  # A continuation starts from noise, even in a world with learnt starts.
_START_UPDATES_PER_EXAMPLE = 4


@dataclass(frozen=True)
class PredictedShots:
    representations: Tensor  # [shots, tokens, width]
    flows: Tensor
    unconditional: Tensor  # the representation that guidance steers away from


class DistillationPhase(LoraObjective):
    part = DENOISER
    network: Denoiser
    starts: Tensor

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
        starts = random_starts(recipe.start_pair_count, spec.latent.dims)
        self.register_buffer(STARTS_KEY, starts.to(denoiser.proj_out.weight.device))

    def trained_weights(self) -> dict[str, Tensor]:
        return super().trained_weights() | {STARTS_KEY: self.starts}

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        if len(self.starts):
            count = _START_UPDATES_PER_EXAMPLE * batch_size
            update_starts(self.starts, self.plan, *self._student_and_teacher(count), count)
        return {"distil": self.step_loss(batch_size, random.randrange(len(self.plan.steps)))}

    def step_loss(self, batch_size: int, step_index: int) -> Tensor:
        plan, (student, teacher) = self.plan, self._student_and_teacher(batch_size)
        step, next_step = (*plan.steps, _CLEAN)[step_index : step_index + 2]
        with torch.no_grad():
            latents = plan.walk(
                student, self._first_latents(batch_size), plan.steps[: step_index + 1]
            )
            teacher_steps = (*self._teacher_steps(step, next_step), next_step)
            reached = plan.walk(teacher, latents, teacher_steps)
            target = plan.implied_estimate(latents, step, reached, next_step)
        return F.mse_loss(student(latents, step), target)

    def _first_latents(self, count: int) -> Tensor:
        latents = torch.randn(count, *self.spec.latent.dims).to(self.starts.device)
        if len(starts := self.starts.flatten(0, 1)):
            start_count = count - int(count * _PLAIN_NOISE_SHARE)
            chosen = starts[torch.randint(len(starts), (start_count,))]
            latents[:start_count] = jittered(chosen, latents[:start_count])
        return latents

    def _student_and_teacher(self, shot_count: int) -> tuple[Denoise, Denoise]:
        """Returns both networks, conditioned on the same random shots."""
        shot_indices, (teacher,) = torch.randint(len(self.shots.flows), (shot_count,)), self.teacher
        return (
            self._denoise_with(self.network, shot_indices),
            self._denoise_with(teacher, shot_indices),
        )

    def _teacher_steps(self, step: SamplingStep, next_step: SamplingStep) -> list[SamplingStep]:
        """The steps are closest where the noise is highest, since the layout is settled there."""
        count, span = self.recipe.teacher_step_count, step.timestep - next_step.timestep
        timesteps = [int(step.timestep - span * (index / count) ** 2) for index in range(count)]
        return custom_schedule(timesteps, self.guidance)

    def _denoise_with(self, network: Denoiser, shot_indices: Tensor) -> Denoise:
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
