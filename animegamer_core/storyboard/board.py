"""Lays a script beside a story's saved turns, without running anything."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ..story.script import Line, Script, line_seeds
from ..story.story import Story
from ..story.turn import Turn, is_turn_id, turn_number


@dataclass(frozen=True)
class Card:
    line: Line | None  # None for a turn from before the script's first line
    turn: Turn | None  # while it is pending, the one that showed the same line before, if any
    # A kept turn is locked: the next run moves it here, and draws nothing.
    state: Literal["saved", "kept", "pending"]
    locked: bool = False
    stale: bool = False


def lay_out(story: Story, script: Script, seed: int | None) -> list[Card]:
    """`story` stands before the first line. `seed` is the loop's, if that is known.

    Lines are matched by what they say, so a change to the loop's body doesn't show until it runs.
    """
    cards = [Card(None, turn, "saved") for turn in story.turns()]
    if not script:
        return cards
    tree = _Tree(story)
    parent, unbroken = story.head, True
    for line, line_seed in zip(script, line_seeds(script, seed or 0), strict=True):
        locked = story.store.locked(line)
        wanted = line if seed is None else replace(line, seed=line_seed)
        if unbroken and (turn := tree.child(parent, wanted, locked)):
            cards.append(Card(line, turn, "saved", locked is not None, turn.origin is not None))
            parent = turn.id
        else:
            unbroken = False
            cards.append(
                Card(line, locked, "kept", True, True) if locked else Card(line, None, "pending")
            )
    return _marked_stale(_with_former_turns(cards, tree.latest))


def head_of(cards: Sequence[Card]) -> str | None:
    """The end of the branch on show."""
    return next((c.turn.id for c in reversed(cards) if c.turn and c.state == "saved"), None)


def script_of(turns: Sequence[Turn], seed: int | None, lock: bool = False) -> Script:
    """The lines that lead to these turns again."""
    lines = [Line(turn.as_written, fields=turn.fields) for turn in turns]
    script = []
    for line, turn, usual in zip(lines, turns, line_seeds(lines, seed or 0), strict=True):
        if lock or turn.origin:
            script.append(replace(line, lock=turn.owner))
        else:
            script.append(line if turn.seed == usual else replace(line, seed=turn.seed))
    return tuple(script)


class _Tree:
    """Reads the latest branch, and other turns only where the script leaves that."""

    def __init__(self, story: Story) -> None:
        self._store = story.store
        self.latest = {
            turn.number: turn for turn in self._store.lineage(self._store.index().latest)
        }

    def child(self, parent: str | None, line: Line, locked: Turn | None) -> Turn | None:
        def fits(turn: Turn) -> bool:
            if turn.parent != parent:
                return False
            return (
                locked.id in (turn.id, turn.origin)
                if locked
                else not turn.origin and turn.played(line)
            )

        number = turn_number(parent) + 1
        if (turn := self.latest.get(number)) and fits(turn):
            return turn
        newest_first = sorted(self._files[number], key=lambda file: -file.stat().st_mtime_ns)
        return next(filter(fits, (self._store.turn(f.name[:-5]) for f in newest_first)), None)

    @cached_property
    def _files(self) -> dict[int, list[os.DirEntry[str]]]:
        files = defaultdict(list)
        folder = self._store.path("")
        for file in list(os.scandir(folder)) if folder.is_dir() else ():
            if file.name.endswith(".json") and is_turn_id(file.name[:-5]):
                files[turn_number(file.name)].append(file)
        return files


def _with_former_turns(cards: list[Card], latest: dict[int, Turn]) -> list[Card]:
    shown = {card.turn.owner for card in cards if card.turn}
    spare = defaultdict(list)
    for turn in latest.values():  # from the last, so that `pop` gives the first
        if turn.owner not in shown:
            spare[turn.as_written].append(turn)

    def former(card: Card) -> Turn | None:
        if card.turn or not card.line:
            return card.turn
        turns = spare[card.line.instruction]
        return turns.pop() if turns and turns[-1].played(card.line) else None

    return [replace(card, turn=former(card)) for card in cards]


def _marked_stale(cards: list[Card]) -> list[Card]:
    """A take is stale if it was drawn from one that is no longer picked."""
    picked: set[str] = set()
    marked = []
    for card in cards:
        take = card.turn.take if card.turn and card.state != "pending" else None
        marked.append(replace(card, stale=True) if take and not picked >= set(take.read) else card)
        picked |= {take.file} if take else set()
    return marked
