"""The node that brings a character from another world."""

from comfy_api.latest import io

from ..animegamer_core.weights.lora.character_file import load_character
from ..animegamer_core.weights.lora.extraction import (
    DEFAULT_RANK,
    MAX_RANK,
    ExtractionJob,
    extract_character,
)
from .host import folders, published_worlds, training, views
from .host.reporter import ProgressReporter
from .host.runtime import HostedWorld
from .sockets import TRAINING_CATEGORY, WORLD


class ExtractCharacter(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerExtractCharacter",
            "Extract Character",
            TRAINING_CATEGORY,
            description="Copies a character from another world into this one with no training, and "
            "saves them in models/loras. The two worlds must have been trained from the same base.",
            is_output_node=True,
            inputs=[
                WORLD.Input(
                    "world",
                    tooltip="The world (the set of AnimeGamer models) to bring the character into, "
                    "from Load World or Load Character.",
                ),
                io.Combo.Input(
                    "home",
                    folders.world_names(),
                    tooltip="The world that the character comes from. 'qiqi' and 'sosuke' are "
                    "Tencent's worlds, and you are asked before one is downloaded.",
                ),
                io.String.Input(
                    "name",
                    default="",
                    tooltip="The name of the character to copy, as it is written in the world that "
                    "they come from.",
                ),
                io.Int.Input(
                    "rank",
                    default=DEFAULT_RANK,
                    min=1,
                    max=MAX_RANK,
                    advanced=True,
                    tooltip="How much detail is kept in the LoRA that carries the character from "
                    "their world to yours. A lower rank makes a smaller file, and may lose the "
                    "character's look.",
                ),
            ],
            outputs=[
                WORLD.Output(
                    "world",
                    "world",
                    "The world with this character added. Connect it to every node that takes a "
                    "world.",
                )
            ],
        )

    @classmethod
    def validate_inputs(cls, home: str | None = None) -> bool:
        return True  # `execute` explains a missing world, and takes either kind of slash

    @classmethod
    def fingerprint_inputs(cls, home: str | None = None, **others: object) -> str:
        return folders.world_fingerprint(home or "")

    @classmethod
    def execute(cls, world: HostedWorld, home: str, name: str, rank: int) -> io.NodeOutput:
        hosted_world, home_world = world, published_worlds.open_or_import(home)
        job = ExtractionJob.checked(hosted_world.world, home_world, name, rank)
        lora_path = training.lora_path_for(job.name, job.id)
        difference = extract_character(job, lora_path, ProgressReporter())
        character = load_character(lora_path, job.world)
        notes = [
            f"{character.name} visits from {home_world.spec.name}",
            *(difference.report() if difference else ()),
            f"To use them later, choose {folders.PACK_SUBFOLDER}/{lora_path.name} in Load "
            "Character.",
        ]
        return io.NodeOutput(
            hosted_world.with_character(character, replacing=True), ui=views.notes(notes)
        )
