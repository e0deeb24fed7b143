"""Converts ComfyUI's IMAGE and VIDEO to and from the core's pictures and files."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from comfy_api.latest import Input, InputImpl, Types
from torch import Tensor

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.media.pictures import Pixels, to_rgb
from ...animegamer_core.media.streams import open_video
from ...animegamer_core.media.takes import (
    is_still,
    probe_take,
    read_still,
    sample_frames,
    take_frames,
)
from ...animegamer_core.media.video import read_video
from ...animegamer_core.play.signals import at_native_size
from ...animegamer_core.story.store import DrawingDetails
from ...animegamer_core.weights.spec import WorldSpec

Video: TypeAlias = Input.Video


class DrawnVideo(InputImpl.VideoFromFile):
    """A video that tells Record Turn how it was drawn."""

    def __init__(self, path: Path, drawing: DrawingDetails) -> None:
        super().__init__(str(path))
        self.drawing = drawing


def to_pixels(image: Tensor) -> Pixels:
    return (image * 255).round().clamp(0, 255).to("cpu", torch.uint8).numpy()


def first_picture(video: Video | None, image: Tensor | None) -> Pixels:
    refuse_video_and_image(video, image)
    if image is not None:
        return to_pixels(image[0])
    if video is None:
        raise AnimeGamerError(
            "Encode Shot has nothing to encode. Connect an image or a video to it."
        )
    if path := _unedited_file(video):
        return read_video(path, limit=1).squeeze(0)
    return next(component_frames(video.get_components()))


def frames_for_world(spec: WorldSpec, video: Video | None, image: Tensor | None) -> Pixels | None:
    """Returns the frames at the world's size and, for a video, at the world's frame rate."""
    refuse_video_and_image(video, image)
    if image is not None:
        return at_native_size(spec, to_pixels(image))
    if video is None:
        return None
    if path := _unedited_file(video):
        frames = read_video(path, size=spec.frame_size)
    else:
        frames = at_native_size(spec, np.stack(list(component_frames(video.get_components()))))
    step = float(video.get_frame_rate()) / spec.fps
    return frames.take([int(n) for n in np.arange(0, len(frames), step)], axis=0)


def component_frames(components: Types.VideoComponents) -> Iterator[Pixels]:
    """Yields a video's frames as RGB, with any alpha flattened on white."""
    for index, image in enumerate(components.images):
        channels = [image] if components.alpha is None else [image, components.alpha[index]]
        picture = to_pixels(torch.cat(channels, dim=-1))
        yield picture if picture.shape[2] == 3 else to_rgb(picture)


def take_as_image(take_path: Path, which_frames: str, keep_alpha: bool = False) -> Tensor:
    """Reads a take as an IMAGE. `which_frames` is 'all', 'first' or 'last'.

    Alpha is flattened by default, since a model would drop it and start from the hidden colours.
    """
    if keep_alpha and is_still(take_path):
        pixels = read_still(take_path)[None]
    elif which_frames == "all":
        pixels = np.stack(list(take_frames(take_path)))
    else:
        time = 0 if which_frames == "first" else probe_take(take_path).seconds
        (picture,) = sample_frames(take_path, [time])
        pixels = np.array(picture)[None]
    return torch.from_numpy(pixels) / 255


def is_cropped(video: Video, source: Path) -> bool:
    """Later versions of ComfyUI can crop a video without rewriting its file."""
    with open_video(source) as container:
        stream = container.streams.video[0]
        return sorted(video.get_dimensions()) != sorted((stream.width, stream.height))


def _unedited_file(video: Video) -> Path | None:
    """Returns the file behind a video, unless the video is trimmed or cropped."""
    if not isinstance(video, InputImpl.VideoFromFile) or any(video.get_active_trim_window()):
        return None
    source = video.get_stream_source()
    return Path(source) if isinstance(source, str) and not is_cropped(video, Path(source)) else None


def refuse_video_and_image(video: Video | None, image: Tensor | None) -> None:
    if video is not None and image is not None:
        raise AnimeGamerError(
            "Both an image and a video are connected to this node, and it can use only one. "
            "Disconnect one of them."
        )
