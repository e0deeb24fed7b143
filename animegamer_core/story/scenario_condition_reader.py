"""Reads the sentences that say when a goal is reached or a story ends."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from rapidfuzz.distance import OSA

from ..errors import AnimeGamerError, listed, quoted
from ..script.english import NEGATION, is_dictionary_word, lemmas
from ..script.people import Person, names_in
from ..script.phrases import split_time
from ..script.sentences import SceneContext, read_sentence
from ..script.sheets import Sheet, name_key, sheet_named
from .fact_change import FactChange
from .fact_sentences import parse_fact_changes
from .life import Comparison, parse_comparison
from .scenario_conditions import (
    TURN_COUNT,
    ActionCondition,
    Condition,
    FactCondition,
    GoalCondition,
    StatCondition,
)
from .stats import MAX_STAT_VALUE, MIN_STAT_VALUE

_JOINER = re.compile(r"[,;&]| (?:and|or|but|while|unless) ", re.I)
_OWNER = re.compile(r"(?:(?P<name>.+?)['’]s |the )?(?P<comparison>.+)", re.I)
_EXAMPLES = (
    "'Mira has the key', 'Mira is on the beach', \"Mira's stamina is below 20\", 'Mira dances', "
    "'The turn is above 8', or the title of an earlier goal"
)


@dataclass(frozen=True)
class ConditionReader:
    """Reads conditions, and refuses those that a slip of the pen would keep from coming true."""

    names: tuple[str, ...]  # If there are none, any name is accepted.
    stat_names: tuple[str, ...]
    props: tuple[Sheet, ...]
    opening_phrases: tuple[str, ...]  # the things and the places in the opening's facts
    goal_titles: tuple[str, ...] = ()

    def read(self, sentence: str) -> list[Condition]:
        for title in self.goal_titles:
            if name_key(title) == name_key(sentence):
                return [GoalCondition(title)]
        match = _OWNER.fullmatch(sentence)
        if match and (comparison := parse_comparison(match["comparison"])):
            return [self._stat_condition(match["name"] or "", comparison)]
        stat_names = (*self.stat_names, TURN_COUNT)
        if re.search(r"\d", sentence) and (stats := names_in(sentence.casefold(), stat_names)):
            raise AnimeGamerError(
                f"Compare {quoted(stats[0])} with 'above' or 'below', on a line of its own, as in "
                "\"Mira's stamina is below 20\" or 'The turn is above 8'."
            )
        facts: tuple[FactChange, ...] = ()
        with suppress(AnimeGamerError):
            facts = parse_fact_changes(sentence, self.names)
        # "Mira is talking with Tomo" has the shape of a feeling, like "Mira is angry with Tomo".
        if any(re.fullmatch(r"is \w+ing \w+", fact.value) for fact in facts):
            facts = ()
        conditions = [each for fact in facts for each in self._fact_conditions(fact)]
        return [*conditions] or [self._action_condition(sentence)]

    def _fact_conditions(self, fact: FactChange) -> Iterator[FactCondition]:
        self._check_is_single(fact.character, fact.thing, fact.value, fact.other)
        self._check_names(fact.character, fact.other)
        self._check_spelling(fact.thing)
        if fact.kind == "place":
            place, time = split_time(fact.value)
            if place.casefold().startswith("with "):
                raise AnimeGamerError(
                    "A condition can't say who a character is with, only where they are. Name the "
                    "place, with a line for each of them, such as 'Mira is on the beach'."
                )
            if place and time:
                fact = replace(fact, value=place)
                yield FactCondition(FactChange("time", value=time))
        prop = sheet_named(fact.thing, self.props)
        yield FactCondition(fact, prop.spellings if prop else ())

    def _stat_condition(self, owner: str, comparison: Comparison) -> StatCondition:
        self._check_names(owner)
        if comparison.stat not in (*self.stat_names, TURN_COUNT):
            raise AnimeGamerError(
                f"There is no stat {quoted(comparison.stat)}. Use one of "
                f"{listed((*self.stat_names, TURN_COUNT), 20)}, as in \"Mira's stamina is below "
                '20".'
            )
        extremes = ({comparison.stat: value} for value in (MIN_STAT_VALUE, MAX_STAT_VALUE))
        if comparison.stat != TURN_COUNT and not any(map(comparison.is_met, extremes)):
            raise AnimeGamerError(
                f"This condition can never be true, because a stat stays within {MIN_STAT_VALUE} "
                f"to {MAX_STAT_VALUE}. Use 'above {MAX_STAT_VALUE - 1}' for a full stat, or 'below "
                f"{MIN_STAT_VALUE + 1}' for an empty one."
            )
        return StatCondition(owner, comparison)

    def _action_condition(self, sentence: str) -> ActionCondition:
        parsed = read_sentence(sentence, SceneContext(tuple(map(Person, self.names))))
        partners = names_in(parsed.action, self.names)
        action = parsed.action.casefold()
        for name in partners:  # A world plays "talks with Tomo" as "talk", with both in its cast.
            action = re.sub(rf"(?: with| to| at)? {re.escape(name.casefold())}$", "", action)
        verbs = lemmas(action.partition(" ")[0], "VERB")
        is_negated = any(map(NEGATION.fullmatch, action.split()))
        is_state = "have" in verbs or re.search(r"\b(?:is|are) (?!\w+ing\b)", sentence)
        if not (parsed.names and verbs) or is_negated or is_state:
            raise AnimeGamerError(
                f"{quoted(sentence)} can't be read as a condition. Write one on each line, such as "
                f"{_EXAMPLES}. Put what must not be true under 'unless'."
            )
        self._check_is_single(action, parsed.place)
        self._check_names(*parsed.names)
        setting = tuple(filter(None, (parsed.place, parsed.time)))
        return ActionCondition(sentence, (*parsed.names, *partners), action, setting)

    @property
    def _known_phrases(self) -> list[str]:
        spellings = (name for prop in self.props for name in prop.spellings)
        return list(map(name_key, (*self.names, *self.opening_phrases, *spellings)))

    def _check_is_single(self, *phrases: str) -> None:
        """In 'Mira has the key and Tomo sleeps', all that follows 'has' would be one thing."""
        for phrase in phrases:
            if _JOINER.search(phrase) and name_key(phrase) not in self._known_phrases:
                raise AnimeGamerError(
                    f"{quoted(phrase)} joins two conditions. Give each a line of its own: under "
                    "'when' if both must be true, or the second under 'or when' if either will do."
                )

    def _check_spelling(self, thing: str) -> None:
        known_words = [word for phrase in self._known_phrases for word in phrase.split()]
        for word in name_key(thing).split():
            if word.isascii() and word.isalpha() and word not in known_words:
                near_word = next((w for w in known_words if OSA.distance(word, w) == 1), "")
                if near_word and not is_dictionary_word(word):
                    raise AnimeGamerError(
                        f"The scenario has no {quoted(thing)}. Write {quoted(near_word)} if that "
                        f"is what you mean, or add the section [Prop: {thing[:60]}]."
                    )

    def _check_names(self, *names: str) -> None:
        for name in filter(None, names):
            if self.names and name_key(name) not in map(name_key, self.names):
                raise AnimeGamerError(
                    f"The scenario has no character {quoted(name)}. Use one of "
                    f"{listed(self.names)}, or add the section [Character: {name[:60]}]."
                )
