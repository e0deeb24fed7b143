"""Mixes a film's sounds and music into one WAV, a block at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import scipy  # which loads ndimage only when it is used
from numpy.typing import NDArray

from ...media.audio import SAMPLE_RATE, Samples, sound_chunks, write_wav
from ...progress import Progress
from ..sequence import ShotSequence
from .cues import SoundCue, cues_of, sound_remarks

_BLOCK_SAMPLES = SAMPLE_RATE
_FADE_SAMPLES = SAMPLE_RATE // 200  # at each end of a sound, so that a cut doesn't click
_DIP_GAIN = 0.25  # 12 dB down
_DIP_ATTACK, _DIP_RELEASE = 0.2, 0.5  # seconds before a speech, and after it
_CEILING = 0.84  # 1.5 dB under full scale, which leaves room for AAC's overshoot
_LIMITER_SAMPLES = SAMPLE_RATE // 50  # how far the limiter looks ahead and behind
_SHORT_MUSIC_SECONDS = 1  # Music that ends earlier than this before the film gets a remark.


def write_soundtrack(
    sequence: ShotSequence,
    fps: float,
    music: Path | None,
    wav_path: Path,
    progress: Progress | None = None,
) -> list[str]:
    """Writes nothing for a silent film. Returns remarks, which include `sound_remarks`."""
    cues: list[SoundCue] = []
    for timed in sequence.timed_entries(fps):
        cues += cues_of(timed)
    remarks, sample_count = sound_remarks(sequence), _to_samples(timed.end)
    music_source = _Source(music, None, 0, sample_count) if music else None
    if cues or music:
        blocks = _mixed_blocks(cues, music_source, sample_count, progress)
        write_wav(wav_path, _limited(blocks), SAMPLE_RATE, channel_count=2)
    if music_source and music_source.end < sample_count - _SHORT_MUSIC_SECONDS * SAMPLE_RATE:
        remarks.append(
            f"The music ends after {music_source.end / SAMPLE_RATE:.1f} s, and the film runs for "
            f"{timed.end:.1f} s."
        )
    return remarks


class _Source:
    """A sound file that is being read. `start` and `end` count samples of the film."""

    def __init__(self, path: Path, source_start: float | None, start: int, end: int) -> None:
        self._chunks = sound_chunks(path, source_start)
        self._unread, self.start, self.end = np.zeros((2, 0), np.float32), start, end

    def add_to(self, block: Samples, block_start: int) -> None:
        first = max(self.start, block_start)
        last = min(self.end, block_start + block.shape[1])
        # Reading a little ahead finds a file's end in time to fade it out.
        pieces, missing_count = [self._unread], last - first + _FADE_SAMPLES - self._unread.shape[1]
        while missing_count > 0 and (chunk := next(self._chunks, None)) is not None:
            pieces.append(np.broadcast_to(chunk, (2, chunk.shape[1])))
            missing_count -= chunk.shape[1]
        samples = np.concatenate(pieces, axis=1)
        if missing_count > 0:
            self.end = min(self.end, first + samples.shape[1])
        if (last := min(last, self.end)) > first:
            positions = np.arange(first, last)
            fade = np.minimum(positions - self.start, self.end - 1 - positions) / _FADE_SAMPLES
            faded_samples = samples[:, : last - first] * np.minimum(fade, 1)
            block[:, first - block_start : last - block_start] += faded_samples
            self._unread = samples[:, last - first :]
        if last >= self.end:
            self._chunks.close()


def _mixed_blocks(
    cues: list[SoundCue], music: _Source | None, sample_count: int, progress: Progress | None
) -> Iterator[Samples]:
    """Takes dip under voices. Music also dips under a take that may speak its shot's dialogue."""
    voice_spans = _spans(cue for cue in cues if cue.kind != "take")
    speech_spans = _spans(cue for cue in cues if cue.kind != "take" or cue.text)
    waiting_cues, playing = deque(cues), list[tuple[SoundCue, _Source]]()
    for start in range(0, sample_count, _BLOCK_SAMPLES):
        if progress:
            progress("Mixing the sound", start // SAMPLE_RATE, sample_count // SAMPLE_RATE)
        end = min(start + _BLOCK_SAMPLES, sample_count)
        while waiting_cues and (cue_start := _to_samples(waiting_cues[0].start)) < end:
            cue = waiting_cues.popleft()
            source = _Source(cue.path, cue.source_start, cue_start, _to_samples(cue.end))
            playing.append((cue, source))
        voices, takes, music_samples = np.zeros((3, 2, end - start), np.float32)
        for cue, source in playing:
            source.add_to(takes if cue.kind == "take" else voices, start)
        playing = [(cue, source) for cue, source in playing if source.end > end]
        if music and music.end > start:
            music.add_to(music_samples, start)
        times = np.arange(start, end) / SAMPLE_RATE
        block = (
            voices + takes * _dip(voice_spans, times) + music_samples * _dip(speech_spans, times)
        )
        if music and not cues and music.end <= end:  # Nothing is left to hear.
            yield block[:, : music.end - start]
            return
        yield block


def _spans(cues: Iterable[SoundCue]) -> NDArray[np.float64]:
    return np.array([(cue.start, cue.end) for cue in cues]).reshape(-1, 2)


def _dip(spans: NDArray[np.float64], times: NDArray[np.float64]) -> Samples:
    """The gain at each time of a sound that makes way for the spans."""
    depth = np.zeros(len(times), np.float32)
    is_near = (spans[:, 0] - _DIP_ATTACK < times[-1]) & (spans[:, 1] + _DIP_RELEASE > times[0])
    for start, end in spans[is_near]:
        corners = start - _DIP_ATTACK, start, end, end + _DIP_RELEASE
        np.maximum(depth, np.interp(times, corners, (0, 1, 1, 0)), out=depth)
    return np.float32(_DIP_GAIN) ** depth


def _limited(blocks: Iterator[Samples]) -> Iterator[Samples]:
    """Turns the sound down smoothly around each peak that would pass the ceiling."""
    reach, empty = 2 * _LIMITER_SAMPLES, np.zeros((2, 0), np.float32)
    before, block = empty, next(blocks, empty)
    for after in chain(blocks, [empty]):
        peaks = np.abs(np.concatenate([before, block, after[:, :reach]], axis=1)).max(axis=0)
        limited_block = block
        if peaks.max(initial=0) > _CEILING:
            # No mean of these minimums is above the gain that the peak in their middle needs.
            gains = scipy.ndimage.minimum_filter1d(
                _CEILING / np.maximum(peaks, _CEILING), reach + 1
            )
            gains = scipy.ndimage.uniform_filter1d(gains, reach + 1)
            limited_block = block * gains[before.shape[1] :][: block.shape[1]]
        if block.size:
            yield limited_block
        before, block = block[:, -reach:], after


def _to_samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)
