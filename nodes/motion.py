"""Nodes that make and draw skeletal motion."""

from functools import lru_cache
from pathlib import Path

import torch
from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import fingerprint, format_size
from ..animegamer_core.play.motion_generation import (
    MAX_SECONDS,
    MAX_SPEED,
    MotionGenerator,
    MotionRequest,
)
from ..animegamer_core.skeleton.motion import Motion
from ..animegamer_core.skeleton.openpose import Camera, as_openpose, draw_poses, keypoints
from ..animegamer_core.story.stats import DEFAULT_MOTION_LEVEL
from ..animegamer_core.weights.motion import BUILT_IN_MOTION_MODEL, MotionModel
from ..animegamer_core.weights.policy import BUILT_IN_SAMPLER
from ..animegamer_core.weights.sentence_encoder import SENTENCE_ENCODER_REPO, SentenceEncoder
from .host import folders, language_models, views
from .sockets import MAX_SEED, MOTION, MOTION_CATEGORY

_BUILT_IN_CHOICE, _MOTION_SUBFOLDER = "built in (non-commercial)", "motion"
_MAX_FRAME_BYTES = 8 * 10**9  # for all the frames, which ComfyUI holds as floats


@lru_cache(maxsize=1)
def _load_generator(path: Path, _fingerprint: str) -> MotionGenerator:
    """Loads a motion model. It is small and runs on the CPU, leaving the GPU to the video model."""
    encoder = SentenceEncoder(
        lambda: str(language_models.folder_of(SENTENCE_ENCODER_REPO, "sentence encoder"))
    )
    return MotionGenerator(MotionModel.open(path), encoder)


def _model_fingerprint(model: str | None) -> str:
    """The built-in files count too, so that a loop never reuses the takes of an earlier model."""
    if model not in (_BUILT_IN_CHOICE, None):  # None means that the name comes by wire.
        return folders.model_fingerprint(_MOTION_SUBFOLDER, model)
    paths = BUILT_IN_MOTION_MODEL, BUILT_IN_SAMPLER
    return " ".join(fingerprint(path) for path in paths if path.is_file())


class GenerateMotion(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerGenerateMotion",
            "Generate Motion",
            MOTION_CATEGORY,
            description="Animates a skeleton from words, such as 'a tired walk'. The built-in "
            "model is for non-commercial use only (CC BY-NC 4.0).",
            inputs=[
                io.String.Input(
                    "text",
                    default="a tired walk",
                    tooltip="What the character does, such as 'a happy bow'. You can also connect "
                    "Loop Open's instruction.",
                ),
                io.String.Input(
                    "emotion",
                    default="",
                    tooltip="The emotion or style of the motion, such as happy, proud or elderly. "
                    "If neither this nor the text gives one, the seed picks one.",
                ),
                io.Float.Input(
                    "seconds",
                    default=4,
                    min=0.1,
                    max=MAX_SECONDS,
                    step=0.1,
                    tooltip="How long the motion lasts, in seconds.",
                ),
                io.Float.Input(
                    "speed",
                    default=0,
                    min=0,
                    max=MAX_SPEED,
                    step=0.1,
                    tooltip="How fast the character travels, in metres a second. A walk is about "
                    "1.3. Leave it at 0 to let the model choose.",
                ),
                io.Int.Input(
                    "seed",
                    min=0,
                    max=MAX_SEED,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    tooltip="The random seed. Another seed gives another version of the same "
                    "motion.",
                ),
                io.Combo.Input(
                    "model",
                    [_BUILT_IN_CHOICE, *folders.model_files(_MOTION_SUBFOLDER)],
                    tooltip="The model that makes the motion. To use one of your own, put it in "
                    "models/animegamer/motion.",
                ),
                io.Int.Input(
                    "motion_level",
                    optional=True,
                    force_input=True,
                    tooltip="The tempo of the motion, from 1 (slow) to 5 (brisk), from Predict "
                    "Turn or Direct Turn. It is used only when speed is 0.",
                ),
                MOTION.Input(
                    "start",
                    optional=True,
                    tooltip="A body motion to follow on from, from Load BVH or another Generate "
                    "Motion. The new motion begins in its last pose.",
                ),
                MOTION.Input(
                    "reference",
                    optional=True,
                    tooltip="A rough motion to clean up, or to restyle with an emotion. Connect "
                    "Load BVH or another Generate Motion. The new motion is as long as this one.",
                ),
            ],
            outputs=[
                MOTION.Output(
                    "motion", "motion", "The skeleton's motion, for Render Pose or Save BVH."
                )
            ],
        )

    @classmethod
    def validate_inputs(cls, model: str | None = None) -> bool:
        return True  # `execute` explains a missing file

    @classmethod
    def fingerprint_inputs(cls, model: str | None = None, **others: object) -> str:
        return _model_fingerprint(model)

    @classmethod
    def execute(
        cls,
        text: str,
        emotion: str,
        seconds: float,
        speed: float,
        seed: int,
        model: str,
        motion_level: int = DEFAULT_MOTION_LEVEL,
        start: Motion | None = None,
        reference: Motion | None = None,
    ) -> io.NodeOutput:
        path = (
            BUILT_IN_MOTION_MODEL
            if model == _BUILT_IN_CHOICE
            else folders.model_file(_MOTION_SUBFOLDER, model)
        )
        request = MotionRequest(text, seconds, emotion, speed, motion_level, start, reference)
        generator = _load_generator(path, _model_fingerprint(model))
        motion = generator.generate(request, seed)
        return io.NodeOutput(
            motion, ui=views.motion_notes(motion, *generator.remarks(request, motion))
        )


class RenderPose(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        def size_input(name: str) -> io.Input:
            return io.Int.Input(
                name,
                default=512,
                min=32,
                max=4096,
                step=16,
                tooltip=f"The {name} of the pose frames, in pixels.",
            )

        return io.Schema(
            "AnimeGamerRenderPose",
            "Render Pose",
            MOTION_CATEGORY,
            description="Draws a skeleton's motion as OpenPose stick figures, which can guide a "
            "video model.",
            inputs=[
                MOTION.Input(
                    "motion",
                    tooltip="The body motion to draw as a stick figure, from Generate Motion "
                    "or Load BVH.",
                ),
                size_input("width"),
                size_input("height"),
                io.Float.Input(
                    "fps",
                    default=16,
                    min=1,
                    max=120,
                    tooltip="How many pose frames to draw for each second. Use the frame rate of "
                    "the video model that they will guide.",
                ),
                io.Float.Input(
                    "angle",
                    default=Camera.angle,
                    min=-180,
                    max=180,
                    step=5,
                    tooltip="The camera's angle round the body, in degrees: 0 is in front, "
                    "and 90 is at its left side.",
                ),
                io.Float.Input(
                    "tilt",
                    default=Camera.tilt,
                    min=-80,
                    max=80,
                    step=5,
                    tooltip="The camera's angle above the body, in degrees.",
                ),
                io.Float.Input(
                    "zoom",
                    default=1,
                    min=0.1,
                    max=5,
                    step=0.05,
                    tooltip="The camera's zoom. 1 shows the whole body.",
                ),
                io.Boolean.Input(
                    "follow",
                    default=True,
                    tooltip="Whether the camera follows the body. If not, the body crosses "
                    "the frame.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    "images", "images", "The pose frames, for a control video or Apply Control."
                ),
                io.Custom("POSE_KEYPOINT").Output(
                    "keypoints",
                    "keypoints",
                    "The position of each joint in each frame, in OpenPose's format.",
                ),
                io.Float.Output(
                    "fps", "fps", "The frame rate of the pose frames, for Create Video."
                ),
            ],
        )

    @classmethod
    def execute(
        cls,
        motion: Motion,
        width: int,
        height: int,
        fps: float,
        angle: float,
        tilt: float,
        zoom: float,
        follow: bool,
    ) -> io.NodeOutput:
        if (frame_bytes := int(motion.seconds * fps) * width * height * 12) > _MAX_FRAME_BYTES:
            raise AnimeGamerError(
                f"These pose frames would take {format_size(frame_bytes)} of memory. Lower the "
                "size or the fps in Render Pose, or use a shorter motion."
            )
        camera = Camera(width, height, angle, tilt, zoom, follow)
        points = keypoints(motion.at_rate(fps), camera)
        images = torch.empty(len(points), height, width, 3)
        for image, frame in zip(images, draw_poses(points, camera), strict=True):
            image.copy_(torch.from_numpy(frame) / 255)
        return io.NodeOutput(images, as_openpose(points, camera), fps)
