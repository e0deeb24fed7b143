"""Trains a control model, and writes its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from accelerate import Accelerator

from ...files import digest
from ...progress import Progress
from ...weights.control import ControlMetadata
from ...weights.control_network import CONTROL_FILE_FORMAT, save_control
from ...weights.world import World
from ..recipe import TrainingBudget
from ..steered_clips import trained_steering
from ..trainer import Checkpoint, run_phase
from .examples import ControlExample
from .phase import ControlPhase


@dataclass(frozen=True)
class ControlJob:
    world: World
    footage_fingerprint: str
    budget: TrainingBudget
    out_path: Path
    work_folder: Path
    seed: int = 0

    def __post_init__(self) -> None:
        CONTROL_FILE_FORMAT.check_output(self.out_path, self.id)

    @property
    def id(self) -> str:
        return digest(
            self.world.fingerprint, self.footage_fingerprint, asdict(self.budget), self.seed
        )


def control_budget(world: World, step_count: int, batch_size: int) -> TrainingBudget:
    """Returns a budget whose learning rate, tuned on the starter, falls as the network widens."""
    return TrainingBudget(step_count, batch_size, 3e-3 * min(192 / world.spec.shot.width, 1))


def train_control(
    job: ControlJob,
    examples: Sequence[ControlExample],
    accelerator: Accelerator,
    progress: Progress,
    save_interval_seconds: float = 60,
) -> float:
    """Trains a control model, saves it, and returns its final loss."""
    torch.manual_seed(job.seed)
    phase, step_count = ControlPhase(job.world, examples, accelerator.device), job.budget.steps
    checkpoint = Checkpoint(job.work_folder / job.id / "control.safetensors")

    def report(step: int, _losses: object) -> None:
        progress("Training", step, step_count)

    run_phase(phase, job.budget, checkpoint, accelerator, save_interval_seconds, report, job.id)
    if accelerator.is_main_process:
        steering = trained_steering(job.world.spec, examples, job.id)
        is_guided = any(example.guides for example in examples)
        metadata = ControlMetadata(**vars(steering), guided=is_guided)
        save_control(job.out_path, phase.branch, metadata)
    return checkpoint.final_loss
