"""Nodes that read a script."""

from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import fingerprint
from ..animegamer_core.script.instruction import INSTRUCTION_FORM
from ..animegamer_core.script.shot_list import parse_list, read_list
from ..animegamer_core.story.story import Story
from .host import folders
from .sockets import SCRIPT, STORY, STORY_CATEGORY


class ReadScript(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerScript",
            "Script",
            STORY_CATEGORY,
            description="Holds your shot list, as typed text or as a file. Connect it to Loop "
            "Open, which plays each shot in turn.",
            inputs=[
                io.String.Input(
                    "text",
                    multiline=True,
                    dynamic_prompts=False,
                    placeholder=INSTRUCTION_FORM,
                    tooltip="Your shots, one on each line, or a pasted table or screenplay. A line "
                    f"is a plain sentence, or has the form: {INSTRUCTION_FORM}",
                ),
                io.String.Input(
                    "file",
                    default="",
                    optional=True,
                    tooltip="The name of a file in ComfyUI's input folder to play in place of the "
                    "text. It may be an Excel workbook, CSV, a Markdown table, a Fountain or Final "
                    "Draft screenplay, or plain text.",
                ),
            ],
            outputs=[SCRIPT.Output("script", "script", "The list of shots, for Loop Open.")],
        )

    @classmethod
    def fingerprint_inputs(cls, text: str | None = None, file: str | None = "") -> str:
        try:
            return fingerprint(folders.input_file(file or "")) if file != "" else ""
        # The input is linked, or the file is missing, which `execute` explains.
        except AnimeGamerError:
            return folders.unique_name()

    @classmethod
    def execute(cls, text: str, file: str = "") -> io.NodeOutput:
        if not file.strip():
            return io.NodeOutput(parse_list(text))
        path = folders.input_file(file, ", or leave 'file' empty to play the text")
        return io.NodeOutput(read_list(path))


class LineField(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLineField",
            "Line Field",
            STORY_CATEGORY,
            description="Gives one column of your shot list for the shot being played, such as its "
            "dialogue or its size.",
            inputs=[
                STORY.Input(
                    "story", tooltip="The story from Loop Open, which knows the shot being played."
                ),
                io.String.Input(
                    "field",
                    default="dialogue",
                    tooltip="The shot list's column to read, such as dialogue, size or location. "
                    "'speech' gives the dialogue without its speakers and stage directions.",
                ),
                io.String.Input(
                    "default",
                    default="",
                    optional=True,
                    tooltip="The text to output when the shot has nothing in the chosen column of "
                    "the shot list.",
                ),
            ],
            outputs=[
                io.String.Output(
                    "text", "text", "What the shot being played has in the chosen column, as text."
                )
            ],
        )

    @classmethod
    def execute(cls, story: Story, field: str, default: str = "") -> io.NodeOutput:
        return io.NodeOutput(story.shot_cell(field.strip().casefold()) or default)
