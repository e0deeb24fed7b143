"""Turns rows into shots, in order, since what a row leaves out comes from the shot before."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ..errors import AnimeGamerError, on_line, quoted
from .cells import with_cells
from .english import HOUR_BY_TIME, SAME_TIME, SUBJECT_PRONOUNS
from .events import scene_event, time_after_event
from .instruction import (
    NOBODY,
    CastMember,
    cast_names,
    is_instruction,
    join_parts,
    on_screen_cast,
    parse_cast,
    parse_instruction,
    split_parts,
    tidy_line,
)
from .paragraphs import sentence_rows, with_action
from .people import Person, introduced_names, short_name
from .phrases import location_in, split_background
from .refusals import describe_vocabulary
from .row_parts import (
    free_text_parts,
    instruction_parts,
    literal_parts,
    vocabulary_cast,
    vocabulary_parts,
    with_motion_level,
)
from .rows import Row
from .sentences import (
    DEFAULT_PARTS,
    ParsedSentence,
    SceneContext,
    is_continue,
    people_in,
    read_sentence,
    split_speech,
)
from .shot import (
    CONTINUE,
    EMPTY_CELL,
    MOTION_LEVEL_FIELD,
    STEERING_FIELDS,
    Shot,
    parse_speeches,
    without_capitals,
)
from .vocabulary import Lexicon
from .world_words import in_category

REMEMBERED_SHOT_COUNT = 50  # how far back a pronoun looks

_SCENE_WITH_WORDS = re.compile(r"(?!(?:scene|seq\w*)\W*\d+\w?$).*[^\W\d]{3}", re.I)


class ShotReader:
    """With no lexicon there is no world, and whatever isn't an instruction is a free prompt.

    The reader's state, apart from `remarks`, is never mutated, so `copy.copy` saves its place.
    """

    def __init__(self, lexicon: Lexicon | None, people: Sequence[Person] = ()) -> None:
        self._has_world = lexicon is not None
        self._vocabulary = lexicon.vocabulary if lexicon else None
        everyone = lexicon.people(people) if lexicon else tuple(people)
        self._context = SceneContext(everyone, self._vocabulary)
        self._name_by_spelling = {
            spelling.casefold(): person.name
            for person in everyone
            for spelling in (*person.aliases, person.name)
        }
        self._last_shot = Shot("")
        self._last_parts = ParsedSentence()
        self._cell_location = ""  # the last location that a cell or a heading gave
        self._table_cells: set[str] = set()  # the cells that any row of a table has
        self.remarks: list[str] = []  # on what was ignored or guessed

    def add_people(self, names: Iterable[str]) -> None:
        """Adds people who may be named. A fixed vocabulary has only its own."""
        for name in () if self._vocabulary else names:
            if name and name.casefold() not in self._name_by_spelling:
                person = Person(without_capitals(name))
                self._name_by_spelling = self._name_by_spelling | {name.casefold(): person.name}
                self._context = replace(self._context, people=(*self._context.people, person))

    def follow(self, shot: Shot | None) -> None:
        """Makes `shot` the shot before. None forgets all earlier shots."""
        if shot is None:
            self._last_shot, self._last_parts = Shot(""), ParsedSentence()
            self._context = replace(self._context, recent=())
        else:
            self._remember(shot, adds_people=True)

    def shots(self, rows: Sequence[Row], columns: Iterable[str] = ()) -> Iterator[Shot]:
        """`columns` are the cells that a table has a column for, which may be empty throughout."""
        self._table_cells = {"cast"} & set(columns) | {
            name for row in rows if row.kind == "table" for name in row.cells
        }
        names = dict.fromkeys(name for row in rows for name in _listed_names(row))
        self._join_short_names([row for row in rows if row.kind == "paragraph"], [*names])
        self.add_people(names)
        rows = [with_action(row) for row in rows]
        for row in sentence_rows(rows, self._is_shot) if self._has_world else rows:
            if row.kind == "aside":
                self._remark(
                    row,
                    f"{quoted(row.cells.get('action', ''))} was ignored, because it is not a shot "
                    "that can be drawn",
                )
                continue
            with on_line(row.line):
                shot = self.shot(row)
            yield shot

    def shot(self, row: Row) -> Shot:
        """Reads one row, and makes it the shot before."""
        row = replace(row, cells=self._complete_cells(row))
        cells = row.cells
        shot = with_cells(Shot("", line=row.line, scene=self._last_shot.scene), cells)
        if not shot.continuation_cells and shot.fields.keys() & STEERING_FIELDS:
            self._remark(
                row,
                f"the shot's keys and event have no effect unless you add 'Transition: {CONTINUE}'",
            )
        if not (shot.lock and shot.continuation_cells):  # A lock keeps the label it was saved with.
            self._follow_last_event()
        if shot.scene == self._last_shot.scene:
            shot = replace(shot, location=self._last_shot.location, time=self._last_shot.time)
        action = cells.get("action", "" if "instruction" in cells else cells.get("prompt", ""))
        is_blank = cells.get("action") == EMPTY_CELL and bool(
            cells.keys() & {"instruction", "prompt"}
        )
        shot = replace(shot, action="" if is_blank else action)
        if "prompt" in cells and (self._has_world or "instruction" in cells):
            shot = replace(shot, fields=shot.fields | {"prompt": cells["prompt"]})

        if framed_cast := self._framed_cast(row):  # After CLOSE ON NAO, "she" is Nao.
            self._remember_cast(framed_cast)

        carried_parts = None
        if self._is_event(cells):
            event_time = time_after_event(cells["event"], self._vocabulary)
            shot = replace(shot, time=event_time or shot.time, cast=self._last_shot.cast)
            shot = self._with_instruction(row, shot, ParsedSentence(time=event_time))
        elif "instruction" in cells or (self._has_world and is_continue(action)):
            shot = self._read_instruction(row, shot)
        elif self._has_world:
            shot = self._read_action(row, shot)
        else:
            shot, carried_parts = self._read_without_world(row, shot)
        shot = self._with_own_cells(row, shot)
        if shot.ignored_words:
            self._remark(
                row,
                f"{quoted(' '.join(shot.ignored_words))} was ignored, because this world can't "
                "draw it",
            )
        self._remember(shot, adds_people=row.kind != "paragraph")
        self._last_parts = carried_parts or self._last_parts
        self._cell_location = cells.get("location", self._cell_location)
        return shot

    def _join_short_names(self, paragraphs: Sequence[Row], listed_names: list[str]) -> None:
        """Makes one person of REN OKADA, as a screenplay introduces her, and the later REN."""
        actions = [row.cells.get("action", "") for row in paragraphs]
        names = [*listed_names, *(person.name for person in self._context.people)]
        text = "\n".join((*actions, *names))
        full_names = dict.fromkeys(name for each in actions for name in introduced_names(each))
        for full_name in () if self._vocabulary else full_names:
            short = short_name(full_name, names, text)
            known = {self._name_by_spelling.get(n.casefold()) for n in (short, full_name)} - {None}
            if short and len(known) < 2:
                name = next(filter(None, known), short)
                self.add_people([name])
                aliases = dict.fromkeys((short.casefold(), full_name.casefold()), name)
                self._name_by_spelling = self._name_by_spelling | aliases
                people = (
                    replace(p, aliases=(*p.aliases, short, full_name)) if p.name == name else p
                    for p in self._context.people
                )
                self._context = replace(self._context, people=tuple(people))

    def _complete_cells(self, row: Row) -> dict[str, str]:
        """Gives the row's cells, with what they only imply spelt out."""
        cells = dict(row.cells)
        if "instruction" in cells and not is_instruction(cells["instruction"]):
            cells["prompt" if "action" in cells else "action"] = cells.pop("instruction")
        if self._is_event(cells):
            cells = {"transition": CONTINUE, "event": scene_event(cells["action"])} | cells
        if "cast" in cells:
            cells["cast"] = on_screen_cast(cells["cast"]) or EMPTY_CELL
        if SAME_TIME.fullmatch(cells.get("time", "")):
            cells["time"] = self._last_shot.time or EMPTY_CELL
        if (
            row.kind == "table"
            and "cast" in self._table_cells
            and not cells.keys() & {"cast", "instruction"}
        ):
            if self._vocabulary:
                self._remark(
                    row,
                    "the cast is empty, and this world can't draw a shot with nobody in it, so the "
                    "cast was taken from the action",
                )
            else:
                cells["cast"] = EMPTY_CELL
        return cells

    def _follow_last_event(self) -> None:
        """A shot in which night falls leaves the night to the next shot."""
        event = self._last_shot.continuation_cells.get("event", "")
        if event and (time := time_after_event(event, self._vocabulary)):
            self._last_shot = replace(self._last_shot, time=time)
            self._last_parts = replace(self._last_parts, time=time)

    def _is_event(self, cells: dict[str, str]) -> bool:
        """With a fixed vocabulary, 'It starts raining' goes on with the shot before."""
        can_go_on = self._vocabulary and self._last_parts.action
        gives_parts = cells.keys() & {"instruction", "cast", "location"}
        return bool(can_go_on and not gives_parts and scene_event(cells.get("action", "")))

    def _read_instruction(self, row: Row, shot: Shot) -> Shot:
        written_parts = split_parts(row.cells["instruction"]) if "instruction" in row.cells else {}
        if "motion" not in written_parts and shot.action and not is_continue(shot.action):
            written_parts["motion"] = tidy_line(shot.action)
        parts = instruction_parts(written_parts, row.cells, self._context)
        if background := written_parts.get("background"):  # with no time, it means the default time
            own_time = split_background(background)[0]
            shot = replace(shot, location=parts.place, time=own_time or parts.time)
        else:
            shot = replace(shot, time=parts.time or shot.time)
        if self._has_world or all(parts.after(self._last_parts).parts.values()):
            shot = self._with_instruction(row, shot, parts)
            instruction = parse_instruction(shot.instruction)
            cast = instruction.cast if parts.character else self._last_shot.cast
            written_parts.setdefault("motion", instruction.motion)
        else:  # only a director can tell what the line before gave, so it gets these words too
            self._remark(
                row,
                "the instruction lacks a Character, Motion or Background, and no earlier line "
                "gives it, so it was kept as written",
            )
            shot = replace(shot, instruction=join_parts(written_parts))
            cast = parse_cast(parts.character) or self._last_shot.cast
        action = shot.action if "action" in row.cells else written_parts.get("motion", "")
        return replace(shot, cast=self._canonical_cast(cast), action=action)

    def _read_action(self, row: Row, shot: Shot) -> Shot:
        cells, is_prose = row.cells, row.kind == "paragraph"
        # What someone says must not move them: "Good night!"
        text, speeches = split_speech(shot.action and tidy_line(shot.action))
        shot = replace(shot, dialogue=shot.dialogue or "\n".join(speeches))
        if vocabulary := self._vocabulary:
            parts = vocabulary_parts(cells, text, self._scene_place(row), self._context, vocabulary)
            times = [t.text for t in in_category("time", parts.tokens) if t.word == parts.time]
            time = next((t for t in times[-1:] if t.casefold() in HOUR_BY_TIME), parts.time)
        else:
            cell_parts = literal_parts(cells, text, self._scene_place(row))
            if is_prose:  # a heading's capitals are only a convention
                place = re.sub(r" [-–—]+ ", " ", cell_parts.place).lower()
                cell_parts = replace(cell_parts, place=place, time=cell_parts.time.lower())
            has_place = cells.get("location", EMPTY_CELL) != EMPTY_CELL
            parts = free_text_parts(cell_parts, self._context, has_place, is_prose)
            time = parts.time
            self._remark_on_guesses(row, parts, cell_parts, has_place)
        shot = replace(shot, location=parts.place or shot.location, time=time or shot.time)
        shot = self._with_instruction(row, shot, parts)
        cast = parse_instruction(shot.instruction).cast
        if not vocabulary:  # "Bolt's wheel jams" shows Bolt, and "Nao hugs Bolt" shows both
            actors = [m for m in cast if m.name in parts.on_screen or not parts.character]
            cast = (*actors, *map(CastMember, parts.on_screen))
        return replace(shot, cast=self._canonical_cast(cast), ignored_words=parts.ignored)

    def _read_without_world(self, row: Row, shot: Shot) -> tuple[Shot, ParsedSentence | None]:
        """Gives the shot, and any parts that made no instruction but carry to the next row."""
        cells = row.cells
        text = tidy_line(shot.action) if shot.action and "prompt" not in cells else shot.action
        cell_parts = literal_parts(cells, text, self._scene_place(row))
        last_parts = self._last_parts if shot.location else replace(self._last_parts, place="")
        if last_parts.time.lower() != shot.time:  # Only the instruction keeps its capitals.
            last_parts = replace(last_parts, time=shot.time)
        parts = cell_parts.after(last_parts)
        is_table = row.kind == "table"
        if is_table:
            shot = replace(
                shot, location=parts.place or shot.location, time=parts.time or shot.time
            )
            if "prompt" not in cells and parts.names and all(parts.parts.values()):
                cast = self._canonical_cast(parse_cast(parts.character))
                return replace(shot, instruction=str(parts.instruction()), cast=cast), None
        labels = ", ".join(filter(None, (*parts.names, shot.location, shot.time)))
        prompt = cells.get("prompt") or text or tidy_line(labels or shot.dialogue or NOBODY)
        words = " ".join(split_speech(" ".join(dict.fromkeys((text, prompt))))[0].split())
        sentence = read_sentence(words, self._context, has_cast=True)
        is_given = parts.place if is_table else shot.location == self._cell_location != ""
        sentence_place = "" if is_given else location_in(sentence.place)
        cast = self._canonical_cast(map(CastMember, sentence.on_screen))
        shot = replace(
            shot,
            instruction=prompt,
            cast=self._last_shot.cast if is_continue(text) else cast,
            location=sentence_place or shot.location,
            time=sentence.time or shot.time,
        )
        return shot, replace(parts, time=sentence.time or parts.time) if is_table else None

    def _with_instruction(self, row: Row, shot: Shot, parts: ParsedSentence) -> Shot:
        """Completes the parts from the instruction before, and writes the instruction."""
        last_parts, vocabulary = self._last_parts, self._vocabulary
        if parts.place and (not shot.time or row.cells.get("time") == EMPTY_CELL):
            last_parts = replace(last_parts, time="")
        if parts.character == NOBODY and not parts.action and not is_continue(shot.action):
            last_parts = replace(last_parts, action="")
        if not parts.place and last_parts.place and shot.scene != self._last_shot.scene:
            place = quoted(last_parts.place)
            self._remark(row, f"the scene names no place, so the shot stays in {place}")
        if vocabulary and MOTION_LEVEL_FIELD in shot.fields and len(vocabulary.adverbs) == 5:
            fields = dict(shot.fields)
            parts = with_motion_level(parts, int(fields.pop(MOTION_LEVEL_FIELD)), vocabulary)
            shot = replace(shot, fields=fields)
        parts = parts.after(last_parts)
        missing_parts = [name for name, words in parts.parts.items() if not words]
        if vocabulary and missing_parts:
            raise AnimeGamerError(
                f"The shot has no {' or '.join(map(str.title, missing_parts))}, and no line before "
                f"it gives one. Add what is missing. {describe_vocabulary(vocabulary)}"
            )
        for name in missing_parts:
            self._remark(
                row, f"the shot gives no {name}, so {quoted(DEFAULT_PARTS.parts[name])} is used"
            )
        instruction = parts.after(DEFAULT_PARTS).instruction()
        instruction = vocabulary.resolve(instruction) if vocabulary else instruction
        return replace(shot, instruction=str(instruction))

    def _with_own_cells(self, row: Row, shot: Shot) -> Shot:
        """What a row's cells say of the cast, the location and the time always wins."""
        cells = {name: "" if text == EMPTY_CELL else text for name, text in row.cells.items()}
        cast = shot.cast
        if "cast" in cells:
            cast = parse_cast(cells["cast"])
            if self._vocabulary and "instruction" not in cells:
                cast = parse_cast(
                    vocabulary_cast(cells["cast"], self._context, self._vocabulary).character
                )
        elif row.kind == "paragraph":
            speakers = (each.speaker for each in shot.speeches if not each.off_screen)
            cast += (*self._framed_cast(row), *map(CastMember, filter(None, speakers)))
        return replace(
            shot,
            cast=self._canonical_cast(cast),
            cast_is_listed="cast" in cells,
            location=cells.get("location", shot.location),
            time=cells.get("time", shot.time).lower(),
        )

    def _remember(self, shot: Shot, adds_people: bool) -> None:
        self._last_shot, self._last_parts = shot, ParsedSentence()
        with suppress(AnimeGamerError):  # a free prompt may only look like an instruction
            if is_instruction(shot.instruction):
                instruction = parse_instruction(shot.instruction)
                self._last_parts = ParsedSentence.of(instruction, self._vocabulary, shot.time)
        if self._has_world and adds_people:
            self.add_people(self._last_parts.names)
        actors = parse_cast(self._last_parts.character)
        cast = actors if self._vocabulary else self._canonical_cast((*actors, *shot.cast))
        self._remember_cast(cast)

    def _remember_cast(self, cast: tuple[CastMember, ...]) -> None:
        recent = (*self._context.recent, cast)[-REMEMBERED_SHOT_COUNT:]
        self._context = replace(self._context, recent=recent)

    def _canonical_cast(self, cast: Iterable[CastMember]) -> tuple[CastMember, ...]:
        """Gives each member once, under the name that they are known by."""
        members: dict[str, CastMember] = {}
        for member in cast:
            name = self._name_by_spelling.get(member.name.casefold(), without_capitals(member.name))
            members.setdefault(name.casefold(), replace(member, name=name))
        return tuple(members.values())

    def _framed_cast(self, row: Row) -> tuple[CastMember, ...]:
        """The people whom a screenplay's direction puts in the frame."""
        subject = row.cells.get("subject", "") if row.kind == "paragraph" else ""
        names = people_in(subject, self._context.people) if subject else ()
        return tuple(map(self._context.as_last_seen, names))

    def _scene_place(self, row: Row) -> str:
        """In a table with no locations, a scene that is named in words may be a place."""
        scene = " ".join(row.cells.get("scene", "").split())
        is_place = row.kind == "table" and "location" not in self._table_cells | row.cells.keys()
        return scene if is_place and _SCENE_WITH_WORDS.match(scene) else ""

    def _is_shot(self, sentence: str) -> bool:
        """A fixed vocabulary can't draw scenery, so someone must do something that it knows."""
        if not self._vocabulary:
            return any(map(str.isalnum, sentence))
        tokens = read_sentence(split_speech(sentence)[0], self._context).tokens
        subjects = [
            t for t in tokens if t.category == "character" or t.text.casefold() in SUBJECT_PRONOUNS
        ]
        subject_start = subjects[0].start if subjects else len(sentence)
        subject_start = -1 if sentence.startswith("then ") else subject_start
        return any(t.is_verb and not t.is_denied and t.start > subject_start for t in tokens)

    def _remark_on_guesses(
        self, row: Row, parts: ParsedSentence, cell_parts: ParsedSentence, has_place: bool
    ) -> None:
        names = () if cell_parts.character else parts.names
        unknown_names = (name for name in names if name.casefold() not in self._name_by_spelling)
        guesses = [f"{quoted(name)} as a character" for name in unknown_names]
        if not has_place and parts.place not in ("", self._last_parts.place):
            guesses.append(f"{quoted(parts.place)} as the place")
        if guesses:
            self._remark(row, f"read {' and '.join(guesses)}")

    def _remark(self, row: Row, words: str) -> None:
        self.remarks.append(f"Line {row.line}: {words}.")


def _listed_names(row: Row) -> Iterator[str]:
    """The people whom a row names in its cast cell, as speakers, or in a screenplay's capitals."""
    if row.cells.get("cast", EMPTY_CELL) != EMPTY_CELL:
        yield from cast_names(row.cells["cast"])
    if row.kind == "paragraph":
        yield from introduced_names(row.cells.get("action", ""))
    yield from (speech.speaker for speech in parse_speeches(row.cells.get("dialogue", "")))
