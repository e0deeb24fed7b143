"""Splits a plain sentence for a world that takes any words: who, then what, then where."""

import re

from ..instruction import Instruction, parse_cast
from .said import FILLERS, PRONOUNS, Said

_TIMES = "day|night|dawn|dusk|morning|afternoon|evening|sunset|sunrise|noon|midnight"
_WHEN = re.compile(rf"(?:^|,? )(?:at|by|in the|during the) ({_TIMES})\b,?", re.I)
_WHERE = re.compile(
    r"(?:^|(.*?),? )(?:in|at|on|inside) (?:the |an? )?(?!.* (?:in|at|inside) )(.+)", re.I
)
_NAME = r"[A-ZÀ-ÖØ-Þ][\w'’-]*"
# An unknown name is trusted only where a verb or its adverb follows: "Jiji sleeps".
_NEW_NAMES = re.compile(
    rf"({_NAME}(?: {_NAME})*)(?= (?:\w+(?:s|ly|ed)|is|with)\b)|({_NAME}(?: and {_NAME})+)(?= )"
)
_OUTFIT = re.compile(r" with .+?(?= (?:is|are|\w+ly|\w+[^s]s)\b(?! (?:\w+s|\w+ly)\b))")


def split_open(instruction: Instruction) -> Said:
    time, place = "", instruction.background
    if found := re.fullmatch(f"({_TIMES}) (.+)", place, re.I):
        time, place = found.groups()
    return Said(instruction.character, "", instruction.motion, place, time)


def open_sentence(text: str, cast: tuple[str, ...], before: Said, placed: bool = False) -> Said:
    text = text.rstrip(".!。！ ")
    when = _WHEN.search(text)
    text = _WHEN.sub("", text, count=1).strip()
    character, rest = subject(text, cast, before)
    where = None if placed else _WHERE.fullmatch(rest)
    action, place = (where[1] or "", where[2]) if where else (rest, "")
    action = re.sub("^(is|are) ", "", action)
    return Said(character, "", action, place, when[1].lower() if when else "")


def subject(text: str, cast: tuple[str, ...], before: Said) -> tuple[str, str]:
    """Who a sentence begins with, and the rest of it."""
    text = re.sub("^(then|now|and),? ", "", text, flags=re.I)
    first, _, rest = text.partition(" ")
    if first.casefold() in PRONOUNS:
        return "", rest
    earlier = (member.name for member in parse_cast(before.character) if member.name)
    spellings = {name.casefold(): name for name in (*earlier, *cast)}
    known = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
    found = re.match(rf"(?:{known})(?: and (?:{known}|(?-i:{_NAME})))*\b", text, re.I)
    if not found and first.casefold() not in FILLERS:
        found = _NEW_NAMES.match(text)
    if not found:
        return "", text
    written = (name.title() if name.isupper() else name for name in re.split(" and ", found[0]))
    names = " and ".join(spellings.get(name.casefold(), name) for name in written)
    outfit = _OUTFIT.match(text, found.end())
    return names + (outfit[0] if outfit else ""), text[(outfit or found).end() :].strip(" ,")
