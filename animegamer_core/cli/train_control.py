"""`animegamer train control` trains a control model for a world."""

from argparse import Namespace

from ..play.local import LocalRuntime
from ..training.character.run import make_accelerator
from ..training.control.examples import encode_examples
from ..training.control.run import ControlJob, control_budget, train_control
from ..training.dataset import Dataset
from ..training.steered_clips import read_steered_scenes
from ..weights.control import CONTROL_FILE
from .devices import end_training
from .options import open_world, work_folder
from .progress_bars import ProgressBars, encoding_bar
from .report import Report


def run(options: Namespace) -> Report:
    world, out_path = open_world(options), options.out.absolute()
    dataset = Dataset(options.dataset, world.spec)
    budget = control_budget(world, options.steps, options.batch)
    job = ControlJob(
        world, dataset.steering_fingerprint, budget, out_path, work_folder(options), options.seed
    )
    accelerator = make_accelerator(options.mixed_precision)
    scenes = encoding_bar(read_steered_scenes(dataset), len(dataset.labelled_row_indices))
    examples = encode_examples(world, scenes, LocalRuntime(accelerator.device))
    with ProgressBars(enabled=accelerator.is_main_process) as bars:
        loss = train_control(job, examples, accelerator, bars, options.save_every)
    end_training(accelerator)
    return Report(
        {"control": str(out_path), "clips": len(examples), "loss": loss},
        [
            f"The control model is in {out_path}, trained on {len(examples)} clips.",
            f"Copy it into the world's folder as {CONTROL_FILE} to make it that world's own.",
        ],
    )
