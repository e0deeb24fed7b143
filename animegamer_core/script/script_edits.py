"""Applies the panel's edits to a script. Every shot keeps its id."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace

from ..errors import AnimeGamerError
from .cells import checked_cells, with_cells
from .formats.typed import typed_row
from .ids import derived_seed, seed_source, with_ids
from .instruction import is_instruction
from .reader import ShotReader
from .shot import Script, Shot


@dataclass(frozen=True)
class ScriptEntry:
    """A shot of the edited script: an old one, a newly typed one, or an old one retyped."""

    id: str | None = None  # the old shot's id
    typed: str | None = None  # the line that the artist typed
    cells: dict[str, str] = field(default_factory=dict)  # the cells to set, or to clear if empty


def edited_script(
    old_script: Script, entries: Sequence[ScriptEntry], reader: ShotReader
) -> tuple[Script, list[str]]:
    """Gives the new script, and the typed words that its world ignored."""
    old_shot_by_id = {shot.id: shot for shot in old_script}
    script, retyped_indexes, ignored_words = [], set(), list[str]()
    for index, entry in enumerate(entries):
        if entry.id is not None and entry.id not in old_shot_by_id:
            raise AnimeGamerError(
                "The shot list has changed meanwhile, so your edit was not saved. Make the edit "
                "again."
            )
        shot = old_shot_by_id.get(entry.id or "")
        if entry.typed is not None or shot is None:
            shot = _read_typed_shot(entry, shot, copy(reader))
            ignored_words += shot.ignored_words
            retyped_indexes.add(index)
        shot = with_cells(shot, entry.cells)
        script.append(shot)
        reader.follow(shot)
    script = list(with_ids(script))
    seed_source_counts = Counter(map(seed_source, script))
    for index in retyped_indexes:
        shot, old_shot = script[index], old_shot_by_id.get(script[index].id)
        is_reworded = old_shot is not None and old_shot.instruction != shot.instruction
        # A shot that was retyped as a copy of another would otherwise be drawn just like it.
        if is_reworded and shot.seed is None and seed_source_counts[seed_source(shot)] > 1:
            script[index] = replace(shot, seed=derived_seed(shot.id))
    return tuple(script), ignored_words


def text_to_edit(shot: Shot, has_world: bool) -> str:
    """What the artist retypes: their own sentence if they wrote one, or else the instruction."""
    if has_world:
        is_sentence = f"Motion: {shot.action};" not in shot.instruction
    else:
        is_sentence = shot.cast_is_listed and is_instruction(shot.instruction)
    return shot.action if is_sentence and shot.action else shot.instruction


def _read_typed_shot(entry: ScriptEntry, old_shot: Shot | None, reader: ShotReader) -> Shot:
    """Reads an entry's typed line. Whatever the line leaves out comes from the old shot."""
    row = typed_row(entry.typed or "")
    if (
        old_shot
        and entry.typed in (old_shot.action, old_shot.instruction)
        and is_instruction(old_shot.instruction)
    ):
        return old_shot
    if old_shot:
        reader.follow(old_shot)
    shot = reader.shot(replace(row, cells=row.cells | checked_cells(entry.cells)))
    if old_shot is None:
        return shot
    shot = with_cells(shot, old_shot.cells | shot.cells | {"id": old_shot.id})
    if old_shot.action not in ("", old_shot.instruction) and not is_instruction(
        old_shot.instruction
    ):
        shot = replace(shot, action=old_shot.action)  # only its prompt was retyped
    if old_shot.cast_is_listed and not is_instruction(shot.instruction):
        # A table's row keeps who, where and when, whatever its new words mention.
        typed_cells = row.cells.keys() | entry.cells.keys()
        kept_names = (name for name in ("cast", "location", "time") if name not in typed_cells)
        kept_parts = {name: getattr(old_shot, name) for name in kept_names}
        shot = replace(shot, cast_is_listed=True, **kept_parts)
    if shot.instruction == old_shot.instruction and shot.seed in (None, old_shot.seed):
        shot = replace(shot, lock=old_shot.lock)
    return replace(shot, seed=old_shot.seed if shot.seed is None else shot.seed)
