"""Trains the predictor: cross-entropy on the four states, squared error on the shot."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.prompt import BOS, STATES, STRENGTHS, TokenTree
from ..weights import parts
from .objective import Objective
from .workshop import Workshop

_HISTORY_NOISE = 0.3  # in play, history is the predictor's own imperfect shots
_SHOT_WEIGHT = 4.0


@dataclass(frozen=True)
class Guesses:
    rows: list[int]
    shots: Tensor
    logits: Tensor  # [rows, states, strengths]


def true_states(shop: Workshop, row: int) -> tuple[int, ...]:
    labels = shop.dataset.labels[row]
    return labels.changes.states(labels.motion)


def guess_windows(shop: Workshop, windows: Sequence[Sequence[int]], noise: float) -> Guesses:
    """Predicts each turn of each window from the turns before it, all in one forward pass.

    A turn that depends on more history than its window gives it is only read, not asked about:
    the predictor would learn to make up what it can't know.
    """
    predictor, dataset = shop.module(parts.PREDICTOR), shop.dataset
    grammar, reading = predictor.grammar, shop.spec.predictor.readings[0]
    trees: list[TokenTree] = []
    asked, shot_places, state_places = [], [], []
    for window in windows:
        with torch.no_grad():
            shots = shop.shots(window, window)
            shots = shots + noise * torch.rand_like(shots[:, :1, :1]) * torch.randn_like(shots)
        tree = TokenTree()
        run = tree.add([BOS], None)
        for history, row in enumerate(window):
            text = shop.tokenizer.instruction(str(dataset.labels[row].instruction))
            answers = grammar.answers(true_states(shop, row))
            run = tree.add(grammar.opening(text), run)
            if dataset.labels[row].memory <= history:
                read = predictor.add_shot_queries(tree, run, reading)
                # A state is read just before its value, and each answer is three tokens.
                last = tree.add(grammar.tail() + answers[: 3 * (len(STATES) - 1)], run).stop - 1
                asked.append((len(trees), row))
                shot_places.append(range(read.start, read.stop))
                state_places.append(range(last - 3 * (len(STATES) - 1), last + 1, 3))
            if history + 1 < len(window):
                run = tree.add(grammar.tail() + answers, run, shot=shots[history])
        trees.append(tree)

    hidden = predictor(trees, shop.device)
    which = torch.tensor([[tree] for tree, _ in asked])
    return Guesses(
        [row for _, row in asked],
        predictor.shot_out(hidden[which, torch.tensor(shot_places)]).float(),
        predictor.strength_head(hidden[which, torch.tensor(state_places)]).float(),
    )


def answerable_turns(shop: Workshop) -> list[int]:
    dataset = shop.dataset
    return [row for row in dataset.turns if dataset.labels[row].memory <= len(dataset.earlier[row])]


class PredictorPhase(Objective):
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
        shop = self.shop
        guesses = guess_windows(shop, random.choices(self.windows, k=batch), _HISTORY_NOISE)
        with torch.no_grad():
            shots = shop.shots(guesses.rows, guesses.rows).float()
        states = torch.tensor([true_states(shop, row) for row in guesses.rows], device=shop.device)
        return {
            "shot": _SHOT_WEIGHT * F.mse_loss(guesses.shots, shots),
            "states": F.cross_entropy(
                guesses.logits.flatten(0, 1), states.flatten() - STRENGTHS[0]
            ),
        }
