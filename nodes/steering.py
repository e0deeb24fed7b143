"""Nodes that steer a continuation."""

from comfy_api.latest import io
from torch import Tensor

from ..animegamer_core.errors import AnimeGamerError, listed, quoted
from ..animegamer_core.media.guides import GUIDES
from ..animegamer_core.play.steering import Steering
from ..animegamer_core.script.keys import KEYS, parse_keys, write_keys
from ..animegamer_core.weights.control import ControlModel, bundled_control
from .host import conditioning, folders, videos
from .host.runtime import HostedWorld
from .sockets import CONTROL, STEERING_CATEGORY, world_input

_CONTROLS_SUBFOLDER, _UNCHANGED_GUIDE_CHOICE = "controls", "as it is"


def require_bundled_control(hosted_world: HostedWorld) -> ControlModel:
    if not (control := bundled_control(hosted_world.world)):
        raise AnimeGamerError(
            f"The world {quoted(hosted_world.world.spec.name)} has no control model. Make one with "
            "'animegamer train control', and put it in "
            f"models/{folders.PACK_SUBFOLDER}/{_CONTROLS_SUBFOLDER}."
        )
    return control


class LoadControl(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoadControl",
            "Load Control",
            STEERING_CATEGORY,
            description="Chooses the model that makes a continuation obey keys, events and guides.",
            inputs=[
                world_input(),
                io.Combo.Input(
                    "file",
                    [folders.BUNDLED_CONTROL_CHOICE, *folders.model_files(_CONTROLS_SUBFOLDER)],
                    tooltip="The control model. The starter has its own; put others in "
                    "models/animegamer/controls.",
                ),
            ],
            outputs=[CONTROL.Output("control", "control", "The control model, for Apply Control.")],
        )

    @classmethod
    def validate_inputs(cls, file: str | None = None) -> bool:
        return True  # `execute` explains a missing file

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None, **others: object) -> str:
        return folders.model_fingerprint(_CONTROLS_SUBFOLDER, file)

    @classmethod
    def execute(cls, world: HostedWorld, file: str) -> io.NodeOutput:
        hosted_world = world
        if file == folders.BUNDLED_CONTROL_CHOICE:
            return io.NodeOutput(require_bundled_control(hosted_world))
        return io.NodeOutput(
            ControlModel.open(
                folders.model_file(_CONTROLS_SUBFOLDER, file), hosted_world.world.spec
            )
        )


class KeyTrack(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerKeyTrack",
            "Key Track",
            STEERING_CATEGORY,
            description="Says which key is held in each frame of a continuation.",
            inputs=[
                io.String.Input(
                    "keys",
                    default="right x6, jump",
                    tooltip=f"The keys to hold, in order: any of {listed(KEYS)}.",
                )
            ],
            outputs=[
                io.String.Output("keys", "keys", "The key track, for Apply Control."),
                io.Int.Output("frames", "frames", "How many frames the key track lasts."),
            ],
        )

    @classmethod
    def execute(cls, keys: str) -> io.NodeOutput:
        frame_keys = parse_keys(keys)
        return io.NodeOutput(write_keys(frame_keys), len(frame_keys))


class ApplyControl(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerApplyControl",
            "Apply Control",
            STEERING_CATEGORY,
            description="Steers Continue Shot with keys, an event and a guide video.",
            inputs=[
                io.Conditioning.Input(
                    "positive", tooltip="The shot to steer, from Motion Conditioning."
                ),
                CONTROL.Input("control", tooltip="The control model, from Load Control."),
                io.String.Input(
                    "event",
                    default="",
                    tooltip="Something that happens in the scene. The starter knows rain, "
                    "snow, nightfall and sunrise.",
                ),
                io.Float.Input(
                    "strength",
                    default=1.0,
                    min=0,
                    max=2,
                    step=0.05,
                    tooltip="How strongly the control model steers. 0 turns it off.",
                ),
                io.Combo.Input(
                    "guide_by",
                    [*GUIDES, _UNCHANGED_GUIDE_CHOICE],
                    tooltip="What is taken from the guide video. Choose 'as it is' for a "
                    "guide that is already a pose or an outline.",
                ),
                io.String.Input(
                    "keys",
                    optional=True,
                    force_input=True,
                    tooltip="The keys to hold, from Key Track.",
                ),
                io.Video.Input(
                    "guide_video", optional=True, tooltip="A video for the new frames to follow."
                ),
                io.Image.Input(
                    "guide_frames",
                    optional=True,
                    tooltip="Frames to follow, in place of a guide video.",
                ),
            ],
            outputs=[
                io.Conditioning.Output(
                    "positive", "positive", "The steered conditioning, for Continue Shot."
                )
            ],
        )

    @classmethod
    def execute(
        cls,
        positive: conditioning.Conditioning,
        control: ControlModel,
        event: str,
        strength: float,
        guide_by: str,
        keys: str = "",
        guide_video: videos.Video | None = None,
        guide_frames: Tensor | None = None,
    ) -> io.NodeOutput:
        guide = videos.frames_for_world(control.spec, guide_video, guide_frames)
        if guide is not None and guide_by != _UNCHANGED_GUIDE_CHOICE:
            guide = GUIDES[guide_by](guide)
        steering = Steering(control, parse_keys(keys), event.strip(), guide, strength)
        return io.NodeOutput(conditioning.with_steering(positive, steering))
