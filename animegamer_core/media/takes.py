"""Writes a still take, and reads any saved take: a PNG, or an MP4 a frame at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from ..errors import AnimeGamerError, first_line
from ..files import atomic_path
from .colour import ColourConverter
from .pictures import Pixels, to_rgb

STILL_SUFFIX = ".png"
STILL_SECONDS = 2.0  # how long a still is shown, if its shot has no duration
_HEADER_ONLY = {"skip_frame": "all"}  # FFmpeg would otherwise decode a frame just to open a file.
_REDRAW_ADVICE = "Run the story again to draw it anew, or pick another take."


@dataclass(frozen=True)
class TakeInfo:
    width: int
    height: int
    seconds: float
    frames: int  # how many frames the take has


def is_still(path: Path) -> bool:
    return path.suffix == STILL_SUFFIX


def write_still(path: Path, picture: Pixels) -> None:
    """Writes a grey or RGB picture, with or without alpha, exactly as it is."""
    image = Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)
    with atomic_path(path) as temporary_path:
        image.save(temporary_path, "PNG")


def read_still(path: Path) -> Pixels:
    """Returns a still as RGBA if it has alpha, and as RGB otherwise."""
    with _open_still(path) as image:
        has_alpha = "A" in image.mode or "transparency" in image.info
        return np.array(image.convert("RGBA" if has_alpha else "RGB"))


def take_frames(path: Path) -> Iterator[Pixels]:
    """Yields every frame as RGB. A still with alpha is flattened on white."""
    if is_still(path):
        yield to_rgb(read_still(path))
        return
    with _open_clip(path) as container:
        yield from map(ColourConverter().to_pixels, _clip_frames(path, container))


def probe_take(path: Path) -> TakeInfo:
    if is_still(path):
        with _open_still(path) as image:
            return TakeInfo(image.width, image.height, STILL_SECONDS, frames=1)
    with _open_clip(path) as container:
        stream = container.streams.video[0]
        seconds = float((stream.duration or 0) * (stream.time_base or 0))
        return TakeInfo(stream.width, stream.height, max(seconds, 0.01), stream.frames)


def is_decodable(path: Path) -> bool:
    """Tells whether every frame that the file's header counts can be decoded."""
    try:
        if is_still(path):
            return bool(read_still(path).size)
        with _open_clip(path) as container:
            decoded_count = sum(1 for _ in container.decode(video=0))
            return decoded_count >= max(container.streams.video[0].frames, 1)
    except AnimeGamerError:
        return False


def sample_frames(path: Path, times: Iterable[float]) -> Iterator[Image.Image]:
    """Yields the frame on screen at each of the rising times, or the last frame after the end."""
    if is_still(path):
        still = Image.fromarray(to_rgb(read_still(path)))
        yield from (still for _ in times)
        return
    with _open_clip(path) as container:
        frames, converter = _clip_frames(path, container), ColourConverter()
        frame = next(frames)
        start_time, next_frame, picture = frame.time, None, None
        for time in times:
            while frame.time - start_time < time and (
                next_frame := next_frame or next(frames, None)
            ):
                if next_frame.time - start_time > time + 1e-6:
                    break
                frame, next_frame, picture = next_frame, None, None
            picture = picture or Image.fromarray(converter.to_pixels(frame))
            yield picture


def _clip_frames(path: Path, container: InputContainer) -> Iterator[av.VideoFrame]:
    frames = container.decode(video=0)
    if not (first_frame := next(frames, None)):
        raise AnimeGamerError(f"The take {path} has no frames. {_REDRAW_ADVICE}")
    return chain([first_frame], frames)


@contextmanager
def _open_still(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            yield image
    except Exception as error:  # Pillow's readers raise nearly anything for a damaged file
        raise AnimeGamerError(
            f"Can't read the take {path}: it is missing, or is not a whole PNG picture. "
            f"{_REDRAW_ADVICE}"
        ) from error


@contextmanager
def _open_clip(path: Path) -> Iterator[InputContainer]:
    try:
        # The format is forced, since a shared ".mp4" may be a playlist that opens other files.
        with av.open(str(path), "r", format="mp4", options=_HEADER_ONLY) as container:
            if not (container.streams.video and container.streams.video[0].width):
                raise AnimeGamerError(f"The take {path} has no picture. {_REDRAW_ADVICE}")
            yield container
    except av.FFmpegError as error:
        reason = error.strerror or first_line(error)
        raise AnimeGamerError(f"Can't read the take {path}: {reason}. {_REDRAW_ADVICE}") from error
