"""The node that gives a loop its scenario."""

from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import digest
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.story.scenario_file import bundled_scenarios
from .host import folders
from .host.scenarios import SCENARIO_NODE, add_scenario_sheets, chosen_scenario
from .sockets import CAST, PLAY_CATEGORY, SCENARIO, multiline_input


class ReadScenario(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            SCENARIO_NODE,
            "Scenario",
            PLAY_CATEGORY,
            description="Makes a story into a game that can be won or lost, with an opening, a "
            "cast, rules, goals and endings.",
            inputs=[
                io.Combo.Input(
                    "bundled",
                    list(bundled_scenarios()),
                    socketless=True,
                    tooltip="A ready-made scenario, which is a game with an opening, goals and "
                    "endings. It is played if 'text' and 'file' are both empty.",
                ),
                multiline_input(
                    "text",
                    "The text of a scenario of your own, to play in place of the bundled one. This "
                    "node's help page has an example.",
                    default="",
                    placeholder="A scenario of your own",
                    optional=True,
                    socketless=True,
                ),
                io.String.Input(
                    "file",
                    default="",
                    optional=True,
                    socketless=True,
                    tooltip="The name of a scenario's text file in ComfyUI's input folder. If you "
                    "give one, it is played in place of the text and the bundled scenario.",
                ),
                CAST.Input(
                    "cast",
                    optional=True,
                    tooltip="Your own sheets, from the last sheet node. The scenario's sheets are "
                    "added to them, and yours is used where both have the same name.",
                ),
            ],
            outputs=[
                SCENARIO.Output("scenario", "scenario", "The scenario, for Loop Open."),
                CAST.Output(
                    "cast",
                    "cast",
                    "The sheets of the scenario's characters, with any of your own, for Direct "
                    "Turn.",
                ),
                io.String.Output(
                    "rules", "rules", "The scenario's rules for stats and events, for Update Stats."
                ),
            ],
        )

    @classmethod
    def fingerprint_inputs(
        cls, bundled: str = "", text: str = "", file: str = "", cast: Sheets | None = None
    ) -> str:
        try:
            return digest(chosen_scenario(bundled or "", text or "", file or "").text)
        except AnimeGamerError:  # `execute` raises the same error, for the user to see.
            return folders.unique_name()

    @classmethod
    def execute(
        cls, bundled: str, text: str = "", file: str = "", cast: Sheets | None = None
    ) -> io.NodeOutput:
        scenario = chosen_scenario(bundled, text, file)
        sheets = add_scenario_sheets(bundled, text, file, cast or Sheets())
        return io.NodeOutput(scenario, sheets, scenario.rules)
