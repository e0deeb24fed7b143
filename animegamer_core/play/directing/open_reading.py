"""Reads a command for a model that takes any words. The action stays in the player's own."""

import re
from dataclasses import replace

from ...errors import AnimeGamerError
from ...story.lists.open_words import open_sentence
from ...story.lists.said import FILLERS, Said
from . import questions
from .closed_reading import AGAIN
from .language import LanguageModel
from .memory import Memory, Stage, cast_of
from .people import mentioned

_NOBODY, _NOTHING, _NOWHERE = "Someone", "stands still", "open air"
_POINTING = re.compile(r"\b(?:(?:over|back) )?t?here\b|^(?:but|and|then|now)\b", re.I)
_LEADING_TO = r"\b(?:to|into|through|across|along|over|by|near|under|down|up) (?:the|an?) "


def read_open(command: str, stage: Stage, memory: Memory, model: LanguageModel | None) -> Said:
    people, last = memory.people(stage), memory.last
    plain = re.sub(r"[;；|]", ",", re.sub(r"[:：]", " ", command))  # which would end a part
    plain = " ".join(_POINTING.sub(" ", AGAIN.sub(" ", plain)).split()).strip(" ,.!?。")
    try:
        read = open_sentence(f"{plain} ", people, named=False, placed=False)
    except AnimeGamerError:  # no subject, as in "A storm breaks"
        read = open_sentence(plain, people, named=True, placed=False)
    if read.action in people:  # "Kiko does the same"
        read = replace(read, character=read.action, action="")

    named = [name for name in cast_of(read) if name in people or not _pointed(name, stage, memory)]
    others = mentioned(_words(plain, people), stage, memory)
    subject = read.character if named == cast_of(read) else ""
    opens_with_pronoun = not subject and bool(re.match(r"(s?he|they|both|we|the)\b", plain, re.I))
    if not (subject or opens_with_pronoun):  # "talks with Tomo"
        others = cast_of(last)[:1] + others
    joined = [name for name in dict.fromkeys(others) if name not in named]
    character = " and ".join(filter(None, [subject, *joined]))

    back = memory.place_before() if re.search(r"\bback\b", command, re.I) else ""
    place = read.place or (model and _destination(model, plain)) or back
    said = replace(read, character=character, place=place, action=read.action.strip(" ,.!?。"))
    usual = Said(next(iter(people), _NOBODY), action=_NOTHING, place=_NOWHERE)
    whole = said.after(last).after(usual)
    return replace(whole, character=whole.character.strip(" ,."), place=whole.place.strip(" ,."))


def _pointed(phrase: str, stage: Stage, memory: Memory) -> bool:
    """Whether 'the boy' is someone who has a name."""
    return bool(mentioned(phrase.casefold().split(), stage, memory))


def _words(text: str, people: list[str]) -> list[str]:
    spellings = {name.casefold(): name for name in people}
    names = "|".join(map(re.escape, sorted(people, key=len, reverse=True))) or "(?!)"
    found = re.findall(rf"(?:{names})(?![a-z'’])|[\w'’]+", text, re.I)
    return [spellings.get(word.casefold(), word) for word in found]


def _destination(model: LanguageModel, text: str) -> str:
    """'Through the forest' is a place, and 'to the baker' may not be."""
    phrases = re.findall(rf"(?={_LEADING_TO}([\w' -]+))", text, re.I)
    heads = {}
    for phrase in phrases:
        words = re.split(rf"\b(?:{'|'.join(FILLERS)})\b", phrase)[0].split()
        heads |= dict.fromkeys(words, " ".join(words))
    return heads.get(questions.location_word(model, text, list(heads)), "") if heads else ""
