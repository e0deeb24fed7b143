"""The predictor's prompt: its control tokens, and branches packed into one forward pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

BOS = 1
QUERY_SLOTS = 256
STRENGTHS = range(-5, 6)
STATES = ("ML", "SC", "ET", "ST")  # motion level, then social, entertainment and stamina changes

_CONTROL = (
    *("<img>", "</img>", "<vid>", "</vid>", "<frame>", "</frame>"),
    *(f"<Strength_{value}>" for value in STRENGTHS),
    "<visual>",
    *(tag for state in STATES for tag in (f"<{state}>", f"</{state}>")),
    *("<TURN>", "</TURN>"),
)
EXTRA_TOKENS = QUERY_SLOTS + len(_CONTROL)


@dataclass(frozen=True)
class Grammar:
    """Token ids for the pieces of a turn."""

    text_vocabulary: int
    shot_tokens: int

    def ids(self, *names: str) -> list[int]:
        return [self.text_vocabulary + QUERY_SLOTS + _CONTROL.index(name) for name in names]

    @property
    def strength_ids(self) -> list[int]:
        return self.ids(*(f"<Strength_{value}>" for value in STRENGTHS))

    def opening(self, text: Sequence[int]) -> list[int]:
        return [*self.ids("<TURN>"), *text, *self.ids("<img>", "<frame>")]

    def tail(self) -> list[int]:
        """The queries, and what follows them up to the first state's value."""
        queries = range(self.text_vocabulary, self.text_vocabulary + self.shot_tokens)
        return [*queries, *self.ids("</frame>", "</img>", "<ML>")]

    def answer(self, state: int, value: int) -> list[int]:
        """A state's value, and what follows it up to the next state's value."""
        # The doubled </ST> is how the released weights were trained.
        after = [f"<{STATES[state + 1]}>"] if state + 1 < len(STATES) else ["</ST>", "</TURN>"]
        return self.ids(f"<Strength_{value}>", f"</{STATES[state]}>", *after)

    def answers(self, states: Sequence[int]) -> list[int]:
        return [token for state, value in enumerate(states) for token in self.answer(state, value)]


@dataclass(frozen=True)
class Run:
    """Consecutive tokens of a `TokenTree`."""

    start: int
    stop: int
    parent: "Run | None"
    mutual: int  # this many leading tokens all see each other


@dataclass
class TokenTree:
    """Prompts that share prefixes, laid end to end. A run sees only its ancestors and itself."""

    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    shots: dict[int, Tensor] = field(default_factory=dict)  # by the index of their first slot

    def add(
        self, ids: Sequence[int], after: Run | None, *, mutual: int = 0, shot: Tensor | None = None
    ) -> Run:
        """Appends a run. With `shot`, its rows stand in for the run's first tokens."""
        run = Run(len(self.ids), len(self.ids) + len(ids), after, mutual)
        first = self.positions[after.stop - 1] + 1 if after else 0
        self.ids += ids
        self.positions += range(first, first + len(ids))
        self.runs.append(run)
        if shot is not None:
            self.shots[run.start] = shot
        return run

    def visibility(self) -> Tensor:
        """[tokens, tokens]: whether the row's token attends to the column's."""
        sees = torch.zeros(len(self.ids), len(self.ids), dtype=torch.bool)
        for run in self.runs:
            own = slice(run.start, run.stop)
            if run.parent:
                sees[own] = sees[run.parent.stop - 1].clone()
            sees[own, own] = torch.ones(2 * [run.stop - run.start], dtype=torch.bool).tril()
            block = slice(run.start, run.start + run.mutual)
            sees[block, block] = True
        return sees
