"""Nodes that read and write BVH files."""

from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import fingerprint
from ..animegamer_core.new_files import reserved_path
from ..animegamer_core.skeleton.bvh import read_bvh, write_bvh
from ..animegamer_core.skeleton.motion import Motion
from .host import folders, views
from .host.file_prefixes import output_paths
from .sockets import MOTION, POSE_CATEGORY


class LoadBvh(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoadBvh",
            "Load BVH",
            POSE_CATEGORY,
            description="Reads a motion from Blender, Mixamo or motion capture.",
            inputs=[
                io.Combo.Input(
                    "file",
                    folders.input_names(".bvh"),
                    tooltip="A BVH file in ComfyUI's input folder.",
                )
            ],
            outputs=[
                MOTION.Output("motion", "motion", "The motion, for Render Pose or Generate Motion.")
            ],
        )

    @classmethod
    def validate_inputs(cls, file: str | None = None) -> bool:
        return True  # `execute` explains a missing file, and takes either kind of slash

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None) -> str:
        try:
            return fingerprint(folders.input_file(file or ""))
        # The input is linked, or the file is missing, which `execute` explains.
        except AnimeGamerError:
            return ""

    @classmethod
    def execute(cls, file: str) -> io.NodeOutput:
        motion = read_bvh(folders.input_file(file))
        return io.NodeOutput(motion, ui=views.motion_notes(motion))


class SaveBvh(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerSaveBvh",
            "Save BVH",
            POSE_CATEGORY,
            description="Saves a motion for Blender, in the output folder.",
            is_output_node=True,
            inputs=[
                MOTION.Input("motion", tooltip="The motion to save."),
                io.String.Input(
                    "filename_prefix",
                    default="motion/take",
                    tooltip="The start of the file's name, inside the output folder. It takes the "
                    "tokens that Save Image takes, such as %date:yyyy-MM-dd%.",
                ),
            ],
            outputs=[io.String.Output("path", "path", "Where the file was saved.")],
        )

    @classmethod
    def execute(cls, motion: Motion, filename_prefix: str) -> io.NodeOutput:
        with reserved_path(output_paths(filename_prefix, ".bvh")) as path:
            write_bvh(path, motion)
        return io.NodeOutput(
            str(path), ui=views.motion_notes(motion, f"Saved as {views.output_path_text(path)}.")
        )
