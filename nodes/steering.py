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
            f"The world {quoted(hosted_world.world.spec.name)} has no control model, which "
            "steering needs. Make one with the terminal command 'animegamer train control' (see "
            "docs/training.md in the pack's folder), put it in "
            f"models/{folders.PACK_SUBFOLDER}/{_CONTROLS_SUBFOLDER}, and choose it in Load "
            "Control."
        )
    return control


class LoadControl(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoadControl",
            "Load Control",
            STEERING_CATEGORY,
            description="Loads a control model, which makes a continued clip follow keys, events "
            "and guide videos. Connect it to Apply Control.",
            inputs=[
                world_input(),
                io.Combo.Input(
                    "file",
                    [folders.BUNDLED_CONTROL_CHOICE, *folders.model_files(_CONTROLS_SUBFOLDER)],
                    tooltip="The control model, which lets keyboard keys, events or a guide video "
                    "steer a clip. The starter world comes with its own. Put any others in "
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
            description="Lists the keys, such as left or jump, that move the character in each "
            "frame of a continued clip. Connect it to Apply Control.",
            inputs=[
                io.String.Input(
                    "keys",
                    default="right x6, jump",
                    tooltip="The keyboard keys to hold to move the character, in order, with how "
                    f"many frames each lasts, as in 'right x6, jump'. The keys are {listed(KEYS)}.",
                )
            ],
            outputs=[
                io.String.Output(
                    "keys",
                    "keys",
                    "The keyboard key that is held in each frame, for Apply Control.",
                ),
                io.Int.Output("frames", "frames", "How many frames the key presses last in all."),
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
            description="Steers the clip that Continue Shot draws, with keys, an event such as "
            "rain, or a guide video.",
            inputs=[
                io.Conditioning.Input(
                    "positive",
                    tooltip="The shot to steer with keyboard keys, an event or a guide video. "
                    "Connect Motion Conditioning's 'positive' output.",
                ),
                CONTROL.Input(
                    "control",
                    tooltip="The model that lets keyboard keys, events or a guide video steer the "
                    "clip. Connect Load Control.",
                ),
                io.String.Input(
                    "event",
                    default="",
                    tooltip="Something that happens in the scene during the clip. The starter "
                    "world knows rain, snow, clear, nightfall and sunrise. Leave it empty for no "
                    "event.",
                ),
                io.Float.Input(
                    "strength",
                    default=1.0,
                    min=0,
                    max=2,
                    step=0.05,
                    tooltip="How strongly the clip follows the keyboard keys, the event and the "
                    "guide video. 1 is normal, and 0 turns steering off.",
                ),
                io.Combo.Input(
                    "guide_by",
                    [*GUIDES, _UNCHANGED_GUIDE_CHOICE],
                    tooltip="What the clip copies from the guide video. 'edges' takes its "
                    "outlines, and 'motion' takes its movement. Choose 'as it is' for a guide that "
                    "is already a pose or an outline.",
                ),
                io.String.Input(
                    "keys",
                    optional=True,
                    force_input=True,
                    tooltip="The keyboard keys that move the character, as in a game. Connect a "
                    "Key Track node.",
                ),
                io.Video.Input(
                    "guide_video",
                    optional=True,
                    tooltip="A video whose outlines or movement the new clip should follow.",
                ),
                io.Image.Input(
                    "guide_frames",
                    optional=True,
                    tooltip="Frames for the new clip to follow, such as those from Render Pose. "
                    "Connect these or a guide video, but not both.",
                ),
            ],
            outputs=[
                io.Conditioning.Output(
                    "positive",
                    "positive",
                    "The shot with its steering added, for the positive input of Continue Shot.",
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
