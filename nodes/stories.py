"""Nodes that open a story and add to it."""

from dataclasses import replace

from comfy_api.latest import io
from torch import Tensor

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.files import digest
from ..animegamer_core.media.frame_rates import MAX_FPS
from ..animegamer_core.story.direction import DirectorDecision
from ..animegamer_core.story.picks import parse_picks
from ..animegamer_core.story.representation import ShotRepresentation
from ..animegamer_core.story.shot_takes import add_own_take
from ..animegamer_core.story.stats import (
    DEFAULT_STAT_VALUE,
    MAX_STAT_VALUE,
    MIN_STAT_VALUE,
    STAT_NAMES,
    StatEffect,
    Stats,
    initial_stats,
)
from ..animegamer_core.story.story import START, Story
from .host import folders, take_files, videos, views, workflows
from .host.audio import Audio, record_sound
from .sockets import CHANGES, DIRECTION, SHOT, STATS, STORY, STORY_CATEGORY


class OpenStory(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerStory",
            "Story",
            STORY_CATEGORY,
            description="Opens a story, or starts a new one. A story keeps every shot that is "
            "drawn, in a folder of its own in output/animegamer.",
            inputs=[
                io.String.Input(
                    "name",
                    default="my story",
                    tooltip="The story's name, which also names its folder in output/animegamer. "
                    "Type a new name to start a new story.",
                ),
                *(
                    io.Int.Input(
                        name,
                        default=DEFAULT_STAT_VALUE,
                        min=MIN_STAT_VALUE,
                        max=MAX_STAT_VALUE,
                        tooltip=f"The {name} stat that each character starts with, from "
                        f"{MIN_STAT_VALUE} to {MAX_STAT_VALUE}. It matters only in a story that is "
                        "played with stats.",
                    )
                    for name in STAT_NAMES
                ),
                io.String.Input(
                    "from",
                    default=START,
                    tooltip="Where in the story to play from. 'start' plays from the beginning and "
                    "reuses what is saved. 'latest' adds to the end. A turn's number or id starts "
                    "a branch after that turn. Nothing that is saved is overwritten.",
                ),
                io.String.Input(
                    "picks",
                    default="",
                    optional=True,
                    socketless=True,
                    tooltip="A record of how each picked take was drawn, so that this workflow "
                    "draws the same takes for someone who doesn't have the story. It is filled in "
                    "for you.",
                ),
            ],
            outputs=[
                STORY.Output(
                    "story",
                    "story",
                    "The story up to the point chosen in 'from', for Loop Open or any node that "
                    "takes a story.",
                )
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: str | None) -> str:
        name, position = inputs.get("name"), inputs.get("from")
        if name is None or position is None:  # A linked input has no value yet.
            return folders.unique_name()
        try:
            return digest(Story.open(folders.story_path(name), position).head)
        except AnimeGamerError:  # `execute` raises the same error, for the user to see.
            return folders.unique_name()

    @classmethod
    def execute(
        cls, name: str, stamina: int, social: int, entertainment: int, **other_inputs: str
    ) -> io.NodeOutput:
        start_stats = initial_stats(stamina=stamina, social=social, entertainment=entertainment)
        story = Story.open(folders.story_path(name), other_inputs["from"], start_stats)
        return io.NodeOutput(replace(story, picks=parse_picks(other_inputs.get("picks", ""))))


class RecordTurn(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerRecordTurn",
            "Record Turn",
            STORY_CATEGORY,
            description="Saves a shot's picture or clip in the story, as its next turn. Every loop "
            "needs one of these before Loop Close.",
            is_output_node=True,
            inputs=[
                STORY.Input(
                    "story",
                    tooltip="The story to save the turn in. In a loop, connect Loop Open's story.",
                ),
                io.String.Input(
                    "instruction",
                    force_input=True,
                    tooltip="The words of the shot that was played. Connect the instruction from "
                    "Loop Open or Direct Turn.",
                ),
                io.Video.Input(
                    "video",
                    optional=True,
                    tooltip="The clip to save for this shot. Connect this or an image, but not "
                    "both.",
                ),
                io.Image.Input(
                    "image",
                    optional=True,
                    tooltip="The still to save for this shot, or a batch of frames to save as a "
                    "clip. Connect this or a video, but not both.",
                ),
                SHOT.Input(
                    "shot",
                    optional=True,
                    tooltip="The shot as the world understands it, from Predict Turn or Encode "
                    "Shot. Connect it so that Predict Turn remembers this turn later.",
                ),
                io.Int.Input(
                    "motion_level",
                    optional=True,
                    force_input=True,
                    tooltip="How much the clip moves, from Predict Turn. It is saved for later "
                    "turns to read.",
                ),
                CHANGES.Input(
                    "changes",
                    optional=True,
                    tooltip="How this turn changes the characters' stats, such as stamina, from "
                    "Predict Turn or Direct Turn.",
                ),
                STATS.Input(
                    "stats",
                    optional=True,
                    tooltip="Every character's stats, such as stamina, after this turn, from "
                    "Update Stats.",
                ),
                DIRECTION.Input(
                    "direction",
                    optional=True,
                    tooltip="What the director decided for this turn, from Direct Turn or Director "
                    "Reply. It is saved so that the Play panel can show it.",
                ),
                io.Float.Input(
                    "fps",
                    default=take_files.DEFAULT_FPS,
                    min=1,
                    max=MAX_FPS,
                    step=0.001,
                    optional=True,
                    tooltip="The frame rate to save a batch of images at, in frames a second. "
                    "23.976 means 24000/1001. A connected video keeps its own rate.",
                ),
                io.Audio.Input(
                    "audio",
                    optional=True,
                    tooltip="The shot's sound, such as its dialogue from a speech node. If you "
                    "change only the sound, the picture is not drawn again.",
                ),
            ],
            outputs=[
                STORY.Output(
                    "story",
                    "story",
                    "The story with this turn added. In a loop, connect it to Loop Close.",
                )
            ],
            hidden=[io.Hidden.extra_pnginfo, io.Hidden.unique_id],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> str:
        return folders.unique_name()  # the folder may have changed, and saving twice is harmless

    @classmethod
    def execute(
        cls,
        story: Story,
        instruction: str,
        video: videos.Video | None = None,
        image: Tensor | None = None,
        shot: ShotRepresentation | None = None,
        motion_level: int | None = None,
        changes: StatEffect | None = None,
        stats: Stats | None = None,
        direction: DirectorDecision | None = None,
        fps: float = take_files.DEFAULT_FPS,
        audio: Audio | None = None,
    ) -> io.NodeOutput:
        if (current := story.current) and current.repainting and image is not None:
            with take_files.as_repainted_file(current.repainting, image) as path:
                take = add_own_take(
                    story.store, current.shot_key, path, "repainted", current.take_seed
                )
            return io.NodeOutput(story, ui=views.still_preview(story, take))
        if current and current.records_only_sound:
            record_sound(story, audio)
            return io.NodeOutput(story)
        workflow = workflows.queued_workflow(cls.hidden.extra_pnginfo)
        if not story.current:  # a loop checks and keeps its workflow once, for all its turns
            inputs = {"video": video, "image": image, "shot": shot}
            connected_inputs = [name for name, value in inputs.items() if value is not None]
            workflows.refuse_bypassed(workflow, cls.hidden.unique_id, connected_inputs)
        drawing = video.drawing if isinstance(video, videos.DrawnVideo) else None
        with take_files.as_take_file(video, image, fps) as take_path:
            new_story = story.record(
                instruction,
                video=take_path,
                drawing=drawing,
                representation=shot,
                motion=motion_level,
                effect=changes,
                stats=stats,
                direction=direction,
            )
        record_sound(new_story, audio)
        if not story.current:
            workflows.save_with_story(new_story, workflow)
        return io.NodeOutput(new_story, ui=views.take_preview(new_story))
