"""Nodes that make, read, write and draw skeletal motion."""

from functools import lru_cache
from pathlib import Path

import folder_paths
import torch
from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import fingerprint, gigabytes
from ..animegamer_core.play.moving import MAX_SECONDS, MAX_SPEED, Mover, Request
from ..animegamer_core.skeleton.bvh import read_bvh, write_bvh
from ..animegamer_core.skeleton.motion import Motion
from ..animegamer_core.skeleton.openpose import Camera, as_openpose, draw_poses, keypoints
from ..animegamer_core.story.stats import DEFAULT_MOTION
from ..animegamer_core.weights.motion import BUILT_IN, MotionModel
from ..animegamer_core.weights.sentences import ENCODER, SentenceEncoder
from .host import folders, language_models, views
from .sockets import MAX_SEED, MOTION, POSE

_BUILT_IN, _FOLDER = "built in (non-commercial)", "motion"
_MOST_BYTES = 8 * 10**9  # of frames, which ComfyUI holds as floats


@lru_cache(maxsize=1)
def _mover(path: Path, _version: str) -> Mover:
    """It is small, and runs on the CPU, so it leaves the card to the video model."""
    encoder = SentenceEncoder(lambda: str(language_models.folder_of(ENCODER, "sentence encoder")))
    return Mover(MotionModel.open(path), encoder)


def _notes(motion: Motion, *more: str) -> dict[str, object]:
    about = f"{motion.seconds:.1f} s, {len(motion.skeleton.names)} joints"
    return views.notes([about, *filter(None, (*more, motion.credit))])


class GenerateMotion(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerGenerateMotion",
            "Generate Motion",
            POSE,
            description="Makes a skeletal motion from words. The built-in model is for "
            "non-commercial use only (CC BY-NC 4.0).",
            inputs=[
                io.String.Input(
                    "text", default="a tired walk", tooltip="What they do, or a turn's instruction."
                ),
                io.String.Input(
                    "emotion", default="", tooltip="Or a style: happy, proud, elderly."
                ),
                io.Float.Input(
                    "seconds", default=4, min=0.1, max=MAX_SECONDS, step=0.1, tooltip="How long."
                ),
                io.Float.Input(
                    "speed",
                    default=0,
                    min=0,
                    max=MAX_SPEED,
                    step=0.1,
                    tooltip="Over the ground, in metres a second. 0 is whatever comes naturally.",
                ),
                io.Int.Input(
                    "seed",
                    min=0,
                    max=MAX_SEED,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    tooltip="Another seed is another take.",
                ),
                io.Combo.Input(
                    "model",
                    [_BUILT_IN, *folders.model_files(_FOLDER)],
                    tooltip="Your own go in models/animegamer/motion.",
                ),
                io.Int.Input(
                    "motion_level", optional=True, force_input=True, tooltip="Sets the tempo."
                ),
                MOTION.Input("start", optional=True, tooltip="It begins in this one's last pose."),
                MOTION.Input("reference", optional=True, tooltip="To clean up or restyle."),
            ],
            outputs=[MOTION.Output("motion", "motion", "For Render Pose or Save BVH.")],
        )

    @classmethod
    def validate_inputs(cls, model: str | None = None) -> bool:
        return True  # `execute` explains a missing file

    @classmethod
    def fingerprint_inputs(cls, model: str | None = None, **others: object) -> str:
        return folders.model_fingerprint(_FOLDER, model)

    @classmethod
    def execute(
        cls,
        text: str,
        emotion: str,
        seconds: float,
        speed: float,
        seed: int,
        model: str,
        motion_level: int = DEFAULT_MOTION,
        start: Motion | None = None,
        reference: Motion | None = None,
    ) -> io.NodeOutput:
        path = BUILT_IN if model == _BUILT_IN else folders.model_of(_FOLDER, model)
        request = Request(text, seconds, emotion, speed, motion_level, start, reference)
        mover = _mover(path, folders.model_fingerprint(_FOLDER, model))
        motion = mover.move(request, seed)
        return io.NodeOutput(motion, ui=_notes(motion, *mover.remarks(request, motion)))


class LoadBvh(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoadBvh",
            "Load BVH",
            POSE,
            description="Reads a motion from Blender, Mixamo or motion capture.",
            inputs=[
                io.Combo.Input("file", folders.input_names(".bvh"), tooltip="In the input folder.")
            ],
            outputs=[MOTION.Output("motion", "motion", "For Render Pose or Generate Motion.")],
        )

    @classmethod
    def validate_inputs(cls, file: str | None = None) -> bool:
        return True  # `execute` explains a missing file, and takes either kind of slash

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None) -> str:
        try:
            return fingerprint(folders.input_file(file or ""))
        except AnimeGamerError:  # linked, or missing, which `execute` explains
            return ""

    @classmethod
    def execute(cls, file: str) -> io.NodeOutput:
        motion = read_bvh(folders.input_file(file))
        return io.NodeOutput(motion, ui=_notes(motion))


class SaveBvh(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerSaveBvh",
            "Save BVH",
            POSE,
            description="Saves a motion for Blender, in the output folder.",
            is_output_node=True,
            inputs=[
                MOTION.Input("motion", tooltip="From Generate Motion."),
                io.String.Input(
                    "filename_prefix", default="motion/take", tooltip="As in Save Image."
                ),
            ],
            outputs=[io.String.Output("path", "path", "Where the file was saved.")],
        )

    @classmethod
    def execute(cls, motion: Motion, filename_prefix: str) -> io.NodeOutput:
        outputs = folder_paths.get_output_directory()
        folder, name, number, *_ = folder_paths.get_save_image_path(filename_prefix, outputs)
        write_bvh(path := Path(folder, f"{name}_{number:05}_.bvh"), motion)
        return io.NodeOutput(str(path), ui=_notes(motion, f"Saved as {views.in_output(path)}."))


class RenderPose(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        def side(name: str) -> io.Input:
            return io.Int.Input(name, default=512, min=32, max=4096, step=16, tooltip="In pixels.")

        return io.Schema(
            "AnimeGamerRenderPose",
            "Render Pose",
            POSE,
            description="Films a motion as OpenPose frames, to guide a video model.",
            inputs=[
                MOTION.Input("motion", tooltip="From Generate Motion or Load BVH."),
                side("width"),
                side("height"),
                io.Float.Input("fps", default=16, min=1, max=120, tooltip="The video model's."),
                io.Float.Input(
                    "angle",
                    default=Camera.angle,
                    min=-180,
                    max=180,
                    step=5,
                    tooltip="Degrees round the body: 0 is in front, and 90 is its left side.",
                ),
                io.Float.Input(
                    "tilt",
                    default=Camera.tilt,
                    min=-80,
                    max=80,
                    step=5,
                    tooltip="Degrees above it.",
                ),
                io.Float.Input(
                    "zoom", default=1, min=0.1, max=5, step=0.05, tooltip="1 shows the whole body."
                ),
                io.Boolean.Input(
                    "follow", default=True, tooltip="Off, the body crosses the frame."
                ),
            ],
            outputs=[
                io.Image.Output("images", "images", "For a control video, or Apply Control."),
                io.Custom("POSE_KEYPOINT").Output(
                    "keypoints", "keypoints", "As OpenPose gives them."
                ),
                io.Float.Output("fps", "fps", "For Create Video."),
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
        if (size := int(motion.seconds * fps) * width * height * 12) > _MOST_BYTES:
            raise AnimeGamerError(
                f"These frames would take {gigabytes(size)}. Lower the size, the fps or the length."
            )
        camera = Camera(width, height, angle, tilt, zoom, follow)
        points = keypoints(motion.at_rate(fps), camera)
        images = torch.empty(len(points), height, width, 3)
        for image, frame in zip(images, draw_poses(points, camera), strict=True):
            image.copy_(torch.from_numpy(frame) / 255)
        return io.NodeOutput(images, as_openpose(points, camera), fps)
