"""The node that the Play panel queues to have a command read, or a reply written again."""

import asyncio
import json
from typing import Any

from comfy_api.latest import io
from pydantic import TypeAdapter, ValidationError

from ..animegamer_core.director.answers import is_question
from ..animegamer_core.director.director import Director
from ..animegamer_core.director.language_model import LanguageModel
from ..animegamer_core.director.script_questions import AnsweredQuestion
from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.script.sheets_edits import without_names_of
from ..animegamer_core.story.facts import facts_of
from ..animegamer_core.story.reply import command_of
from .directing import context_inputs, context_of, decision_view
from .host.replies import ReplySender
from .host.runtime import HostedWorld
from .panel_events import event_view
from .routes.request import PanelRequest
from .sockets import DIRECTOR, MAX_SEED, PLAY_CATEGORY, ReadsPicks


class PanelDirector(ReadsPicks, io.ComfyNode):
    """Reads the story when its run begins, which is after the earlier commands have been drawn."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerPanelDirector",
            "Panel Director",
            PLAY_CATEGORY,
            description="Reads a command that was typed in the Play panel. The panel adds this "
            "node to a run by itself, so in your own workflow use Direct Turn instead.",
            is_output_node=True,
            is_dev_only=True,
            inputs=[
                io.String.Input(
                    "request",
                    tooltip="The story and script that are open in the Play panel, as JSON. The "
                    "panel fills this in.",
                ),
                io.Int.Input(
                    "card_count",
                    min=0,
                    max=10**6,
                    tooltip="Where in the story the sentence that was typed in the Play panel "
                    "belongs, as the number of shots before it. The panel fills this in.",
                ),
                io.String.Input(
                    "command",
                    tooltip="What happens next, or a question about the story. If it is empty, the "
                    "director, a language model, writes a new reply for the previous shot.",
                ),
                io.Int.Input(
                    "seed",
                    min=0,
                    max=MAX_SEED,
                    tooltip="The random seed that is used when the director writes another reply "
                    "for a shot.",
                ),
                DIRECTOR.Input(
                    "director",
                    optional=True,
                    tooltip="The language model that turns what you type into a shot, from Load "
                    "Director. Without one, your words are only matched to known actions, and "
                    "stats such as stamina don't change.",
                ),
                *context_inputs(),
            ],
            hidden=[io.Hidden.prompt],
        )

    @classmethod
    async def execute(
        cls,
        request: str,
        card_count: int,
        command: str,
        seed: int,
        director: LanguageModel | None = None,
        world: HostedWorld | None = None,
        cast: Sheets | None = None,
    ) -> io.NodeOutput:
        panel_request = _parse_request(request, cls.hidden.prompt)
        # Planning starts an event loop, which can't be done inside the one that runs this node.
        story = await asyncio.to_thread(panel_request.story_after, card_count)
        cast = cast or Sheets()
        cast = cast.joined(without_names_of(cast, panel_request.workflow_sheets))
        turn_director = Director(context_of(world, cast), director)
        if is_question(command):
            answer = AnsweredQuestion.of(command, facts_of(story), turn_director)
            return io.NodeOutput(ui={"animegamer_direction": [answer.reply.as_json()]})
        if not command and (turn := story.last_turn()):
            sender = ReplySender(story, command_of(turn.shot, turn.direction), is_for_panel=True)
            reply = turn_director.reply_again(story, turn, seed, sender.send_words)
            return io.NodeOutput(ui={"animegamer_direction": [{"cells": reply.cells}]})
        sender = ReplySender(story, command, is_for_panel=True)
        decision = turn_director.direct_turn(story, command, world is None, sender.send_words)
        sender.send_decision(decision)
        event = event_view(panel_request, story, decision, turn_director.context)
        view = decision_view(decision) | {"drawn_event": event}
        return io.NodeOutput(ui={"animegamer_direction": [view]})


def _parse_request(text: str, prompt: dict[str, Any]) -> PanelRequest:
    try:
        return TypeAdapter(PanelRequest).validate_python(json.loads(text) | {"prompt": prompt})
    except (ValueError, TypeError, ValidationError) as error:
        raise AnimeGamerError(
            "Only the Play panel can use Panel Director. In a workflow, use Direct Turn."
        ) from error
