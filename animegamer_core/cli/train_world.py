"""`animegamer train world` trains a whole world on a dataset."""

from argparse import Namespace
from pathlib import Path

from ..training.world import train_world
from .report import Report


def run(options: Namespace) -> Report:
    out_dir: Path = options.out.absolute()
    work_dir: Path = options.work or out_dir.with_name(f"{out_dir.name}.work")
    world = train_world(
        options.dataset,
        out_dir,
        work_dir,
        options.phase,
        options.mixed_precision,
        options.save_every,
    )
    outcome = (
        f"The world is in {out_dir}."
        if world
        else (
            "The phases that you named are trained. Run the command without --phase to finish the "
            "world."
        )
    )
    return Report(
        {"world": str(out_dir) if world else None, "work": str(work_dir)},
        [outcome, f"Checkpoints are in {work_dir}."],
    )
