"""`animegamer train control` trains a control model for a world."""

from argparse import Namespace

from tqdm import tqdm

from ..files import digest, fingerprint
from ..play.local import LocalRuntime
from ..story.clip_table import TABLE_FILE
from ..training.character.run import make_accelerator
from ..training.control.examples import encode_examples, read_steered_scenes
from ..training.control.run import ControlJob, control_budget, train_control
from ..training.dataset import Dataset
from ..weights.control import CONTROL_FILE
from .devices import end_training
from .options import open_world, work_folder
from .progress_bars import ProgressBars
from .report import Report


def run(options: Namespace) -> Report:
    world, out_path = open_world(options), options.out.absolute()
    dataset = Dataset(options.dataset, world.spec)
    files = [TABLE_FILE, *(file for row in dataset.rows for file in (row.clip, *row.guides))]
    footage_fingerprint = digest([fingerprint(dataset.folder / file) for file in files])
    budget = control_budget(world, options.steps, options.batch)
    job = ControlJob(
        world, footage_fingerprint, budget, out_path, work_folder(options), options.seed
    )
    accelerator = make_accelerator(options.mixed_precision)
    scenes = tqdm(
        read_steered_scenes(dataset),
        "Encoding",
        len(dataset.labelled_row_indices),
        leave=False,
        disable=None,
    )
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
