"""A user's own stats, and the events that fire when a stat crosses a threshold."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from ..errors import AnimeGamerError, listed, on_line, quoted
from ..script.english import lemmas, verb_forms
from ..script.formats.typed import is_comment, split_lines
from ..script.instruction import tidy_line
from ..script.text_files import read_text
from .stats import MAX_STAT_VALUE, STAT_NAMES, LifeEvent, Stats, StatValues, clamp_stat

MAX_LENGTH = 20_000
MAX_STATS = 12
EXAMPLE_LIFE_RULES = (
    "hunger starts at 20\nhunger +15 each turn\nhunger -60 on eat\nwhen hunger above 70: eats"
)

_STAT = r"(?P<stat>[^\W\d_]\w{0,23}(?: [^\W\d_]\w{0,15})??)"
_START_RULE = re.compile(rf"{_STAT}(?: starts at | ?= ?)(?P<number>\d{{1,9}})", re.I)
_CHANGE_RULE = re.compile(
    rf"{_STAT} ?(?P<sign>[+-]) ?(?P<number>\d{{1,9}}) "
    r"(?:(?:each|every|per) turn|on (?P<action>.+))",
    re.I,
)
_COMPARISON = re.compile(
    rf"{_STAT}(?: is)? ?(?P<side>above|over|>|below|under|<) ?(?P<number>\d{{1,9}})", re.I
)
_EVENT_RULE = re.compile(rf"(?:when|if) {_COMPARISON.pattern} ?[:,] ?(?P<event>.+)", re.I)


@dataclass(frozen=True)
class StatChangeRule:
    """Adds an amount to a stat on every turn, or on the turns with a certain action."""

    stat: str
    amount: int
    action: str  # empty if the rule applies on every turn

    def applies_to(self, action: str) -> bool:
        if not self.action:
            return True
        verb, space, rest = self.action.partition(" ")
        stems = {verb, *lemmas(verb, "VERB")}  # The rule may say 'eats' or 'eating'.
        forms = (form + space + rest for stem in stems for form in verb_forms(stem))
        spellings = "|".join(map(re.escape, forms))
        return re.search(rf"\b({spellings})\b", action, re.I) is not None


@dataclass(frozen=True)
class Comparison:
    """Whether a stat is above a threshold, or below it."""

    stat: str
    wants_above: bool
    threshold: int

    @classmethod
    def of(cls, match: re.Match[str]) -> "Comparison":
        wants_above = match["side"].casefold() in ("above", "over", ">")
        return cls(match["stat"].casefold(), wants_above, int(match["number"]))

    def is_met(self, values: StatValues) -> bool:
        value = values.get(self.stat, self.threshold)
        return value > self.threshold if self.wants_above else value < self.threshold


@dataclass(frozen=True)
class EventRule:
    """Fires an event when a stat crosses a threshold."""

    comparison: Comparison
    event: str

    def event_for(self, character: str) -> LifeEvent:
        """Puts the character's name before 'eats', but not before a sentence such as 'It rains'."""
        return LifeEvent(
            character, self.event if self.event[0].isupper() else f"{character} {self.event}"
        )


@dataclass
class LifeRuleSet:
    """The starting values of the user's own stats, and the rules that change and watch stats."""

    starting_values: StatValues = field(default_factory=dict)
    change_rules: list[StatChangeRule] = field(default_factory=list)
    event_rules: list[EventRule] = field(default_factory=list)


def apply_life_rules(stats: Stats, previous_stats: dict[str, StatValues]) -> Stats:
    """Applies the user's rules to the characters who were in the turn."""
    rule_set, effect = parse_life(stats.rules.life), stats.effect
    assert effect
    cast_names = {name.casefold() for name in effect.cast}
    stats_by_character, events = dict(stats.owners), list[LifeEvent]()
    for character in (name for name in stats_by_character if name.casefold() in cast_names):
        values = dict(stats_by_character[character])
        for stat, starting_value in rule_set.starting_values.items():
            values.setdefault(stat, starting_value)
        for change in rule_set.change_rules:
            if change.applies_to(effect.on(character).action):
                values[change.stat] += change.amount
        stats_by_character[character] = {stat: clamp_stat(value) for stat, value in values.items()}
        for rule in rule_set.event_rules:
            was_met = rule.comparison.is_met(previous_stats.get(character, {}))
            if rule.comparison.is_met(stats_by_character[character]) and not was_met:
                events.append(rule.event_for(character))
    return replace(stats, owners=stats_by_character, events=tuple(dict.fromkeys(events)))


def read_life(path: Path) -> str:
    return checked_life(read_text(path, 10**6).text)


def checked_life(text: str) -> str:
    """Checks the rules and gives them without comments, so that a comment changes no turn."""
    parse_life(text)
    return "\n".join(_normalised_rule(line) for line in split_lines(text) if not is_comment(line))


@lru_cache(maxsize=8)
def parse_life(text: str) -> LifeRuleSet:
    if len(text) > MAX_LENGTH:
        raise AnimeGamerError(
            f"The rules for stats are over {MAX_LENGTH:,} characters long. Shorten them."
        )
    rule_set, stat_by_line = LifeRuleSet(), {}
    for number, line in enumerate(split_lines(text), start=1):
        if not is_comment(line):
            with on_line(number):
                stat_by_line[number] = _add_rule(rule_set, line)
    for number, stat in stat_by_line.items():
        if stat not in (stat_names := (*STAT_NAMES, *rule_set.starting_values)):
            raise AnimeGamerError(
                f"Line {number}: there is no stat {quoted(stat)}. Use one of "
                f"{listed(stat_names, 20)}, or add the line '{stat} starts at 50'."
            )
    return rule_set


def parse_comparison(text: str) -> Comparison | None:
    """Reads words such as 'hunger is above 70'."""
    match = _COMPARISON.fullmatch(_normalised_rule(text))
    return Comparison.of(match) if match else None


def parse_starting_value(text: str) -> tuple[str, int] | None:
    """Reads words such as 'stamina starts at 40'."""
    match = _START_RULE.fullmatch(_normalised_rule(text))
    return (match["stat"].casefold(), int(match["number"])) if match else None


def _normalised_rule(line: str) -> str:
    rule = unicodedata.normalize("NFKC", tidy_line(line)).partition(" #")[0]
    return re.sub("[−–]", "-", rule).rstrip(" .。")


def _add_rule(rule_set: LifeRuleSet, line: str) -> str:
    """Adds the rule on a line, and gives the name of the stat that it is about."""
    rule = _normalised_rule(line)
    match = (
        _EVENT_RULE.fullmatch(rule) or _START_RULE.fullmatch(rule) or _CHANGE_RULE.fullmatch(rule)
    )
    if not match:
        examples = listed(map(repr, EXAMPLE_LIFE_RULES.splitlines()))
        raise AnimeGamerError(f"Can't read the rule {quoted(rule)}. Rules look like: {examples}.")
    stat, number = match["stat"].casefold(), int(match["number"])
    if number > MAX_STAT_VALUE:
        raise AnimeGamerError(
            f"{number} is too much for a character's stat, such as stamina. Use a number from 0 to "
            f"{MAX_STAT_VALUE}."
        )
    if match.re is _EVENT_RULE:
        rule_set.event_rules.append(EventRule(Comparison.of(match), match["event"]))
    elif match.re is _CHANGE_RULE:
        amount = -number if match["sign"] == "-" else number
        rule_set.change_rules.append(
            StatChangeRule(stat, amount, (match["action"] or "").casefold())
        )
    elif stat in (*STAT_NAMES, *rule_set.starting_values):
        where = "on the Story node" if stat in STAT_NAMES else "on an earlier line"
        raise AnimeGamerError(
            f"The starting value of {quoted(stat)} is already set {where}. Remove this line."
        )
    elif len(rule_set.starting_values) == MAX_STATS:
        raise AnimeGamerError(f"There can be at most {MAX_STATS} stats of your own. Remove one.")
    else:
        rule_set.starting_values[stat] = number
    return stat
