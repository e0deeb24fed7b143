"""The two nodes that let any node that turns a string into a string direct a turn."""

from comfy_api.latest import io

from ..animegamer_core.director.director import Director, with_shot_motion_level
from ..animegamer_core.director.external_llm import read_reply
from ..animegamer_core.director.external_prompt import write_prompt
from ..animegamer_core.director.memory import StoryMemory
from ..animegamer_core.director.recap import Recap
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.story.direction import DirectorDecision
from ..animegamer_core.story.story import Story
from .answers import answer_output
from .directing import (
    command_input,
    context_inputs,
    context_of,
    direction_output,
    direction_outputs,
)
from .host.runtime import HostedWorld
from .sockets import PLAY_CATEGORY, story_input


class DirectorPrompt(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerDirectorPrompt",
            "Director Prompt",
            PLAY_CATEGORY,
            description="Writes a prompt that asks Generate Text, or any other language model "
            "node, to decide what happens in a turn. Use it with Director Reply.",
            inputs=[story_input(), command_input(), *context_inputs()],
            outputs=[
                io.String.Output(
                    "prompt",
                    "prompt",
                    "The prompt to send to a language model node, such as Generate Text. Connect "
                    "that node's answer to Director Reply.",
                )
            ],
        )

    @classmethod
    def execute(
        cls,
        story: Story,
        command: str,
        world: HostedWorld | None = None,
        cast: Sheets | None = None,
    ) -> io.NodeOutput:
        context = context_of(world, cast)
        if answer := answer_output(story, command, Director(context), output_count=1):
            return answer
        memory = StoryMemory.of(story, context)
        return io.NodeOutput(write_prompt(context, memory, command, Recap.of(story)))


class DirectorReply(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerDirectorReply",
            "Director Reply",
            PLAY_CATEGORY,
            description="Reads a language model's answer to Director Prompt, and turns it into a "
            "shot that can be drawn, a reply to the player and the story's facts.",
            is_output_node=True,
            inputs=[
                story_input(),
                io.String.Input(
                    "reply",
                    force_input=True,
                    lazy=True,
                    tooltip="The text that the language model node wrote in answer to Director "
                    "Prompt.",
                ),
                *context_inputs(),
                io.String.Input(
                    "command",
                    force_input=True,
                    optional=True,
                    tooltip="What happens in this turn, in the same words that Director Prompt was "
                    "given. In a loop you can leave it unconnected, and the shot's own words are "
                    "used.",
                ),
            ],
            outputs=direction_outputs(),
        )

    @classmethod
    def check_lazy_status(cls, story: Story, **inputs: object) -> list[str]:
        return [] if _saved_decision(story) else ["reply"]

    @classmethod
    def execute(
        cls,
        story: Story,
        reply: str,
        world: HostedWorld | None = None,
        cast: Sheets | None = None,
        command: str = "",
    ) -> io.NodeOutput:
        if decision := _saved_decision(story):
            return direction_output(story, decision)
        context = context_of(world, cast)
        command = command.strip() or (story.current.shot.instruction if story.current else "")
        memory = StoryMemory.of(story, context)
        decision = read_reply(context, memory, reply, command, Recap.of(story))
        return direction_output(story, with_shot_motion_level(decision, story))


def _saved_decision(story: Story) -> DirectorDecision | None:
    """What was decided when the shot was first played. Asked again, a model may say otherwise."""
    if not (current := story.current):
        return None
    if story.store.has(current.turn_id):
        return story.store.turn(current.turn_id).direction
    origin = story.store.turn(current.origin_turn_id) if current.origin_turn_id else None
    has_same_inputs = origin and origin.keys and origin.keys.memory == current.cache_keys.memory
    return origin.direction if origin and has_same_inputs else None
