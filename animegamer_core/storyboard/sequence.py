"""The shots of a story with their picked takes, read a turn at a time for an export."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from pathlib import Path

from PIL import Image

from ..errors import AnimeGamerError, quoted
from ..files import digest
from ..media.frame_rates import exact_rate
from ..media.takes import STILL_SECONDS, TakeInfo, probe_take, sample_frames
from ..script.instruction import instruction_summary
from ..script.numbering import shot_labels, shot_numbers
from ..script.shot import Shot
from ..story.reply import with_reply_dialogue
from ..story.shot_takes import TakeIndex
from ..story.sounds import read_sounds
from ..story.stat_changes import stat_changes
from ..story.stats import DEFAULT_CHARACTER_NAME, STAT_NAMES, Stats, StatValues
from ..story.story import Story
from ..story.turn import Turn, turn_id
from .listed_shots import ListedShot, listed_shots, played_shots
from .sound.timing import ShotAudio, SpokenLine, Voices

ExportProgress = Callable[[int, int], None]  # is given the turns done, and the total

_BLANK_TAKE = TakeInfo(768, 512, STILL_SECONDS, frames=1)  # for a turn with no clip
_OVERRUN_TOLERANCE = 0.02  # seconds
_BLANK_COLOUR = "#2b2b33"


@dataclass(frozen=True)
class SequenceEntry:
    """One turn as an export shows it: its picked take, its label and its time on screen."""

    turn: Turn  # with the shot's picked take as its own, whatever stage that is from
    video: Path | None
    number: str  # the shot's number in its scene
    label: str  # the number as people see it, which may have the scene before it
    stat_changes: StatValues = field(default_factory=dict)
    audio: ShotAudio = field(default_factory=ShotAudio)

    @cached_property
    def take_info(self) -> TakeInfo:
        return probe_take(self.video) if self.video else _BLANK_TAKE

    @property
    def seconds(self) -> float:
        if self.turn.shot.duration:
            return self.turn.shot.duration
        is_still = self.take_info.frames == 1
        return max(STILL_SECONDS if is_still else self.take_info.seconds, self.audio.roomy_seconds)

    @property
    def is_too_short(self) -> bool:
        """Whether its speech or its sound runs on past the cut."""
        return self.audio.least_seconds > self.seconds + _OVERRUN_TOLERANCE

    @property
    def summary(self) -> str:
        return instruction_summary(self.turn.instruction)

    @property
    def stats(self) -> list[tuple[str, int, int]]:
        """The lead character's stats, each with its value and how far this turn moved it."""
        if self.turn.changes is None:
            return []
        values = self.turn.stats.of_lead
        return [(name, values[name], self.stat_changes.get(name, 0)) for name in STAT_NAMES]

    def pictures(self, times: list[float]) -> Iterator[Image.Image]:
        """The frame at each time, in seconds. A frame that is held is the same object each time."""
        if self.video:
            return sample_frames(self.video, times)
        blank_picture = Image.new("RGB", (_BLANK_TAKE.width, _BLANK_TAKE.height), _BLANK_COLOUR)
        return (blank_picture for _ in times)

    def stills(self, *positions: float) -> Iterator[Image.Image]:
        """Frames from the part of the take that is used, 0 being its start and 1 its end."""
        used_seconds = min(self.seconds, self.take_info.seconds) - 1e-3
        return self.pictures([position * used_seconds for position in positions])


@dataclass(frozen=True)
class TimedEntry:
    """A shot at its place in the film. Times are in seconds from the film's start."""

    entry: SequenceEntry
    frame_count: int
    start: float
    end: float
    lines: tuple[tuple[float, SpokenLine], ...]  # each spoken line, after its start


class ShotSequence:
    def __init__(
        self, story: Story, progress: ExportProgress | None = None, voices: Voices | None = None
    ) -> None:
        self.voices, self._sounds = voices, read_sounds(story.store)
        self.story, self.title, self._progress = story, story.folder.name, progress
        self._take_index = TakeIndex(story.store)
        self._shots = self._exported_shots()
        self._numbers = shot_numbers([each.shot for each in self._shots])
        self._labels = shot_labels([each.shot for each in self._shots])
        if not self._shots:
            raise AnimeGamerError(
                f"The story {quoted(self.title)} has no turns yet, so there is nothing to export. "
                "Draw some shots first."
            )

    @property
    def shots(self) -> Sequence[ListedShot]:
        return self._shots

    def __len__(self) -> int:
        return len(self._shots)

    def __iter__(self) -> Iterator[SequenceEntry]:
        store = self.story.store
        rows = zip(self._shots, self._numbers, self._labels, strict=True)
        for index, (shot, number, label) in enumerate(rows):
            if self._progress:
                self._progress(index, len(self))
            turn = store.turn(shot.turn_id) if shot.turn_id else self._unplayed_turn(shot)
            turn = replace(turn, shot=with_reply_dialogue(turn.shot, turn.direction))
            if picked := self._take_index.takes_of(shot.key, turn).picked:
                turn = replace(turn, takes=(picked.take,), picked=0)
            video = store.path(turn.take.file) if turn.take else None
            audio = self._audio_of(shot.key, turn.shot)
            yield SequenceEntry(turn, video, number, label, stat_changes(self.story, turn), audio)

    def _audio_of(self, key: str, shot: Shot) -> ShotAudio:
        """A shot's own sound takes the place of its temporary voices."""
        if sound := self._sounds.of_shot(key, shot):
            return ShotAudio(sound.path(self.story.store), sound.seconds)
        if not (voices := self.voices):
            return ShotAudio()
        return ShotAudio(
            lines=voices.lines_of(shot), unspoken_seconds=voices.unspoken_seconds(shot)
        )

    def _exported_shots(self) -> Sequence[ListedShot]:
        """The branch. The latest one also has the listed shots whose takes came by another way."""
        played = played_shots(self.story)
        if not self.story.at_latest:
            return played
        last_turn = self.story.last_turn()
        branch_stage = last_turn and last_turn.take and last_turn.take.stage

        def has_other_take(shot: ListedShot) -> bool:
            record = self._take_index.shot_record(shot.key)
            return not shot.turn_id and bool(
                record.own_takes or record.turns.keys() - {branch_stage}
            )

        shots = listed_shots(self.story, played)
        if not any(map(has_other_take, shots)):
            return played
        last_index = max(n for n, shot in enumerate(shots) if shot.turn_id or has_other_take(shot))
        return shots[: last_index + 1]

    def _unplayed_turn(self, listed_shot: ListedShot) -> Turn:
        """Stands for a shot that the branch has no turn for."""
        shot, name = listed_shot.shot, DEFAULT_CHARACTER_NAME
        return Turn(
            id=turn_id(None, digest(listed_shot.key)),
            parent=None,
            shot=shot,
            instruction=shot.instruction,
            seed=shot.seed,
            stats=Stats({name: self.story.starting_stats}, name),
        )

    def with_frame_counts(self, fps: float) -> Iterator[tuple[SequenceEntry, int]]:
        """Each shot with its count of frames, rounded so that the errors don't add up."""
        return ((timed.entry, timed.frame_count) for timed in self.timed_entries(fps))

    def timed_entries(self, fps: float) -> Iterator[TimedEntry]:
        """The last shot is held until the last speech or shot's sound has ended."""
        rate = float(exact_rate(fps))
        total_seconds, total_frames, speech_end, sound_end = 0.0, 0, 0.0, 0.0
        for number, entry in enumerate(self, start=1):
            total_seconds += entry.seconds
            frame_count = max(round(total_seconds * rate) - total_frames, 1)
            start = total_frames / rate
            lines = entry.audio.placed_lines(start, start + frame_count / rate, speech_end)
            speech_end = max([speech_end, *(time + line.seconds for time, line in lines)])
            sound_end = max(sound_end, speech_end, start + entry.audio.file_seconds)
            if number == len(self):
                frame_count = max(frame_count, ceil(sound_end * rate - 1e-3) - total_frames)
            total_frames += frame_count
            yield TimedEntry(entry, frame_count, start, total_frames / rate, lines)
