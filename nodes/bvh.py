"""Nodes that read and write BVH files."""

from dataclasses import replace
from typing import Literal

from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import fingerprint
from ..animegamer_core.new_files import reserved_path
from ..animegamer_core.skeleton.anatomy import up_axis_of
from ..animegamer_core.skeleton.bvh import read_bvh_with_remarks, write_bvh
from ..animegamer_core.skeleton.motion import Motion, UpAxis
from .host import folders, views
from .host.file_prefixes import output_paths
from .sockets import MOTION, MOTION_CATEGORY


class LoadBvh(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoadBvh",
            "Load BVH",
            MOTION_CATEGORY,
            description="Reads a skeleton's motion from a BVH file, such as one from Blender, "
            "Mixamo or motion capture.",
            inputs=[
                io.Combo.Input(
                    "file",
                    folders.input_names(".bvh"),
                    # web/upload_button.js adds the button. ComfyUI's own takes only media files.
                    tooltip="A motion capture file (.bvh) in ComfyUI's input folder. Upload one "
                    "with the button, or drop it on this node.",
                ),
                io.Combo.Input(
                    "up_axis",
                    ["auto", "Y", "Z"],
                    optional=True,
                    tooltip="The axis that points up in the motion capture file. 'auto' works it "
                    "out. Choose Y or Z if a standing figure is drawn lying down, or a lying "
                    "figure is drawn standing.",
                ),
            ],
            outputs=[
                MOTION.Output(
                    "motion", "motion", "The skeleton's motion, for Render Pose or Generate Motion."
                )
            ],
        )

    @classmethod
    def validate_inputs(cls, file: str | None = None) -> bool:
        return True  # `execute` explains a missing file, and takes either kind of slash

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None, **_: object) -> str:
        try:
            return fingerprint(folders.input_file(file or ""))
        # The input is linked, or the file is missing, which `execute` explains.
        except AnimeGamerError:
            return ""

    @classmethod
    def execute(cls, file: str, up_axis: UpAxis | Literal["auto"] = "auto") -> io.NodeOutput:
        motion, remarks = read_bvh_with_remarks(folders.input_file(file))
        try:
            motion = replace(motion, up_axis=up_axis_of(motion) if up_axis == "auto" else up_axis)
            remarks.insert(0, f"The file's {motion.up_axis} axis is taken as up.")
        except AnimeGamerError as error:  # Save BVH takes any skeleton, so this is no failure yet.
            remarks.append(f"Render Pose can't draw this skeleton. {error}")
        return io.NodeOutput(motion, ui=views.motion_notes(motion, *remarks))


class SaveBvh(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerSaveBvh",
            "Save BVH",
            MOTION_CATEGORY,
            description="Saves a skeleton's motion as a BVH file in ComfyUI's output folder, for "
            "Blender or another 3D program.",
            is_output_node=True,
            inputs=[
                MOTION.Input(
                    "motion",
                    tooltip="The body motion to save as a motion capture file (.bvh), from "
                    "Generate Motion or Load BVH.",
                ),
                io.String.Input(
                    "filename_prefix",
                    default="motion/take",
                    tooltip="The start of the file's name, inside the output folder. It takes the "
                    "same placeholders as Save Image, such as %date:yyyy-MM-dd%.",
                ),
            ],
            outputs=[
                io.String.Output("path", "path", "The full path of the BVH file that was saved.")
            ],
        )

    @classmethod
    def execute(cls, motion: Motion, filename_prefix: str) -> io.NodeOutput:
        with reserved_path(output_paths(filename_prefix, ".bvh")) as path:
            write_bvh(path, motion)
        return io.NodeOutput(
            str(path), ui=views.motion_notes(motion, f"Saved as {views.output_path_text(path)}.")
        )
