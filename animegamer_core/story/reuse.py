"""Decides which lines of a script are saved already, and which have to be played."""

from dataclasses import dataclass, replace
from functools import cached_property

from ..files import digest
from .script import Line, Script, derived_seed, line_seeds, parse_turn_numbers
from .store import Store
from .story import Cue, Story
from .turn import Turn, turn_id, turn_number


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
    retakes: frozenset[int] = frozenset()  # by their number in the story

    @cached_property
    def _seeds(self) -> list[int]:
        return line_seeds(self.script, self.seed)

    def begin(self, story: Story, retake: str) -> tuple["Run", Story]:
        """The run with its retakes, such as '2, 5-7', and the story before its first line."""
        head = story.head
        if story.at_latest:
            head = self._earlier_start(story, finished=bool(retake.strip()))
        first = turn_number(head) + 1
        retakes = parse_turn_numbers(retake, first, first + len(self.script) - 1)
        return replace(self, retakes=retakes), Story(story.folder, head, story.start)

    def _earlier_start(self, story: Story, finished: bool) -> str | None:
        """Where this script began, if the story ends part-way through it, as after a cancel."""
        recent = story.turns(last=len(self.script) if finished else len(self.script) - 1)
        for place, opening in enumerate(recent):
            since = enumerate(recent[place:])
            if all(turn.id == self._cue(story, turn.parent, index).turn for index, turn in since):
                return opening.parent
        return story.head

    def _cue(self, story: Story, parent: str | None, index: int) -> Cue:
        line, seed, method = self.script[index], self._seeds[index], self.method
        read = {k: v for k, v in line.fields.items() if method.fields is None or k in method.fields}
        key = digest(parent, story.start, line.instruction, seed, method.signature, read)
        return Cue(line, turn_id(parent, key), seed, seed, method.quality)

    def advance(self, story: Story, index: int) -> Story:
        """The story after line `index` if that is saved, or else the story cued to play it."""
        cue = self._cue(story, story.head, index)
        store = story.store
        if not store.has(cue.turn):
            return replace(story, cue=cue)

        turn = store.turn(cue.turn)
        if turn.number in self.retakes:
            cue = replace(cue, take_seed=derived_seed(cue.seed, "take", len(turn.takes)))
            return replace(story, cue=cue)
        if turn.take and turn.take.seed is not None:  # a new quality keeps the picked take's seed
            cue = replace(cue, take_seed=turn.take.seed)
        picked = _saved_take(store, turn, cue)
        if picked is None or (turn.shot and not store.path(turn.shot).is_file()):
            return replace(story, cue=cue)
        _keep_in_step(store, turn, cue.line, picked)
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
