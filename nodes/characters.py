"""Nodes that add to a world's cast."""

from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import fingerprint
from ..animegamer_core.weights.lora.character_file import MAX_STRENGTH, load_character
from .host import folders, views
from .host.runtime import HostedWorld
from .sockets import WORLD, WORLDS_CATEGORY

APPLIES_CHOICES = ("when named", "always", "as a place")


def _strength_input(name: str, tooltip: str) -> io.Input:
    limit = MAX_STRENGTH
    return io.Float.Input(name, default=1.0, min=-limit, max=limit, step=0.05, tooltip=tooltip)


class LoadCharacter(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoadCharacter",
            "Load Character",
            WORLDS_CATEGORY,
            description="Adds a character or a place to a world, from a LoRA file. The LoRA "
            "applies only to the shots that name that character or place.",
            inputs=[
                WORLD.Input(
                    "world",
                    tooltip="The world (the set of AnimeGamer models) to add the character to, "
                    "from Load World or another Load Character.",
                ),
                io.Combo.Input(
                    "file",
                    folders.character_names(),
                    tooltip="The character's LoRA file in models/loras. It must be one that this "
                    "pack trained, or one for CogVideoX-2B or Mistral-7B. Those under 'starter' "
                    "are built in.",
                ),
                io.String.Input(
                    "name",
                    default="",
                    tooltip="The character's name in the script. Leave it empty to use the "
                    "name that the file holds.",
                ),
                _strength_input(
                    "predictor_strength",
                    "How strongly the LoRA changes the predictor, which decides what happens in a "
                    "shot. 1 is the strength that it was trained at.",
                ),
                _strength_input(
                    "decoder_strength",
                    "How strongly the LoRA changes the decoder, which draws the clip. 1 is the "
                    "strength that it was trained at.",
                ),
                io.Combo.Input(
                    "applies",
                    list(APPLIES_CHOICES),
                    tooltip="Which shots get the LoRA. 'when named' means those that name the "
                    "character. 'always' means every shot, for a style. 'as a place' means those "
                    "that are set in the location that the LoRA draws. A file from Train Place is "
                    "treated as a place automatically.",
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
    def validate_inputs(cls, file: str | None = None) -> bool:
        return True  # `execute` explains a missing file, and takes either kind of slash

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None, **others: object) -> str:
        try:
            path = folders.character_file(file or "")
        # The input is linked, or the file is missing, which `execute` explains.
        except AnimeGamerError:
            return ""
        peft_config = path.with_name("adapter_config.json")  # where peft keeps an adapter's scale
        return " ".join(fingerprint(file) for file in (path, peft_config) if file.is_file())

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        file: str,
        name: str,
        predictor_strength: float,
        decoder_strength: float,
        applies: str,
    ) -> io.NodeOutput:
        hosted_world = world
        character = load_character(
            folders.character_file(file),
            hosted_world.world,
            name,
            predictor_strength,
            decoder_strength,
            applies == "always",
            applies == "as a place",
        )
        return io.NodeOutput(
            hosted_world.with_character(character), ui=views.notes(character.report())
        )
