"""Parses the labels that a user wrote for their footage, and assigns them to clips."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath

from ..errors import AnimeGamerError, on_line, quoted
from ..script.instruction import Instruction, parse_cast, parse_instruction
from ..script.shot import MOTION_LEVEL_FIELD, Shot
from ..script.shot_list import MAX_SHOTS, ShotList, parse_list
from ..script.spreadsheet import Table
from ..script.vocabulary import Lexicon
from ..story.clip_table import changes_in, whole_number
from ..story.stats import StatChanges
from .cutting import ClipSpan

_TITLES_BY_COLUMN = {
    "file": ("source", "file", "file name", "filename", "video", "image", "clip"),
    "start": ("start", "in", "from"),
    "end": ("end", "out", "to"),
    "instruction": ("instruction", "prompt", "caption", "text", "description"),
    "character": ("character", "who"),
    "action": ("action",),
    "background": ("background", "place", "location"),
    "motion": ("motion", "motion level", "level"),
    **{name: (name,) for name in ("stamina", "social", "entertainment")},
}
_CHARACTER_RE = re.compile(r"character\s*[:：]\s*([^;；\n]{1,200})", re.I)
_TIME_RE = re.compile(r"(?:(\d{1,3}):)??(?:(\d{1,4}):)?(\d{1,6}(?:[.,]\d*)?)\s*s?")


@dataclass(frozen=True)
class FootageLabel:
    """One label for footage, with the file and the times that it applies to, if any."""

    instruction: Instruction | None
    motion_level: int | None = None
    changes: StatChanges | None = None
    file: str = ""
    start: float | None = None
    end: float | None = None

    def is_for(self, source_name: str) -> bool:
        """Tells whether the label names this source, by its path, name or stem, or names none."""
        path = PurePosixPath(source_name.casefold())
        return self.file.casefold() in ("", str(path), path.name, path.stem)


def parse_labels(text: str, lexicon: Lexicon) -> list[FootageLabel]:
    if not (table := Table.find(text, _count_known_titles)):
        shots = _read_shots(parse_list(text), _extend_cast(lexicon, _CHARACTER_RE.findall(text)))
        return [
            FootageLabel(parse_instruction(shot.instruction), _stated_motion_level(shot))
            for shot in shots
        ]
    rows = list(islice(table.rows(), MAX_SHOTS + 1))
    if len(rows) > MAX_SHOTS:
        raise AnimeGamerError(
            f"The table of labels has over {MAX_SHOTS:,} rows. Split the footage and its labels "
            "into several smaller datasets."
        )
    header = [_column_for_title(title) for title in table.header]
    if repeated_columns := [name for name in header if name and header.count(name) > 1]:
        raise AnimeGamerError(
            f"Two columns of the table of labels both give the {repeated_columns[0]}. Remove one "
            "of them."
        )
    label_by_line = {}
    for line, cells in rows:
        with on_line(line):
            label_by_line[line] = _parse_row(dict(zip(header, cells, strict=True)), lexicon)
    return _check_start_times(label_by_line)


def _read_shots(shot_list: ShotList, lexicon: Lexicon) -> Iterator[Shot]:
    """Reads labels as a script, but carries no time of day over, as clips come in any order."""
    if not (shot_list.is_typed and (vocabulary := lexicon.vocabulary)):
        yield from shot_list.read(lexicon).script
        return
    previous_shot = None
    for row in shot_list.rows:
        for shot in replace(shot_list, rows=(row,)).read(lexicon, after=previous_shot).script:
            yield shot
            instruction = parse_instruction(shot.instruction)
            without_time = replace(
                instruction, background=vocabulary.split_background(instruction.background)[1]
            )
            previous_shot = replace(shot, instruction=str(without_time), time="")


def _check_start_times(label_by_line: dict[int, FootageLabel]) -> list[FootageLabel]:
    """Drops a timed table's empty rows, and refuses a file with both timed and untimed rows."""
    timed_files = {label.file for label in label_by_line.values() if label.start is not None}
    usable_labels = {
        line: label
        for line, label in label_by_line.items()
        if not timed_files or label != FootageLabel(None, file=label.file)
    }
    for line, label in usable_labels.items():
        if label.start is None and label.file in timed_files:
            with on_line(line):
                raise AnimeGamerError(
                    "This row has no start time, though other rows do. Fill in its 'start' cell."
                )
    return list(usable_labels.values())


def assign_labels(
    labels: Sequence[FootageLabel], spans: Sequence[ClipSpan], kept_spans: Collection[ClipSpan]
) -> list[FootageLabel | None]:
    """Gives each span its label, by time or else in order of clips, scenes or kept clips."""
    if all(label.start is not None for label in labels):
        return [_label_at((span.start + span.end) / 2, labels) for span in spans]
    scenes = list(dict.fromkeys((span.source.name, span.scene_index) for span in spans))
    if len(labels) in (1, len(spans)):
        return [labels[number % len(labels)] for number in range(len(spans))]
    if len(labels) == len(scenes):
        label_by_scene = dict(zip(scenes, labels, strict=True))
        return [label_by_scene[span.source.name, span.scene_index] for span in spans]
    if len(labels) == len(numbered_spans := [span for span in spans if span in kept_spans]):
        label_by_span = dict(zip(numbered_spans, labels, strict=True))
        return [label_by_span.get(span) for span in spans]
    raise AnimeGamerError(
        f"There are {len(labels)} labels for {len(spans)} clips in {len(scenes)} scenes, so they "
        "can't be matched up. Write one label for all the clips, one for each scene or one for "
        "each clip, or use a table with a 'start' column."
    )


def _label_at(time: float, labels: Sequence[FootageLabel]) -> FootageLabel | None:
    started_labels = [label for label in labels if (label.start or 0) <= time]
    last_label = max(started_labels, key=lambda label: label.start or 0, default=None)
    return last_label if last_label and (last_label.end is None or time < last_label.end) else None


def _column_for_title(title: str) -> str:
    bare_title = " ".join(re.sub(r"\(.*\)", "", title).replace("_", " ").casefold().split())
    return next(
        (column for column, titles in _TITLES_BY_COLUMN.items() if bare_title in titles), ""
    )


def _count_known_titles(titles: list[str]) -> int:
    columns = set(map(_column_for_title, titles)) - {""}
    gives_action = columns & {"instruction", "action"} or {"character", "motion"} <= columns
    return len(columns) if gives_action else 0


def _parse_row(cells: dict[str, str], lexicon: Lexicon) -> FootageLabel:
    if "action" not in cells and not cells.get("instruction") and "character" in cells:
        cells["action"] = cells.pop("motion", "")  # An instruction calls its action "motion".
    column_by_heading = {"character": "character", "motion": "action", "background": "background"}
    instruction_parts = (
        f"{heading}: {cells[column]}"
        for heading, column in column_by_heading.items()
        if cells.get(column)
    )
    text = " ".join((cells.get("instruction") or "; ".join(instruction_parts)).split())
    try:
        shots = parse_list(text).read(_extend_cast(lexicon, _CHARACTER_RE.findall(text))).script
    except AnimeGamerError as error:
        raise AnimeGamerError(str(error).removeprefix("Line 1: ")) from error
    return FootageLabel(
        parse_instruction(shots[0].instruction) if shots else None,
        whole_number(cells, "motion", 0, 1, 5) if cells.get("motion") else None,
        changes_in(cells),
        cells.get("file", "").replace("\\", "/").removeprefix("./"),
        *(_parse_seconds(cells.get(column, ""), column) for column in ("start", "end")),
    )


def _extend_cast(lexicon: Lexicon, characters: Sequence[str]) -> Lexicon:
    """Adds the characters that the labels name, whom the world may not know yet."""
    members = (member for text in dict.fromkeys(characters) for member in parse_cast(text))
    return lexicon.with_characters(member.name for member in members if member.name)


def _stated_motion_level(shot: Shot) -> int | None:
    return int(shot.fields[MOTION_LEVEL_FIELD]) if MOTION_LEVEL_FIELD in shot.fields else None


def _parse_seconds(text: str, column: str) -> float | None:
    if not text:
        return None
    if not (match := _TIME_RE.fullmatch(text)):
        raise AnimeGamerError(
            f"The '{column}' cell is {quoted(text)}, which is not a time. Write seconds, such as "
            "75.5, or minutes and seconds, such as 1:15.5."
        )
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
