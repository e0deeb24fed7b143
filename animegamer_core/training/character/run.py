"""Runs a character's or a place's training phases, which plan.py describes, and writes its file."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TypeVar

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch import Tensor

from ...errors import AnimeGamerError
from ...files import digest
from ...media.pictures import Pixels
from ...play.decode import draw_frames, motion_conditions, write_clip
from ...play.local import LocalRuntime
from ...play.runtime import has_bfloat16
from ...progress import Progress
from ...weights.lora.character_file import load_character, training_run_id
from ...weights.lora.saving import save_character, save_place
from ...weights.parts import PREDICTOR
from ..adapters import LoraObjective, lora_updates
from ..trainer import Checkpoint, run_phase
from .codec_phase import CharacterCodecPhase, redraw_footage
from .denoiser_phases import CharacterDenoiserPhase
from .job import CharacterJob
from .loss_plot import LossPlot
from .memory import check_fits
from .place_data import PlaceTrainingData
from .predictor_phase import CharacterPredictorPhase
from .training_data import CharacterTrainingData

ObjectiveT = TypeVar("ObjectiveT", bound=LoraObjective)

PLOT_FILE, SAMPLES_FOLDER, DRAFT_FILE = "loss.png", "samples", "so far.safetensors"
_PREVIEWS_PER_PHASE = 4  # Each preview updates the loss plot and draws a sample clip.
_MIN_STEPS_PER_PREVIEW = 50


@dataclass(frozen=True)
class CharacterTrainingResult:
    folder: Path  # holds the checkpoints, the plot and the samples
    losses: dict[str, float]  # each phase's mean loss over the last half of its steps

    @property
    def plot(self) -> Path:
        return self.folder / PLOT_FILE


@dataclass(frozen=True)
class TrainingCallbacks:
    progress: Progress
    show_sample: Callable[[Pixels], None] = lambda frames: None


def make_accelerator(mixed_precision: str | None, cpu: bool = False) -> Accelerator:
    """Makes an Accelerator, which by default uses half precision on an NVIDIA GPU."""
    if mixed_precision is None and torch.cuda.is_available() and not cpu:
        mixed_precision = "bf16" if has_bfloat16(torch.device("cuda")) else "fp16"
    if cpu or not torch.cuda.is_available():
        return Accelerator(mixed_precision=mixed_precision, cpu=cpu)
    # The other processes wait while the first encodes the dataset.
    long_timeout = InitProcessGroupKwargs(timeout=timedelta(hours=6))
    return Accelerator(mixed_precision=mixed_precision, kwargs_handlers=[long_timeout])


def train_character(
    job: CharacterJob,
    out_path: Path,
    work_folder: Path,
    accelerator: Accelerator,
    callbacks: TrainingCallbacks,
    save_interval_seconds: float,
) -> CharacterTrainingResult:
    kind = "place" if job.is_place else "character"
    if out_path.suffix != ".safetensors":
        raise AnimeGamerError(
            f"A {kind} can't be saved as {out_path.name}. End it in .safetensors."
        )
    if out_path.exists() and training_run_id(out_path) != job.id:
        raise AnimeGamerError(
            f"{out_path} holds another {kind}. Choose another name, or delete it."
        )
    if accelerator.device.type == "cuda":
        check_fits(job.world.spec, job.plan, torch.cuda.mem_get_info(accelerator.device)[1])
    uses_stand_in = job.is_place and job.world.spec.vocabulary
    training_data = (PlaceTrainingData if uses_stand_in else CharacterTrainingData)(
        job, work_folder / job.id, accelerator.device, callbacks.progress
    )
    with accelerator.main_process_first():
        _ = training_data.footage, training_data.mirrored_clips, training_data.replay
    trainer = _CharacterTrainer(training_data, accelerator, callbacks, save_interval_seconds)
    trainer.train_all()
    if accelerator.is_main_process and not out_path.exists():
        trainer.save(out_path)
    losses = {
        name: fmean(values[len(values) // 2 :])
        for name, values in trainer.plot.losses_by_phase.items()
    }
    return CharacterTrainingResult(training_data.folder, losses)


class _CharacterTrainer:
    """Runs a character's phases, keeping only LoRA weights so that each network can be freed."""

    def __init__(
        self,
        training_data: CharacterTrainingData,
        accelerator: Accelerator,
        callbacks: TrainingCallbacks,
        save_interval_seconds: float,
    ) -> None:
        self.training_data = training_data
        self.job = training_data.job
        self.accelerator = accelerator
        self.callbacks, self.save_interval_seconds = callbacks, save_interval_seconds
        self.plot = LossPlot({name: budget.steps for name, budget in self.job.plan.phases.items()})
        self.trained_weights: dict[str, dict[str, Tensor]] = {}  # by the name of the part

    def train_all(self) -> None:
        phases = self.job.plan.phases
        make_denoiser_phase: Callable[[CharacterTrainingData], CharacterDenoiserPhase] = (
            CharacterDenoiserPhase
        )
        if "colours" in phases:
            self._train_phase("colours", CharacterCodecPhase)
        self._train_phase("decoder", make_denoiser_phase)
        if "predictor" in phases:
            self._train_phase("predictor", CharacterPredictorPhase)
            predicted_representations = self._cached_tensor(
                "guessed",
                lambda: self._build_objective(CharacterPredictorPhase).predicted_representations(),
            )
            self._train_phase(
                "adapt",
                make_denoiser_phase := partial(
                    CharacterDenoiserPhase, predicted_representations=predicted_representations
                ),
            )
        if "polish" in phases:
            redrawn_latents = self._cached_tensor(
                "redrawn", lambda: redraw_footage(self._build_objective(make_denoiser_phase))
            )
            self._train_phase(
                "polish", partial(CharacterCodecPhase, redrawn_latents=redrawn_latents)
            )
        if self.accelerator.is_main_process:
            self.plot.save(self.training_data.folder / PLOT_FILE)

    def save(self, path: Path) -> None:
        updates = {
            part_name: lora_updates(weights) for part_name, weights in self.trained_weights.items()
        }
        job, training_data = self.job, self.training_data
        contents = job.cast.name, job.world.spec, updates, job.id
        if job.is_place:
            save_place(path, *contents, training_data.stand_in, training_data.backdrops)
        else:
            save_character(path, *contents)

    def _build_objective(
        self, make_objective: Callable[[CharacterTrainingData], ObjectiveT]
    ) -> ObjectiveT:
        gc.collect()  # Free the last phase's network before the next is loaded.
        torch.manual_seed(self.job.seed)
        objective = make_objective(self.training_data)
        if weights := self.trained_weights.get(objective.part.name):
            objective.restore(weights)
        return objective

    def _cached_tensor(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        with self.accelerator.main_process_first():
            return self.training_data.cached(name, lambda _: {name: compute()})[name]

    def _train_phase(
        self, phase_name: str, make_objective: Callable[[CharacterTrainingData], LoraObjective]
    ) -> None:
        objective, budget = self._build_objective(make_objective), self.job.plan.phases[phase_name]
        checkpoint = Checkpoint(self.training_data.folder / f"{phase_name}.safetensors")
        preview_interval = max(budget.steps // _PREVIEWS_PER_PHASE, _MIN_STEPS_PER_PREVIEW)
        self.plot.losses_by_phase[phase_name] = checkpoint.losses
        phase_names = list(self.job.plan.phases)
        phase_number = phase_names.index(phase_name) + 1
        activity = f"Training, phase {phase_number} of {len(phase_names)} ({phase_name})"

        def report(step: int, _losses: object) -> None:
            self.callbacks.progress(activity, step, budget.steps)
            if self.accelerator.is_main_process and (budget.steps - step) % preview_interval == 0:
                self._keep_weights(objective)
                self.plot.save(self.training_data.folder / PLOT_FILE)
                # While the predictor is loaded, there is no memory for drawing a sample.
                if objective.part is not PREDICTOR:
                    self._write_sample(f"{phase_number} {phase_name} {step:05}")

        if checkpoint.step >= budget.steps:
            checkpoint.restore_weights(objective)
        else:
            seed = digest(phase_name, self.job.seed)
            run_phase(
                objective,
                budget,
                checkpoint,
                self.accelerator,
                self.save_interval_seconds,
                report,
                seed,
            )
        self._keep_weights(objective)

    def _keep_weights(self, objective: LoraObjective) -> None:
        weights = objective.trained_weights().items()
        self.trained_weights[objective.part.name] = {
            weight_name: value.cpu().clone() for weight_name, value in weights
        }

    def _write_sample(self, title: str) -> None:
        """Draws the first clip with the LoRA so far, loaded from a file as it is in play."""
        training_data, footage = self.training_data, self.training_data.footage
        self.save(draft_path := training_data.folder / DRAFT_FILE)
        world = self.job.world.with_character(load_character(draft_path, self.job.world))
        name = self.job.cast.name
        cast, background = ((), name) if self.job.is_place else ((name,), "")
        representation = world.shot_representation(footage.representations[0], cast, background)
        runtime = LocalRuntime(training_data.device)
        conditions = motion_conditions(
            world, representation, footage.motion_level_and_changes[0][0], runtime
        )
        frames = draw_frames(world, conditions, 0, "draft", runtime)
        write_clip(world, frames, training_data.folder / SAMPLES_FOLDER / f"{title}.mp4")
        self.callbacks.show_sample(frames)
