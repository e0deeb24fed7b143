"""The node that gives a model with one reference picture the picture of a shot's lead."""

import numpy as np
import torch
from comfy_api.latest import io
from PIL import Image, ImageOps

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.prompts.subjects import lead_picture
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.story.story import Story
from .host import sheet_pictures, views
from .sockets import BOARDS_CATEGORY, CAST, story_input


class ReferencePicture(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        def size_input(name: str, default: int) -> io.Input:
            tooltip = f"The {name} that the video model draws at, in pixels."
            return io.Int.Input(name, default=default, min=16, max=4096, step=16, tooltip=tooltip)

        return io.Schema(
            "AnimeGamerReferencePicture",
            "Reference Picture",
            BOARDS_CATEGORY,
            description="Gives a model one reference picture for the shot being played: that of "
            "its first character in their outfit or, if there is none, that of its location.",
            inputs=[
                story_input(),
                CAST.Input(
                    "cast",
                    tooltip="The sheets that hold the pictures of your characters and places. "
                    "Connect the last sheet node.",
                ),
                size_input("width", 960),
                size_input("height", 640),
            ],
            outputs=[
                io.Image.Output(
                    "image",
                    "image",
                    "The shot's reference picture at the chosen size. A shot with no picture gives "
                    "nothing, so connect this only to an optional input.",
                )
            ],
        )

    @classmethod
    def execute(cls, story: Story, cast: Sheets, width: int, height: int) -> io.NodeOutput:
        if not story.current:
            raise AnimeGamerError(
                "Reference Picture has no shot to look at, because it is not inside a loop. "
                "Connect Loop Open's story output to its story input."
            )
        picture, is_character = lead_picture(story.current.shot, cast)
        if not picture:
            note = (
                "Neither this shot's first character nor its location has a picture. Add one to "
                "their sheet to give the model a reference."
            )
            return io.NodeOutput(None, ui=views.notes([note]))
        pixels = (sheet_pictures.as_image(picture)[0] * 255).round().byte().numpy()
        image, size = Image.fromarray(pixels), (width, height)
        # Cropping a standing character to a wide frame would cut off their head.
        image = (
            ImageOps.pad(image, size, color="white") if is_character else ImageOps.fit(image, size)
        )
        return io.NodeOutput(torch.from_numpy(np.array(image))[None] / 255)
