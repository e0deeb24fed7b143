"""Nodes that draw a clip."""

from comfy_api.latest import io
from torch import Tensor

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.play import decode
from ..animegamer_core.play.conditions import DenoiserConditions, DrawnClip
from ..animegamer_core.play.continuation import continue_clip, last_take_frames
from ..animegamer_core.play.quality import QUALITIES
from ..animegamer_core.play.steering import Steering
from ..animegamer_core.sampling.qualities import MAX_GUIDANCE, SamplerOverrides
from ..animegamer_core.story.store import DrawingDetails
from ..animegamer_core.story.story import Story
from ..animegamer_core.weights.control import bundled_control
from .compat import ModelPatcher
from .host import conditioning, folders, published_worlds, videos
from .host.runtime import HostedWorld
from .host.sampling import draw_with_patches
from .sockets import MAX_SEED, STEERING_CATEGORY, STORY, WORLDS_CATEGORY, world_input


def _drawing_inputs() -> list[io.Input]:
    return [
        world_input(),
        io.Conditioning.Input(
            "positive",
            tooltip="The shot to draw, which works like a positive prompt. Connect Motion "
            "Conditioning's 'positive' output.",
        ),
        io.Conditioning.Input(
            "negative",
            tooltip="A blank shot that the clip is pushed away from, which works like a "
            "negative prompt. Connect Motion Conditioning's 'negative' output.",
        ),
        io.Latent.Input(
            "latent",
            tooltip="The empty clip to draw into, which works like an empty latent image. Connect "
            "Motion Conditioning's 'latent' output.",
        ),
        io.Int.Input(
            "seed",
            min=0,
            max=MAX_SEED,
            control_after_generate=io.ControlAfterGenerate.fixed,
            tooltip="The random seed. Another seed draws another take of the same shot.",
        ),
        io.Combo.Input(
            "quality",
            list(QUALITIES),
            tooltip="How many steps the clip is drawn in. Fewer steps are quicker. 'reference' "
            "takes 50, 'balanced' 20 and 'draft' 8, and all three aim at the same clip for the "
            "same seed. 'fast' takes 2 to 4, and needs the world's fast LoRA. 'auto' lets the "
            "world choose.",
        ),
        io.Model.Input(
            "model",
            optional=True,
            tooltip="The world's model from World Models, after you have added LoRAs or a cache to "
            "it. Leave it unconnected to draw with the world as it is.",
        ),
        io.String.Input(
            "timesteps",
            default="",
            optional=True,
            advanced=True,
            tooltip="The noise levels to draw at, for a few-step LoRA that asks for its own, such "
            "as 999, 856, 665, 399. Leave it empty to use the steps of the chosen quality.",
        ),
        io.Float.Input(
            "guidance",
            default=0.0,
            min=0.0,
            max=MAX_GUIDANCE,
            step=0.5,
            optional=True,
            advanced=True,
            tooltip="How strongly the clip is pushed towards the shot (CFG). 0 uses the world's "
            "own value. 1 turns guidance off, which is quicker.",
        ),
    ]


class DecodeShot(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerDecodeShot",
            "Decode Shot",
            WORLDS_CATEGORY,
            description="Draws a shot as a video clip with a world's own model. Connect the three "
            "outputs of Motion Conditioning to it.",
            inputs=_drawing_inputs(),
            outputs=[
                io.Video.Output(
                    "video", "video", "The drawn clip, for Record Turn or any video node."
                )
            ],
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
        conditioning.refuse_steering(positive)
        job = _DrawingJob(world, positive, negative, latent, quality, model, timesteps, guidance)
        return job.output(job.draw(job.conditions, seed))


class ContinueShot(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerContinueShot",
            "Continue Shot",
            STEERING_CATEGORY,
            description="Draws what comes next in a clip, with no cut.",
            inputs=[
                *_drawing_inputs(),
                STORY.Input(
                    "story",
                    optional=True,
                    tooltip="The story to continue. The new clip starts where the picked take of "
                    "its last turn ends.",
                ),
                io.Video.Input(
                    "video",
                    optional=True,
                    tooltip="The clip to continue. It is used only if no story is connected, or "
                    "the story has no turn yet.",
                ),
                io.Image.Input(
                    "image",
                    optional=True,
                    tooltip="The clip to continue, given as a batch of images in place of a video.",
                ),
            ],
            outputs=[
                io.Video.Output(
                    "video",
                    "video",
                    "The clip that follows on. It holds only new frames, so it joins the earlier "
                    "clip with none repeated.",
                )
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> str:
        # With a story, another take may have been picked.
        return folders.unique_name() if "story" in inputs else ""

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
        story: Story | None = None,
        video: videos.Video | None = None,
        image: Tensor | None = None,
    ) -> io.NodeOutput:
        hosted_world = world
        job = _DrawingJob(
            hosted_world, positive, negative, latent, quality, model, timesteps, guidance
        )
        input_frames = videos.frames_for_world(hosted_world.world.spec, video, image)
        if story and (story.head or input_frames is None):
            previous_frames = last_take_frames(story, hosted_world.world)
        elif input_frames is None:
            raise AnimeGamerError(
                "Continue Shot has no clip to go on with. Connect a story, a video or an image to "
                "it."
            )
        else:
            previous_frames = input_frames
        steering = conditioning.steering_of(positive) or Steering(
            bundled_control(hosted_world.world)
        )
        if story:
            cells = story.current.shot.fields if story.current else {}
            steering = steering.with_cells(cells).after(story)
        if steering.event and steering.control_model:
            published_worlds.add_encoders(hosted_world)
        return job.output(
            continue_clip(
                hosted_world.world,
                previous_frames,
                job.conditions,
                steering,
                seed,
                job.draw,
                hosted_world,
            )
        )


class _DrawingJob:
    """Checks the inputs that Decode Shot and Continue Shot share, and draws with them."""

    def __init__(
        self,
        hosted_world: HostedWorld,
        positive: conditioning.Conditioning,
        negative: conditioning.Conditioning,
        latent: dict[str, Tensor],
        quality: str,
        model: ModelPatcher | None,
        timesteps: str,
        guidance: float,
    ) -> None:
        self._hosted_world, self._model, world = hosted_world, model, hosted_world.world
        conditioning.check_empty_latent(world, latent)
        self._representation = conditioning.representation_of(world, positive)
        self._overrides = SamplerOverrides.parse(timesteps, guidance)
        self._plan = decode.choose_plan(world, quality, self._overrides)
        self.conditions = DenoiserConditions(
            conditioning.unpack(world, positive),
            conditioning.unpack(world, negative),
            world.characters_in(self._representation),
            solos=conditioning.unpack_solos(world, positive),
        )

    def draw(self, conditions: DenoiserConditions, seed: int) -> DrawnClip:
        return draw_with_patches(self._hosted_world, self._model, conditions, seed, self._plan)

    def output(self, clip: DrawnClip) -> io.NodeOutput:
        decode.write_clip(
            self._hosted_world.world, clip.frames, path := folders.temporary_clip_path()
        )
        drawing = DrawingDetails(
            self._representation, (*self._overrides.descriptions(), *clip.approximations)
        )
        return io.NodeOutput(videos.DrawnVideo(path, drawing))
