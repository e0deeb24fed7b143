"""Nodes that describe a story's characters, locations, props and style. They chain in any order."""

from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io
from torch import Tensor

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import digest, fingerprint
from ..animegamer_core.script.sheets import MAX_HEIGHT
from ..animegamer_core.script.sheets_file import sheets_text
from .host import folders, sheet_pictures
from .host.sheet_builders import SHEET_BUILDERS, SHEETS_NODE, add_lora, add_written_sheets
from .sockets import CAST, NONE_CHOICE, SHEETS_CATEGORY, family_input, multiline_input


def _schema(node_id: str, title: str, description: str, inputs: list[io.Input]) -> io.Schema:
    output = CAST.Output(
        "cast",
        "cast",
        "All the sheets so far. Connect it to the next sheet node, or to the cast input of a node "
        "such as Layout.",
    )
    return io.Schema(
        node_id, title, SHEETS_CATEGORY, description=description, inputs=inputs, outputs=[output]
    )


def _cast_input() -> io.Input:
    return CAST.Input(
        "cast",
        optional=True,
        tooltip="The sheets to add this one to, from an earlier sheet node. Leave it unconnected "
        "on the first sheet node.",
    )


def _text_input(name: str, tooltip: str, optional: bool = False) -> io.Input:
    return io.String.Input(name, default="", optional=optional, tooltip=tooltip)


def _tags_input(owner: str, optional: bool = False) -> io.Input:
    tooltip = (
        f"Tags for {owner}, separated by commas, for models that read tags, such as SDXL. If you "
        "leave this empty, those models get the description."
    )
    return _text_input("tags", tooltip, optional)


def _aliases_input(optional: bool = False) -> io.Input:
    return _text_input(
        "aliases",
        "Other names that the script uses for the same character, place or prop, separated by "
        "commas.",
        optional,
    )


def _picture_inputs(owner: str) -> list[io.Input]:
    return [
        io.Image.Input(
            "picture",
            optional=True,
            tooltip=f"A picture of {owner}, for layouts and for models that take reference "
            f"pictures. If you connect a batch, its first {sheet_pictures.MAX_BATCH_PICTURES} "
            "pictures are used.",
        ),
        io.Mask.Input(
            "mask",
            optional=True,
            tooltip="The transparent part of the picture. Connect Load Image's mask here if the "
            "picture is a cut-out.",
        ),
    ]


def _strength_input(name: str, tooltip: str) -> io.Input:
    return io.Float.Input(name, default=1.0, min=-10, max=10, step=0.05, tooltip=tooltip)


def _scenery_schema(noun: str, description: str) -> io.Schema:
    inputs = [
        _text_input("name", f"The {noun}'s name, as the script writes it."),
        multiline_input(
            "description",
            f"How the {noun} looks, in plain sentences. They go into the prompt of every shot that "
            f"has the {noun}.",
        ),
        _tags_input(f"the {noun}"),
        _aliases_input(),
        _cast_input(),
        *_picture_inputs(f"the {noun}"),
    ]
    return _schema(f"AnimeGamer{noun.title()}Sheet", f"{noun.title()} Sheet", description, inputs)


class _SheetNode(io.ComfyNode):
    @classmethod
    def execute(
        cls, picture: Tensor | None = None, mask: Tensor | None = None, **inputs: Any
    ) -> io.NodeOutput:
        if pictures := sheet_pictures.as_files(picture, mask):
            inputs["pictures"] = pictures
        return io.NodeOutput(SHEET_BUILDERS[cls.define_schema().node_id](**inputs))


class ReadSheets(_SheetNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _schema(
            SHEETS_NODE,
            "Sheets",
            "Holds the descriptions and pictures of your characters, locations, props and style. "
            "Edit them on the Play panel's Cast page.",
            [
                multiline_input(
                    "text",
                    "Your characters, locations, props and style, as JSON. The Play panel's Cast "
                    "page writes this for you.",
                ),
                _text_input(
                    "file",
                    "The name of a JSON file of sheets, or of a character card, in ComfyUI's input "
                    "folder. If you give one, it is used in place of the Cast page's sheets.",
                    optional=True,
                ),
                _cast_input(),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, text: str | None = "", file: str | None = "", **_: object) -> str:
        if text is None or file is None:  # A linked input has no value yet.
            return folders.unique_name()
        try:
            sheets = add_written_sheets(text, file)
            return digest(sheets_text(sheets.map_pictures(lambda path: fingerprint(Path(path)))))
        except AnimeGamerError:  # `execute` raises the same error, for the user to see.
            return folders.unique_name()


class CastSheet(_SheetNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _schema(
            "AnimeGamerCastSheet",
            "Cast Sheet",
            "Describes one character with words and a picture, for every shot that they are in. "
            "Use one for each character, and connect them in a chain.",
            [
                _text_input("name", "The character's name, as the script writes it."),
                multiline_input(
                    "description",
                    "How the character looks. A word such as 'girl' or 'boy' also tells whom 'she' "
                    "or 'he' means in the script.",
                ),
                _text_input(
                    "trigger_words",
                    "Words that this character's LoRAs were trained on. They are added to every "
                    "shot that the character is in.",
                ),
                _cast_input(),
                *_picture_inputs("the character"),
                _tags_input("the character", optional=True),
                _aliases_input(optional=True),
                _text_input(
                    "pronoun",
                    "The pronoun that the script uses for this character: 'she', 'he' or 'they'. "
                    "Leave it empty if the description makes it clear.",
                    optional=True,
                ),
                io.Float.Input(
                    "height",
                    default=0.0,
                    min=0,
                    max=MAX_HEIGHT,
                    step=0.01,
                    optional=True,
                    tooltip="The character's height in metres, which sets their size beside others "
                    "in a layout. Leave it at 0 if it doesn't matter.",
                ),
            ],
        )


class OutfitSheet(_SheetNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _schema(
            "AnimeGamerOutfitSheet",
            "Outfit Sheet",
            "Describes an outfit for the character of the Cast Sheet before it. A shot uses the "
            "outfit when it names the character as in 'Nao (raincoat)'.",
            [
                CAST.Input(
                    "cast",
                    tooltip="The sheets from the Cast Sheet of the character who wears this "
                    "outfit.",
                ),
                _text_input(
                    "name",
                    "The outfit's name, which the script writes in brackets after the character's "
                    "name, as in 'Nao (raincoat)'.",
                ),
                multiline_input(
                    "description",
                    "How the whole character looks in this outfit. It replaces their usual "
                    "description, so include their face and hair.",
                ),
                _tags_input("the whole character in this outfit"),
                *_picture_inputs("the character in this outfit"),
            ],
        )


class LocationSheet(_SheetNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _scenery_schema(
            "location",
            "Describes a place with words and a picture, for the shots that are set there.",
        )


class PropSheet(_SheetNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _scenery_schema(
            "prop",
            "Describes an object with words and a picture, for the shots whose action names it.",
        )


class StyleSheet(_SheetNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _schema(
            "AnimeGamerStyleSheet",
            "Style Sheet",
            "Describes the art style, which is added to the prompt of every shot.",
            [
                multiline_input(
                    "description",
                    "The art style of every shot, in plain words, such as 'Hand-painted anime.'",
                ),
                _tags_input("the style"),
                _text_input(
                    "negative",
                    "What every picture should avoid. These words go into each shot's negative "
                    "prompt.",
                ),
                _cast_input(),
            ],
        )


class CastLora(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _schema(
            "AnimeGamerCastLora",
            "Cast LoRA",
            "Gives a LoRA to the character of the Cast Sheet before it. The LoRA then applies only "
            "to the shots that the character is in.",
            [
                CAST.Input(
                    "cast",
                    tooltip="The sheets from the Cast Sheet of the character who gets this LoRA, "
                    "or from their previous Cast LoRA.",
                ),
                io.Combo.Input(
                    "file",
                    [NONE_CHOICE, *folder_paths.get_filename_list("loras")],
                    tooltip="The character's LoRA, which is a file in models/loras.",
                ),
                family_input(
                    "The kind of model that the LoRA was trained for, such as SDXL. Wan 2.2 needs "
                    "two Cast LoRA nodes, one for high noise and one for low noise."
                ),
                _strength_input(
                    "model_strength",
                    "How strongly the LoRA changes the model. 1 is the strength that it was "
                    "trained at.",
                ),
                _strength_input(
                    "clip_strength",
                    "How strongly the LoRA changes the text encoder. It does nothing if the LoRA "
                    "has no text encoder part.",
                ),
                _text_input(
                    "trigger",
                    "Words that this LoRA was trained on. They are added to the prompt of every "
                    "shot that uses the LoRA.",
                    optional=True,
                ),
                _text_input(
                    "sheet",
                    "The name of the character, location or prop that gets the LoRA. Leave it "
                    "empty to give it to the character of the Cast Sheet before this node.",
                    optional=True,
                ),
            ],
        )

    @classmethod
    def validate_inputs(cls, file: str | None = None) -> bool:
        return True  # `execute` explains a missing file, and takes either kind of slash

    @classmethod
    def execute(cls, file: str, **inputs: Any) -> io.NodeOutput:
        if file != NONE_CHOICE:
            folders.lora_file(file)  # A missing file stops the run here, before any turn is drawn.
        return io.NodeOutput(add_lora(file=file, **inputs))
