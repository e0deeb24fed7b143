"""Turns what Record Turn is given into a take's file: a PNG for a still, and an MP4 for a clip."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import torch
from comfy_api.latest import InputImpl, Types
from torch import Tensor

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.files import write_bytes
from ...animegamer_core.media.frame_rates import check_rate
from ...animegamer_core.media.pictures import Pixels
from ...animegamer_core.media.repainting import Repainting
from ...animegamer_core.media.takes import STILL_SUFFIX, write_still
from ...animegamer_core.media.transcoding import needs_transcoding, transcode
from ...animegamer_core.media.video import write_video
from . import folders
from .audio import as_wav
from .videos import Video, component_frames, is_cropped, refuse_video_and_image

DEFAULT_FPS = 8.0


@contextmanager
def as_take_file(video: Video | None, image: Tensor | None, fps: float) -> Iterator[Path | None]:
    """Gives a file that lasts until the block ends. `fps` is the rate of a batch of images."""
    refuse_video_and_image(video, image)
    with _temporary_path() as clip_path, _temporary_path(STILL_SUFFIX) as still_path:
        if image is not None and len(image) == 1:
            write_still(still_path, _as_save_image_would(image[0]))
            yield still_path
        elif image is not None:
            check_rate(fps)
            _write_components(clip_path, Types.VideoComponents(image, Fraction(fps)))
            yield clip_path
        elif video is not None:
            with _source_file(video) as source:
                yield _video_as_mp4(video, source, clip_path)
        else:
            yield None


@contextmanager
def as_repainted_file(repainting: Repainting, image: Tensor) -> Iterator[Path]:
    with _temporary_path(STILL_SUFFIX) as still_path:
        write_still(still_path, repainting.result(_as_save_image_would(image[0])))
        yield still_path


def _as_save_image_would(image: Tensor) -> Pixels:
    """Rounds down to 8 bits, so that the take has the very pixels that Save Image writes."""
    return (image * 255).clamp(0, 255).to("cpu", torch.uint8).numpy()


def _video_as_mp4(video: Video, source: Path | None, clip_path: Path) -> Path:
    """Returns the video's own file if that will do as a take, and otherwise writes `clip_path`."""
    if source is None or is_cropped(video, source):
        _write_components(clip_path, video.get_components())
    elif any(trim_window := video.get_active_trim_window()) or needs_transcoding(source):
        transcode(source, clip_path, *trim_window)
    else:
        return source
    return clip_path


def _write_components(path: Path, components: Types.VideoComponents) -> None:
    if not len(components.images):
        raise AnimeGamerError(
            "Record Turn was given no frames, so there is nothing to save. Check the node that is "
            "connected to its video or image input."
        )
    with as_wav(components.audio) as wav_path:
        frames = component_frames(components)
        write_video(path, frames, float(components.frame_rate), audio=wav_path)


@contextmanager
def _source_file(video: Video) -> Iterator[Path | None]:
    """Gives the encoded file behind a video, or None for one that is held as frames."""
    if not isinstance(video, InputImpl.VideoFromFile):
        yield None
    elif isinstance(source := video.get_stream_source(), str):
        yield Path(source)
    else:
        with _temporary_path() as path:
            write_bytes(path, source.read())
            yield path


@contextmanager
def _temporary_path(suffix: str = ".mp4") -> Iterator[Path]:
    path = folders.temporary_clip_path().with_suffix(suffix)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
