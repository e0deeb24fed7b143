"""Builds the JSON that the page's scripts in web/ draw."""

from dataclasses import asdict
from pathlib import Path

import folder_paths
from comfy_api.latest import io, ui

from ...animegamer_core.media.takes import is_still
from ...animegamer_core.script.instruction import instruction_summary
from ...animegamer_core.script.shot import shot_summary
from ...animegamer_core.skeleton.motion import Motion
from ...animegamer_core.story.reply import COMMAND_CELL, MOVES_CELL, command_of, reply_of
from ...animegamer_core.story.shot_takes import ShotTake
from ...animegamer_core.story.stat_changes import stat_changes
from ...animegamer_core.story.stats import Stats, StatValues
from ...animegamer_core.story.store import StoryStore
from ...animegamer_core.story.story import Story
from ...animegamer_core.story.turn import Take, Turn
from ...animegamer_core.storyboard.board import Card
from . import folders


def stats_view(totals: Stats, changes: StatValues) -> dict[str, object]:
    return {
        "lead": totals.lead,
        "values": totals.of_lead,
        "changes": changes,
        "events": [event.text for event in totals.events],
    }


def _direction_view(turn: Turn) -> dict[str, object] | None:
    """What the director made of a turn. Its reason is left out if a world set the stats."""
    if not turn.direction:
        return None
    director_set_stats = turn.direction.changes == turn.changes
    return asdict(turn.direction) | ({} if director_set_stats else {"reason": ""})


def saved_file(story: Story, path: Path) -> ui.SavedResult:
    subfolder = f"{folders.PACK_SUBFOLDER}/{story.folder.name}/{path.parent.name}"
    return ui.SavedResult(path.name, subfolder, io.FolderType.output)


def saved_clip(story: Story, turn: Turn | None) -> ui.SavedResult | None:
    return saved_file(story, story.store.path(turn.take.file)) if turn and turn.take else None


def take_preview(story: Story) -> ui.SavedImages | ui.PreviewVideo | None:
    """The last turn's picked take, for a node to show."""
    if not (saved_take := saved_clip(story, story.last_turn())):
        return None
    preview_type = ui.SavedImages if is_still(Path(saved_take.filename)) else ui.PreviewVideo
    return preview_type([saved_take])


def still_preview(story: Story, take: Take) -> ui.SavedImages:
    return ui.SavedImages([saved_file(story, story.store.path(take.file))])


def export_view(story: Story, path: Path, remarks: list[str]) -> dict[str, object]:
    relative_path = path.relative_to(story.folder).as_posix()
    return {
        "story": story.folder.name,
        "path": relative_path,
        "is_folder": path.is_dir(),
        "remarks": remarks,
    }


def card_view(store: StoryStore, card: Card, label: str, has_world: bool) -> dict[str, object]:
    shot, turn = card.shot, card.turn
    summary = played = shot_summary(shot, has_world)
    if turn and turn.direction and card.state != "pending":
        played = instruction_summary(turn.direction.instruction)
    return {
        "id": shot.id,
        "label": label,
        "instruction": shot.instruction,
        "summary": summary,
        "played": played,
        "cells": shot.cells,
        "reply": _reply_view(card),
        "in_script": card.in_script,
        "state": card.state,
        "locked": card.locked,
        "stale": card.stale,
        "damaged": card.damaged,
        "sound": card.sound and asdict(card.sound) | {"is_added": card.sound_is_added},
        **_takes_view(card),
        "turn": turn
        and {
            "id": turn.id,
            "owner": turn.takes_turn_id,
            "takes": [asdict(take) for take in turn.takes],
            "picked": turn.picked,
            "stats": turn.changes
            and stats_view(turn.stats, stat_changes(Story(store.folder), turn)),
            "direction": _direction_view(turn),
        },
    }


def _reply_view(card: Card) -> dict[str, object] | None:
    """The reply of a shot that a director has read. `cells` write all of it on the shot."""
    shot, direction = card.shot, card.direction
    if not (command := command_of(shot, direction)):
        return None
    reply = reply_of(shot, direction)
    cells = reply.cells | {COMMAND_CELL: command, "dialogue": shot.dialogue or reply.dialogue}
    moves = shot.cell(MOVES_CELL).splitlines() or (direction.moves if direction else ())
    remark = direction.remark if direction else ""
    return reply.as_json() | {"command": command, "cells": cells, "moves": moves, "remark": remark}


def _takes_view(card: Card) -> dict[str, object]:
    """The shot's takes of every stage. A take's `turn` and `index` are what picks it."""
    takes = card.takes

    def take_view(shot_take: ShotTake) -> dict[str, object]:
        take, turn = shot_take.take, shot_take.turn
        return asdict(take) | {
            "turn": turn.takes_turn_id if turn else "",
            "index": shot_take.index,
            "is_stage_pick": shot_take is takes.picks[take.stage],
            "still_changed": takes.still_has_changed(take),
            "reworded": bool(turn and turn.shot.instruction != card.shot.instruction),
        }

    return {
        "key": card.key,
        "takes": list(map(take_view, takes.takes)),
        "picked": takes.takes.index(takes.picked) if takes.picked else None,
        "still": takes.still and takes.still.file,
    }


def turn_view(story: Story, turn: Turn, label: str) -> dict[str, object]:
    return {
        "id": turn.id,
        "number": turn.number,
        "label": label,
        "instruction": turn.instruction,
        "caption": turn.instruction if turn.changes or turn.direction else shot_summary(turn.shot),
        "clip": saved_clip(story, turn),
        "stats": stats_view(turn.stats, stat_changes(story, turn)),
        "direction": _direction_view(turn),
    }


def notes(lines: list[str]) -> dict[str, object]:
    return {"animegamer_notes": [{"lines": lines}]}


def motion_notes(motion: Motion, *remarks: str) -> dict[str, object]:
    summary = f"{motion.seconds:.1f} s, {len(motion.skeleton.names)} joints"
    return notes([summary, *filter(None, (*remarks, motion.credit))])


def output_path_text(path: Path) -> str:
    return Path("output", path.relative_to(folder_paths.get_output_directory())).as_posix()


def picture_view(path: Path) -> dict[str, object]:
    subfolder = path.parent.relative_to(folder_paths.get_output_directory()).as_posix()
    saved_image = ui.SavedResult(path.name, subfolder, io.FolderType.output)
    return dict(ui.SavedImages([saved_image]).as_dict())
