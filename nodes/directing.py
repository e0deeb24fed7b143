"""Nodes that turn any words into a turn."""

from dataclasses import asdict

from comfy_api.latest import io

from ..animegamer_core.director.director import Director
from ..animegamer_core.director.language_model import LanguageModel
from ..animegamer_core.director.memory import scene_context
from ..animegamer_core.script.instruction import parse_instruction
from ..animegamer_core.script.sentences import SceneContext
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.script.shot import Shot
from ..animegamer_core.story.direction import AUTOPLAY, DirectorDecision
from ..animegamer_core.story.facts import facts_after_shots
from ..animegamer_core.story.reply import reply_of
from ..animegamer_core.story.story import Story
from .answers import answer_output
from .host import language_models, views
from .host.replies import ReplySender
from .host.runtime import HostedWorld
from .sockets import CAST, CHANGES, DIRECTION, DIRECTOR, PLAY_CATEGORY, WORLD, story_input


def command_input() -> io.Input:
    return io.String.Input(
        "command",
        placeholder="she dashes off to the seaside",
        tooltip=f"What happens in this turn, in your own words. Write '{AUTOPLAY}' to let the "
        "director, a language model, choose.",
    )


def context_inputs() -> list[io.Input]:
    return [
        WORLD.Input(
            "world",
            optional=True,
            tooltip="The world that will draw the turn, from Load World. The director then keeps "
            "to what that world can draw. Leave it unconnected for any other model.",
        ),
        CAST.Input(
            "cast",
            optional=True,
            tooltip="The character sheets that tell the director, a language model, who is in the "
            "story. Connect the last sheet node.",
        ),
    ]


def direction_outputs() -> list[io.Output]:
    return [
        io.String.Output(
            "instruction",
            "instruction",
            "The turn written as who does what and where, for Predict Turn and Record Turn.",
        ),
        io.Int.Output(
            "motion_level",
            "motion_level",
            "How much the clip moves, from 1 (nearly still) to 5 (wild).",
        ),
        CHANGES.Output(
            "changes",
            "changes",
            "How the director thinks that the turn changes the characters' stats. Connect it to "
            "Update Stats if the loop has no Predict Turn.",
        ),
        io.String.Output(
            "prose",
            "prose",
            "The shot described in sentences, as a prompt for a video model such as Wan.",
        ),
        DIRECTION.Output(
            "direction",
            "direction",
            "Everything that the director decided for this turn. Connect it to Record Turn, so "
            "that the Play panel can show it.",
        ),
        io.String.Output(
            "reason",
            "reason",
            "The director's reason for changing the characters' stats in this turn, as text.",
        ),
        io.String.Output(
            "next_moves", "next_moves", "Three commands that could come next, one on each line."
        ),
        io.String.Output(
            "reply",
            "reply",
            "The director's reply to the player: the narration, and then a line for each character "
            "who speaks.",
        ),
        io.String.Output(
            "facts",
            "facts",
            "What is true in the story after this turn, such as who has what, with one fact on "
            "each line.",
        ),
    ]


def context_of(hosted_world: HostedWorld | None, cast: Sheets | None) -> SceneContext:
    people = cast.people if cast else ()
    return scene_context(hosted_world.world if hosted_world else None, people)


def decision_view(direction: DirectorDecision) -> dict[str, object]:
    background = parse_instruction(direction.instruction).background
    return asdict(direction) | {"background": background, "cells": direction.cells}


def direction_output(story: Story, direction: DirectorDecision) -> io.NodeOutput:
    """Also gives the page the finished reply, which it shows while the clip is drawn."""
    ReplySender(story, direction.command).send_decision(direction)
    shot = story.current.shot if story.current else Shot(direction.instruction)
    reply = reply_of(shot, direction)
    facts = facts_after_shots([(shot, direction)], story)
    moves_note = f"Next: {' · '.join(direction.moves)}"
    notes = [direction.instruction, direction.remark, *reply.text.splitlines(), moves_note]
    panel_ui = {"animegamer_direction": [decision_view(direction)]}
    return io.NodeOutput(
        direction.instruction,
        direction.motion,
        direction.effect,
        direction.prose,
        direction,
        direction.reason,
        "\n".join(direction.moves),
        reply.text,
        "\n".join(facts.lines()),
        ui=views.notes(list(filter(None, notes))) | panel_ui,
    )


class LoadDirector(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoadDirector",
            "Load Director",
            PLAY_CATEGORY,
            description="Chooses the director: a language model that reads what you type, and "
            "writes the characters' replies. Connect it to Direct Turn.",
            inputs=[
                io.Combo.Input(
                    "model",
                    language_models.model_names(language_models.DIRECTOR_REPOS),
                    tooltip="The language model that directs the story, from models/LLM. If it is "
                    "not there yet, you are asked before it is downloaded.",
                ),
                io.String.Input(
                    "hub_name",
                    default="",
                    optional=True,
                    tooltip="To use a language model that is not in the list, type its Hugging "
                    "Face name here, as owner/name. Leave this empty to use the one in the list.",
                ),
            ],
            outputs=[
                DIRECTOR.Output("director", "director", "The language model, for Direct Turn.")
            ],
        )

    @classmethod
    def validate_inputs(cls, model: str | None = None) -> bool:
        return True  # `execute` explains a missing model, and takes either kind of slash

    @classmethod
    def execute(cls, model: str, hub_name: str = "") -> io.NodeOutput:
        return io.NodeOutput(language_models.load_director(hub_name.strip() or model))


class DirectTurn(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerDirectTurn",
            "Direct Turn",
            PLAY_CATEGORY,
            description="Reads what you type in your own words, turns it into a shot that can be "
            "drawn, replies to it, and suggests what could happen next.",
            is_output_node=True,
            inputs=[
                story_input(),
                command_input(),
                DIRECTOR.Input(
                    "director",
                    optional=True,
                    tooltip="The language model that turns what you type into a shot, from Load "
                    "Director. Without one, your words are only matched to known actions, and "
                    "stats such as stamina don't change.",
                ),
                *context_inputs(),
                io.Boolean.Input(
                    "detailed_prose",
                    default=True,
                    optional=True,
                    tooltip="Whether the language model adds light and scenery to the 'prose' "
                    "output, which describes the shot for a video model. Turn it off to save time "
                    "if nothing is connected to that output.",
                ),
            ],
            outputs=direction_outputs(),
        )

    @classmethod
    def execute(
        cls,
        story: Story,
        command: str,
        director: LanguageModel | None = None,
        world: HostedWorld | None = None,
        cast: Sheets | None = None,
        detailed_prose: bool = True,
    ) -> io.NodeOutput:
        turn_director = Director(context_of(world, cast), director)
        if answer := answer_output(story, command, turn_director, len(direction_outputs())):
            return answer
        on_words = ReplySender(story, command).send_words
        direction = turn_director.direct_turn(story, command, detailed_prose, on_words)
        return direction_output(story, direction)
