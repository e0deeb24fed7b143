"""Writes shots as typed lines, for the Script node. The text reads back as the same shots."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from ..errors import AnimeGamerError, quoted
from .formats.typed import PLAIN_FIELDS, PROSE_FIELDS, is_comment, split_lines, typed_row
from .instruction import is_instruction
from .people import Person
from .question import Question, in_script_order
from .reader import ShotReader
from .shot import EMPTY_CELL, UNLISTED, Script, Shot
from .shot_list import looks_typed, parse_list
from .vocabulary import Lexicon

# A line may imply these cells, or spell them out.
_IMPLIED_CELLS = ("action", "cast", "location", "time", "scene")


@dataclass(frozen=True)
class ScriptWriter:
    lexicon: Lexicon | None
    people: Sequence[Person] = ()
    shot_before: Shot | None = None  # the shot that the script goes on from

    def reader(self, script: Sequence[Shot]) -> ShotReader:
        """Gives a reader that knows everyone whom the script lists, as a whole reading would."""
        reader = ShotReader(self.lexicon, self.people)
        reader.follow(self.shot_before)
        for shot in script:
            reader.add_people(shot.names if shot.cast_is_listed else ())
            reader.add_people(speech.speaker for speech in shot.speeches)
        return reader

    def write(self, script: Sequence[Shot], questions: Sequence[Question] = ()) -> str:
        question_lines = ((question, _question_line(question)) for question in questions)
        return "\n".join(in_script_order(self._write_lines(list(script), {}), question_lines))

    def rewrite(
        self,
        script: Sequence[Shot],
        old_script: Script,
        old_text: str,
        questions: Sequence[Question] = (),
    ) -> str:
        """Keeps comments above their shots, and a line's wording for as long as it means the same.

        `old_text` is the typed text that `old_script` was read from. `questions` has every
        question of that text, at its place in `script`, and any new ones.
        """
        old_lines = split_lines(old_text)
        line_numbers = [shot.line for shot in old_script] + [each.line for each in questions]
        ends = sorted(filter(None, line_numbers)) or [len(old_lines) + 1]
        block_by_line = {end: old_lines[start:end] for start, end in pairwise([ends[0] - 1, *ends])}
        blocks = {shot.id: block_by_line[shot.line] for shot in old_script if shot.line}
        shot_lines = self._write_lines(
            list(script), {shot_id: block[-1] for shot_id, block in blocks.items()}
        )
        shot_blocks = [
            [*blocks.get(shot.id, [])[:-1], line]
            for shot, line in zip(script, shot_lines, strict=True)
        ]
        if script and old_script[:1] == (script[0],) and old_script[0].line == UNLISTED:
            shot_blocks[0] = []  # It stays out of the text, and so follows its source's edits.
        question_blocks = ((q, block_by_line.get(q.line, [_question_line(q)])) for q in questions)
        new_lines = chain.from_iterable(in_script_order(shot_blocks, question_blocks))
        return "\n".join([*old_lines[: ends[0] - 1], *new_lines, *old_lines[ends[-1] :]]).strip(
            "\n"
        )

    def _write_lines(self, script: list[Shot], old_line_by_id: dict[str, str]) -> list[str]:
        lines = self._plainest_lines(script, old_line_by_id, lambda line: True)
        # A prompt such as "EXT. BEACH" makes the script pass for another format. That is rare, and
        # slow to rule out for each line.
        with suppress(AnimeGamerError):
            if parse_list("\n".join(lines)).is_typed:
                return lines
        return self._plainest_lines(script, old_line_by_id, looks_typed)

    def _plainest_lines(
        self, script: list[Shot], old_line_by_id: dict[str, str], is_allowed: Callable[[str], bool]
    ) -> list[str]:
        reader, lines, listed_shots = self.reader(script), [], []
        for shot in script:
            old_line = old_line_by_id.get(shot.id, "")
            line, read_shot, reader = self._write_line(shot, old_line, reader, is_allowed)
            lines.append(line)
            listed_shots.append(replace(shot, cast_is_listed=read_shot.cast_is_listed))
        # A cast that had to be spelt out introduces its people to the lines above it too.
        if _listed_names(listed_shots) != _listed_names(script):
            return self._plainest_lines(listed_shots, old_line_by_id, is_allowed)
        return lines

    def _write_line(
        self, shot: Shot, old_line: str, reader: ShotReader, is_allowed: Callable[[str], bool]
    ) -> tuple[str, Shot, ShotReader]:
        """The plainest line that reads back as the shot, its reading and the reader after it."""
        for line in (old_line, *_candidate_lines(old_line, {"id": shot.id})) if old_line else ():
            read_shot, next_reader = _try_read(line, reader, is_allowed)
            if read_shot and _reads_back_as(read_shot, shot):
                return line, read_shot, next_reader
        line_starts: list[tuple[str, dict[str, str]]] = []  # each is leading text and its cells
        if self.lexicon and shot.action and not is_instruction(shot.action):
            line_starts.append((shot.action, {}))
        line_starts.append((shot.instruction, {}))
        if is_instruction(shot.instruction):
            line_starts.append(("", {"instruction": shot.instruction}))
        line_starts.append(("", {"prompt": shot.instruction}))
        for leading_text, leading_cells in line_starts:
            cells = leading_cells | _own_cells(shot)
            for _ in _IMPLIED_CELLS:  # spelling out one cell can change how another is read
                missing_cells = {}
                for line in _candidate_lines(leading_text, cells):
                    read_shot, next_reader = _try_read(line, reader, is_allowed)
                    if read_shot:
                        if _reads_back_as(read_shot, shot):
                            return line, read_shot, next_reader
                        missing_cells = _differing_cells(read_shot, shot)
                if missing_cells.items() <= cells.items():
                    break
                cells |= missing_cells
        copy(reader).shot(typed_row(shot.instruction))  # if its world refuses it, this says why
        raise AnimeGamerError(
            f"The shot {quoted(shot.instruction)} can't be saved as a line of the shot list. "
            "Shorten its text."
        )


def _question_line(question: Question) -> str:
    """A question from a table's cell is quoted if it would read as something else on a line."""
    text = question.text
    with suppress(AnimeGamerError):
        if not is_comment(text) and looks_typed(text) and typed_row(text).cells == {"action": text}:
            return text
    return f"Action = {_quote(text)}"


def _listed_names(script: Sequence[Shot]) -> set[str]:
    return {name for shot in script if shot.cast_is_listed for name in shot.names}


def _own_cells(shot: Shot) -> dict[str, str]:
    cells = shot.cells | {"id": shot.id, "lock": shot.lock or ""}
    cells["seed"] = "" if shot.seed is None else str(shot.seed)
    if shot.cast_is_listed:
        cells["cast"] = shot.cell("cast") or EMPTY_CELL
    return cells


def _differing_cells(read_shot: Shot, shot: Shot) -> dict[str, str]:
    # A shot with no action was recorded outside a script, so the reader may add to it.
    names = (name for name in _IMPLIED_CELLS if shot.action or shot.cell(name) or name == "scene")
    return {
        name: shot.cell(name) or EMPTY_CELL
        for name in names
        if read_shot.cell(name) != shot.cell(name)
    }


def _reads_back_as(read_shot: Shot, shot: Shot) -> bool:
    def essentials(each: Shot) -> object:
        return each.instruction, each.id, each.seed, each.lock, each.cells

    keeps_listed_cast = read_shot.cast_is_listed or not shot.cast_is_listed
    return (
        essentials(read_shot) == essentials(shot)
        and keeps_listed_cast
        and not _differing_cells(read_shot, shot)
    )


def _candidate_lines(leading_text: str, cells: dict[str, str]) -> Iterator[str]:
    """Ways to write a line, from the most cells in the plain syntax to all of them quoted."""
    in_instruction_form = is_instruction(leading_text)
    cells = {name: text for name, text in cells.items() if text}
    if in_instruction_form and cells:
        leading_text = leading_text.removesuffix(".")

    def can_be_plain(name: str) -> bool:
        return bool(leading_text) and (
            name in (*PLAIN_FIELDS, *PROSE_FIELDS)
            or (in_instruction_form and name not in _IMPLIED_CELLS)
        )

    short_names = tuple(name for name in cells if can_be_plain(name) and name not in PROSE_FIELDS)
    prose_names = tuple(name for name in cells if can_be_plain(name) and name in PROSE_FIELDS)
    for plain_names in dict.fromkeys((short_names + prose_names, short_names, ())):
        quoted_names = [name for name in cells if name not in plain_names]
        fields = [f"{name.capitalize()}: {cells[name]}" for name in plain_names]
        fields += [f"{name.capitalize()} = {_quote(cells[name])}" for name in quoted_names]
        yield "; ".join(filter(None, (leading_text, *fields)))


def _quote(text: str) -> str:
    literal = json.dumps(text, ensure_ascii=False)
    return literal.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _try_read(
    line: str, reader: ShotReader, is_allowed: Callable[[str], bool]
) -> tuple[Shot | None, ShotReader]:
    """The shot that a line reads as, or None if it is refused, and the reader after the line."""
    if (
        len(split_lines(line)) > 1
        or is_comment(line)
        or line.startswith("```")
        or not is_allowed(line)
    ):
        return None, reader
    next_reader = copy(reader)
    try:
        return next_reader.shot(typed_row(line)), next_reader
    except AnimeGamerError:
        return None, reader
