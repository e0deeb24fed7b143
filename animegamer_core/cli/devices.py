"""Turns --device and --dtype into a runtime, and ends training on several devices."""

import sys
from argparse import Namespace

import torch
from accelerate import Accelerator

from ..errors import AnimeGamerError, first_line, quoted
from ..play.local import LocalRuntime, best_devices


def local_runtime(options: Namespace) -> LocalRuntime:
    dtype = getattr(torch, options.dtype) if options.dtype else None
    return LocalRuntime(chosen_device(options) if options.device else None, dtype)


def chosen_device(options: Namespace) -> torch.device:
    if not (name := options.device):
        return best_devices()[0]
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise AnimeGamerError(
            f"Can't use the device {quoted(name)} ({first_line(error)[:80]}). Try --device cpu."
        ) from error


def end_training(accelerator: Accelerator) -> None:
    """Ends training, and exits in every process but the main one, which goes on to report."""
    is_main_process = accelerator.is_main_process
    accelerator.end_training()
    if not is_main_process:
        sys.exit()
