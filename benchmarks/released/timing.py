"""Times rivals in turn, so that a busy moment falls on both."""

import time
from collections.abc import Callable
from statistics import median

import torch

_ROUNDS = 5


def finish(device: torch.device) -> None:
    if device.type in ("cuda", "mps"):
        torch.accelerator.synchronize(device)


def medians(device: torch.device, *rivals: Callable[[], object]) -> list[float]:
    """Seconds, after one round to warm up."""
    times: list[list[float]] = [[] for _ in rivals]
    for _ in range(1 + _ROUNDS):
        for rival, taken in zip(rivals, times, strict=True):
            started = time.perf_counter()
            rival()
            finish(device)
            taken.append(time.perf_counter() - started)
    return [median(taken[1:]) for taken in times]
