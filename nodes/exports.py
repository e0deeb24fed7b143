"""Nodes that export a story as a file, a video or frames."""

import logging
from typing import Any

import torch
from comfy_api.latest import InputImpl, io, ui

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.media.frame_rates import MAX_FPS
from ..animegamer_core.story.film_settings import parse_size
from ..animegamer_core.story.story import Story
from ..animegamer_core.story.turn import turn_number
from ..animegamer_core.storyboard.animatic import ASPECTS, AnimaticSettings
from ..animegamer_core.storyboard.export import (
    FORMATS,
    STILLS,
    ExportOptions,
    export,
    export_numbered,
)
from ..animegamer_core.storyboard.overlays import CAPTIONS
from ..animegamer_core.storyboard.pages import PAGE_LAYOUTS, PageLayout
from ..animegamer_core.storyboard.sound.voices import VoiceOptions
from .host import consent, folders, videos, views, workflows
from .host.audio import Audio, as_wav
from .host.reporter import ProgressReporter
from .host.voices import voice_options
from .sockets import STORY, STORY_CATEGORY, ReadsPicks

_PAGE_WITHOUT_BRANCHES = "web page of this branch only (.html)"
_EXTENSION_BY_LABEL = {
    f"{description} (.{extension})": extension for extension, description in FORMATS.items()
} | {"numbered stills (folder)": STILLS, _PAGE_WITHOUT_BRANCHES: "html"}
_SPEAKS_BY_CHOICE = {"story": None, "on": True, "off": False}


def _animatic_inputs() -> list[io.Input]:
    return [
        io.Float.Input(
            "fps",
            default=0,
            min=0,
            max=MAX_FPS,
            step=0.001,
            tooltip="The frame rate of the animatic or timeline, in frames a second. "
            "0 uses the story's own rate, which the Play panel's Export dialog sets.",
        ),
        io.Combo.Input(
            "aspect",
            list(ASPECTS),
            tooltip="The shape of the animatic's frame. Clips are fitted inside it with black "
            "bars, and are never cropped.",
        ),
        io.Combo.Input(
            "captions",
            list(CAPTIONS),
            tooltip="Which captions the animatic shows. 'dialogue' shows what is said, and 'all' "
            "shows each shot's action as well.",
        ),
        io.Boolean.Input(
            "stat_bars",
            default=False,
            tooltip="Whether the animatic shows the first character's stats, such as stamina, as "
            "bars.",
        ),
        io.Audio.Input(
            "audio",
            optional=True,
            tooltip="Music for the animatic, in place of the story's own. It gets quieter during "
            "speech, and is cut off where the animatic ends.",
        ),
        io.String.Input(
            "size",
            default="",
            optional=True,
            tooltip="The frame size of the animatic, such as 1280x720. Leave it empty for the "
            "story's own size, which the Play panel's Export dialog sets.",
        ),
        io.Combo.Input(
            "voices",
            list(_SPEAKS_BY_CHOICE),
            optional=True,
            tooltip="Whether temporary computer voices speak the dialogue. 'story' follows the "
            "switch in the Play panel's Export dialog. The voices need no GPU.",
        ),
    ]


def _animatic_settings(fps: float, size: str = "", **look: Any) -> AnimaticSettings:
    return AnimaticSettings(fps or None, size=parse_size(size) if size.strip() else None, **look)


def _voice_options(choice: str) -> VoiceOptions:
    return voice_options(_SPEAKS_BY_CHOICE[choice], consent.ask)


class ExportStory(ReadsPicks, io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerExportStory",
            "Export Story",
            STORY_CATEGORY,
            description="Saves the story as a contact sheet, storyboard, animatic, timeline, "
            "subtitles, stills, shot list, web page or .zip. The file goes in the story's exports "
            "folder.",
            is_output_node=True,
            inputs=[
                STORY.Input(
                    "story",
                    tooltip="The story to export, from Loop Close, or from a Story node whose "
                    "'from' is 'latest'.",
                ),
                io.Combo.Input(
                    "format",
                    list(_EXTENSION_BY_LABEL),
                    tooltip="The kind of file to export the story as.",
                ),
                *_animatic_inputs(),
                io.Combo.Input(
                    "page_layout",
                    list(PAGE_LAYOUTS),
                    optional=True,
                    tooltip="How a PDF storyboard is laid out. 'grid' puts six shots on a page, "
                    "'single' puts one, and 'e-konte' is the Japanese storyboard sheet.",
                ),
            ],
            outputs=[
                io.String.Output("path", "path", "The full path of the file that was exported.")
            ],
            hidden=[io.Hidden.extra_pnginfo],
        )

    @classmethod
    def execute(
        cls,
        story: Story,
        format: str,
        audio: Audio | None = None,
        voices: str = "story",
        page_layout: PageLayout = "grid",
        **animatic: Any,
    ) -> io.NodeOutput:
        extension, settings = _EXTENSION_BY_LABEL[format], _animatic_settings(**animatic)
        workflow = workflows.prepare_export(
            story, extension, workflows.queued_workflow(cls.hidden.extra_pnginfo)
        )
        with as_wav(audio) as wav_path:
            options = ExportOptions(
                settings,
                wav_path,
                workflow,
                voices=_voice_options(voices),
                page_layout=page_layout,
                branches=format != _PAGE_WITHOUT_BRANCHES,
            )
            path, remarks = export_numbered(story, extension, options, ProgressReporter())
        node_ui = {"animegamer_export": [views.export_view(story, path, remarks)]}
        saved_files = [views.saved_file(story, path)]
        if extension in ("png", "gif", "mp4"):
            preview_type = ui.PreviewVideo if extension == "mp4" else ui.SavedImages
            node_ui |= preview_type(saved_files).as_dict()
        return io.NodeOutput(str(path), ui=node_ui)


class StoryVideo(ReadsPicks, io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerStoryVideo",
            "Story Video",
            STORY_CATEGORY,
            description="Joins the story into one video, with each take held or trimmed to its "
            "shot's duration.",
            inputs=[
                STORY.Input(
                    "story",
                    tooltip="The story to export, from Loop Close, or from a Story node whose "
                    "'from' is 'latest'.",
                ),
                *_animatic_inputs(),
            ],
            outputs=[
                io.Video.Output(
                    "video", "video", "The story as one video, for Save Video or any video node."
                )
            ],
        )

    @classmethod
    def execute(
        cls, story: Story, audio: Audio | None = None, voices: str = "story", **animatic: Any
    ) -> io.NodeOutput:
        path, settings = folders.temporary_clip_path(), _animatic_settings(**animatic)
        with as_wav(audio) as wav_path:
            options = ExportOptions(settings, wav_path, voices=_voice_options(voices))
            remarks = export(story, path, options, ProgressReporter())
        for remark in remarks:
            logging.warning("AnimeGamer: %s", remark)
        return io.NodeOutput(InputImpl.VideoFromFile(str(path)))


class TurnFrames(ReadsPicks, io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerTurnFrames",
            "Turn Frames",
            STORY_CATEGORY,
            description="Gives the still, or the frames of the clip, that you picked for one turn "
            "of a story.",
            inputs=[
                STORY.Input(
                    "story",
                    tooltip="The story to take the frames from. In a loop, connect Loop Open's "
                    "story, which ends at the turn before the one being drawn.",
                ),
                io.Int.Input(
                    "turn",
                    default=-1,
                    min=-999_999,
                    max=999_999,
                    tooltip="The number of the turn to take the frames from, where 1 is the first. "
                    "A negative number counts from the end, so -1 is the last turn.",
                ),
                io.Combo.Input(
                    "frames",
                    ["all", "first", "last"],
                    tooltip="Whether to give all the frames of the turn's clip, or only the first "
                    "or the last.",
                ),
                io.Image.Input(
                    "otherwise",
                    optional=True,
                    tooltip="A picture to output instead if the chosen turn of the story has no "
                    "clip, as happens before a loop's first turn.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    "images",
                    "images",
                    "The chosen frames of the still or clip that is picked for that turn.",
                )
            ],
        )

    @classmethod
    def execute(
        cls, story: Story, turn: int, frames: str, otherwise: torch.Tensor | None = None
    ) -> io.NodeOutput:
        if (source_turn := story.turn_at(turn)) and (take := story.picked_take(source_turn)):
            path = story.store.path(take.file)
            return io.NodeOutput(videos.take_as_image(path, frames, keep_alpha=True))
        if otherwise is None:
            raise AnimeGamerError(
                f"Turn {turn} has no clip: the story has {turn_number(story.head)} turns so far. "
                "Choose another turn in Turn Frames, or connect a picture to its 'otherwise' input."
            )
        return io.NodeOutput(otherwise)
