"""Nodes that give an image-to-video model the picture to begin a turn with."""

from comfy_api.latest import io
from torch import Tensor

from ..animegamer_core.errors import AnimeGamerError, quoted
from ..animegamer_core.media.picture_tensors import match_colours
from ..animegamer_core.script.sheets import Sheets
from ..animegamer_core.script.shot import Shot
from ..animegamer_core.story.cast import REMEMBERED_TURN_COUNT, played_shots, sheets_in_turn
from ..animegamer_core.story.continuity import turns_in_scene
from ..animegamer_core.story.stills import Stills, own_still
from ..animegamer_core.story.story import LATEST, Story
from ..animegamer_core.story.turn import turn_number
from .host import folders, sheet_pictures, videos
from .sockets import BOARDS_CATEGORY, CAST, ReadsPicks, story_input


class StartFrame(ReadsPicks, io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerStartFrame",
            "Start Frame",
            BOARDS_CATEGORY,
            description="Gives a video model the picture to start a shot from. That is the last "
            "frame of the turn before or, in a new scene, the picture of the shot's first "
            "character.",
            inputs=[
                story_input(),
                io.String.Input(
                    "text",
                    force_input=True,
                    tooltip="The words of the shot being played. Connect the instruction from Loop "
                    "Open or Direct Turn.",
                ),
                io.Float.Input(
                    "colour_match",
                    default=0.0,
                    min=0,
                    max=1,
                    step=0.05,
                    tooltip="How strongly the colours are matched to the scene's first frame, so "
                    "that they don't drift from clip to clip. 0 is off, and 1 is a full match.",
                ),
                CAST.Input(
                    "cast",
                    optional=True,
                    tooltip="The sheets that hold the characters' pictures. Connect the last sheet "
                    "node.",
                ),
                io.Image.Input(
                    "otherwise",
                    optional=True,
                    tooltip="The picture that a new scene starts from when the first character in "
                    "the shot has no picture on their sheet.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    "image",
                    "image",
                    "The picture to start from, for the video model's start image.",
                ),
                io.Boolean.Output(
                    "new_scene",
                    "new_scene",
                    "True if the shot being played starts a new scene, and false if it follows on "
                    "from the turn before.",
                ),
            ],
        )

    @classmethod
    def execute(
        cls,
        story: Story,
        text: str,
        colour_match: float,
        cast: Sheets | None = None,
        otherwise: Tensor | None = None,
    ) -> io.NodeOutput:
        cast = cast or Sheets()
        turns = story.turns(REMEMBERED_TURN_COUNT)
        scene_length = turns_in_scene(
            played_shots(story, text), [bool(t.take) for t in turns], cast
        )
        scene_turns = turns[len(turns) - scene_length :]
        end_takes = map(story.picked_take, scene_turns[:1] + scene_turns[-1:])
        take_paths = [story.store.path(take.file) for take in end_takes if take]
        if take_paths:
            last_frame = videos.take_as_image(take_paths[-1], "last")
            if colour_match:
                first_frame = videos.take_as_image(take_paths[0], "first")
                last_frame = match_colours(last_frame, first_frame, colour_match)
            return io.NodeOutput(last_frame, False)
        leads = sheets_in_turn(cast, story, text)[:1]
        if leads and leads[0].pictures:
            return io.NodeOutput(sheet_pictures.as_image(leads[0].pictures[0]), True)
        if otherwise is None:
            sheet_advice = f"{leads[0].name}'s Cast Sheet, or to " if leads else ""
            raise AnimeGamerError(
                f"The shot {quoted(text)} opens a scene, and there is no picture to start from. "
                f"Connect one to {sheet_advice}Start Frame's 'otherwise'."
            )
        return io.NodeOutput(otherwise[:1], True)


class PickedStill(ReadsPicks, io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerPickedStill",
            "Picked Still",
            BOARDS_CATEGORY,
            description="Gives the still that you picked for the shot being played, so that a "
            "video model can animate it. A shot with no still gives its layout.",
            inputs=[
                story_input(),
                io.String.Input(
                    "stills",
                    default="",
                    tooltip="The name of another story to take the stills from. Leave it empty to "
                    "use this story's own stills.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    "image", "image", "The shot's picked still, for the video model's start image."
                )
            ],
        )

    @classmethod
    def execute(cls, story: Story, stills: str) -> io.NodeOutput:
        if stills.strip().casefold() in ("", story.folder.name.casefold()):
            still_path = story.store.path(own_still(story).file)
            return io.NodeOutput(videos.take_as_image(still_path, "first"))
        stills_story = Story.open(folders.story_path(stills), LATEST)
        shot = story.current.shot if story.current else Shot("")
        take = Stills(stills_story).take_for(shot, turn_number(story.head) + 1)
        return io.NodeOutput(videos.take_as_image(stills_story.store.path(take.file), "first"))
