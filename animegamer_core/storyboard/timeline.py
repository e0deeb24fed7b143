"""An OpenTimelineIO timeline, with a folder of its clips beside it."""

import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import AnimeGamerError
from ..files import atomic_path
from ..media.video import write_video
from .reel import Cut, Reel


def media_folder(timeline: Path) -> Path:
    # Editors differ on whether a clip's address is a path or a URL. A plain relative name is both.
    return timeline.with_name(re.sub(r"[^\w-]+", "_", timeline.stem) + "_media")


def write_timeline(reel: Reel, path: Path, fps: float) -> None:
    otio = _library()
    timeline = otio.schema.Timeline(
        reel.title, global_start_time=otio.opentime.RationalTime(0, fps)
    )
    timeline.tracks.append(otio.schema.Track("Story", kind=otio.schema.TrackKind.Video))
    # Clips are written one by one into the empty track, so that a long story needs no more memory.
    before, _, after = timeline.to_json_string().rpartition('"children": []')
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(f'{before}"children": [')
        for number, (cut, count) in enumerate(reel.timed(fps)):
            item = _item(otio, cut, count, fps, media_folder(path))
            file.write((",\n" if number else "\n") + item.to_json_string())
        file.write(f"]{after}\n")


def _item(otio: Any, cut: Cut, count: int, fps: float, folder: Path) -> Any:
    def frames(length: float) -> Any:
        time = otio.opentime.RationalTime
        return otio.opentime.TimeRange(time(0, fps), time(length, fps))

    if cut.video:
        available = max(int(cut.info.seconds * fps + 1e-6), count)
        media = _copy_take(cut, cut.video, count, fps, folder)
        address = f"{folder.name}/{media.name}"
        reference = otio.schema.ExternalReference(address, frames(available))
        item = otio.schema.Clip(media.name, reference, frames(count))
    else:
        item = otio.schema.Gap(source_range=frames(count))
    about = {"turn": cut.turn.id, "instruction": cut.turn.instruction, "fields": cut.turn.fields}
    item.metadata["animegamer"] = about
    words = "\n".join(filter(None, (cut.summary, cut.field("dialogue"), cut.field("notes"))))
    item.markers.append(otio.schema.Marker(f"Shot {cut.label}", frames(1), comment=words))
    return item


def _copy_take(cut: Cut, video: Path, count: int, fps: float, folder: Path) -> Path:
    """A take that is held gets a longer copy: editors don't agree on freeze frames."""
    if count > cut.info.seconds * fps + 1e-6:
        media = folder / f"{video.stem}-held-{count}f-{fps:g}fps.mp4"
        pictures = cut.pictures([frame / fps for frame in range(count)])
        write_video(media, map(np.asarray, pictures), fps)
    else:
        with atomic_path(media := folder / video.name) as scratch:
            shutil.copyfile(video, scratch)
    return media


def _library() -> Any:
    try:
        import opentimelineio
    except ImportError as error:
        raise AnimeGamerError(
            "Timelines need OpenTimelineIO, which is installed with the pack up to Python 3.13. "
            "Install 'opentimelineio' with pip, or export an MP4 instead."
        ) from error
    return opentimelineio
