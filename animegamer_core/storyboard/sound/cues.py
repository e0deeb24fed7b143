"""Lists every sound of a film at its time, for the mix, an editor's timeline and subtitles."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...errors import AnimeGamerError, listed, quoted
from ...media.audio import take_sound_start
from ...media.takes import is_still
from ...script.sound_cells import sound_files
from ...script.spoken_words import spoken_words
from ..sequence import ShotSequence, TimedEntry
from .timing import estimated_seconds


@dataclass(frozen=True, slots=True)
class SoundCue:
    kind: Literal["take", "shot", "speech"]
    path: Path
    start: float  # in seconds from the film's start
    seconds: float
    speaker: str = ""
    text: str = ""  # the dialogue that it holds, or for a take may hold
    label: str = ""  # of its shot
    source_start: float | None = None  # the time in the file; None is where its sound begins

    @property
    def end(self) -> float:
        return self.start + self.seconds


@dataclass(frozen=True, slots=True)
class SpeechTime:
    start: float  # in seconds from the film's start
    end: float
    speaker: str
    text: str  # without stage directions
    off_screen: bool
    label: str  # of its shot


def cues_of(timed: TimedEntry) -> Iterator[SoundCue]:
    entry, audio = timed.entry, timed.entry.audio
    label = entry.label
    words = " ".join(filter(None, (spoken_words(each.text) for each in entry.turn.shot.speeches)))
    if entry.video and not is_still(entry.video):
        seconds = min(timed.end - timed.start, entry.take_info.seconds)
        if (source_start := take_sound_start(entry.video)) is not None:
            yield SoundCue(
                "take", entry.video, timed.start, seconds, "", words, label, source_start
            )
    if audio.file:
        if not audio.file.is_file():
            raise AnimeGamerError(
                f"The sound of shot {label} is missing from the story ({audio.file}). Play the "
                "story again, or add the sound again."
            )
        yield SoundCue("shot", audio.file, timed.start, audio.file_seconds, "", words, label)
    for start, line in timed.lines:
        speaker, text = line.speech.speaker, spoken_words(line.speech.text)
        yield SoundCue("speech", line.path, start, line.seconds, speaker, text, label)


def speech_times(sequence: ShotSequence, fps: float) -> list[SpeechTime]:
    """Each line of dialogue. One that no voice has spoken gets a share of its shot."""
    return [time for timed in sequence.timed_entries(fps) for time in _speech_times_of(timed)]


def _speech_times_of(timed: TimedEntry) -> list[SpeechTime]:
    speeches = [each for each in timed.entry.turn.shot.speeches if spoken_words(each.text)]
    lengths = [estimated_seconds(speech) for speech in speeches]
    seconds = timed.end - timed.start
    scale = min(seconds, max(sum(lengths), timed.entry.audio.file_seconds)) / (sum(lengths) or 1)
    spoken_lines, end, times = list(timed.lines), timed.start, []
    for speech, length in zip(speeches, lengths, strict=True):
        start, end = end, end + length * scale
        if spoken_lines and spoken_lines[0][1].speech == speech:
            start, line = spoken_lines.pop(0)
            end = start + line.seconds
        text, label = spoken_words(speech.text), timed.entry.label
        times.append(SpeechTime(start, end, speech.speaker, text, speech.off_screen, label))
    return sorted(times, key=lambda time: time.start)


def sound_remarks(sequence: ShotSequence) -> list[str]:
    """Names the unspoken lines, the shots too short for their sound, and the missing files."""
    short_shots, missing_names = [], []
    for entry in sequence:
        if entry.is_too_short:
            needed = entry.audio.least_seconds
            short_shots.append(f"{entry.label} ({entry.seconds:g} s, needs {needed + 0.05:.1f} s)")
        if not entry.audio.file:
            missing_names += sound_files(entry.turn.shot)[:1]
    remarks = list(sequence.voices.remarks) if sequence.voices else []
    if short_shots:
        remarks.append(
            "These shots are too short for their speech or sound, which runs on past the cut: "
            f"{listed(short_shots, 50)}. Lengthen them, or clear their durations so that they fit "
            "the sound."
        )
    if missing_names:
        remarks.append(
            f"The story lacks these sound files: {listed(map(quoted, missing_names))}. Put them "
            "beside the script, or in ComfyUI's input folder, and play the story again."
        )
    return remarks
