"""The node that the Play panel queues for live play."""

from functools import partial

from comfy_api.latest import io

from ..animegamer_core.play.live.sources import LiveSettings
from ..animegamer_core.story.story import Story
from ..animegamer_core.weights.control import ControlModel
from .compat import ModelPatcher
from .host import live
from .host.runtime import HostedWorld
from .host.sampling import draw_with_patches
from .sockets import CONTROL, STEERING_CATEGORY, STORY, world_input


class LivePlay(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLivePlay",
            "Live Play",
            STEERING_CATEGORY,
            description="Runs while you play by keyboard or gamepad. The Play panel queues it by "
            "itself, so a workflow has no use for it.",
            is_output_node=True,
            is_dev_only=True,
            inputs=[
                world_input(),
                STORY.Input("story", tooltip="The story that the played turns are added to."),
                io.String.Input(
                    "player", tooltip="An id that tells this player's key presses from another's."
                ),
                CONTROL.Input(
                    "control",
                    optional=True,
                    tooltip="The control model that lets key presses and events steer the scene, "
                    "from Load Control. Leave it unconnected to use the world's own.",
                ),
                io.Model.Input(
                    "model",
                    optional=True,
                    tooltip="A model to draw the scene with, from World Models, with any LoRAs or "
                    "patches. It is slower than the world's own model for live play, which it "
                    "replaces.",
                ),
                io.Float.Input(
                    "strength",
                    default=1.0,
                    min=0,
                    max=2,
                    optional=True,
                    tooltip="How strongly key presses and events steer. At 0 they do nothing.",
                ),
                io.String.Input(
                    "sentence",
                    default="",
                    optional=True,
                    tooltip="A new scene to play, such as 'Kiko runs on the beach'. If this is "
                    "empty, play goes on from the story's last turn.",
                ),
            ],
            outputs=[],
        )

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        story: Story,
        player: str,
        control: ControlModel | None = None,
        model: ModelPatcher | None = None,
        strength: float = 1.0,
        sentence: str = "",
    ) -> io.NodeOutput:
        world = world.without_progress()
        settings = LiveSettings(
            control=control,
            strength=strength,
            draw=partial(draw_with_patches, world, model),
            has_patched_decoder=model is not None,
        )
        live.play(world, story, sentence, settings, player)
        return io.NodeOutput()
