"""The node that the Play panel queues for live play."""

from comfy_api.latest import io

from ..animegamer_core.story.story import Story
from ..animegamer_core.weights.control import ControlModel
from .compat import ModelPatcher
from .host import live
from .host.runtime import HostedWorld
from .sockets import CONTROL, STEERING_CATEGORY, STORY, world_input
from .steering import require_bundled_control


class LivePlay(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLivePlay",
            "Live Play",
            STEERING_CATEGORY,
            description="Runs while you play by keyboard. The Play panel queues it by itself.",
            is_output_node=True,
            is_dev_only=True,
            inputs=[
                world_input(),
                STORY.Input("story", tooltip="The story whose last turn is continued."),
                io.String.Input(
                    "player", tooltip="An id that tells this player's keys from another's."
                ),
                CONTROL.Input(
                    "control",
                    optional=True,
                    tooltip="A control model to use in place of the world's own.",
                ),
                io.Model.Input(
                    "model",
                    optional=True,
                    tooltip="A patched denoiser from World Models, to draw with.",
                ),
                io.Float.Input(
                    "strength",
                    default=1.0,
                    min=0,
                    max=2,
                    optional=True,
                    tooltip="How strongly the control model steers. 0 turns it off.",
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
    ) -> io.NodeOutput:
        live.play(world, model, story, control or require_bundled_control(world), strength, player)
        return io.NodeOutput()
