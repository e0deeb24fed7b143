"""Turns and stats, in plain English."""

import re

from ...story.lists.said import Said
from ...story.stats import Changes, Sheet
from .memory import Memory, Stage, cast_of

NEEDY = 35  # a stat below this steers the story
_PREPOSITIONS = {"on": "beach|mountain|street|bridge|roof|road|hill", "at": "lake|river|sea|ocean"}
_MOODS = {"stamina": "tired", "social": "lonely", "entertainment": "bored"}


def sentence(said: Said, stage: Stage) -> str:
    """Without its full stop. It reads back as the same turn."""
    verb, who = said.action, said.character
    if stage.vocabulary and len(cast_of(said)) == 1:
        first, space, rest = verb.partition(" ")
        stem = re.sub(r"(s|sh|ch|o)$", r"\1e", re.sub(r"([^aeiou])y$", r"\1ie", first))
        verb = f"{stem}s{space}{rest}"
    elif not stage.vocabulary:  # "Mira and Tomo hands Tomo a cup"
        who = " and ".join(m for n, m in enumerate(who.split(" and ")) if not (n and m in verb))
    where = ""
    if said.place and said.place not in verb:
        fitting = (word for word, places in _PREPOSITIONS.items() if re.search(places, said.place))
        where = f"{next(fitting, 'in')} the {said.place}"
    when = {"": "", "day": "by day"}.get(said.time, f"at {said.time}")
    if said.time in ("morning", "afternoon", "evening"):
        when = f"in the {said.time}"
    return " ".join(filter(None, (who, verb, said.adverb, where, when)))


def story_so_far(memory: Memory, stage: Stage, lead: str) -> str:
    deeds = (sentence(Said(t.character, "", t.action, t.place), stage) for t in memory.turns)
    feelings = (f"{lead} is {_MOODS[stat]}" for stat in needs(memory.stats.get(lead, memory.start)))
    return " ".join(f"{each[:200]}." for each in (*deeds, *feelings) if each)


def needs(sheet: Sheet) -> list[str]:
    """The most pressing first."""
    return sorted((stat for stat in _MOODS if sheet[stat] < NEEDY), key=sheet.__getitem__)


def reason_for(changes: Changes, deed: str) -> str:
    points = changes.stamina, changes.social, changes.entertainment
    kinds = ("tiring", "restful"), ("lonely", "sociable"), ("dull", "fun")
    traits = [pair[point > 0] for point, pair in zip(points, kinds, strict=True) if point]
    *others, last = traits or ["neither tiring nor much fun"]
    return f"“{deed[:80]}” is {', '.join(others)}{' and ' * bool(others)}{last}."
