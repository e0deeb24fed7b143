"""Writes a story as one MP4 or GIF, with each take held or trimmed to its shot's duration."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import AnimeGamerError, listed, quoted
from ..media.frame_rates import check_rate, exact_rate
from ..media.gif import write_gif
from ..media.pictures import Pixels
from ..media.video import write_video
from ..story.film_settings import MAX_SIDE, FrameSize, check_size, read_film_settings
from .frame_size import SIZE_WITHOUT_TAKES, scaled_size, size_for_takes
from .framing import framed_pictures
from .overlays import Captions, Overlay, shot_captions, shot_overlays
from .sequence import ExportProgress, SequenceEntry, ShotSequence
from .text_fitting import TextFitter
from .transition_effects import faded, joined
from .transitions import shot_transitions

ASPECTS = ("source", "16:9", "4:3", "1:1", "9:16", "2.39:1")


@dataclass(frozen=True)
class AnimaticSettings:
    """How one export looks. None of this is remembered, unlike a story's `FilmSettings`."""

    fps: float | None = None  # None is the story's own rate.
    aspect: str = "source"  # Any other adds bars to the frame.
    captions: Captions = "none"  # "all" shows each shot's action as well as its dialogue.
    stat_bars: bool = False
    size: FrameSize | None = None  # None is the story's own size.

    def __post_init__(self) -> None:
        if self.fps is not None:
            check_rate(self.fps)
        if self.size:
            check_size(self.size)
        if self.aspect not in ASPECTS:
            raise AnimeGamerError(
                f"The aspect ratio is {quoted(self.aspect)}. Choose one of: {listed(ASPECTS)}."
            )

    def frame_size(self, width: int, height: int) -> FrameSize:
        """Returns the smallest frame of this aspect, with even sides, that holds a picture."""
        if self.aspect != "source":
            aspect_width, aspect_height = map(float, self.aspect.split(":"))
            width, height = (
                max(width, round(height * aspect_width / aspect_height)),
                max(height, round(width * aspect_height / aspect_width)),
            )
        return scaled_size((width, height), min(MAX_SIDE / max(width, height), 1))


def write_animatic(
    sequence: ShotSequence,
    path: Path,
    settings: AnimaticSettings,
    fitter: TextFitter,
    tags: dict[str, str] | None = None,
    audio: Path | None = None,
    progress: ExportProgress | None = None,
) -> None:
    """`audio` is the whole sound track. `progress` counts frames."""
    film = read_film_settings(sequence.story.store)
    fps = float(exact_rate(settings.fps or film.fps))
    size = settings.size or film.size or size_for_takes(sequence) or SIZE_WITHOUT_TAKES
    shots = list(sequence.with_frame_counts(fps))
    frames = _film_frames(shots, fps, settings.frame_size(*size), settings, fitter, progress)
    if path.suffix.casefold() == ".gif":
        write_gif(path, frames, fps)
    else:
        write_video(path, frames, fps, tags, audio, use="film")


def _film_frames(
    shots: Sequence[tuple[SequenceEntry, int]],
    fps: float,
    size: FrameSize,
    settings: AnimaticSettings,
    fitter: TextFitter,
    progress: ExportProgress | None,
) -> Iterator[Pixels]:
    """A frame that is held is the same array each time, which spares the encoders work."""

    def overlays() -> Iterator[Overlay | None]:
        for entry, frame_count in shots:
            captions = shot_captions(entry, settings.captions, size, frame_count / fps, fitter)
            yield from shot_overlays(entry, captions, settings.stat_bars, size, frame_count, fitter)

    total_frames = sum(frame_count for _, frame_count in shots)
    previous_picture = previous_overlay = None
    layers = zip(_drawn_ahead(_edited_pictures(shots, fps, size)), overlays(), strict=True)
    for frames_done, (picture, overlay) in enumerate(layers):
        if progress:
            progress(frames_done, total_frames)
        if picture is not previous_picture or overlay is not previous_overlay:
            previous_picture, previous_overlay = picture, overlay
            pixels = np.asarray(overlay.over(picture) if overlay else picture)
        yield pixels
    if progress:
        progress(total_frames, total_frames)


def _drawn_ahead(pictures: Iterator[Image.Image]) -> Iterator[Image.Image]:
    """Draws the next picture on another core while this one is being encoded."""
    with ThreadPoolExecutor(1) as worker:
        next_picture = worker.submit(next, pictures, None)
        while picture := next_picture.result():
            next_picture = worker.submit(next, pictures, None)
            yield picture


def _edited_pictures(
    shots: Sequence[tuple[SequenceEntry, int]], fps: float, size: FrameSize
) -> Iterator[Image.Image]:
    """Every frame of the film, with its camera move and transition."""
    transitions = shot_transitions([(entry.turn.shot, count) for entry, count in shots], fps)
    outgoing: Iterator[Image.Image] = iter(())
    for index, (entry, frame_count) in enumerate(shots):
        entering, leaving = transitions[index].entering, transitions[index].leaving
        # A dissolve or a wipe shows each of its shots for some frames beyond the cut.
        lead_in = transitions[index - 1].leaving.frames if entering.joins_shots else 0
        lead_out = transitions[index + 1].entering.frames if leaving.joins_shots else 0
        frames = range(-lead_in, frame_count + lead_out)
        pictures = framed_pictures(entry, frames, frame_count, fps, size)
        entering_frames = lead_in + entering.frames
        for step, picture in enumerate(islice(pictures, entering_frames)):
            if entering.joins_shots:
                yield joined(next(outgoing), picture, entering, (step + 0.5) / entering_frames)
            else:
                yield faded(picture, entering, step / entering_frames)
        yield from islice(pictures, frame_count - entering.frames - leaving.frames)
        if leaving.joins_shots:
            outgoing = pictures
        else:
            for step, picture in enumerate(pictures, start=1):
                yield faded(picture, leaving, 1 - step / leaving.frames)
