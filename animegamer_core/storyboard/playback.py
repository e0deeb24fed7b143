"""Describes a board's animatic for a player, with the timing that an exported film would have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

from ..story.reply import with_reply_dialogue
from ..story.story import Story
from .board import Card
from .camera_moves import camera_move
from .framing import camera_view
from .listed_shots import ListedShot
from .running_times import shown_seconds
from .sequence import SequenceEntry, ShotSequence, TimedEntry
from .sound.timing import Voices
from .transitions import Transition, shot_transitions

VIEWS_PER_SECOND = 12


class BoardSequence(ShotSequence):
    """Every card as it stands, so that an edit is seen before its shot is drawn again."""

    def __init__(self, story: Story, cards: Sequence[Card], voices: Voices | None = None) -> None:
        self._cards = cards
        super().__init__(story, voices=voices)

    def __iter__(self) -> Iterator[SequenceEntry]:
        store = self.story.store
        rows = zip(self._cards, self._shots, self._numbers, self._labels, strict=True)
        for card, shot, number, label in rows:
            picked = card.takes.picked
            takes = (picked.take,) if picked and store.is_intact(picked.take) else ()
            turn = replace(self._unplayed_turn(shot), takes=takes)
            video = store.path(takes[0].file) if takes else None
            audio = self._audio_of(card.key, shot.shot)
            yield SequenceEntry(turn, video, number, label, audio=audio)

    def _exported_shots(self) -> Sequence[ListedShot]:
        return [
            ListedShot(card.key, with_reply_dialogue(card.shot, card.direction), None)
            for card in self._cards
        ]


@dataclass(frozen=True)
class TransitionSpan:
    kind: str
    start: float
    end: float
    colour: str
    direction: str


@dataclass(frozen=True)
class PlaybackShot:
    """Times are in seconds from the film's start."""

    id: str
    label: str
    start: float
    end: float
    seconds: float  # its duration as the artist gave it, not rounded to frames
    take: str | None  # its file's name
    views: list[tuple[float, float, float]]  # the left, top and side of what the camera sees
    join: TransitionSpan | None  # a dissolve or a wipe, which lies across the cut before this shot
    fade_in: TransitionSpan | None
    fade_out: TransitionSpan | None
    is_too_short: bool  # for its speech or its sound


def playback_shots(sequence: ShotSequence, fps: float) -> Iterator[PlaybackShot]:
    """`fps` is the exact rate."""

    def span(transition: Transition, start: float, end: float) -> TransitionSpan | None:
        kind, colour, direction = transition.kind, transition.colour, transition.direction
        return TransitionSpan(kind, start, end, colour, direction) if end > start else None

    timed_shots = list(sequence.timed_entries(fps))
    transitions = shot_transitions([(t.entry.turn.shot, t.frame_count) for t in timed_shots], fps)
    lead_in_frames = 0
    for timed, shot_transition in zip(timed_shots, transitions, strict=True):
        entry, entering, leaving = timed.entry, shot_transition.entering, shot_transition.leaving
        entered = timed.start + entering.frames / fps
        join = span(entering, timed.start - lead_in_frames / fps, entered)
        fade_out = span(leaving, timed.end - leaving.frames / fps, timed.end)
        lead_in_frames = leaving.frames
        yield PlaybackShot(
            entry.turn.shot.id,
            entry.label,
            timed.start,
            timed.end,
            shown_seconds(timed),
            entry.video.name if entry.video else None,
            _camera_views(timed, fps),
            join if entering.joins_shots else None,
            None if entering.joins_shots else span(entering, timed.start, entered),
            None if leaving.joins_shots else fade_out,
            entry.is_too_short,
        )


def _camera_views(timed: TimedEntry, fps: float) -> list[tuple[float, float, float]]:
    entry, seconds = timed.entry, (timed.frame_count - 1) / fps
    move = camera_move(entry.turn.shot.camera)
    if not (move and entry.video and entry.take_info.frames == 1):
        return []
    times = (n / VIEWS_PER_SECOND for n in range(ceil(seconds * VIEWS_PER_SECOND) + 1))
    boxes = (camera_view(move, time, seconds) for time in times)
    return [
        (round(left, 5), round(top, 5), round(right - left, 5)) for left, top, right, _ in boxes
    ]
