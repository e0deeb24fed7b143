"""Nodes that bring a cast to any image or video model, for a text that another node gives."""

from typing import Any

from comfy_api.latest import io

from ..animegamer_core.prompts.lora_notes import lora_notes
from ..animegamer_core.prompts.shot_prompt import ShotPrompt
from ..animegamer_core.prompts.text_prompt import described_shot, text_prompt
from ..animegamer_core.script.families import family_named
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.story.cast import shots_naming_cast
from ..animegamer_core.story.story import Story
from .compat import ModelPatcher
from .host import views
from .host.cast_loras import check_script_loras
from .host.conditioning import Conditioning
from .host.shot_conditioning import hooked_conditionings, model_with_columns
from .sockets import BOARDS_CATEGORY, CAST, family_input, story_input


def _turn_inputs() -> list[io.Input]:
    return [
        CAST.Input(
            "cast",
            tooltip="The sheets that describe your characters, places and style. Connect the last "
            "sheet node.",
        ),
        story_input(),
        io.String.Input(
            "text",
            force_input=True,
            tooltip="The words to make the prompt from. Connect Loop Open's instruction to use the "
            "shot's own prompt. Any other text, such as Direct Turn's 'prose' output, goes into "
            "the prompt unchanged.",
        ),
        family_input(
            "The kind of model that is connected, such as SDXL. It decides how the prompt is "
            "worded, and LoRAs for other kinds are left out."
        ),
        io.String.Input(
            "style", default="", tooltip="Style words that are added to the end of every prompt."
        ),
    ]


def _prompt_and_notes(
    cast: Sheets, story: Story, text: str, family_name: str, style: str
) -> tuple[ShotPrompt, list[str]]:
    shot, family = described_shot(shots_naming_cast(story, text), cast), family_named(family_name)
    return text_prompt(shot, text, cast, family, style), lora_notes(shot, cast, family)


class ApplyCast(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerApplyCast",
            "Apply Cast",
            BOARDS_CATEGORY,
            description="Writes a shot's prompt, and applies the LoRAs of the characters who are "
            "in it. Each character's LoRAs change only their own column of the picture.",
            inputs=[
                io.Model.Input("model", tooltip="The image or video model to apply the LoRAs to."),
                *_turn_inputs(),
                io.Clip.Input(
                    "clip",
                    optional=True,
                    tooltip="The text encoder that belongs to the model, from the model's loader.",
                ),
            ],
            outputs=[
                io.Model.Output(
                    "model", "model", "The model, with this shot's character LoRAs applied."
                ),
                io.Clip.Output(
                    "clip", "clip", "The text encoder, with this shot's character LoRAs applied."
                ),
                io.String.Output(
                    "prompt",
                    "prompt",
                    "The shot's prompt, with the trigger words and descriptions of its characters.",
                ),
            ],
        )

    @classmethod
    def execute(
        cls,
        model: ModelPatcher,
        cast: Sheets,
        story: Story,
        text: str,
        family: str,
        style: str,
        clip: Any = None,
    ) -> io.NodeOutput:
        check_script_loras(model, clip, story, cast, family_named(family))
        prompt, notes = _prompt_and_notes(cast, story, text, family, style)
        if any(region.loras for region in prompt.regions):
            notes.insert(
                1, "Each character's LoRAs change only their own column, from left to right."
            )
        model, clip = model_with_columns(model, clip, prompt)
        return io.NodeOutput(model, clip, prompt.prompt, ui=views.notes(notes))


class CastRegions(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerCastRegions",
            "Cast Regions",
            BOARDS_CATEGORY,
            description="Gives each character a column of the picture, with their own prompt and "
            "LoRAs, under a shared prompt for the scene.",
            inputs=[
                io.Model.Input(
                    "model",
                    tooltip="The same model that the sampler gets, straight from its loader and "
                    "not from Apply Cast.",
                ),
                io.Clip.Input(
                    "clip",
                    tooltip="The text encoder that belongs to the model, from the model's loader.",
                ),
                io.Conditioning.Input(
                    "negative",
                    tooltip="The encoded negative prompt, which says what the picture should "
                    "avoid.",
                ),
                *_turn_inputs(),
            ],
            outputs=[
                io.Conditioning.Output(
                    "positive",
                    "positive",
                    "Each character's prompt and LoRAs in their own column, for the sampler.",
                ),
                io.Conditioning.Output(
                    "negative",
                    "negative",
                    "The negative prompt with each character's LoRAs, for the sampler.",
                ),
            ],
        )

    @classmethod
    def execute(
        cls,
        model: ModelPatcher,
        clip: Any,
        negative: Conditioning,
        cast: Sheets,
        story: Story,
        text: str,
        family: str,
        style: str,
    ) -> io.NodeOutput:
        check_script_loras(model, clip, story, cast, family_named(family))
        prompt, notes = _prompt_and_notes(cast, story, text, family, style)
        if prompt.regions:
            notes.insert(1, "Each character has a column of the picture, from left to right.")
        positive, negative = hooked_conditionings(model, clip, prompt, negative)
        return io.NodeOutput(positive, negative, ui=views.notes(notes))
