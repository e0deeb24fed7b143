"""Nodes that work out what happens in a turn."""

from typing import get_args

from comfy_api.latest import io

from ..animegamer_core.models.sizes import RepresentationReading
from ..animegamer_core.play.predict import predict_turn
from ..animegamer_core.script.instruction import INSTRUCTION_FORM
from ..animegamer_core.story.life import checked_life
from ..animegamer_core.story.stats import MAX_HISTORY_TURNS, STAT_NAMES, StatEffect, StatRules
from ..animegamer_core.story.story import Story
from .host import views
from .host.runtime import HostedWorld
from .sockets import CHANGES, PLAY_CATEGORY, SHOT, STATS, STORY, WORLDS_CATEGORY, world_input


class PredictTurn(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerPredictTurn",
            "Predict Turn",
            WORLDS_CATEGORY,
            description="Uses a world to predict the next shot from your instruction and the story "
            "so far. It also predicts how the characters' stats change.",
            inputs=[
                world_input(),
                STORY.Input("story", tooltip="The story so far, from Loop Open or a Story node."),
                io.String.Input(
                    "instruction",
                    placeholder=INSTRUCTION_FORM,
                    tooltip="What happens in this turn, as a plain sentence or written as: "
                    f"{INSTRUCTION_FORM}",
                ),
                io.Int.Input(
                    "history",
                    default=MAX_HISTORY_TURNS,
                    min=0,
                    max=MAX_HISTORY_TURNS,
                    tooltip="How many earlier shots of the story the model remembers when it works "
                    "out this one. With 0, each shot is predicted from its own words alone.",
                ),
                io.Combo.Input(
                    "reading",
                    list(get_args(RepresentationReading)),
                    optional=True,
                    advanced=True,
                    tooltip="A research setting for how the worlds 'qiqi' and 'sosuke' work out "
                    "the next shot. Leave it at 'last positions', as Tencent does for playing. "
                    "'query positions' is what Tencent uses for training.",
                ),
            ],
            outputs=[
                SHOT.Output(
                    "shot", "shot", "The predicted shot, for Motion Conditioning and Record Turn."
                ),
                io.Int.Output(
                    "motion_level",
                    "motion_level",
                    "How much the clip moves, from 1 (nearly still) to 5 (wild).",
                ),
                CHANGES.Output(
                    "changes",
                    "changes",
                    "How this turn changes stamina, social and entertainment, for Update Stats and "
                    "Record Turn.",
                ),
            ],
        )

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        story: Story,
        instruction: str,
        history: int,
        reading: RepresentationReading = "last positions",
    ) -> io.NodeOutput:
        hosted_world = world
        prediction = predict_turn(
            hosted_world.world, story, instruction, hosted_world, history, reading
        )
        return io.NodeOutput(prediction.representation, prediction.motion_level, prediction.effect)


class UpdateStats(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerUpdateStats",
            "Update Stats",
            PLAY_CATEGORY,
            description="Changes the stats, such as stamina, of every character in a turn, and "
            "shows them as bars. Each stat stays between 0 and 100.",
            is_output_node=True,
            inputs=[
                STORY.Input(
                    "story",
                    tooltip="The story so far, which holds the stats before this turn. In a loop, "
                    "connect Loop Open's story.",
                ),
                CHANGES.Input(
                    "changes",
                    tooltip="How this turn changes the characters' stats, such as stamina, from "
                    "Predict Turn or Direct Turn.",
                ),
                io.Int.Input(
                    "step",
                    default=StatRules.step,
                    min=0,
                    max=100,
                    tooltip="How fast the characters' stats, such as stamina, change. A turn gives "
                    "each stat from -5 to 5 points, which are multiplied by this number.",
                ),
                io.Int.Input(
                    "idle_decay",
                    default=StatRules.idle_decay,
                    min=0,
                    max=100,
                    tooltip="How much a character's stat, such as stamina, falls in a turn that "
                    "doesn't change it.",
                ),
                io.String.Input(
                    "rules",
                    optional=True,
                    force_input=True,
                    tooltip="Your own rules for the characters' stats and for events, such as "
                    "'hunger +15 each turn', from Life Rules or Scenario.",
                ),
            ],
            outputs=[
                STATS.Output(
                    "stats", "stats", "Every character's stats after this turn, for Record Turn."
                ),
                *(
                    io.Int.Output(
                        name,
                        name,
                        f"The {name} stat of the shot's first character after this turn, from 0 to "
                        "100.",
                    )
                    for name in STAT_NAMES
                ),
                io.String.Output(
                    "events",
                    "events",
                    "The events that your rules set off in this turn, one on each line.",
                ),
            ],
        )

    @classmethod
    def execute(
        cls, story: Story, changes: StatEffect, step: int, idle_decay: int, rules: str = ""
    ) -> io.NodeOutput:
        stats = story.stats_after(changes, StatRules(step, idle_decay, checked_life(rules)))
        lead_stats = (stats.of_lead[name] for name in STAT_NAMES)
        events = "\n".join(event.text for event in stats.events)
        ui = {"animegamer_stats": [views.stats_view(stats, stats.moved or {})]}
        return io.NodeOutput(stats, *lead_stats, events, ui=ui)
