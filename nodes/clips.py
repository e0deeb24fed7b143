"""Nodes between shots and pictures."""

from dataclasses import replace

from comfy.model_patcher import ModelPatcher
from comfy_api.latest import io
from torch import Tensor

from ..animegamer_core.play import decode
from ..animegamer_core.play.encode import encode_shot
from ..animegamer_core.sampling.routes import MAX_GUIDANCE, Tuning
from ..animegamer_core.story.shot import Shot
from ..animegamer_core.story.store import Drawing
from ..animegamer_core.weights.spec import FLOW_TABLES
from .host import conditioning, folders, released, videos
from .host.runtime import HostedWorld
from .host.sampling import draw_with_patches
from .sockets import CATEGORY, MAX_SEED, SHOT, world_input


class EncodeShot(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerEncodeShot",
            "Encode Shot",
            CATEGORY,
            description="Makes a shot from a picture, or a clip's first frame, and an action.",
            inputs=[
                world_input(),
                io.Image.Input("image", optional=True, tooltip="Who and where. Any size will do."),
                io.Video.Input("video", optional=True, tooltip="A clip, if there is no image."),
                io.String.Input(
                    "action", default="wave", tooltip="What they do, or a whole instruction."
                ),
            ],
            outputs=[SHOT.Output("shot", "shot", "To decode, or to record as history.")],
        )

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        action: str,
        image: Tensor | None = None,
        video: videos.Video | None = None,
    ) -> io.NodeOutput:
        picture = videos.first_picture(video, image)
        world.world = replace(world.world, spec=released.with_encoders(world.world).spec)
        return io.NodeOutput(encode_shot(world.world, picture, action, world))


class MotionConditioning(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerMotionConditioning",
            "Motion Conditioning",
            CATEGORY,
            description="Joins a shot and a motion level into what a sampler takes.",
            inputs=[
                world_input(),
                SHOT.Input("shot", tooltip="From Predict Turn or Encode Shot."),
                io.Int.Input(
                    "motion_level", default=3, min=1, max=5, tooltip="1 is nearly still; 5 is wild."
                ),
                io.Int.Input(
                    "override",
                    default=0,
                    min=0,
                    max=5,
                    optional=True,
                    tooltip="A level to draw with instead. 0 keeps the one above.",
                ),
                io.Combo.Input(
                    "flow_table",
                    list(FLOW_TABLES),
                    optional=True,
                    advanced=True,
                    tooltip="How levels become movement: as in the original's inference script "
                    "(standard), or as in its demo app.",
                ),
            ],
            outputs=[
                io.Conditioning.Output("positive", "positive", "The shot."),
                io.Conditioning.Output("negative", "negative", "The world's blank shot."),
                io.Latent.Output("latent", "latent", "An empty clip of the world's size."),
            ],
        )

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        shot: Shot,
        motion_level: int,
        override: int = 0,
        flow_table: str = "standard",
    ) -> io.NodeOutput:
        level = override or motion_level
        made = decode.motion_conditions(world.world, shot, level, world, flow_table)
        return io.NodeOutput(
            conditioning.pack(made.positive, shot),
            conditioning.pack(made.negative, shot),
            conditioning.empty_latent(world.world),
        )


class DecodeShot(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerDecodeShot",
            "Decode Shot",
            CATEGORY,
            description="Draws the clip, with AnimeGamer's own sampler.",
            inputs=[
                world_input(),
                io.Conditioning.Input("positive", tooltip="From Motion Conditioning."),
                io.Conditioning.Input("negative", tooltip="From Motion Conditioning."),
                io.Latent.Input("latent", tooltip="From Motion Conditioning."),
                io.Int.Input(
                    "seed",
                    min=0,
                    max=MAX_SEED,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    tooltip="Another seed is another take of the same shot.",
                ),
                io.Combo.Input(
                    "quality",
                    list(decode.QUALITIES),
                    tooltip="reference is the original's sampler. balanced takes 20 of its 50 "
                    "steps and draft 8, towards the same take. auto is the world's choice.",
                ),
                io.Model.Input(
                    "model",
                    optional=True,
                    tooltip="From World Models, with LoRAs or a cache added.",
                ),
                io.String.Input(
                    "timesteps",
                    default="",
                    optional=True,
                    advanced=True,
                    tooltip="In place of the quality's, for a few-step LoRA: 999, 856, 665, 399.",
                ),
                io.Float.Input(
                    "guidance",
                    default=0.0,
                    min=0.0,
                    max=MAX_GUIDANCE,
                    step=0.5,
                    optional=True,
                    advanced=True,
                    tooltip="0 is the world's own. 1 is none, and saves a pass on a guided step.",
                ),
            ],
            outputs=[io.Video.Output("video", "video", "The clip.")],
        )

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        positive: conditioning.Conditioning,
        negative: conditioning.Conditioning,
        latent: dict[str, Tensor],
        seed: int,
        quality: str,
        model: ModelPatcher | None = None,
        timesteps: str = "",
        guidance: float = 0.0,
    ) -> io.NodeOutput:
        conditioning.check_empty_latent(world.world, latent)
        shot, tuning = (
            conditioning.shot_of(world.world, positive),
            Tuning.parse(timesteps, guidance),
        )
        toward, away = (conditioning.unpack(world.world, each) for each in (positive, negative))
        conditions = decode.Conditions(toward, away, world.world.characters_in(shot))
        route = decode.choose_route(world.world, quality, tuning)
        drawn = draw_with_patches(world, model, conditions, seed, route)
        decode.write_clip(world.world, drawn.frames, path := folders.scratch_clip())
        drawing = Drawing(shot, (*tuning.described(), *drawn.approximations))
        return io.NodeOutput(videos.DrawnVideo(path, drawing))
