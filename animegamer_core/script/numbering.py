"""The scene and shot numbers that people see. They are labels, and identify nothing."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, groupby, product
from string import ascii_uppercase

from .shot import Script, Shot

_WHOLE_NUMBER = re.compile(r"[0-9]{1,9}")


def shot_labels(script: Sequence[Shot]) -> list[str]:
    """A label for each shot, such as '7', or '2-4' for shot 4 of scene 2."""
    numbered = list(zip((shot.scene for shot in script), shot_numbers(script), strict=True))
    plain_numbers: dict[str, set[str]] = defaultdict(set)
    for scene, number in numbered:
        if number.isdecimal():
            plain_numbers[scene].add(number)
    return [shot_label(scene, number, plain_numbers[scene]) for scene, number in numbered]


def shot_label(scene: str, number: str, plain_numbers: Collection[str] = ()) -> str:
    """Puts the scene before a number that doesn't have it already, as '2-4', '2.4' and '2A' do.

    `plain_numbers` are the scene's shot numbers that have no letters. Among the shots 1, 2 and 3
    of scene 2, '2A' was inserted after shot 2, so its label is '2-2A'.
    """
    is_inserted = scene in plain_numbers and len(plain_numbers) > 1
    is_lettered = scene[:1].isdecimal() and re.fullmatch(rf"{re.escape(scene)}[A-Za-z]+", number)
    repeats_scene = re.match(rf"{re.escape(scene)}[-._/]", number) or (
        is_lettered and not is_inserted
    )
    return f"{scene}-{number}" if scene and not repeats_scene else number


def shot_numbers(script: Sequence[Shot]) -> list[str]:
    """The list's own numbers, with a free one for each shot that has none.

    A shot that was inserted after shot 2 is 2A, as on a film set, and one after the last counts on.
    """
    used_numbers: dict[str, set[str]] = defaultdict(set)
    for shot in script:
        used_numbers[shot.scene].add(shot.number)
    numbers = []
    for scene, group in groupby(script, lambda shot: shot.scene):
        own_numbers = [shot.number for shot in group]
        last_numbered_index = max((i for i, number in enumerate(own_numbers) if number), default=-1)
        base_number = "0"
        for index, number in enumerate(own_numbers):
            if not number:
                candidates = _lettered_numbers(base_number)
                if index > last_numbered_index or not any(own_numbers[:index]):
                    candidates = chain([str(_last_integer(base_number) + 1)], candidates)
                number = next(each for each in candidates if each not in used_numbers[scene])
                used_numbers[scene].add(number)
            if own_numbers[index] or number.isdecimal():
                base_number = number
            numbers.append(number)
    return numbers


def numbered_after(script: Sequence[Shot], new_shots: Sequence[Shot]) -> Script:
    """The shots that are added to a script's end, renumbered if they would repeat a label."""
    numbers = shot_numbers(script)
    used_labels = {
        (shot.scene, comparable_number(n)) for shot, n in zip(script, numbers, strict=True)
    }
    highest_numbers = defaultdict[str, int](int)
    for scene, number in used_labels:
        highest_numbers[scene] = max(highest_numbers[scene], _last_integer(number))
    clashing_scenes = {
        shot.scene
        for shot in new_shots
        if (shot.scene, comparable_number(shot.number)) in used_labels
    }
    # A list that starts its scenes again goes on with new scenes, and keeps its shots' numbers.
    ended_scenes = {shot.scene for shot in script} - {script[-1].scene}
    repeated_scenes = clashing_scenes | ended_scenes & {shot.scene for shot in new_shots}
    if any(map(str.isdecimal, repeated_scenes)):
        scenes = dict.fromkeys(shot.scene for shot in new_shots if shot.scene)
        first_scene = max(_last_integer(shot.scene) for shot in script) + 1
        new_scenes = {scene: str(number) for number, scene in enumerate(scenes, start=first_scene)}
        new_shots = [replace(shot, scene=new_scenes.get(shot.scene, "")) for shot in new_shots]
        clashing_scenes &= {""}
    counters = {scene: count(highest_numbers[scene] + 1) for scene in clashing_scenes}
    return tuple(
        replace(shot, number=str(next(counters[shot.scene]))) if shot.scene in counters else shot
        for shot in new_shots
    )


def comparable_number(number: str) -> str:
    """A number as it is compared. Spreadsheets turn 010 into 10, and 10 into 10.0."""
    return number.casefold().removesuffix(".0").lstrip("0") or number


def comparable_label(shot: Shot) -> tuple[str, ...]:
    """A shot's scene and number as they are compared, or () if the shot has no number."""
    return (comparable_number(shot.scene), comparable_number(shot.number)) if shot.number else ()


def _last_integer(number: str) -> int:
    integers = _WHOLE_NUMBER.findall(number)
    return int(integers[-1]) if integers else 0


def _lettered_numbers(number: str) -> Iterator[str]:
    for length in count(1):
        yield from (number + "".join(each) for each in product(ascii_uppercase, repeat=length))
