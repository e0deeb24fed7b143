"""The node that composes a shot from the sheets' pictures, with no model."""

import numpy as np
import torch
from comfy_api.latest import io
from PIL import Image
from torch import Tensor

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.layouts.painting import HEIGHT, WIDTH, Layout
from ..animegamer_core.layouts.staging import stage_shot
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.story.story import Story
from .sockets import BOARDS_CATEGORY, CAST, story_input


class LayoutNode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        def side_input(name: str, default: int) -> io.Input:
            tooltip = (
                f"The layout's {name} in pixels. If a model will paint over the layout, use the "
                "size that the model draws at."
            )
            return io.Int.Input(name, default=default, min=16, max=4096, step=8, tooltip=tooltip)

        return io.Schema(
            "AnimeGamerLayout",
            "Layout",
            BOARDS_CATEGORY,
            description="Lays out a shot from the picture of its location and the cut-outs of its "
            "characters, with no model. A character with no picture is drawn as a plain figure.",
            inputs=[
                story_input(),
                side_input("width", WIDTH),
                side_input("height", HEIGHT),
                CAST.Input(
                    "cast",
                    optional=True,
                    tooltip="The sheets that hold the pictures and the characters' heights, from "
                    "Sheets or the last Cast Sheet.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    "image",
                    "image",
                    "The layout, with a name on each figure that has no picture. Connect it to "
                    "Record Turn to put it on the board.",
                ),
                io.Image.Output(
                    "start", "start", "The layout with no lettering, for a model to paint over."
                ),
                io.Image.Output(
                    "control",
                    "control",
                    "The layout as white lines on black, for a line art or scribble ControlNet.",
                ),
                io.Mask.Output(
                    "masks",
                    "masks",
                    "A mask for each character, in the order that the shot names them, for Shot "
                    "Conditioning. A shot with no characters gives one empty mask.",
                ),
            ],
        )

    @classmethod
    def execute(
        cls, story: Story, width: int, height: int, cast: Sheets | None = None
    ) -> io.NodeOutput:
        if not story.current:
            raise AnimeGamerError(
                "Layout works only inside a loop, where it draws the shot being played. Connect "
                "Loop Open's story output to its story input."
            )
        staging = stage_shot(story.current.shot, cast or Sheets(), story.current.earlier_shots)
        layout = Layout(staging, width, height)
        masks = layout.masks() or [Image.new("L", (width, height))]
        return io.NodeOutput(
            _batch(layout.image()), _batch(layout.start), _batch(layout.control()), _batch(*masks)
        )


def _batch(*pictures: Image.Image) -> Tensor:
    return torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures])) / 255
