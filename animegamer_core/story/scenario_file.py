"""Reads a scenario's opening, cast, rules, goals and endings. It may come from a stranger."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path

from ..errors import AnimeGamerError, listed, quoted
from ..script.cells import checked_cells
from ..script.formats.typed import typed_row
from ..script.rows import Row
from ..script.sheets import MAX_NAME_LENGTH, CharacterSheet, Sheet, Sheets, Style, name_key
from ..script.sheets_file import SheetPartT, checked_sheet
from ..script.text_files import decode_text, read_bytes
from .fact_change import FactChange
from .fact_sentences import FACTS_CELL, facts_cell, parse_fact_changes
from .life import checked_life, parse_life, parse_starting_value
from .reply import NARRATION_CELL
from .scenario_condition_reader import ConditionReader
from .scenario_conditions import TURN_COUNT, Condition, StatCondition, Trigger
from .scenario_sections import Section, read_sections
from .stats import STAT_NAMES, StatValues, initial_stats

SCENARIO_FORMAT = 1
OPENING_ID = "opening"  # the id of a scenario's first shot
BUNDLED_FOLDER = Path(__file__).parents[1] / "starter" / "scenarios"
MAX_LENGTH = 100_000
MAX_CONDITIONS = 20  # under one key

_MAX_BYTES = 10**6
_FORMAT_LINE = re.compile(r"^[ \t]*format[ \t]*[:：=][ \t]*([0-9]{1,9})\s*$", re.I | re.M)
_SCENARIO_HEADING = re.compile(r"^[ \t]*\[ ?scenario ?\]", re.I | re.M)
_UNTITLED_KINDS = ("scenario", "opening", "style")
_TITLED_KINDS = ("character", "location", "prop", "goal", "win", "loss")
_TRIGGER_KEYS = ("when", "or when", "unless")
_LIST_KEYS = ("aliases", "example_lines")
# A scenario is one file of plain text, so its sheets name no other files.
_UNAVAILABLE_SHEET_FIELDS = ("name", "pictures", "loras", "outfits")


@dataclass(frozen=True)
class Goal:
    text: str  # what the player is asked to do, such as 'Bring Kiko the lantern'
    trigger: Trigger
    words: str = ""  # shown on the turn that reaches it
    moves: tuple[str, ...] = ()  # commands to offer while it is the next goal


@dataclass(frozen=True)
class Ending:
    title: str
    text: str
    is_win: bool
    trigger: Trigger


@dataclass(frozen=True, kw_only=True)
class Scenario:
    title: str
    premise: str  # the opening's words
    opening_row: Row  # the first shot, whose cells hold the premise and the starting facts
    starting_stats: StatValues  # those of the three built-in stats that the scenario sets
    sheets: Sheets
    rules: str  # as `life.py` reads them
    goals: tuple[Goal, ...]
    endings: tuple[Ending, ...]  # The first whose trigger is met ends the story.
    text: str  # as it was written

    @property
    def conditions(self) -> list[Condition]:
        triggers = [*(goal.trigger for goal in self.goals), *(e.trigger for e in self.endings)]
        return [condition for trigger in triggers for condition in trigger.conditions]

    @property
    def watched_stats(self) -> list[tuple[str, str]]:
        """The owner and the name of each stat that a goal or an ending depends on."""
        stats = (
            (condition.owner, condition.comparison.stat)
            for condition in self.conditions
            if isinstance(condition, StatCondition) and condition.comparison.stat != TURN_COUNT
        )
        return list(dict.fromkeys(stats))


def bundled_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED_FOLDER.glob("*.txt"))}


def is_scenario_file(content: bytes, name: str) -> bool:
    """Tells a scenario, even one with mistakes in it, from a shot list."""
    with suppress(AnimeGamerError):
        return bool(_SCENARIO_HEADING.search(decode_text(content, name, _MAX_BYTES).text))
    return False


def read_scenario(path: Path) -> Scenario:
    return parse_scenario_file(read_bytes(path, _MAX_BYTES), path.name)


def parse_scenario_file(content: bytes, name: str) -> Scenario:
    return parse_scenario(decode_text(content, name, _MAX_BYTES).text, name)


@lru_cache(maxsize=8)
def parse_scenario(text: str, source: str = "the scenario") -> Scenario:
    try:
        return _parse(text)
    except AnimeGamerError as error:
        raise AnimeGamerError(f"Can't read {source}. {error}") from error


def _parse(text: str) -> Scenario:
    if len(text) > MAX_LENGTH:
        raise AnimeGamerError(f"The scenario is over {MAX_LENGTH:,} characters. Shorten it.")
    # A newer format may have another syntax, so its number is looked for first.
    if (match := _FORMAT_LINE.search(text)) and int(match[1]) > SCENARIO_FORMAT:
        raise AnimeGamerError(
            f"It has format {match[1]}, and this version reads up to format {SCENARIO_FORMAT}, so "
            "it was written for a newer version of the pack. Update ComfyUI-AnimeGamer."
        )
    sections = read_sections(text)
    _check_headings(sections)
    header, opening = (_only(sections, kind) for kind in ("scenario", "opening"))
    header.check_keys(("format", "title", "rules"), required=("format", "title"))
    opening.check_keys(("words", "first shot", "facts", "stats"), required=("first shot",))
    if header.values["format"].strip() != str(SCENARIO_FORMAT):
        with header.at("format"):
            raise AnimeGamerError(
                f"The scenario's format must be a number. Write 'format: {SCENARIO_FORMAT}'."
            )
    with header.at("title"):
        title = _checked_title(header.prose("title"))

    sheets = _read_sheets(sections)
    cast_names = [sheet.name for sheet in sheets.characters]
    facts: list[FactChange] = []
    for line in opening.lines("facts"):
        with opening.at(line):
            facts += parse_fact_changes(line, cast_names)
    starting_stats, rules = _read_stats_and_rules(header, opening)
    fact_names = (name for fact in facts for name in (fact.character, fact.other) if name)
    reader = ConditionReader(
        tuple(dict.fromkeys((*cast_names, *fact_names))) if cast_names else (),
        (*STAT_NAMES, *parse_life(rules).starting_values),
        sheets.props,
        tuple(phrase for fact in facts for phrase in (fact.thing, fact.value) if phrase),
    )
    goals = []
    for section in _of_kind(sections, "goal"):
        goals.append(_read_goal(section, reader))
        reader = replace(reader, goal_titles=(*reader.goal_titles, section.title))
    endings = tuple(_read_ending(section, reader) for section in _of_kind(sections, "win", "loss"))
    return Scenario(
        title=title,
        premise=opening.prose("words"),
        opening_row=_opening_row(opening, facts),
        starting_stats=starting_stats,
        sheets=sheets,
        rules=rules,
        goals=tuple(goals),
        endings=endings,
        text=text,
    )


def _check_headings(sections: Sequence[Section]) -> None:
    seen_headings = set()
    for section in sections:
        with section.at():
            if section.kind not in (_TITLED_KINDS if section.title else _UNTITLED_KINDS):
                headings = (
                    *(f"[{kind.title()}]" for kind in _UNTITLED_KINDS),
                    *(f"[{kind.title()}: a name]" for kind in _TITLED_KINDS),
                )
                raise AnimeGamerError(
                    f"A scenario has no such heading. Use one of {listed(headings)}."
                )
            if (heading := (section.kind, name_key(section.title))) in seen_headings:
                raise AnimeGamerError(
                    "An earlier section of the scenario has the same heading. Rename one of the "
                    "two."
                )
            seen_headings.add(heading)
            _checked_title(section.title)


def _checked_title(title: str) -> str:
    if len(title) > MAX_NAME_LENGTH:
        raise AnimeGamerError(
            f"This title in the scenario is too long. Shorten the title to {MAX_NAME_LENGTH} "
            "characters."
        )
    return title


def _of_kind(sections: Sequence[Section], *kinds: str) -> list[Section]:
    return [section for section in sections if section.kind in kinds]


def _only(sections: Sequence[Section], kind: str) -> Section:
    if not (found := _of_kind(sections, kind)):
        raise AnimeGamerError(
            f"It has no section [{kind.title()}], which every scenario needs. Add one under that "
            "heading."
        )
    return found[0]


def _opening_row(opening: Section, facts: Sequence[FactChange]) -> Row:
    first_shot, premise = opening.prose("first shot"), opening.prose("words")
    with opening.at("first shot"):
        cells = typed_row(first_shot).cells
    with opening.at("facts"):
        cells |= checked_cells({NARRATION_CELL: premise, FACTS_CELL: facts_cell(facts)})
    return Row(opening.line_of("first shot"), cells | {"id": OPENING_ID})


def _read_sheets(sections: Sequence[Section]) -> Sheets:
    styles = [_read_sheet(section, Style) for section in _of_kind(sections, "style")]
    return Sheets(
        style=next(iter(styles), Style()),
        characters=tuple(_read_sheet(s, CharacterSheet) for s in _of_kind(sections, "character")),
        locations=tuple(_read_sheet(section, Sheet) for section in _of_kind(sections, "location")),
        props=tuple(_read_sheet(section, Sheet) for section in _of_kind(sections, "prop")),
    )


def _read_sheet(section: Section, sheet_type: type[SheetPartT]) -> SheetPartT:
    names = [f.name for f in fields(sheet_type) if f.name not in _UNAVAILABLE_SHEET_FIELDS]
    name_by_key = {name.replace("_", " "): name for name in names}
    section.check_keys(name_by_key)
    values: dict[str, object] = {"name": section.title} if section.title else {}
    for key, name in name_by_key.items():
        if lines := section.lines(key):
            lines = re.split("[,，、]", ",".join(lines)) if name == "aliases" else lines
            values[name] = lines if name in _LIST_KEYS else section.prose(key)
    with section.at():
        return checked_sheet(sheet_type, values)


def _read_stats_and_rules(header: Section, opening: Section) -> tuple[StatValues, str]:
    """Gives the starts of the built-in stats, and all the other lines as life rules."""
    starting_stats: StatValues = {}
    rule_by_line = {}
    for section, key in ((header, "rules"), (opening, "stats")):
        for line in section.lines(key):
            with section.at(line):
                stat, value = parse_starting_value(line) or ("", 0)
                if stat == TURN_COUNT:
                    raise AnimeGamerError(
                        f"A stat can't be named {quoted(stat)}, because scenarios use that word "
                        "for the number of the turn. Give this stat another name."
                    )
                if stat in STAT_NAMES:
                    starting_stats[stat] = initial_stats(**{stat: value})[stat]
                else:
                    rule_by_line[section.line_of(line)] = line
    # Each rule keeps its line of the file, so that an error in it names that line.
    numbers = range(1, max(rule_by_line, default=0) + 1)
    return starting_stats, checked_life("\n".join(rule_by_line.get(n, "") for n in numbers))


def _read_goal(section: Section, reader: ConditionReader) -> Goal:
    section.check_keys((*_TRIGGER_KEYS, "words", "moves"), required=("when",))
    trigger, moves = _read_trigger(section, reader), tuple(section.lines("moves"))
    return Goal(section.title, trigger, section.prose("words"), moves)


def _read_ending(section: Section, reader: ConditionReader) -> Ending:
    section.check_keys((*_TRIGGER_KEYS, "words"), required=("when",))
    trigger = _read_trigger(section, reader)
    return Ending(section.title, section.prose("words"), section.kind == "win", trigger)


def _read_trigger(section: Section, reader: ConditionReader) -> Trigger:
    def conditions_under(key: str) -> tuple[Condition, ...]:
        if len(lines := section.lines(key)) > MAX_CONDITIONS:
            with section.at(key):
                raise AnimeGamerError(
                    f"A scenario's '{key}' can have at most {MAX_CONDITIONS} lines. Remove some."
                )
        conditions: list[Condition] = []
        for line in lines:
            with section.at(line):
                conditions += reader.read(" ".join(line.split()))
        return tuple(conditions)

    when, or_when, unless = map(conditions_under, _TRIGGER_KEYS)
    return Trigger(tuple(filter(None, (when, or_when))), unless)
