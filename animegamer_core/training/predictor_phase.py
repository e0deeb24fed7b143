"""Trains a world's predictor, on the stories of its dataset."""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor

from ..weights import parts
from .forecasting import HISTORY_NOISE, Guesses, Lesson, guess
from .workshop import Workshop, WorldPhase


def guess_windows(
    shop: Workshop, windows: Sequence[Sequence[int]], noise: float
) -> tuple[list[int], Guesses]:
    """The rows that were asked about, and the guesses.

    A turn that depends on more history than its window gives it is only read, not asked about:
    the predictor would learn to make up what it can't know.
    """
    asked, lessons = [], []
    for window in windows:
        with torch.no_grad():
            shots = shop.shots(window, window)
        lessons.append([_lesson(shop, row, shots[at], at) for at, row in enumerate(window)])
        asked += [row for row, lesson in zip(window, lessons[-1], strict=True) if lesson.asked]
    return asked, guess(shop.module(parts.PREDICTOR), lessons, shop.device, noise)


def _lesson(shop: Workshop, row: int, shot: Tensor, history: int) -> Lesson:
    labels = shop.dataset.labels[row]
    text = shop.tokenizer.instruction(str(labels.instruction))
    return Lesson(text, shot, labels.changes.states(labels.motion), labels.memory <= history)


def answerable_turns(shop: Workshop) -> list[int]:
    dataset = shop.dataset
    return [row for row in dataset.turns if dataset.labels[row].memory <= len(dataset.earlier[row])]


class PredictorPhase(WorldPhase):
    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.predictor = shop.module(parts.PREDICTOR)

    def prepare(self) -> None:
        earlier, turns = self.shop.dataset.earlier, answerable_turns(self.shop)
        # A story's first turns are inside its later ones' windows, and would only add padding.
        inside = {row for last in turns for row in earlier[last]}
        longest = max(len(earlier[row]) for row in turns)
        self.windows = [
            [*earlier[row], row]
            for row in turns
            if len(earlier[row]) == longest or row not in inside
        ]
        _ = self.shop.features

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        _, guesses = guess_windows(self.shop, random.choices(self.windows, k=batch), HISTORY_NOISE)
        return guesses.losses()
