"""Writes a story in the format that a file's suffix names."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..errors import AnimeGamerError, listed, quoted
from ..new_files import new_folder, no_empty_folders_left, reserved_path
from ..progress import Progress
from ..story.film_settings import (
    FilmChanges,
    FilmSettings,
    music_path,
    read_film_settings,
    save_film_changes,
)
from ..story.story import Story
from .animatic import AnimaticSettings, write_animatic
from .archive import write_archive
from .contact_sheet import write_contact_sheet
from .editing.stills import write_stills
from .editing.subtitles import write_subtitles
from .editing.timeline import write_timeline
from .frame_size import SIZE_WITHOUT_TAKES, size_for_takes
from .pages import PageLayout
from .sequence import ShotSequence
from .shot_table import write_shot_table
from .sound.cues import sound_remarks
from .sound.mixing import write_soundtrack
from .sound.voices import VoiceOptions, film_voices
from .text_fitting import TextFitter
from .web_page.choices import story_tree
from .web_page.turns import TreeSequence
from .web_page.writer import write_web_page
from .workflow import with_picks_of

FORMATS = {
    "png": "contact sheet",
    "pdf": "storyboard",
    "mp4": "animatic",
    "gif": "animatic",
    "otio": "timeline",
    "csv": "shot list",
    "zip": "story and workflow",
    "xml": "Final Cut Pro 7 timeline",
    "srt": "subtitles",
    "html": "web page",
}
STILLS = "stills"  # the one export that is a folder, and has no suffix
EXPORTS_FOLDER = "exports"

_FORMATS_WITH_FRAME_SIZE = ("mp4", "gif", "otio", "xml")
_FORMATS_WITH_MUSIC = ("mp4", "otio", "xml")
_FORMATS_WITHOUT_TIMING = ("csv", "zip", STILLS)


@dataclass(frozen=True)
class ExportOptions:
    animatic: AnimaticSettings = field(default_factory=AnimaticSettings)
    audio: Path | None = None  # It takes the place of the story's music in this export.
    workflow: dict[str, Any] | None = None  # A PNG, an MP4 and a ZIP embed the workflow.
    film: FilmChanges = field(default_factory=FilmChanges)  # remembered if the export succeeds
    voices: VoiceOptions | None = None
    page_layout: PageLayout = "grid"
    branches: bool = True  # whether a web page offers the other branches as choices


def format_of(path: Path) -> str:
    """A name with no suffix, or that of a folder, asks for stills."""
    if (suffix := path.suffix.casefold().removeprefix(".")) in FORMATS:
        return suffix
    if not suffix or path.is_dir():
        return STILLS
    raise AnimeGamerError(
        f"Can't export as {quoted(path.name)}. End the name in one of: "
        f"{listed((f'.{suffix}' for suffix in FORMATS), len(FORMATS))}. For a folder of stills, "
        "give a name with no dot."
    )


def export(
    story: Story, path: Path, options: ExportOptions, progress: Progress | None = None
) -> list[str]:
    """Writes the story to `path`, and returns remarks for the user about the file.

    If `progress` raises to cancel the export, it leaves no file or folder.
    """
    file_format = format_of(path)
    progress, changes = progress or (lambda *_: None), options.film
    film = changes.applied_to(read_film_settings(story.store))
    if file_format in _FORMATS_WITH_FRAME_SIZE and not film.size:
        takes_size = size_for_takes(ShotSequence(story, partial(progress, "Measuring the takes")))
        changes = replace(changes, size=takes_size or changes.size)
        film = changes.applied_to(film)
    with no_empty_folders_left(path if file_format == STILLS else path.parent):
        remarks = _write(
            story, path, file_format, options, _for_one_export(film, options), progress
        )
    try:
        save_film_changes(story.store, changes)
    except AnimeGamerError as error:  # A story on a read-only disk can still be exported.
        remarks.append(f"The export is done, but the story won't remember these settings. {error}")
    return remarks


def _for_one_export(film: FilmSettings, options: ExportOptions) -> FilmSettings:
    width, height = options.animatic.size or film.size or SIZE_WITHOUT_TAKES
    return replace(film, width=width, height=height, fps=options.animatic.fps or film.fps)


def _music(story: Story, film: FilmSettings, options: ExportOptions) -> Path | None:
    return options.audio or options.film.music or music_path(story.store, film)


def _write(
    story: Story,
    path: Path,
    file_format: str,
    options: ExportOptions,
    film: FilmSettings,
    progress: Progress,
) -> list[str]:
    reads_first = file_format not in ("csv", "srt", STILLS)
    writing = partial(progress, f"Writing the {FORMATS.get(file_format, file_format)}")
    if file_format == "html":
        shown = ShotSequence(story, partial(progress, "Reading the shots"))
        tree = story_tree(shown, options.branches)
        voices = film_voices(TreeSequence(story, tree), film, options.voices, progress)
        return write_web_page(story, tree, path, voices, _music(story, film, options), writing)
    is_timed = file_format not in _FORMATS_WITHOUT_TIMING
    voices = film_voices(ShotSequence(story), film, options.voices, progress) if is_timed else None
    sequence = ShotSequence(
        story, partial(progress, "Reading the shots") if reads_first else writing, voices
    )
    fitter, remarks = TextFitter(), []
    workflow = options.workflow and with_picks_of(story, options.workflow)
    tags = {"workflow": json.dumps(workflow)} if workflow else {}
    match file_format:
        case "png":
            write_contact_sheet(sequence, path, film.fps, tags, fitter, writing)
        case "pdf":
            from .pages.writer import write_pages  # fpdf2 is slow to import.

            write_pages(sequence, path, options.page_layout, film.fps, fitter, writing)
        case "mp4" | "gif":
            settings = replace(options.animatic, fps=film.fps, size=film.size)
            with TemporaryDirectory() as folder:
                wav_path = Path(folder, "soundtrack.wav")
                if file_format == "mp4":
                    music = _music(story, film, options)
                    remarks += write_soundtrack(sequence, film.fps, music, wav_path, progress)
                audio = wav_path if wav_path.exists() else None
                write_animatic(sequence, path, settings, fitter, tags, audio, writing)
        case "otio" | "xml":
            remarks += write_timeline(sequence, path, film, _music(story, film, options), writing)
        case "srt":
            remarks += write_subtitles(sequence, path, film.fps)
        case "stills":
            write_stills(sequence, path)
        case "csv":
            write_shot_table(sequence, path)
        case "zip":
            save_film_changes(story.store, options.film)  # It packs the settings.
            remarks += write_archive(story, path, workflow, writing)
    if voices and file_format not in _FORMATS_WITH_MUSIC:
        remarks += sound_remarks(ShotSequence(story, voices=voices))
    if options.audio and file_format not in _FORMATS_WITH_MUSIC:
        remarks.append(
            "The audio was left out, because only an MP4, a timeline or a web page can hold it."
        )
    return remarks + fitter.remarks()


def export_numbered(
    story: Story, file_format: str, options: ExportOptions, progress: Progress | None = None
) -> tuple[Path, list[str]]:
    """Writes a new numbered file in the story's exports folder, and returns it with remarks."""
    folder, name = story.folder / EXPORTS_FOLDER, story.folder.name
    ending, reserve = (
        (" stills", new_folder) if file_format == STILLS else (f".{file_format}", reserved_path)
    )
    paths = (folder / f"{name} {number:03}{ending}" for number in count(1))
    with no_empty_folders_left(folder), reserve(paths) as path:
        return path, export(story, path, options, progress)
