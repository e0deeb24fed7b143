"""Writes a timeline as OpenTimelineIO or as Final Cut Pro 7 XML, with its media beside it."""

from collections.abc import Sequence
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

from ...errors import AnimeGamerError
from ...file_names import require_portable_path
from ...files import write_bytes
from ...media.frame_rates import exact_rate
from ...new_files import new_folder
from ...story.film_settings import FilmSettings
from ..running_times import film_totals
from ..sequence import ExportProgress, ShotSequence, TimedEntry
from ..sound.cues import sound_remarks
from .media_folder import MediaFolder, plain_name


def write_timeline(
    sequence: ShotSequence,
    path: Path,
    film: FilmSettings,
    music: Path | None,
    progress: ExportProgress,
) -> list[str]:
    """Returns remarks for the user."""
    is_xml, fps = path.suffix.casefold() == ".xml", float(exact_rate(film.fps))
    _require_libraries(is_xml)
    import opentimelineio as otio

    from .picture_track import picture_track
    from .sound_tracks import sound_tracks

    if is_xml:
        from .fcp_xml import check_xml_rate, fcp_xml_text

        check_xml_rate(fps)
    require_portable_path(path)
    timed_entries, remarks = list(sequence.timed_entries(fps)), sound_remarks(sequence)
    timeline = otio.schema.Timeline(
        sequence.title, global_start_time=otio.opentime.RationalTime(0, fps)
    )
    timeline.tracks.markers.extend(_scene_markers(timed_entries, fps))
    # The media of an earlier timeline may be in an edit, so each has a new folder.
    name, shot_count = f"{plain_name(path.stem, max_length=80)}_media", len(timed_entries)
    with new_folder(path.with_name(name + f"_{n}" * (n > 1)) for n in count(1)) as folder:
        media = MediaFolder(folder)
        pictures = picture_track(
            timed_entries, fps, media, not is_xml, lambda done, _: progress(done, 2 * shot_count)
        )
        sounds = sound_tracks(
            timed_entries,
            fps,
            music,
            media,
            lambda done, _: progress(shot_count + done, 2 * shot_count),
        )
        timeline.tracks.extend([pictures, *sounds])
        if is_xml:
            text = fcp_xml_text(timeline, path.parent, (film.width, film.height), fps)
        else:
            text = timeline.to_json_string()
        write_bytes(path, text.encode())
    return [
        f"The timeline's pictures and sounds are in the folder {folder.name}. Keep that folder "
        "beside the timeline's file.",
        *remarks,
    ]


def _scene_markers(timed_entries: Sequence[TimedEntry], fps: float) -> list[Any]:
    import opentimelineio as otio

    from .items import frame_range

    return [
        otio.schema.Marker(
            scene.heading,
            frame_range(round(timed_entries[index].start * fps), 1, fps),
            otio.schema.MarkerColor.BLUE,
            comment=str(scene.total),
        )
        for index, scene in film_totals(timed_entries)[1].items()
    ]


def _require_libraries(is_xml: bool) -> None:
    packages = {"opentimelineio": "opentimelineio"}
    packages |= {"otio_fcp_adapter": "otio-fcp-adapter"} if is_xml else {}
    for module, package in packages.items():
        if not find_spec(module):
            raise AnimeGamerError(
                f"Exporting a timeline needs the library {package}, which is missing. The pack "
                "installs it only on Python 3.13 or older. Export an MP4 instead, or type this in "
                "a terminal with ComfyUI's own Python and then restart ComfyUI: python -m pip "
                f"install {package}"
            )
