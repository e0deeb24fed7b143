"""A node that checks the installation, and writes a report to paste into a bug report."""

import torch
from comfy_api.latest import io, ui

from ..animegamer_core.weights.world import STARTER_FOLDER, World
from .host import folders
from .host.diagnosis import diagnose
from .host.runtime import HostedWorld
from .sockets import MAIN_CATEGORY, WORLD


class Doctor(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerDoctor",
            "AnimeGamer Doctor",
            MAIN_CATEGORY,
            description="Checks the installation by playing one turn, and writes a report that you "
            "can paste into a bug report. It lists the versions, and each model's precision, time "
            "and memory.",
            search_aliases=["bug report", "diagnostics", "check installation"],
            inputs=[
                WORLD.Input(
                    "world",
                    optional=True,
                    tooltip="The world (the set of AnimeGamer models) to check for problems, from "
                    "Load World. Leave it unconnected to check the built-in starter world.",
                )
            ],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> str:
        return folders.unique_name()  # Free memory and files change between runs.

    @classmethod
    def execute(cls, world: HostedWorld | None = None) -> io.NodeOutput:
        diagnosis = diagnose(world or HostedWorld(World.open(STARTER_FOLDER)))
        view = {"animegamer_diagnosis": [{"ok": diagnosis.ok, "lines": diagnosis.lines()}]}
        if diagnosis.frame is not None:
            # Given no node, the preview holds no workflow, so it too is safe to share.
            view |= ui.PreviewImage(torch.from_numpy(diagnosis.frame)[None] / 255).as_dict()
        return io.NodeOutput(ui=view)
