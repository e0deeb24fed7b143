"""Nodes that encode a shot representation, and turn it into a sampler's conditioning."""

from comfy_api.latest import io
from torch import Tensor

from ..animegamer_core.play import decode
from ..animegamer_core.play.encode import encode_captioned
from ..animegamer_core.story.representation import ShotRepresentation
from ..animegamer_core.weights.spec import FLOW_TABLES
from .host import conditioning, published_worlds, videos
from .host.runtime import HostedWorld
from .sockets import SHOT, WORLDS_CATEGORY, world_input


class EncodeShot(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerEncodeShot",
            "Encode Shot",
            WORLDS_CATEGORY,
            description="Turns a picture and an action into a shot that a world can draw or "
            "remember. Use it to start a story from your own picture.",
            inputs=[
                world_input(),
                io.Image.Input(
                    "image",
                    optional=True,
                    tooltip="A picture of the characters and the place, of any size.",
                ),
                io.Video.Input(
                    "video",
                    optional=True,
                    tooltip="A clip whose first frame shows the characters and the place. Connect "
                    "this or an image, but not both.",
                ),
                io.String.Input(
                    "action",
                    default="wave",
                    tooltip="What the characters do, such as 'wave'. You can also write a sentence "
                    "that starts with a character's name, or use the form 'Character: who; Motion: "
                    "what; Background: where'.",
                ),
            ],
            outputs=[
                SHOT.Output(
                    "shot",
                    "shot",
                    "The shot as the world understands it. Connect it to Motion Conditioning to "
                    "draw it, or to Record Turn so that later turns remember it.",
                )
            ],
        )

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        action: str,
        image: Tensor | None = None,
        video: videos.Video | None = None,
    ) -> io.NodeOutput:
        hosted_world = world
        picture = videos.first_picture(video, image)
        published_worlds.add_encoders(hosted_world)
        return io.NodeOutput(encode_captioned(hosted_world.world, picture, action, hosted_world))


class MotionConditioning(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerMotionConditioning",
            "Motion Conditioning",
            WORLDS_CATEGORY,
            description="Prepares a world's shot for drawing, and sets how much it moves. Connect "
            "its three outputs to Decode Shot or KSampler.",
            inputs=[
                world_input(),
                SHOT.Input("shot", tooltip="The shot to draw, from Predict Turn or Encode Shot."),
                io.Int.Input(
                    "motion_level",
                    default=3,
                    min=1,
                    max=5,
                    tooltip="How much the clip moves, from 1 (nearly still) to 5 (wild).",
                ),
                io.Int.Input(
                    "override",
                    default=0,
                    min=0,
                    max=5,
                    optional=True,
                    tooltip="How much the clip moves, from 1 (nearly still) to 5 (wild). This "
                    "level replaces the one connected to motion_level. Leave it at 0 to keep the "
                    "connected one.",
                ),
                io.Combo.Input(
                    "flow_table",
                    list(FLOW_TABLES),
                    optional=True,
                    advanced=True,
                    tooltip="How much a clip moves at motion levels 2 to 4, in the worlds 'qiqi' "
                    "and 'sosuke'. Leave it at 'standard' unless you want to match Tencent's own "
                    "demo, which is 'demo app'.",
                ),
            ],
            outputs=[
                io.Conditioning.Output(
                    "positive",
                    "positive",
                    "The conditioning that describes the shot, for Decode Shot or KSampler.",
                ),
                io.Conditioning.Output(
                    "negative",
                    "negative",
                    "The conditioning of a blank shot, for the negative input of Decode Shot or "
                    "KSampler.",
                ),
                io.Latent.Output(
                    "latent",
                    "latent",
                    "An empty clip of the size that the world draws, for Decode Shot or KSampler.",
                ),
            ],
        )

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        shot: ShotRepresentation,
        motion_level: int,
        override: int = 0,
        flow_table: str = "standard",
    ) -> io.NodeOutput:
        hosted_world = world
        chosen_level = override or motion_level
        shot = shot.at_motion_level(override) if override else shot
        conditions = decode.motion_conditions(
            hosted_world.world, shot, chosen_level, hosted_world, flow_table
        )
        return io.NodeOutput(
            conditioning.pack(conditions.positive, shot, conditions.solos),
            conditioning.pack(conditions.negative, shot, conditions.solos),
            conditioning.empty_latent(hosted_world.world),
        )
