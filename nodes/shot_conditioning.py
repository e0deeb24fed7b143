"""The node that gives any sampler one shot's prompts, LoRAs, regions and reference pictures."""

from typing import Any

from comfy_api.latest import io
from torch import Tensor

from ..animegamer_core.errors import AnimeGamerError, listed
from ..animegamer_core.media.region_masks import grown_masks
from ..animegamer_core.prompts.lora_notes import lora_notes
from ..animegamer_core.prompts.shot_prompt import ShotPrompt, shot_prompt
from ..animegamer_core.script.families import family_named
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.story.story import Story
from .compat import ModelPatcher
from .host import views
from .host.cast_loras import check_script_loras
from .host.shot_conditioning import conditioned_model, with_references
from .sockets import BOARDS_CATEGORY, CAST, family_input, story_input


class ShotConditioning(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerShotConditioning",
            "Shot Conditioning",
            BOARDS_CATEGORY,
            description="Prepares the shot being played for your own model's sampler. It encodes "
            "the shot's prompt, applies only that shot's LoRAs and reference pictures, and gives "
            "each character a region of the picture.",
            inputs=[
                io.Model.Input("model", tooltip="The image or video model that draws the shot."),
                io.Clip.Input(
                    "clip",
                    tooltip="The text encoder that belongs to the model, from the model's loader.",
                ),
                story_input(),
                family_input(
                    "The kind of model that is connected, such as SDXL. It decides how the prompt "
                    "is worded, and LoRAs for other kinds are left out."
                ),
                CAST.Input(
                    "cast",
                    optional=True,
                    tooltip="The sheets that describe your characters, places and style. Connect "
                    "the last sheet node.",
                ),
                io.Vae.Input(
                    "vae",
                    optional=True,
                    tooltip="The VAE of a model that takes reference pictures, such as FLUX.2 "
                    "klein. Connect it to send the model the pictures of the shot's characters, "
                    "location and props. Leave it unconnected for other models.",
                ),
                io.Mask.Input(
                    "masks",
                    optional=True,
                    tooltip="The masks from Layout, which say where each character stands. Without "
                    "them, each character gets a column of the picture, from left to right.",
                ),
            ],
            outputs=[
                io.Model.Output(
                    "model",
                    "model",
                    "The model with this shot's LoRAs, each in its character's region. Connect it "
                    "to the sampler, or the LoRAs are not used.",
                ),
                io.Conditioning.Output(
                    "positive",
                    "positive",
                    "The shot's encoded prompts and reference pictures, for the sampler's positive "
                    "input.",
                ),
                io.Conditioning.Output(
                    "negative",
                    "negative",
                    "What the picture should avoid, for the sampler's negative input.",
                ),
            ],
        )

    @classmethod
    def execute(
        cls,
        model: ModelPatcher,
        clip: Any,
        story: Story,
        family: str,
        cast: Sheets | None = None,
        vae: Any = None,
        masks: Tensor | None = None,
    ) -> io.NodeOutput:
        if not story.current:
            raise AnimeGamerError(
                "Shot Conditioning has no shot to describe, because it is not inside a loop. "
                "Connect Loop Open's story output to its story input."
            )
        shot, sheets, model_family = story.current.shot, cast or Sheets(), family_named(family)
        check_script_loras(model, clip, story, sheets, model_family)
        prompt = shot_prompt(shot, sheets, model_family)
        notes, region_masks = lora_notes(shot, sheets, model_family), None
        if prompt.regions and masks is not None:
            region_masks = grown_masks(_one_mask_each(masks, prompt))
            notes.insert(1, "Each character has a region around their mask.")
        elif prompt.regions:
            notes.insert(1, "Each character has a column of the picture, from left to right.")
        model, *conditionings = conditioned_model(model, clip, prompt, region_masks)
        if vae is not None:
            conditionings = with_references(conditionings, vae, prompt.references)
            notes.append(f"Reference pictures: {len(prompt.references)}")
        return io.NodeOutput(model, *conditionings, ui=views.notes(notes))


def _one_mask_each(masks: Tensor, prompt: ShotPrompt) -> Tensor:
    masks = masks.reshape(-1, *masks.shape[-2:])
    if len(masks) != len(prompt.regions):
        raise AnimeGamerError(
            f"This shot has {listed(region.name for region in prompt.regions)}, so it needs "
            f"{len(prompt.regions)} masks, and was given {len(masks)}. Connect Layout's masks to "
            "Shot Conditioning, with the same cast on both nodes, or disconnect 'masks' to place "
            "the characters side by side."
        )
    return masks
