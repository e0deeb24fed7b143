"""`animegamer train live` trains a live model for a world."""

from argparse import Namespace

from ..errors import AnimeGamerError
from ..play.local import LocalRuntime
from ..story.clip_table import TABLE_FILE
from ..training.character.run import make_accelerator
from ..training.dataset import Dataset
from ..training.live.examples import encode_examples
from ..training.live.run import LiveJob, live_size, train_live
from ..training.steered_clips import read_steered_scenes
from ..weights.live import LIVE_FILE
from .devices import end_training
from .options import open_world, work_folder
from .progress_bars import ProgressBars, encoding_bar
from .report import Report


def run(options: Namespace) -> Report:
    world, out_path = open_world(options), options.out.absolute()
    dataset = Dataset(options.dataset, world.spec)
    if not any(row.keys or row.event for row in dataset.rows):
        raise AnimeGamerError(
            f"No clip in {dataset.folder / TABLE_FILE} has keyboard keys or an event, so a live "
            "model would have nothing to obey. Make the dataset with --keys, or fill in its 'keys' "
            "column."
        )
    size = live_size(world.spec, options.width, options.pairs)
    job = LiveJob(
        world,
        dataset.steering_fingerprint,
        size,
        options.steps,
        options.batch,
        out_path,
        work_folder(options),
        options.seed,
    )
    accelerator = make_accelerator(options.mixed_precision)
    scenes = encoding_bar(read_steered_scenes(dataset), len(dataset.labelled_row_indices))
    examples = encode_examples(world, scenes, size.text_tokens, LocalRuntime(accelerator.device))
    with ProgressBars(enabled=accelerator.is_main_process) as bars:
        losses = train_live(job, examples, accelerator, bars, options.save_every)
    end_training(accelerator)
    return Report(
        {"live": str(out_path), "clips": len(examples), "losses": losses},
        [
            f"The live model is in {out_path}, trained on {len(examples)} clips.",
            f"Copy it into the world's folder as {LIVE_FILE}, and live play will use it.",
        ],
    )
