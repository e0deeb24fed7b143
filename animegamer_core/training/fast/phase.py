"""Teaches a LoRA to draw in a few steps. The teacher is the same denoiser without the LoRA."""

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
# The teacher corrects a clip by denoising it with no noise added, so that it keeps its layout.
_CORRECTION_TIMESTEPS = (650, 650, 450)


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
        self.correction_steps = custom_schedule(_CORRECTION_TIMESTEPS, self.guidance)
        self.plan = DistilledPlan(steps, noise_share=recipe.noise_share)

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        if self.recipe.corrects_blends:
            return {
                "correction": self.correction_loss(batch_size),
                "anchor": self.anchor_loss(-(-batch_size * 2 // 3)),
            }
        step_index = random.randrange(len(self.plan.steps))
        return {"trajectory": self.trajectory_loss(batch_size, step_index)}

    def trajectory_loss(self, batch_size: int, step_index: int) -> Tensor:
        """Progressive distillation (Salimans and Ho, 2022), from where the student itself gets to.

        One step of the student should end where several guided steps of the teacher do.
        """
        plan, (noise, shot_indices) = self.plan, self._draw_examples(batch_size)
        student, teacher = self._student_and_teacher(shot_indices)
        step, next_step = (*plan.steps, _CLEAN)[step_index : step_index + 2]
        with torch.no_grad():
            latents = plan.walk(student, noise, plan.steps[: step_index + 1])
            teacher_steps = (*self._teacher_steps(step, next_step), next_step)
            reached = plan.walk(teacher, latents, teacher_steps)
            target = plan.implied_estimate(latents, step, reached, next_step)
        return F.mse_loss(student(latents, step), target)

    def correction_loss(self, batch_size: int) -> Tensor:
        """Moves the student's worst clips to the teacher's corrections of them, through all steps.

        Noise that lies between two layouts gives a blend of both. The trajectory loss leaves that
        blend, since it is the best guess at the teacher's choice. This loss takes either layout.
        """
        first_step, *later_steps = self.correction_steps
        noise, shot_indices = self._draw_examples(3 * batch_size)
        with torch.no_grad():
            student, teacher = self._student_and_teacher(shot_indices)
            corrected, errors = _corrected(
                teacher, self.plan.sample_from(student, noise), first_step
            )
            worst = errors.topk(batch_size).indices
            student, teacher = self._student_and_teacher(shot_indices[worst.cpu()])
            corrected = corrected[worst]
            for step in later_steps:
                corrected, _ = _corrected(teacher, corrected, step)
        return F.mse_loss(self.plan.sample_from(student, noise[worst]), corrected)

    def anchor_loss(self, batch_size: int) -> Tensor:
        """Holds the student to the clips that the teacher draws cleanly in the same few steps.

        Without this, the student avoids blends by always drawing the same layout.
        """
        noise, shot_indices = self._draw_examples(-(-batch_size * 3 // 2))
        with torch.no_grad():
            _, teacher = self._student_and_teacher(shot_indices)
            clips = self.plan.sample_from(teacher, noise)
            corrected, errors = _corrected(teacher, clips, self.correction_steps[0])
            best = errors.topk(batch_size, largest=False).indices
        student, _ = self._student_and_teacher(shot_indices[best.cpu()])
        return F.mse_loss(self.plan.sample_from(student, noise[best]), corrected[best])

    def _draw_examples(self, count: int) -> tuple[Tensor, Tensor]:
        """Returns noise, and the index of a shot for each sample of it."""
        noise = torch.randn(count, *self.spec.latent.dims).to(self.network.proj_out.weight.device)
        return noise, torch.randint(len(self.shots.flows), (count,))

    def _student_and_teacher(self, shot_indices: Tensor) -> tuple[Denoise, Denoise]:
        (teacher,) = self.teacher
        return self._denoise_with(self.network, shot_indices), self._denoise_with(
            teacher, shot_indices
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


def _corrected(teacher: Denoise, clips: Tensor, step: SamplingStep) -> tuple[Tensor, Tensor]:
    """Returns the teacher's correction of each clip, and how large it is."""
    corrected = teacher(step.signal * clips, step)
    return corrected, (corrected - clips).square().flatten(1).mean(1)
