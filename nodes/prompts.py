"""The node that writes a shot's prompt as text, for any model."""

from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.prompts.shot_prompt import shot_prompt
from ..animegamer_core.script.families import family_named
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.story.story import Story
from .sockets import BOARDS_CATEGORY, CAST, family_input, story_input


class WriteShotPrompt(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerShotPrompt",
            "Shot Prompt",
            BOARDS_CATEGORY,
            description="Writes the prompt for the shot being played, worded for your kind of "
            "model, and gives the length of its clip. Use it inside a loop.",
            inputs=[
                story_input(),
                family_input(
                    "The kind of model that will read the prompt, such as SDXL. It decides whether "
                    "the prompt is tags or sentences."
                ),
                CAST.Input(
                    "cast",
                    optional=True,
                    tooltip="The sheets that describe your characters, places and style. Connect "
                    "the last sheet node.",
                ),
            ],
            outputs=[
                io.String.Output("prompt", "prompt", "The shot's prompt, for a text encoder."),
                io.String.Output(
                    "negative",
                    "negative",
                    "The negative prompt, which says what the picture should avoid, for a text "
                    "encoder.",
                ),
                io.Int.Output(
                    "length",
                    "length",
                    "The shot's duration in frames, rounded to the nearest length that the video "
                    "model accepts.",
                ),
                io.Float.Output("fps", "fps", "The model's frame rate, in frames a second."),
            ],
        )

    @classmethod
    def execute(cls, story: Story, family: str, cast: Sheets | None = None) -> io.NodeOutput:
        if not story.current:
            raise AnimeGamerError(
                "Shot Prompt has no shot to describe, because it is not inside a loop. Connect "
                "Loop Open's story output to its story input."
            )
        model_family = family_named(family)
        prompt = shot_prompt(story.current.shot, cast or Sheets(), model_family)
        return io.NodeOutput(prompt.prompt, prompt.negative, prompt.length, model_family.fps)
