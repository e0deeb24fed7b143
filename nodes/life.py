"""Nodes that play turns automatically, and add the user's own stats and events."""

from dataclasses import replace

from comfy_api.latest import io

from ..animegamer_core.script.shot_list import ShotList, parse_list
from ..animegamer_core.story.direction import AUTOPLAY, MAX_AUTOPLAY_TURNS
from ..animegamer_core.story.life import EXAMPLE_LIFE_RULES, checked_life
from .sockets import PLAY_CATEGORY, SCRIPT, multiline_input


class Autoplay(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerAutoplay",
            "Autoplay",
            PLAY_CATEGORY,
            description="Adds turns to a script in which the director chooses what happens, going "
            "by the characters' stats. The loop needs a Direct Turn node to play them.",
            inputs=[
                io.Int.Input(
                    "turns",
                    default=5,
                    min=1,
                    max=MAX_AUTOPLAY_TURNS,
                    tooltip="How many shots to add to the script. In each, the director, a "
                    "language model, chooses what happens.",
                ),
                SCRIPT.Input(
                    "script",
                    optional=True,
                    tooltip="Your own shots, from a Script node. They are played before the "
                    "shots that this node adds.",
                ),
            ],
            outputs=[
                SCRIPT.Output(
                    "script", "script", "The script with the automatic turns added, for Loop Open."
                )
            ],
        )

    @classmethod
    def execute(cls, turns: int, script: ShotList | None = None) -> io.NodeOutput:
        auto_script = parse_list(f"{AUTOPLAY}\n" * turns)
        return io.NodeOutput(
            replace(script, rows=script.rows + auto_script.rows) if script else auto_script
        )


class LifeRules(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLifeRules",
            "Life Rules",
            PLAY_CATEGORY,
            description="Adds stats of your own, such as hunger, and events that happen when a "
            "stat goes above or below a value. Connect it to Update Stats.",
            inputs=[
                multiline_input(
                    "text",
                    "The rules for stats and events, one on each line, such as 'hunger +15 each "
                    "turn'.",
                    default=EXAMPLE_LIFE_RULES,
                )
            ],
            outputs=[
                io.String.Output(
                    "rules",
                    "rules",
                    "Your rules for stats and events, for the rules input of Update Stats.",
                )
            ],
        )

    @classmethod
    def execute(cls, text: str) -> io.NodeOutput:
        return io.NodeOutput(checked_life(text))
