"""Stamina, social and entertainment, and how a turn changes them."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from ..errors import AnimeGamerError

STAT_NAMES = ("stamina", "social", "entertainment")
MIN_STAT_VALUE, MAX_STAT_VALUE = 0, 100
DEFAULT_STAT_VALUE = 50
MOTION_LEVEL_COUNT = 5
DEFAULT_MOTION_LEVEL = 3  # what history assumes for a turn that recorded none
MAX_HISTORY_TURNS = 4  # earlier turns that the predictor reads
DEFAULT_CHARACTER_NAME = "Player"  # who has the stats until an instruction names someone

StatValues = dict[str, int]  # one character's stats, by name
Points = Annotated[int, Field(ge=-5, le=5)]


@dataclass(frozen=True)
class StatChanges:
    """How a turn changes each stat, in the predictor's points from -5 to 5."""

    stamina: Points = 0
    social: Points = 0
    entertainment: Points = 0

    def with_motion_level(self, motion_level: int) -> tuple[int, int, int, int]:
        """The motion level and the changes, in the order that the predictor uses."""
        return motion_level, self.social, self.entertainment, self.stamina


@dataclass(frozen=True)
class OwnEffect:
    """What one character did in a turn in which each has their own action."""

    changes: StatChanges
    action: str


@dataclass(frozen=True)
class StatEffect:
    changes: StatChanges
    cast: tuple[str, ...]  # whose stats change, the lead first
    action: str = field(default="", compare=False)  # for a user's rules, such as 'on eat'
    own_effects: dict[str, OwnEffect] = field(default_factory=dict, hash=False)  # by name

    def __post_init__(self) -> None:
        if not self.cast:
            raise ValueError("it happens to no one")

    def on(self, name: str) -> OwnEffect:
        own_effects = (
            e for each, e in self.own_effects.items() if each.casefold() == name.casefold()
        )
        return next(own_effects, OwnEffect(self.changes, self.action))


@dataclass(frozen=True)
class StatRules:
    step: int = 5  # how much one point of change is worth
    idle_decay: int = 0  # lost by each stat that a turn leaves alone
    life: str = ""  # the user's own stats and events, as `life.py` reads them


@dataclass(frozen=True)
class LifeEvent:
    owner: str  # the name of the character whom it happens to
    text: str  # such as 'Mira yawns'


@dataclass(frozen=True)
class Stats:
    owners: dict[str, StatValues]  # each character's stats, by the character's name
    lead: str  # the name of the turn's first character
    # The effect and rules are kept so that a moved turn can apply them again at its new place.
    effect: StatEffect | None = field(default=None, compare=False)
    rules: StatRules = field(default=StatRules(), compare=False)
    events: tuple[LifeEvent, ...] = ()  # the events that fired on this turn
    # How far the turn moved each of the lead's stats; None if an earlier release saved it.
    moved: StatValues | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.lead not in self.owners:
            raise ValueError("the lead has no stats")
        if any(name not in values for values in self.owners.values() for name in STAT_NAMES):
            raise ValueError("a stat is missing")

    @property
    def of_lead(self) -> StatValues:
        return self.owners[self.lead]


def initial_stats(**overrides: int) -> StatValues:
    values = {name: overrides.get(name, DEFAULT_STAT_VALUE) for name in STAT_NAMES}
    for name, value in values.items():
        if not MIN_STAT_VALUE <= value <= MAX_STAT_VALUE:
            raise AnimeGamerError(
                f"The starting value of {name} is {value}. Use a number from {MIN_STAT_VALUE} to "
                f"{MAX_STAT_VALUE}."
            )
    return values


def clamp_stat(value: int) -> int:
    return min(max(value, MIN_STAT_VALUE), MAX_STAT_VALUE)


def update_stats(
    previous_stats: dict[str, StatValues],
    starting_stats: StatValues,
    effect: StatEffect,
    rules: StatRules,
) -> Stats:
    """Applies a turn's changes to everyone in it. A newcomer begins at `starting_stats`."""
    stats_by_character = dict(previous_stats)
    spellings = {character.casefold(): character for character in previous_stats}
    cast = [spellings.setdefault(name.casefold(), name) for name in effect.cast]
    for character in cast:
        values = dict(previous_stats.get(character, starting_stats))
        for name in STAT_NAMES:
            points = getattr(effect.on(character).changes, name)
            new_value = values[name] + (points * rules.step if points else -rules.idle_decay)
            values[name] = clamp_stat(new_value)
        stats_by_character[character] = values
    return Stats(stats_by_character, cast[0], effect, rules)
