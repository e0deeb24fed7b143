"""`animegamer train character` and `train place` train LoRAs on a dataset."""

from argparse import Namespace

from ..training.character.job import CharacterJob
from ..training.character.plan import default_plan
from ..training.character.run import (
    SAMPLES_FOLDER,
    TrainingCallbacks,
    make_accelerator,
    train_character,
)
from .devices import end_training
from .options import open_world, work_folder
from .progress_bars import ProgressBars
from .report import Report


def run(options: Namespace) -> Report:
    world, out_path = open_world(options), options.out.absolute()
    work_dir, is_place = work_folder(options), options.kind == "place"
    plan = default_plan(world, options.decoder_only, is_place).with_overrides(
        options.steps, options.rank
    )
    job = CharacterJob.read(world, options.dataset, options.name, plan, options.seed, is_place)
    accelerator = make_accelerator(options.mixed_precision)
    with ProgressBars(enabled=accelerator.is_main_process) as bars:
        training_result = train_character(
            job, out_path, work_dir, accelerator, TrainingCallbacks(bars), options.save_every
        )
    end_training(accelerator)
    plot_path, samples_folder = training_result.plot, training_result.folder / SAMPLES_FOLDER
    return Report(
        {
            options.kind: str(out_path),
            "name": job.cast.name,
            "clips": len(job.cast.instructions),
            "processes": accelerator.num_processes,
            "losses": training_result.losses,
            "plot": str(plot_path),
            "samples": list(map(str, sorted(samples_folder.glob("*.mp4")))),
        },
        [
            f"{job.cast.name} is in {out_path}, trained on {len(job.cast.instructions)} clips.",
            f"The loss plot, sample clips and checkpoints are in {training_result.folder}.",
        ],
    )
