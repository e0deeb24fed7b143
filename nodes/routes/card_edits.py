"""The route that keeps the words typed on cards, and applies them to a copy of the script."""

from dataclasses import dataclass

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.script.numbering import shot_labels
from ...animegamer_core.story.card_edits import add_card_edit, read_card_edits, with_card_edits
from ..compat import prompt_server
from ..host import routing
from .request import PanelRequest

WEBSOCKET_EVENT = "animegamer.card_edit"


@dataclass(frozen=True)
class NewCardEdit:
    """A cell whose new words are in the request's script."""

    shot: str  # the shot's id
    cell: str  # the cell's name
    before: str  # the cell's words before the edit


@dataclass(frozen=True, kw_only=True)
class CardEditsRequest(PanelRequest):
    last_edit: str = ""  # the id of the last edit that the script has seen
    new_edit: NewCardEdit | None = None
    page: str = ""  # the sender's client id, so that it can ignore the news of its own edit


def add_routes() -> None:
    routing.add_json_route("card-edits", CardEditsRequest, _apply_card_edits)


def _apply_card_edits(request: CardEditsRequest) -> dict[str, object]:
    """Gives the script's new `text`, and the labels of its `changed` shots, if there are any."""
    store = request.latest_story.store
    if new_edit := request.new_edit:
        shot = next((shot for shot in request.script if shot.id == new_edit.shot), None)
        if shot is None:
            raise AnimeGamerError(
                "That shot is no longer in the script, so it can't be edited. Select another shot."
            )
        add_card_edit(store, shot, new_edit.cell, new_edit.before)
        prompt_server.send_sync(WEBSOCKET_EVENT, {"page": request.page})
    log = read_card_edits(store)
    response: dict[str, object] = {"last_edit": log.last_id}
    if unseen_edits := log.edits_after(request.last_edit):
        script = with_card_edits(request.script, unseen_edits)
        rows = zip(shot_labels(script), script, request.script, strict=True)
        if labels := [label for label, shot, old_shot in rows if shot != old_shot]:
            response |= {"text": request.script_text_for(script), "changed": labels}
    return response
