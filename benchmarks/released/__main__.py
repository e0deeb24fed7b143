"""Speed and memory at the released size, with random weights and no download.

From the repository's root: python -m benchmarks.released
On a GPU it writes 18 GB in --scratch, and deletes them when it is done.
"""

import argparse
import gc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from animegamer_core.play.local import LocalRuntime

from . import denoiser, distillation, memory, predictor
from .worlds import random_world, released_spec

_SECTIONS = ("work", "memory", "denoiser", "predictor", "distillation")
_CPU_LAYERS = 2


def figures(options: argparse.Namespace, scratch: Path) -> Iterator[tuple[str, str]]:
    device, wanted = (
        torch.device(options.device or LocalRuntime().device),
        options.only or _SECTIONS,
    )
    on_cpu = device.type == "cpu"
    spec = released_spec(options.layers or (_CPU_LAYERS if on_cpu else None))
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    yield "Device", f"{name}, {torch.get_num_threads()} threads, torch {torch.__version__}"
    if "work" in wanted:
        yield from denoiser.count_flops()
        yield from distillation.count_work()
    if "memory" in wanted and on_cpu:
        yield from memory.estimate(scratch)
    if on_cpu and not {"denoiser", "predictor", "distillation"} & set(wanted):
        return
    yield "Layers timed", f"denoiser {spec.denoiser.layers}, predictor {spec.predictor.layers}"
    world = random_world(scratch / "world", spec)
    for section, measure in (
        ("denoiser", denoiser.time_step),
        ("predictor", predictor.time_turn),
        ("distillation", partial(distillation.time_step, scratch=scratch)),
    ):
        if section in wanted:
            yield from measure(world, device)
            gc.collect()
            torch.cuda.empty_cache()
    if "memory" in wanted and not on_cpu:
        yield from memory.measure(world, device, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_SECTIONS)
    parser.add_argument("--device", help="default: the best there is")
    parser.add_argument("--layers", type=int, help=f"default: all, or {_CPU_LAYERS} on a CPU")
    parser.add_argument("--scratch", type=Path, help="default: the system's temporary folder")
    chosen = parser.parse_args()
    with TemporaryDirectory(dir=chosen.scratch, ignore_cleanup_errors=True) as folder:
        for title, figure in figures(chosen, Path(folder)):
            print(f"{title:40}{figure}", flush=True)
