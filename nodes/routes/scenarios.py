"""A story's goals and ending for the Play panel, and reading a scenario file that is chosen."""

from base64 import b64decode
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import takewhile

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.file_names import portable_name
from ...animegamer_core.story.scenario import OPENING_ID, progress_by_turn, scenario_of
from ...animegamer_core.story.scenario_file import is_scenario_file, parse_scenario_file
from ...animegamer_core.storyboard.board import Card
from ...animegamer_core.storyboard.forecast_story import forecast_story
from ..host import routing
from .request import PanelRequest


@dataclass(frozen=True)
class ScenarioUpload:
    name: str  # the file's name
    content: str  # in base64

    def decoded(self) -> bytes:
        try:
            return b64decode(self.content, validate=True)
        except ValueError as error:
            raise AnimeGamerError(
                "The scenario's file didn't arrive whole when it was uploaded. Choose it again."
            ) from error


def add_routes() -> None:
    routing.add_json_route("read-scenario", ScenarioUpload, _read_upload)
    routing.add_json_route("is-scenario", ScenarioUpload, _is_scenario)


def scenario_view(request: PanelRequest, cards: Sequence[Card]) -> dict[str, object] | None:
    """The scenario, with its `progress` after each card up to the first that is not played yet."""
    if not any(card.shot.id == OPENING_ID for card in cards):
        return None
    if not (scenario := (request.loop and request.scenario) or scenario_of(request.latest_story)):
        return None
    # The cards have the script's cells, which may be newer than those that the turns have saved.
    saved_cards = list(takewhile(lambda card: card.state == "saved", cards))
    story = forecast_story(request.latest_story, saved_cards)
    return {
        "title": scenario.title,
        "goals": [{"text": goal.text} for goal in scenario.goals],
        "progress": list(map(asdict, progress_by_turn(scenario, story))),
    }


def _is_scenario(upload: ScenarioUpload) -> dict[str, bool]:
    return {"is_scenario": is_scenario_file(upload.decoded(), upload.name)}


def _read_upload(upload: ScenarioUpload) -> dict[str, object]:
    scenario = parse_scenario_file(upload.decoded(), upload.name)
    return {"story_name": portable_name(scenario.title), "text": scenario.text}
