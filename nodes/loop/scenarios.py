"""A loop's scenario, read from its prompt without running a node."""

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.story.scenario import check_is_playable
from ...animegamer_core.story.scenario_file import Scenario
from ..host.scenarios import SCENARIO_NODE, add_scenario_sheets, chosen_scenario
from . import graph
from .body import LoopBody
from .graph import is_link
from .values import Inputs, Outputs, are_known, pending_value

_WIDGETS = ("bundled", "text", "file")


def loop_scenario(body: LoopBody) -> Scenario | None:
    if not is_link(link := body.nodes[body.loop_open_id]["inputs"].get("scenario", "")):
        return None
    node = body.nodes[link[0]]
    widgets = [node["inputs"].get(name, "") for name in _WIDGETS]
    if node["class_type"] != SCENARIO_NODE or not all(isinstance(each, str) for each in widgets):
        raise AnimeGamerError(
            "The Play panel can't read this loop's scenario, because another node makes it or its "
            "text. Connect a Scenario node straight to Loop Open, or play the story with ComfyUI's "
            "Run button."
        )
    return chosen_scenario(*widgets)


def check_can_be_won(body: LoopBody, scenario: Scenario) -> None:
    """The loop's world must have the scenario's actions, and its own stats need its rules."""
    for inputs in body.inputs_of(graph.PREDICT_TURN):
        check_is_playable(scenario, body.lexicon_of(inputs).vocabulary)
    stats_inputs = body.inputs_of(graph.UPDATE_STATS)
    if scenario.rules and not any("rules" in inputs for inputs in stats_inputs):
        raise AnimeGamerError(
            "This scenario has rules of its own, and nothing in the loop applies them. Connect the "
            "Scenario node's 'rules' to an Update Stats in the loop."
        )


def scenario_outputs(inputs: Inputs) -> Outputs:
    """Only its sheets and rules reach a turn, so editing a goal or an ending draws nothing."""
    if not are_known(inputs, *inputs):
        return ()
    scenario = chosen_scenario(*(inputs.get(name, "") for name in _WIDGETS))
    return pending_value(scenario.text), add_scenario_sheets(**inputs), scenario.rules
