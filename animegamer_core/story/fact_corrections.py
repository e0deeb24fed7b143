"""Lets the player add, correct or remove a fact, by rewriting one shot's `facts` cell."""

from collections.abc import Collection
from dataclasses import replace

from ..errors import AnimeGamerError, quoted
from .fact_sentences import sentence_of
from .facts import (
    FACTS_CELL,
    NO_CHANGES,
    FactChange,
    directed_shot,
    facts_after_shots,
    facts_cell,
    facts_of,
    parse_fact_changes,
    stated_changes,
)
from .story import Story


def corrected_facts_cell(story: Story, old_line: str, new_line: str, names: Collection[str]) -> str:
    """The last turn's cell, with `new_line` in place of `old_line`. Either may be empty."""
    facts, (turn,) = facts_of(story), story.turns(1)
    corrections = parse_fact_changes(new_line, {*names, *facts.names})
    old_fact = next((fact for fact in facts.entries if sentence_of(fact) == old_line), None)
    topics = {fact.topic for fact in (*corrections, old_fact) if fact}
    changes = [change for change in stated_changes(turn) if change.topic not in topics]
    shot, direction = directed_shot(turn)
    bare_shot = replace(shot, fields=shot.fields | {FACTS_CELL: NO_CHANGES})
    shown_facts = facts_after_shots([(bare_shot, direction)], replace(story, head=turn.parent))
    if old_fact and old_fact in shown_facts.after([*changes, *corrections]).entries:
        changes.append(_removal_of(old_fact))
    return facts_cell([*changes, *corrections]) or NO_CHANGES


def _removal_of(fact: FactChange) -> FactChange:
    if fact.kind in ("time", "gone"):
        raise AnimeGamerError(
            f"The fact {quoted(sentence_of(fact))} can't be removed here, because it comes from a "
            "shot. Type what is true in its place, such as 'Nobody has the key'."
        )
    if fact.kind == "wears":
        return replace(fact, kind="removes")
    return FactChange("gone", thing=fact.thing) if fact.thing else replace(fact, value="")
