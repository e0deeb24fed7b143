"""`animegamer train motion` trains a motion model on a folder of BVH files."""

from argparse import Namespace

from ..errors import listed
from ..training.character.run import make_accelerator
from ..training.motion.library import MotionLibrary
from ..training.motion.run import FINE_TUNING_LEARNING_RATE, LEARNING_RATE, train_motion
from ..training.recipe import TrainingBudget
from ..weights.motion import MotionModel
from .devices import end_training
from .options import work_folder
from .progress_bars import ProgressBars
from .report import Report


def run(options: Namespace) -> Report:
    out_path, accelerator = options.out.absolute(), make_accelerator(options.mixed_precision)
    work_dir = work_folder(options)
    base = MotionModel.open(options.base) if options.base else None
    learning_rate = FINE_TUNING_LEARNING_RATE if base else LEARNING_RATE
    budget = TrainingBudget(options.steps, options.batch, learning_rate)
    with ProgressBars(enabled=accelerator.is_main_process) as bars:
        library = MotionLibrary.read(options.dataset, bars)
        loss = train_motion(
            library,
            base,
            budget,
            options.seed,
            out_path,
            work_dir,
            accelerator,
            bars,
            options.save_every,
        )
    end_training(accelerator)
    clip_count, held_out_pairs = len(library.split(held_out=False)), library.held_out
    return Report(
        {"model": str(out_path), "clips": clip_count, "held_out": held_out_pairs, "loss": loss},
        [
            f"The motion model is in {out_path}, "
            f"trained on {clip_count} of {len(library.clips)} clips.",
            f"Actions: {listed(library.actions, 50)}.",
            f"Styles: {listed(filter(None, library.styles), 50) or 'none'}.",
        ],
    )
