"""Takes a character through its phases, and writes its file."""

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
from ...weights.lora.character import load_character, save_character, trained_in
from ...weights.parts import PREDICTOR
from ..trainer import Checkpoint, run_phase
from .adapters import Adapting, updates_in
from .codec_phase import ColoursPhase, redraw
from .decoder_phases import DecoderPhase
from .job import Job
from .loss_plot import LossPlot
from .memory import check_fits
from .predictor_phase import PredictorPhase
from .studio import Studio

A = TypeVar("A", bound=Adapting)

PLOT_FILE, SAMPLES_FOLDER, DRAFT_FILE = "loss.png", "samples", "so far.safetensors"
_LOOKS = 4  # at the plot and a sample clip, in each phase
_FEWEST_STEPS_PER_LOOK = 50


@dataclass(frozen=True)
class Trained:
    folder: Path  # with the checkpoints, the plot and the samples
    losses: dict[str, float]  # the mean of each phase's last half

    @property
    def plot(self) -> Path:
        return self.folder / PLOT_FILE


@dataclass(frozen=True)
class Watcher:
    progress: Progress
    sample: Callable[[Pixels], None] = lambda frames: None


def accelerator_for(mixed_precision: str | None, cpu: bool = False) -> Accelerator:
    """Half precision by default on an NVIDIA GPU."""
    if mixed_precision is None and torch.cuda.is_available() and not cpu:
        mixed_precision = "bf16" if has_bfloat16(torch.device("cuda")) else "fp16"
    if cpu or not torch.cuda.is_available():
        return Accelerator(mixed_precision=mixed_precision, cpu=cpu)
    patience = InitProcessGroupKwargs(timeout=timedelta(hours=6))  # while the first GPU encodes
    return Accelerator(mixed_precision=mixed_precision, kwargs_handlers=[patience])


def train_character(
    job: Job, out: Path, work: Path, accelerator: Accelerator, watcher: Watcher, save_seconds: float
) -> Trained:
    if out.suffix != ".safetensors":
        raise AnimeGamerError(f"A character can't be saved as {out.name}. End it in .safetensors.")
    if out.exists() and trained_in(out) != job.id:
        raise AnimeGamerError(f"{out} holds another character. Choose another name, or delete it.")
    if accelerator.device.type == "cuda":
        check_fits(job.world.spec, job.plan, torch.cuda.mem_get_info(accelerator.device)[1])
    studio = Studio(job, work / job.id, accelerator.device, watcher.progress)
    with accelerator.main_process_first():
        _ = studio.footage, studio.mirrored, studio.rehearsal
    coach = _Coach(studio, accelerator, watcher, save_seconds)
    coach.train_all()
    if accelerator.is_main_process and not out.exists():
        coach.save(out)
    losses = {name: fmean(each[len(each) // 2 :]) for name, each in coach.plot.losses.items()}
    return Trained(studio.folder, losses)


class _Coach:
    """Holds only what has been learnt, so that each network leaves memory with its phase."""

    def __init__(
        self, studio: Studio, accelerator: Accelerator, watcher: Watcher, save_seconds: float
    ) -> None:
        self.studio, self.job, self.accelerator = studio, studio.job, accelerator
        self.watcher, self.save_seconds = watcher, save_seconds
        self.plot = LossPlot({name: budget.steps for name, budget in self.job.plan.phases.items()})
        self.learnt: dict[str, dict[str, Tensor]] = {}  # by part

    def train_all(self) -> None:
        phases = self.job.plan.phases
        decoder: Callable[[Studio], DecoderPhase] = DecoderPhase
        if "colours" in phases:
            self._train("colours", ColoursPhase)
        self._train("decoder", decoder)
        if "predictor" in phases:
            self._train("predictor", PredictorPhase)
            guessed = self._kept("guessed", lambda: self._so_far(PredictorPhase).guessed_shots())
            self._train("adapt", decoder := partial(DecoderPhase, guessed=guessed))
        if "polish" in phases:
            redrawn = self._kept("redrawn", lambda: redraw(self._so_far(decoder)))
            self._train("polish", partial(ColoursPhase, redrawn=redrawn))
        if self.accelerator.is_main_process:
            self.plot.save(self.studio.folder / PLOT_FILE)

    def save(self, path: Path) -> None:
        updates = {part: updates_in(learnt) for part, learnt in self.learnt.items()}
        save_character(path, self.job.cast.name, self.job.world.spec, updates, self.job.id)

    def _so_far(self, phase: Callable[[Studio], A]) -> A:
        gc.collect()  # the last network, before the next is loaded
        torch.manual_seed(self.job.seed)
        objective = phase(self.studio)
        if learnt := self.learnt.get(objective.part.name):
            objective.restore(learnt)
        return objective

    def _kept(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        with self.accelerator.main_process_first():
            return self.studio.saved(name, lambda _: {name: compute()})[name]

    def _train(self, name: str, phase: Callable[[Studio], Adapting]) -> None:
        objective, budget = self._so_far(phase), self.job.plan.phases[name]
        checkpoint = Checkpoint(self.studio.folder / f"{name}.safetensors")
        every = max(budget.steps // _LOOKS, _FEWEST_STEPS_PER_LOOK)
        self.plot.losses[name] = checkpoint.losses

        def report(step: int, _losses: object) -> None:
            self.watcher.progress(f"Training: {name}", step, budget.steps)
            if self.accelerator.is_main_process and (budget.steps - step) % every == 0:
                self._note(objective)
                self.plot.save(self.studio.folder / PLOT_FILE)
                if objective.part is not PREDICTOR:  # which leaves no room for the denoiser
                    self._sample(f"{list(self.plot.steps).index(name) + 1} {name} {step:05}")

        if checkpoint.step >= budget.steps:
            checkpoint.restore_weights(objective)
        else:
            seed = digest(name, self.job.seed)
            run_phase(
                objective, budget, checkpoint, self.accelerator, self.save_seconds, report, seed
            )
        self._note(objective)

    def _note(self, objective: Adapting) -> None:
        learnt = objective.learnt().items()
        self.learnt[objective.part.name] = {key: value.cpu().clone() for key, value in learnt}

    def _sample(self, title: str) -> None:
        """The first clip's shot, drawn from a file just as it will be in play."""
        studio, footage = self.studio, self.studio.footage
        self.save(draft := studio.folder / DRAFT_FILE)
        world = self.job.world.with_character(load_character(draft, self.job.world.spec))
        shot, runtime = (
            world.shot(footage.shots[0], (self.job.cast.name,)),
            LocalRuntime(studio.device),
        )
        conditions = motion_conditions(world, shot, footage.states[0][0], runtime)
        frames = draw_frames(world, conditions, 0, "draft", runtime)
        write_clip(world, frames, studio.folder / SAMPLES_FOLDER / f"{title}.mp4")
        self.watcher.sample(frames)
