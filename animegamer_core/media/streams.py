"""Any footage, one frame at a time, so that an episode takes no more memory than a clip."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps, ImageSequence

from ..errors import AnimeGamerError, first_line
from .pictures import Pixels, resize, to_rgb

Fit = Literal["crop", "pad"]

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".mpg", ".ts", ".flv")

# Playlists and concat scripts can name any file or address, whatever their suffix.
_CONTAINERS = "mov,matroska,avi,asf,mpeg,mpegts,flv,ogg"
_USUAL_SECONDS = 0.1  # what browsers give a frame that has no duration
_MISSING_SECONDS = 1.0  # a video that ends this much before it says it does is cut short


@dataclass(frozen=True)
class Frame:
    start: float  # seconds from the first frame
    end: float
    picture: Pixels


class BrokenFootage(AnimeGamerError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path.name} can't be read ({reason}). Save it again as MP4 or PNG.")


def fitted(picture: Pixels, size: tuple[int, int], fit: Fit) -> Pixels:
    """To `size` (height, width) without stretching: by cropping, or by repeating the edges."""
    height, width = picture.shape[:2]
    scale = (max if fit == "crop" else min)(size[0] / height, size[1] / width)
    wanted = [max(1, round(side / scale)) for side in size]
    if fit == "crop":
        top, left = (height - wanted[0]) // 2, (width - wanted[1]) // 2
        return resize(picture[top : top + wanted[0], left : left + wanted[1]], *size)
    inner = resize(picture, max(1, round(height * scale)), max(1, round(width * scale)))
    spare = (size[0] - inner.shape[0], size[1] - inner.shape[1], 0)
    return np.pad(inner, [(each // 2, each - each // 2) for each in spare], "edge")


def file_frames(path: Path) -> Iterator[Frame]:
    is_picture = path.suffix.lower() in PICTURE_SUFFIXES
    return _picture_frames(path) if is_picture else _video_frames(path)


def sequence_frames(paths: Sequence[Path], fps: float) -> Iterator[Frame]:
    for number, path in enumerate(paths):
        yield Frame(number / fps, (number + 1) / fps, next(_picture_frames(path)).picture)


def is_animated(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            return bool(getattr(image, "is_animated", False)) and image.format != "MPO"
    except Exception as error:  # Pillow's readers raise nearly anything for a damaged file
        raise BrokenFootage(path, "it is no picture") from error


def pictures_at(frames: Iterator[Frame], times: Iterable[float]) -> Iterator[Pixels]:
    """What is on screen at each time. They must not go backwards."""
    frame = next(frames)
    for time in times:
        while frame.end <= time and (following := next(frames, None)):
            frame = following
        yield frame.picture


def _picture_frames(path: Path) -> Iterator[Frame]:
    try:
        with Image.open(path) as image:
            start = 0.0
            for page in ImageSequence.Iterator(image):
                upright = ImageOps.exif_transpose(page)
                if upright.mode.startswith("I"):  # 16 bits, which converting would clip
                    upright = upright.point(lambda level: level / 257)
                end = start + (page.info.get("duration", 0) / 1000 or _USUAL_SECONDS)
                yield Frame(start, end, to_rgb(np.asarray(upright.convert("RGBA"))))
                start = end
    except Exception as error:
        raise BrokenFootage(path, first_line(error)[:60]) from error


def _video_frames(path: Path) -> Iterator[Frame]:
    try:
        with av.open(str(path), container_options={"format_whitelist": _CONTAINERS}) as container:
            if not container.streams.video:
                raise BrokenFootage(path, "it has no picture")
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            end = 0.0
            for frame in _timed(container.decode(stream), stream):
                yield frame
                end = frame.end
            promised = float((stream.duration or 0) * (stream.time_base or 0))
            if not end or promised - end > _MISSING_SECONDS:
                raise BrokenFootage(path, "it is cut short")
    except av.FFmpegError as error:
        raise BrokenFootage(path, error.strerror or first_line(error)) from error


def _timed(decoded: Iterator[av.VideoFrame], stream: av.VideoStream) -> Iterator[Frame]:
    """Each frame lasts until the next, which is all that a variable rate means."""
    converter, aspect = VideoReformatter(), float(stream.sample_aspect_ratio or 1)
    gap = float(1 / stream.guessed_rate) if stream.guessed_rate else _USUAL_SECONDS
    origin, start, held = 0.0, 0.0, None
    for frame in decoded:
        if held is None:
            origin = frame.time or 0.0
        else:
            stamped = frame.time - origin if frame.time is not None else start
            gap = stamped - start if stamped > start else gap
            yield Frame(start, start + gap, held)
            start += gap
        square = converter.reformat(frame, round(frame.width * aspect), frame.height, "rgb24")
        held = np.rot90(
            square.to_ndarray().astype(np.uint8, copy=False), round(frame.rotation / 90)
        )
    if held is not None:
        yield Frame(start, start + gap, held)
