"""Options that several commands share, as objects."""

from argparse import Namespace
from pathlib import Path

import torch

from ..errors import AnimeGamerError, first_line, quoted
from ..play.local import LocalRuntime
from ..weights.world import STARTER_FOLDER, STARTER_NAME, World


def open_world(options: Namespace) -> World:
    return World.open(STARTER_FOLDER if options.world == STARTER_NAME else Path(options.world))


def local_runtime(options: Namespace) -> LocalRuntime:
    device = _device(options.device) if options.device else None
    return LocalRuntime(device, getattr(torch, options.dtype) if options.dtype else None)


def _device(name: str) -> torch.device:
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise AnimeGamerError(
            f"Can't use the device {quoted(name)} ({first_line(error)[:80]}). Try --device cpu."
        ) from error
