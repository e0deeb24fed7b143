"""The routes of the Export dialog."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.progress import Progress
from ...animegamer_core.story.film_settings import FilmChanges, FrameSize, read_film_settings
from ...animegamer_core.story.store import StoryStore
from ...animegamer_core.story.story import Story
from ...animegamer_core.storyboard.animatic import AnimaticSettings
from ...animegamer_core.storyboard.export import FORMATS, STILLS, ExportOptions, export_numbered
from ...animegamer_core.storyboard.pages import PageLayout
from ..host import folders, jobs, routing, views, voices, workflows


@dataclass(frozen=True)
class FilmRequest:
    """Changes to the story's own settings. What is left out stays as it is."""

    size: FrameSize | None = None  # [0, 0] has it chosen from the takes again.
    fps: float | None = None
    music: str | None = None  # a file's name in ComfyUI's input folder, or empty for no music
    voices: bool | None = None

    def changes(self) -> FilmChanges:
        music = folders.input_file(self.music) if self.music else None
        return FilmChanges(self.size, self.fps, music, self.music == "", self.voices)


@dataclass(frozen=True)
class ExportRequest:
    story: str  # the story's name
    head: str  # the id of the last turn of the branch on show, or 'start' if it has none
    format: str
    # The captions, stat bars and other settings that hold for this animatic only.
    look: AnimaticSettings = field(default_factory=AnimaticSettings)
    audio: str = ""  # a file's name in ComfyUI's input folder
    workflow: dict[str, Any] | None = None
    film: FilmRequest = field(default_factory=FilmRequest)
    page_layout: PageLayout = "grid"
    branches: bool = True  # whether a web page offers the other branches as choices


@dataclass(frozen=True)
class SettingsRequest:
    story: str  # the story's name


def add_routes() -> None:
    jobs.add_job_route("export", ExportRequest, _export_story)
    routing.add_json_route("film_settings", SettingsRequest, _get_film_settings)


def _export_story(request: ExportRequest, progress: Progress) -> dict[str, object]:
    if request.format not in (*FORMATS, STILLS):
        raise AnimeGamerError(
            f"There is no export format {quoted(request.format)}. Reload the page, and choose a "
            "format again."
        )
    story = Story.open(folders.story_path(request.story), request.head)
    story = replace(story, at_latest=True)  # so that shots at other stages are exported too
    options = ExportOptions(
        request.look,
        folders.input_file(request.audio) if request.audio else None,
        workflows.prepare_export(story, request.format, request.workflow),
        request.film.changes(),
        voices=voices.voice_options(),
        page_layout=request.page_layout,
        branches=request.branches,
    )
    return views.export_view(story, *export_numbered(story, request.format, options, progress))


def _get_film_settings(request: SettingsRequest) -> dict[str, object]:
    return asdict(read_film_settings(StoryStore(folders.story_path(request.story))))
