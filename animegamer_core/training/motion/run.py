"""Trains a motion model, and writes its file."""

from dataclasses import asdict
from pathlib import Path

import torch
from accelerate import Accelerator

from ...errors import AnimeGamerError
from ...files import digest
from ...progress import Progress
from ...weights.motion import MOTION_FILE_FORMAT, MotionMetadata, MotionModel
from ...weights.sentence_encoder import SentenceEncoder
from ..recipe import TrainingBudget
from ..trainer import Checkpoint, run_phase
from .library import MotionLibrary
from .phase import MotionPhase
from .windows import WindowSampler

LEARNING_RATE, FINE_TUNING_LEARNING_RATE = 2.5e-3, 1e-3
_MIN_SHARE_OF_REACH = 0.4  # Under this share of its action's usual reach, a take stands still.


def train_motion(
    library: MotionLibrary,
    base: MotionModel | None,
    budget: TrainingBudget,
    seed: int,
    out_path: Path,
    work_folder: Path,
    accelerator: Accelerator,
    progress: Progress,
    save_interval_seconds: float,
) -> float:
    """Trains a motion model, or fine-tunes `base`, saves it, and returns its final loss."""
    if base and base.metadata.skeleton.names != library.skeleton.names:
        raise AnimeGamerError(
            "The BVH files have other joints than the model in --base. Give files with that "
            "model's skeleton, or leave --base out."
        )
    run_id = digest(library.fingerprint, asdict(budget), seed, base and base.metadata.run)
    MOTION_FILE_FORMAT.check_output(out_path, run_id)
    torch.manual_seed(seed)
    sentence_encoder = SentenceEncoder()
    phase = MotionPhase(library, sentence_encoder, base.network if base else None)
    checkpoint = Checkpoint(work_folder / run_id / "motion.safetensors")

    def report(step: int, _losses: object) -> None:
        progress("Training", step, budget.steps)

    run_phase(phase, budget, checkpoint, accelerator, save_interval_seconds, report, run_id)
    metadata = MotionMetadata(
        skeleton=library.skeleton,
        size=phase.network.size,
        credit=library.notes.credit,
        actions=library.actions,
        styles=library.styles,
        held_out=library.held_out,
        phrases=library.phrases,
        run=run_id,
        min_reach=_min_reach_by_action(phase.window_sampler),
    )
    if accelerator.is_main_process:
        MotionModel(metadata, phase.network, sentence_encoder(list(metadata.phrases))).save(
            out_path
        )
    return checkpoint.final_loss


def _min_reach_by_action(window_sampler: WindowSampler) -> dict[str, float]:
    return {
        action: round(_MIN_SHARE_OF_REACH * float(reaches.median()), 3)
        for action, reaches in window_sampler.reaches_by_action().items()
    }
