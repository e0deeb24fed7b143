"""What a revised shot list changes in a script."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from ...errors import AnimeGamerError
from ..script import LEVEL_FIELD, Line, Script, steering_in

_NUMBERING = ("scene", "shot")
_Number = tuple[str, str]


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "removed", "changed", "moved", "reworded"]  # the last draws nothing
    shot: str
    before: str = ""
    after: str = ""

    def __str__(self) -> str:
        return (
            f"Shot {self.shot} {self.kind}: {' -> '.join(filter(None, (self.before, self.after)))}"
        )


@dataclass(frozen=True)
class Revision:
    script: Script
    changes: tuple[Change, ...]
    same: dict[int, int]  # for each line that would draw as it did, its index in the old script


def revise(old: Sequence[Line], new: Sequence[Line], old_seeds: Sequence[int | None]) -> Revision:
    """Locks, and fields that the new list doesn't have at all, stay with their shots."""
    matches = _by_number(old, new)
    if not matches:
        _match_in_place(old, new, matches)
    _match_by_words(old, new, matches)
    if not all(any("shot" in line.fields for line in script) for script in (old, new)):
        _match_neighbours(len(old), len(new), matches)
    given = {name for line in new for name in line.fields} | {LEVEL_FIELD}
    order = [matches[index] for index in sorted(matches)]
    blocks = SequenceMatcher(None, sorted(order), order, autojunk=False).get_matching_blocks()
    unmoved = {place for block in blocks for place in order[block.b : block.b + block.size]}
    script, changes, same = [], [], {}
    for index, line in enumerate(new):
        shot, place = _label(line, index), matches.get(index)
        if place is None:
            changes.append(Change("added", shot, after=line.instruction))
            script.append(line)
            continue
        was = old[place]
        kept = {name: text for name, text in was.fields.items() if name not in given}
        seed = was.seed if line.seed in (None, old_seeds[place]) else line.seed
        line = replace(line, seed=seed, fields=kept | line.fields)
        if _drawing(line) == _drawing(was):
            line, same[index] = replace(line, lock=line.lock or was.lock), place
        else:
            changes.append(Change("changed", shot, _drawing(was), _drawing(line)))
        if place not in unmoved:
            changes.append(Change("moved", shot, f"turn {place + 1}", f"turn {index + 1}"))
        changes += _rewordings(shot, was, line)
        script.append(line)
    gone = sorted(set(range(len(old))) - set(order))
    changes += [Change("removed", _label(old[n], n), old[n].instruction) for n in gone]
    return Revision(tuple(script), tuple(changes), same)


def _by_number(old: Sequence[Line], new: Sequence[Line]) -> dict[int, int]:
    shots = [_plain(line.fields["shot"]) for line in new if "shot" in line.fields]
    by_scene = len(set(shots)) < len(shots)  # the numbers start again in each scene

    def number(line: Line) -> _Number:
        scene = line.fields.get("scene", "") if by_scene else ""
        return _plain(scene), _plain(line.fields["shot"])

    places = {number(line): n for n, line in enumerate(old) if "shot" in line.fields}
    seen: dict[_Number, Line] = {}
    matches = {}
    for index, line in enumerate(new):
        if "shot" not in line.fields:
            continue
        if (first := seen.setdefault(number(line), line)) is not line:
            raise AnimeGamerError(
                f"Lines {first.number} and {line.number} are both shot {line.fields['shot']}. "
                "Give each its own number."
            )
        if number(line) in places:
            matches[index] = places[number(line)]
    return matches


def _match_in_place(old: Sequence[Line], new: Sequence[Line], matches: dict[int, int]) -> None:
    """So that of two equal lines, the one that stayed is not taken for the one that changed."""
    if len(old) == len(new):
        matches |= {n: n for n, line in enumerate(new) if line.instruction == old[n].instruction}


def _match_by_words(old: Sequence[Line], new: Sequence[Line], matches: dict[int, int]) -> None:
    waiting: dict[str, list[int]] = defaultdict(list)
    for place in sorted(set(range(len(old))) - set(matches.values()), reverse=True):
        waiting[old[place].instruction].append(place)
    for index, line in enumerate(new):
        if index not in matches and waiting[line.instruction]:
            matches[index] = waiting[line.instruction].pop()


def _match_neighbours(old_count: int, new_count: int, matches: dict[int, int]) -> None:
    """A new line that stands where a lost one stood is that line, changed."""
    free = set(range(old_count)) - set(matches.values())
    for index in range(new_count):
        place = matches.get(index - 1, -1) + 1
        if index not in matches and place in free:
            matches[index] = place
            free.remove(place)


def _plain(number: str) -> str:
    """Spreadsheets turn 010 into 10, and 10 into 10.0."""
    return number.casefold().removesuffix(".0").lstrip("0") or number


def _label(line: Line, index: int) -> str:
    return line.fields.get("shot", str(index + 1))


def _drawing(line: Line) -> str:
    level = line.fields.get(LEVEL_FIELD)
    seed = "" if line.seed is None else f" Seed: {line.seed}"
    steering = "".join(
        f" {name.title()}: {text}" for name, text in steering_in(line.fields).items()
    )
    return line.instruction + seed + (f" Motion level: {level}" if level else "") + steering


def _rewordings(shot: str, was: Line, line: Line) -> list[Change]:
    drawn = (*_NUMBERING, LEVEL_FIELD, *steering_in(was.fields), *steering_in(line.fields))
    names = [name for name in was.fields | line.fields if name not in drawn]
    texts = ((name, was.fields.get(name, ""), line.fields.get(name, "")) for name in names)
    return [
        Change("reworded", shot, before and f"{name}: {before}", f"{name}: {after or '(none)'}")
        for name, before, after in texts
        if before != after
    ]
