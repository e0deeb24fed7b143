"""What the page is told, for web/ to draw."""

from dataclasses import asdict

from comfy_api.latest import io, ui

from ...animegamer_core.story.stats import Changes, Stats
from ...animegamer_core.story.story import Story
from ...animegamer_core.story.turn import Turn
from . import folders


def stats(after: Stats, changes: Changes | None) -> dict[str, object]:
    return {"lead": after.lead, "values": after.of_lead, "changes": asdict(changes or Changes())}


def saved_clip(story: Story, turn: Turn | None) -> ui.SavedResult | None:
    if not (turn and turn.take):
        return None
    subfolder = f"{folders.FOLDER}/{story.folder.name}/{story.store.path('').name}"
    return ui.SavedResult(turn.take.file, subfolder, io.FolderType.output)


def turn(story: Story, shown: Turn) -> dict[str, object]:
    return {
        "id": shown.id,
        "number": shown.number,
        "instruction": shown.instruction,
        "clip": saved_clip(story, shown),
        "stats": stats(shown.stats, shown.changes),
    }
