"""The node that brings a character from a SillyTavern card."""

from comfy_api.latest import io

from ..animegamer_core.script.sheets import Sheets
from .host import folders, views
from .host.sheet_builders import CHARACTER_CARD_NODE, with_character_card
from .sockets import CAST, SHEETS_CATEGORY


class LoadCharacterCard(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            CHARACTER_CARD_NODE,
            "Character Card",
            SHEETS_CATEGORY,
            description="Makes a character's sheet from a SillyTavern card.",
            inputs=[
                io.Combo.Input(
                    "file",
                    [*folders.input_names(".png"), *folders.input_names(".json")],
                    upload=io.UploadType.image,
                    tooltip="A character card in ComfyUI's input folder, as PNG or JSON. Chat apps "
                    "such as SillyTavern save a character in such a file.",
                ),
                CAST.Input(
                    "cast",
                    optional=True,
                    tooltip="The sheets to add this character to, from an earlier sheet node. If "
                    "one already has the card's name, only its empty parts are filled in.",
                ),
            ],
            outputs=[
                CAST.Output(
                    "cast",
                    "cast",
                    "All the sheets so far. Connect it to the next sheet node, or to the cast "
                    "input of a node such as Layout.",
                )
            ],
        )

    @classmethod
    def validate_inputs(cls, file: str | None = None) -> bool:
        return True  # `execute` explains a missing file, and takes either kind of slash

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None, **_: object) -> str:
        return "".join(folders.upload_file_fingerprints(file or ""))

    @classmethod
    def execute(cls, file: str, cast: Sheets | None = None) -> io.NodeOutput:
        sheets, lines = with_character_card(file, cast or Sheets())
        return io.NodeOutput(sheets, ui=views.notes(lines))
