"""Decides which lines of a script are saved already, and which have to be played."""

from dataclasses import dataclass, replace
from functools import cached_property

from ..files import digest
from .script import Line, Script, derived_seed, line_seeds
from .store import Store
from .story import Cue, Story
from .turn import Turn, turn_id


@dataclass(frozen=True)
class Method:
    """How lines become turns: a loop's body, or the command line's settings."""

    signature: str  # changes whenever a turn's state might
    quality: str  # belongs to the take
    fields: tuple[str, ...] | None = ()  # the fields of a line that it reads; None for any


@dataclass(frozen=True)
class Run:
    script: Script
    seed: int
    method: Method
    retakes: frozenset[int] = frozenset()  # counted from 1

    @cached_property
    def _seeds(self) -> list[int]:
        return line_seeds(self.script, self.seed)

    def advance(self, story: Story, index: int) -> Story:
        """The story after line `index` if that is saved, or else the story cued to play it."""
        line, seed, method = self.script[index], self._seeds[index], self.method
        read = {k: v for k, v in line.fields.items() if method.fields is None or k in method.fields}
        key = digest(story.head, story.start, line.instruction, seed, method.signature, read)
        cue = Cue(line, turn_id(story.head, key), seed, seed, method.quality)
        store = story.store
        if not store.has(cue.turn):
            return replace(story, cue=cue)

        turn = store.turn(cue.turn)
        if index + 1 in self.retakes:
            cue = replace(cue, take_seed=derived_seed(seed, "take", len(turn.takes)))
            return replace(story, cue=cue)
        if turn.take and turn.take.seed is not None:  # a new quality keeps the picked take's seed
            cue = replace(cue, take_seed=turn.take.seed)
        picked = _saved_take(store, turn, cue)
        if picked is None or (turn.shot and not store.path(turn.shot).is_file()):
            return replace(story, cue=cue)
        _keep_in_step(store, turn, line, picked)
        return replace(story, head=turn.id, cue=None)


def _saved_take(store: Store, turn: Turn, cue: Cue) -> int | None:
    if not turn.takes:  # this method makes no clips
        return 0
    for number in (turn.picked, *range(len(turn.takes))):
        take = turn.takes[number]
        wanted = (take.seed, take.quality) == (cue.take_seed, cue.quality)
        if wanted and store.path(take.file).is_file():
            return number
    return None


def _keep_in_step(store: Store, turn: Turn, line: Line, picked: int) -> None:
    if (turn.fields, turn.picked) != (line.fields, picked):
        store.revise(turn.id, line.fields, picked)
