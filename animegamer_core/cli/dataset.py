"""The `animegamer dataset` command, which cuts footage into labelled clips."""

from argparse import Namespace
from dataclasses import asdict

from ..footage.dataset_builder import DatasetOptions, make_dataset
from ..footage.record import CONTACT_SHEET_FILE
from ..script.shot_list import MAX_BYTES
from ..script.text_files import read_text
from ..story.clip_table import TABLE_FILE
from .devices import chosen_device
from .options import open_world
from .progress_bars import ProgressBars
from .report import Report


def run(options: Namespace) -> Report:
    out_dir = options.out.absolute()
    label_text = read_text(options.labels, MAX_BYTES).text if options.labels else ""
    device, guides = chosen_device(options), tuple(dict.fromkeys(options.guides))
    dataset_options = DatasetOptions(
        options.place or options.name,
        label_text,
        options.labeller,
        options.fit,
        device,
        options.keys,
        guides,
        is_place=options.place is not None,
    )
    with ProgressBars() as progress:
        record = make_dataset(
            open_world(options), options.footage.absolute(), out_dir, dataset_options, progress
        )
    return Report(
        {
            "table": str(out_dir / TABLE_FILE),
            "sheet": str(out_dir / CONTACT_SHEET_FILE),
            "clips": [asdict(clip) for clip in record.clips],
            "dropped": [asdict(span) for span in record.dropped],
            "cuts": record.cuts,
            "remarks": record.remarks,
        },
        [
            *record.summary(),
            f"Check the clips and their labels in {out_dir / CONTACT_SHEET_FILE}, and correct any "
            f"wrong label in {out_dir / TABLE_FILE}.",
        ],
    )
