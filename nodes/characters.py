"""Nodes that add to a world's cast."""

from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import fingerprint
from ..animegamer_core.weights.lora.character_file import MAX_STRENGTH, load_character
from .host import folders, views
from .host.runtime import HostedWorld
from .sockets import CHARACTERS_CATEGORY, WORLD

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
            CHARACTERS_CATEGORY,
            description="Adds a LoRA to the cast. It applies only to the turns that name its "
            "character.",
            inputs=[
                WORLD.Input(
                    "world", tooltip="The world to add to, from Load World or Load Character."
                ),
                io.Combo.Input(
                    "file",
                    folders.character_names(),
                    tooltip="The character's LoRA in models/loras: one that this pack trained, or "
                    "one for CogVideoX-2B or Mistral-7B. Those under 'starter' are built in.",
                ),
                io.String.Input(
                    "name",
                    default="",
                    tooltip="The character's name in the script. Leave it empty to use the "
                    "name that the file holds.",
                ),
                _strength_input("predictor_strength", "How much the LoRA changes what happens."),
                _strength_input("decoder_strength", "How much the LoRA changes what is drawn."),
                io.Combo.Input(
                    "applies",
                    list(APPLIES_CHOICES),
                    tooltip="'when named' applies the LoRA to shots that name the character. "
                    "'always' applies it to every shot, for a style. 'as a place' applies another "
                    "trainer's LoRA to shots in that place; one from Train Place always does.",
                ),
            ],
            outputs=[WORLD.Output("world", "world", "The world with this character in its cast.")],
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
