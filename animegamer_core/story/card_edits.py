"""The words that were typed on a story's cards, in order.

A story's script has many copies: one for each branch, tab and step of undo. Each copy knows the
last edit that it has seen, so that the later ones can be applied to it.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..files import read_record, write_record
from ..script.cells import with_cells
from ..script.shot import Script, Shot
from .store import StoryStore
from .turn import STORY_FORMAT

CARD_EDITS_FILE = "card-edits.json"


@dataclass(frozen=True)
class CardEdit:
    id: str
    shot: str  # the shot's id
    instruction: str  # A shot that is reworded on another branch has its own words there.
    cell: str  # the name of the edited cell
    before: str
    after: str

    def applied_to(self, shot: Shot) -> Shot:
        """A cell that has been given other words by hand keeps them."""
        is_unchanged = (shot.instruction, shot.cell(self.cell)) == (self.instruction, self.before)
        return with_cells(shot, {self.cell: self.after}) if is_unchanged else shot


@dataclass(frozen=True, kw_only=True)
class CardEditLog:
    format: int = STORY_FORMAT
    edits: tuple[CardEdit, ...] = ()
    # The id of the last edit that each branch's saved script has seen, by the branch's head.
    seen_by_branch: dict[str, str] = field(default_factory=dict)

    @property
    def last_id(self) -> str:
        return self.edits[-1].id if self.edits else ""

    def edits_after(self, edit_id: str) -> tuple[CardEdit, ...]:
        """All of the edits, if the id is none of theirs."""
        ids = [edit.id for edit in self.edits]
        return self.edits[ids.index(edit_id) + 1 :] if edit_id in ids else self.edits


def read_card_edits(store: StoryStore) -> CardEditLog:
    if not (path := store.folder / CARD_EDITS_FILE).exists():
        return CardEditLog()
    return read_record(
        path,
        CardEditLog,
        STORY_FORMAT,
        "Delete it. The words that you typed on cards are also kept in the shot list.",
    )


def add_card_edit(store: StoryStore, edited_shot: Shot, cell: str, before: str) -> None:
    after = edited_shot.cell(cell)
    edit = CardEdit(uuid.uuid4().hex, edited_shot.id, edited_shot.instruction, cell, before, after)
    with store.write_lock():
        log = read_card_edits(store)
        write_record(store.folder / CARD_EDITS_FILE, replace(log, edits=(*log.edits, edit)))


def mark_seen_by_branch(store: StoryStore, head: str, edit_id: str) -> None:
    with store.write_lock():
        log, heads = read_card_edits(store), store.index().heads
        seen = {h: seen for h, seen in (log.seen_by_branch | {head: edit_id}).items() if h in heads}
        if log.edits and seen != log.seen_by_branch:
            write_record(store.folder / CARD_EDITS_FILE, replace(log, seen_by_branch=seen))


def with_card_edits(script: Script, edits: Sequence[CardEdit]) -> Script:
    shots_by_id = {shot.id: shot for shot in script}
    for edit in edits:
        if shot := shots_by_id.get(edit.shot):
            shots_by_id[edit.shot] = edit.applied_to(shot)
    return tuple(shots_by_id.values())
