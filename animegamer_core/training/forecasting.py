"""The predictor's loss: cross-entropy on the four states, squared error on the shot."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.predictor import PastTurn, Predictor
from ..models.prompt import BOS, STATES, STRENGTHS, TokenTree

HISTORY_NOISE = 0.3  # in play, history is the predictor's own imperfect shots
_SHOT_WEIGHT = 4.0


@dataclass(frozen=True)
class Lesson(PastTurn):
    asked: bool = True  # or only read, as history


@dataclass(frozen=True)
class Guesses:
    asked: list[Lesson]
    shots: Tensor
    logits: Tensor  # [asked, states, strengths]

    def losses(self) -> dict[str, Tensor]:
        shots = torch.stack([lesson.shot for lesson in self.asked]).to(self.shots)
        states = torch.tensor([lesson.states for lesson in self.asked], device=shots.device)
        return {
            "shot": _SHOT_WEIGHT * F.mse_loss(self.shots, shots),
            "states": F.cross_entropy(self.logits.flatten(0, 1), states.flatten() - STRENGTHS[0]),
        }


def guess(
    predictor: Predictor, windows: Sequence[Sequence[Lesson]], device: torch.device, noise: float
) -> Guesses:
    """Predicts each turn of each window from the turns before it, all in one forward pass."""
    grammar, reading = predictor.grammar, predictor.size.readings[0]
    trees: list[TokenTree] = []
    asked, which, shot_places, state_places = [], [], [], []
    for window in windows:
        tree = TokenTree()
        run = tree.add([BOS], None)
        for history, lesson in enumerate(window):
            answers = grammar.answers(lesson.states)
            run = tree.add(grammar.opening(lesson.text), run)
            if lesson.asked:
                read = predictor.add_shot_queries(tree, run, reading)
                # A state is read just before its value, and each answer is three tokens.
                last = tree.add(grammar.tail() + answers[: 3 * (len(STATES) - 1)], run).stop - 1
                asked.append(lesson)
                which.append([len(trees)])
                shot_places.append(range(read.start, read.stop))
                state_places.append(range(last - 3 * (len(STATES) - 1), last + 1, 3))
            if history + 1 < len(window):
                shot = lesson.shot + noise * torch.rand(()) * torch.randn_like(lesson.shot)
                run = tree.add(grammar.tail() + answers, run, shot=shot)
        trees.append(tree)

    hidden, rows = predictor(trees, device), torch.tensor(which)
    return Guesses(
        asked,
        predictor.shot_out(hidden[rows, torch.tensor(shot_places)]).float(),
        predictor.strength_head(hidden[rows, torch.tensor(state_places)]).float(),
    )
