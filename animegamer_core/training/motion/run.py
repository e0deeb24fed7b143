"""Trains a motion model, and writes its file."""

from dataclasses import asdict
from pathlib import Path

import torch
from accelerate import Accelerator

from ...files import digest
from ...progress import Progress
from ...weights.motion import MOTION_MODELS, About, MotionModel
from ...weights.sentences import SentenceEncoder
from ..recipe import Budget
from ..trainer import Checkpoint, run_phase
from .library import Library
from .phase import MotionPhase

LEARNING_RATE = 2.5e-3


def train_motion(
    library: Library,
    budget: Budget,
    seed: int,
    out: Path,
    work: Path,
    accelerator: Accelerator,
    progress: Progress,
    save_seconds: float,
) -> float:
    """Gives its final loss."""
    run = digest(library.fingerprint, asdict(budget), seed)
    MOTION_MODELS.check_output(out, run)
    torch.manual_seed(seed)
    encoder = SentenceEncoder()
    phase, checkpoint = MotionPhase(library, encoder), Checkpoint(work / run / "motion.safetensors")

    def report(step: int, _losses: object) -> None:
        progress("Training", step, budget.steps)

    run_phase(phase, budget, checkpoint, accelerator, save_seconds, report, run)
    about = About(
        skeleton=library.skeleton,
        size=phase.network.size,
        credit=library.notes.credit,
        actions=library.actions,
        styles=library.styles,
        held_out=library.held_out,
        phrases=library.phrases,
        run=run,
    )
    if accelerator.is_main_process:
        MotionModel(about, phase.network, encoder(list(about.phrases))).save(out)
    return checkpoint.final_loss
