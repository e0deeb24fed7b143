"""Turns any video file into a take: an H.264 MP4 that every player shows in the same colours."""

from collections.abc import Iterator
from itertools import chain, dropwhile, takewhile
from math import inf
from pathlib import Path

from ..errors import AnimeGamerError
from .audio import sound_stream
from .colour import has_standard_colours
from .frame_rates import exact_rate
from .pictures import Pixels, resize
from .streams import TimedFrame, open_video, video_frames
from .video import write_video

_TIME_TOLERANCE = 0.001  # seconds; Matroska rounds its timestamps to this
_MAX_GUESSED_FPS = 60  # With uneven timestamps, FFmpeg may guess thousands.


def needs_transcoding(path: Path) -> bool:
    with open_video(path) as container:
        stream, sound = container.streams.video[0], sound_stream(container)
        return not (
            path.suffix.lower() == ".mp4"
            and "mp4" in container.format.name
            and stream.codec_context.name == "h264"
            and has_standard_colours(stream)
            and (stream.sample_aspect_ratio or 1) == 1
            and (sound is None or sound.codec_context.name == "aac")
            and not next((frame.rotation for frame in container.decode(stream)), 0)
        )


def has_sound(path: Path) -> bool:
    with open_video(path) as container:
        return sound_stream(container) is not None


def transcode(source: Path, path: Path, start: float = 0, seconds: float = 0) -> None:
    """Writes `seconds` of a video from `start`, or all the rest if that is 0, with its sound."""
    with open_video(source) as container:
        stream = container.streams.video[0]
        # A video that holds some frames has a low average, which would drop its other frames.
        base_rate = min(float(stream.guessed_rate or 0), _MAX_GUESSED_FPS)
        fps = float(exact_rate(max(float(stream.average_rate or 0), base_rate) or 1))
        first_timestamp = float((stream.start_time or 0) * (stream.time_base or 0))
    end = start + (seconds or inf)
    frames = dropwhile(lambda frame: frame.start < start - _TIME_TOLERANCE, video_frames(source))
    kept_frames = takewhile(lambda frame: frame.start < end - _TIME_TOLERANCE, frames)
    if not (first_frame := next(kept_frames, None)):
        raise AnimeGamerError(
            f"The video has no frames in the part that starts at {start:g} seconds. Choose an "
            "earlier start, or a longer part."
        )
    write_video(
        path,
        at_constant_rate(first_frame, kept_frames, fps),
        fps,
        audio=source if has_sound(source) else None,
        audio_start=first_timestamp + first_frame.start,
    )


def at_constant_rate(
    first_frame: TimedFrame, other_frames: Iterator[TimedFrame], fps: float
) -> Iterator[Pixels]:
    frames_written = 0
    for frame in chain([first_frame], other_frames):
        picture = resize(frame.picture, *first_frame.picture.shape[:2])
        while frames_written < max(round((frame.end - first_frame.start) * fps), 1):
            frames_written += 1
            yield picture
