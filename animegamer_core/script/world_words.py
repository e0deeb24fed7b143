"""Finds the words of a fixed vocabulary in a sentence, in whatever form they are written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from .english import (
    DETERMINERS,
    HOUR_BY_TIME,
    NEGATION,
    lemmas,
    nearest_time,
    other_spelling,
    verb_forms,
    word_set,
)
from .mentions import Mention
from .vocabulary import Vocabulary

_WORD = re.compile(r"\w+(?:'\w+)?")
_STOPPING_VERBS = word_set("stop quit finish cease end")
_STOPPING_PHRASES = re.compile(r"\b(instead of|rather than|g[ia]v\w+ up|done|after|wakes? from)$")
_TAKING_VERB = r"(?:tak(?:es?|ing)|took|(?:pull|slip|throw|tear)\w*|threw|tore)"
_REMOVING_VERB = r"(?:(?:remov|unti|los|drop|shed)\w+|drop|shed|without|no longer wear\w+)"


@dataclass(frozen=True)
class Token:
    text: str
    category: str  # character, outfit, adverb, action, place or time; empty for any other word
    word: str  # the word as the world spells it
    start: int
    words_before: tuple[str, ...]  # the last two of its clause, in lower case

    @property
    def previous_word(self) -> str:
        return self.words_before[-1]

    @property
    def is_verb(self) -> bool:
        """An action's word is no verb in 'the waves' or 'a walk'."""
        return self.category == "action" and self.previous_word not in DETERMINERS

    @property
    def is_negated(self) -> bool:
        words = self.words_before
        return words == ("no", "longer") or any(map(NEGATION.fullmatch, words))

    @property
    def is_denied(self) -> bool:
        """An action is denied in "won't run" and "stops running", but not in "stops to eat"."""
        is_noun = self.previous_word in DETERMINERS
        governing_word = self.words_before[0] if is_noun else self.previous_word
        is_stopped = (is_noun or self.text.casefold().endswith("ing")) and bool(
            lemmas(governing_word, "VERB") & _STOPPING_VERBS
        )
        return self.is_negated != (
            is_stopped or bool(_STOPPING_PHRASES.search(" ".join(self.words_before)))
        )


def in_category(category: str, tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.category == category]


def tokenize(text: str, vocabulary: Vocabulary, mentions: Sequence[Mention] = ()) -> list[Token]:
    """Cuts the text into tokens. A name or a phrase that the world knows is one token."""
    phrases, matches = known_phrases(vocabulary), list(_WORD.finditer(text))
    words = [word[0].casefold() for word in matches]
    max_words = max(map(len, phrases), default=1)
    spans = _removed_outfits(text, vocabulary) | {
        each.start: (each.end, "character", each.names[0])
        for each in mentions
        if each.role == "name"
    }
    tokens, start_index = [], 0
    while start_index < len(words):
        start = matches[start_index].start()
        if start in spans:
            end, category, word = spans[start]
            end_index = sum(each.start() < end for each in matches)
        else:
            end_indexes = range(min(start_index + max_words, len(words)), start_index, -1)
            phrase_ends = (n for n in end_indexes if tuple(words[start_index:n]) in phrases)
            end_index = next(phrase_ends, start_index + 1)
            category, word = phrases.get(tuple(words[start_index:end_index]), ("", ""))
        written_text = " ".join(each[0] for each in matches[start_index:end_index])
        # A word before a comma governs nothing after it: "don't eat, dance".
        comma, earlier_indexes = text.rfind(",", 0, start), range(start_index)[-2:]
        clause_before = (words[i] for i in earlier_indexes if matches[i].start() > comma)
        words_before = ("", "", *clause_before)[-2:]
        if category == "time" and words_before[-1] == "good":  # A greeting tells no time.
            category = word = ""
        tokens.append(Token(written_text, category, word, start, words_before))
        start_index = end_index
    return tokens


def known_phrases(vocabulary: Vocabulary) -> dict[tuple[str, ...], tuple[str, str]]:
    """The category and the world's spelling of each phrase, by its words in lower case."""
    modifiers = vocabulary.outfits, vocabulary.adverbs, vocabulary.times
    return _phrase_index(*modifiers, vocabulary.places, tuple(vocabulary.actions))


@lru_cache(maxsize=8)
def _phrase_index(*groups: tuple[str, ...]) -> dict[tuple[str, ...], tuple[str, str]]:
    word_lists = dict(zip(("outfit", "adverb", "time", "place", "action"), groups, strict=True))
    nearest_times = {(time,): nearest_time(time, word_lists["time"]) for time in HOUR_BY_TIME}
    near_phrases = {phrase: ("time", time) for phrase, time in nearest_times.items() if time} | {
        tuple(_WORD.findall(form)): ("place", place)
        for place in word_lists["place"]
        for form in _written_forms("place", other_spelling(place.casefold()))
    }
    return near_phrases | {
        tuple(_WORD.findall(form)): (category, word)
        for category, words in word_lists.items()
        for word in words
        for form in _written_forms(category, word.casefold())
    }


def _written_forms(category: str, word: str) -> list[str]:
    if category == "action":
        verb, space, rest = word.partition(" ")
        return [form + space + rest for form in sorted(verb_forms(verb))]
    if category == "outfit":
        return [word, word.removeprefix("with ")]
    if category == "time":
        return [word, f"{word}time", f"{word} time", f"to{word}", f"mid{word}", f"{word}light"]
    return [word, f"{word}s", f"{word}es"] if category == "place" else [word]


def _removed_outfits(text: str, vocabulary: Vocabulary) -> dict[int, tuple[int, str, str]]:
    """'Takes off her scarf' is the outfit 'with no scarf' if the world has it, or else none."""
    spans = {}
    for garment in sorted({outfit.split()[-1] for outfit in vocabulary.outfits}):
        garment_phrase = rf"(?:(?!and |with |in )\w+ ){{0,2}}{re.escape(garment)}"
        bare_outfit = next((o for o in vocabulary.outfits if o.endswith(f" no {garment}")), "")
        taking_off = f"{_TAKING_VERB} (?:off {garment_phrase}|{garment_phrase} off)"
        removal = rf"\b(?:{taking_off}|{_REMOVING_VERB} {garment_phrase})\b"
        for match in re.finditer(removal, text, re.I):
            spans[match.start()] = (match.end(), "outfit", bare_outfit)
    return spans
