"""Plans a run: which shots have a take that can be kept, and which must be drawn.

The panel's forecast, the loop and the command line all follow the plan that is made here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, count
from typing import Literal, Protocol, runtime_checkable

from ..files import digest
from ..sampling.qualities import FAST_QUALITY
from ..sampling.seeds import opposite_seed
from ..script.ids import derived_seed, shot_seed, with_ids
from ..script.shot import Script, Shot
from .history import EarlierTurn, History
from .migration import Format1Fingerprint
from .picks import TakeSettings
from .redrawing import WorkflowPickPlanner
from .story import Story
from .turn import FINAL_QUALITY, Mismatch, Stage, Take, Turn, TurnCacheKeys, turn_id


class Renderer(Protocol):
    """What turns shots into takes: the nodes inside a loop, or a world on the command line."""

    @property
    def quality(self) -> str:
        """The quality of new takes. A change of quality adds a take to the same turn."""

    @property
    def stage(self) -> Stage:
        """The stage of new takes. One that moves is a clip, even if this says 'still'."""

    @property
    def saved_outputs(self) -> frozenset[str]:
        """Which of 'take' and 'representation' the renderer saves with each turn."""

    @property
    def watched_turns(self) -> tuple[int, ...]:
        """The numbers of the turns whose picked takes are read. The previous turn is -1."""

    @property
    def history_depends_on_take(self) -> bool:
        """Whether what later turns remember of a turn depends on which take was drawn first."""

    @property
    def format_1(self) -> Format1Fingerprint: ...

    def cache_keys(self, shot: Shot, seed: int, index: int, history: History) -> TurnCacheKeys:
        """Hashes what the renderer would receive for the shot at `index` in the script."""


@runtime_checkable
class StillAnimator(Protocol):
    """A renderer that may start from `History.still_of` each shot."""

    @property
    def animates_stills(self) -> bool: ...


@runtime_checkable
class SoundRenderer(Protocol):
    """A renderer that may also make a sound for each shot, apart from its take."""

    def sound_key(self, shot: Shot, seed: int, index: int, history: History) -> str:
        """Hashes what the sound would be made from. It is empty if there is no sound."""


@runtime_checkable
class WorldRenderer(Protocol):
    """A renderer that may draw with a world's own decoder."""

    @property
    def fast_lora(self) -> str:
        """The hash of the LoRA that draws the fast quality. It is empty if there is none."""

    @property
    def takes_opposite_seeds(self) -> bool:
        """Whether the decoder gets the seed, and nothing does that such a large one could upset."""


@dataclass(frozen=True)
class RunRequest:
    script: Script  # every shot has its id
    seed: int
    renderer: Renderer
    retake_turn_numbers: frozenset[int] = frozenset()  # the numbers of the turns to draw again
    final_turn_numbers: frozenset[int] = (
        frozenset()
    )  # the numbers of the turns to draw at final quality
    skipped_shots: Script = ()  # those before a shot that is drawn alone

    @property
    def animates_stills(self) -> bool:
        return isinstance(self.renderer, StillAnimator) and self.renderer.animates_stills

    @cached_property
    def fast_lora(self) -> str:
        return self.renderer.fast_lora if isinstance(self.renderer, WorldRenderer) else ""

    def fast_lora_for(self, quality: str) -> str:
        return self.fast_lora if quality == FAST_QUALITY else ""


@dataclass(frozen=True, kw_only=True)
class PlannedTurn:
    shot: Shot
    id: str
    seed: int
    cache_keys: TurnCacheKeys  # hashes of what the renderer would receive now
    source: Turn | None = None  # the saved turn whose takes this turn reuses
    # Whether the turn is in the story, is to be copied from `source`, or needs its nodes to run.
    state: Literal["saved", "copied", "to_run"] = "to_run"
    locked: bool = False
    take_index: int | None = None  # the saved take to pick; None if one has to be drawn
    take_seed: int
    quality: str
    stage: Stage  # the renderer's
    still: Take | None = None  # the shot's own picture, if the renderer animates that
    renderer_changed_since_lock: bool = False  # if so, a new take won't match its turn's cache keys
    damaged: bool = False  # whether its picked take is missing, or can't be decoded
    mismatch: Mismatch = ""  # why its take is not the one that the workflow's author picked
    first_take: TakeSettings | None = None  # a take to draw before this one
    sound_key: str = ""  # empty unless the renderer makes a sound too

    @property
    def needs_drawing(self) -> bool:
        return self.take_index is None

    @property
    def out_of_date(self) -> bool:
        """Whether only a lock keeps the turn from being drawn again."""
        if not (self.locked and self.source):
            return False
        saved_keys = self.source.keys
        return (
            saved_keys.take != self.cache_keys.take
            if saved_keys
            else self.id != self.source.takes_turn_id
        )


def plan_run(story: Story, request: RunRequest) -> list[PlannedTurn]:
    """Plans a turn for each shot. `story` ends just before the script's first shot."""
    planner = _Planner(story, request)
    return [planner.plan_next(index) for index in range(len(request.script))]


class _Planner:
    def __init__(self, story: Story, request: RunRequest) -> None:
        self._story, self._store, self._request = story, story.store, request
        self._renderer, self._parent_id = request.renderer, story.head
        self._sound_renderer = self._renderer if isinstance(self._renderer, SoundRenderer) else None
        self._history = History.of(story)
        self._history.shots += request.skipped_shots
        self._catalogue = self._store.catalogue()
        self._pick_planner = WorkflowPickPlanner(
            story,
            request.script,
            self._renderer.quality,
            self._renderer.history_depends_on_take,
            request.fast_lora,
        )

    def plan_next(self, index: int) -> PlannedTurn:
        shot = self._request.script[index]
        seed = shot_seed(shot, self._request.seed)
        cache_keys = self._turn_keys(shot, index, self._history)
        self._adopt_format_1(index, cache_keys)
        planned = PlannedTurn(
            shot=shot,
            id=turn_id(self._parent_id, digest(self._parent_id, vars(cache_keys))),
            seed=seed,
            cache_keys=cache_keys,
            take_seed=seed,
            quality=self._renderer.quality,
            stage=self._renderer.stage,
            still=self._history.still_of(shot) if self._request.animates_stills else None,
        )
        if self._sound_renderer:
            sound_key = self._sound_renderer.sound_key(shot, seed, index, self._history)
            planned = replace(planned, sound_key=sound_key)
        if locked_turn := self._locked_turn(shot, cache_keys):
            planned = self._with_take(self._with_locked_source(planned, locked_turn))
        else:
            planned = self._with_take(self._with_closest_source(planned))
        planned = self._with_workflow_pick(planned, index)
        if locked_turn and planned.needs_drawing:
            planned = replace(
                planned, renderer_changed_since_lock=self._renderer_changed(locked_turn, index)
            )
        if source := planned.source:
            played_keys = cache_keys if planned.state == "to_run" else source.keys
            self._history.add_saved(replace(source, shot=shot, keys=played_keys), self._store)
        else:
            self._history.add(EarlierTurn(shot, cache_keys, self._renderer.saved_outputs))
        self._pick_planner.follow(self._history.turns[-1], planned.mismatch)
        self._parent_id = planned.id
        return planned

    def _locked_turn(self, shot: Shot, cache_keys: TurnCacheKeys) -> Turn | None:
        """A lock keeps a take from being drawn again, not the shot from reaching another stage."""
        turn = self._store.locked_turn(shot)
        if not (turn and turn.take) or turn.take.is_of_stage(self._renderer.stage):
            return turn
        return turn if turn.keys and turn.keys.take == cache_keys.take else None

    def _turn_keys(self, shot: Shot, index: int, history: History) -> TurnCacheKeys:
        seed = shot_seed(self._request.script[index], self._request.seed)
        cache_keys = self._renderer.cache_keys(shot, seed, index, history)
        starting_stats_key = self._story.starting_key(shot)
        # A script that is added to a story twice has takes of its own each time.
        take_key = digest(shot.id, history.shot_counts[shot.id], cache_keys.take)
        return replace(cache_keys, take=take_key, starting_stats=starting_stats_key)

    def _with_locked_source(self, planned: PlannedTurn, locked_turn: Turn) -> PlannedTurn:
        copy_id = turn_id(
            self._parent_id, digest(self._parent_id, self._story.starting_stats, locked_turn.id)
        )
        planned = replace(planned, id=copy_id, source=locked_turn, locked=True)
        if self._store.has(copy_id):
            return replace(planned, state="saved")
        locked_keys = locked_turn.keys or planned.cache_keys
        same_starting_stats = locked_keys.starting_stats == planned.cache_keys.starting_stats
        if locked_turn.parent == self._parent_id and same_starting_stats:
            return replace(planned, id=locked_turn.id, state="saved")
        return replace(planned, state="copied")

    def _renderer_changed(self, locked_turn: Turn, index: int) -> bool:
        """Whether a locked turn would have another key now, even with the history that it had."""
        turn_with_takes = self._store.turn(locked_turn.takes_turn_id)
        history = History.of(replace(self._story, head=turn_with_takes.parent))
        cache_keys = self._turn_keys(self._request.script[index], index, history)
        return turn_with_takes.keys is not None and turn_with_takes.keys.take != cache_keys.take

    def _with_closest_source(self, planned: PlannedTurn) -> PlannedTurn:
        """Sets as the source the most similar saved turn that has the same take key, if any."""
        cache_keys = planned.cache_keys
        entries = self._catalogue.with_take_key(cache_keys.take)
        if not entries:
            return planned
        for entry in entries:
            if (entry.parent, entry.cache_keys) == (self._parent_id, cache_keys):
                source = self._store.turn(entry.id)
                return replace(planned, id=source.id, source=source, state="saved")
        for entry in entries:
            saved = entry.cache_keys
            if saved and (saved.memory, saved.stats) == (cache_keys.memory, cache_keys.stats):
                return replace(planned, source=self._store.turn(entry.id), state="copied")
        return replace(planned, source=self._store.turn(entries[0].id), state="to_run")

    def _with_take(self, planned: PlannedTurn) -> PlannedTurn:
        request, turn, turn_number = self._request, planned.source, len(self._history) + 1
        if is_final := turn_number in request.final_turn_numbers:
            planned = replace(planned, quality=FINAL_QUALITY)
        if turn is None:
            return planned
        if turn_number in request.retake_turn_numbers:
            return replace(planned, take_seed=self._retake_seed(turn, planned.seed))
        take = turn.take
        if take and (planned.locked or not take.departs_from_keys):
            is_damaged = not self._store.is_intact(take)
            # The picked take's seed is always kept, and its quality until the loop's changes.
            keeps_quality = planned.locked or turn.quality == self._renderer.quality
            keeps_quality &= not is_final and (not is_damaged or take.quality == FINAL_QUALITY)
            planned = replace(
                planned,
                damaged=is_damaged,
                take_seed=planned.seed if take.seed is None else take.seed,
                quality=take.quality
                if keeps_quality and take.seed is not None
                else planned.quality,
            )
        if turn.representation and not self._store.path(turn.representation).is_file():
            return planned
        return replace(planned, take_index=self._reusable_take_index(turn, planned, is_final))

    def _retake_seed(self, turn: Turn, shot_seed: int) -> int:
        """The opposite of the picked take's seed comes first, since it draws the least alike."""
        seeds: Iterator[int] = (derived_seed(shot_seed, "take", n) for n in count(len(turn.takes)))
        renderer, picked_seed = self._renderer, turn.take.seed if turn.take else None
        can_oppose = isinstance(renderer, WorldRenderer) and renderer.takes_opposite_seeds
        if can_oppose and picked_seed is not None:
            seeds = chain([opposite_seed(picked_seed)], seeds)
        # A take that was drawn for a workflow's pick may have the next seed already.
        used_seeds = {take.seed for take in turn.takes}
        return next(seed for seed in seeds if seed not in used_seeds)

    def _with_workflow_pick(self, planned: PlannedTurn, index: int) -> PlannedTurn:
        """Plans the take that the workflow's picks describe, if the story doesn't have it."""
        shot, turn, turn_number = planned.shot, planned.source, len(self._history) + 1
        cache_keys_for_history = partial(self._turn_keys, shot, index)
        redraw = self._pick_planner.redraw(index, planned.seed, cache_keys_for_history)
        if turn and turn_number in self._request.retake_turn_numbers:
            return planned
        if not redraw:
            if turn and turn.takes and planned.take_index is not None:
                return replace(planned, mismatch=turn.takes[planned.take_index].mismatch)
            lacks_lock = shot.lock not in (None, planned.id) and not self._store.has(str(shot.lock))
            return replace(planned, mismatch="lock") if lacks_lock and not turn else planned
        quality = (
            FINAL_QUALITY if turn_number in self._request.final_turn_numbers else redraw.quality
        )
        planned = replace(planned, mismatch=redraw.mismatch)
        if not turn:
            return replace(
                planned, take_seed=redraw.seed, quality=quality, first_take=redraw.first_take
            )
        was_drawn = (redraw.seed, quality) in ((take.seed, take.quality) for take in turn.takes)
        if was_drawn or redraw.mismatch or not turn.takes:
            return planned
        return replace(
            planned, take_index=None, take_seed=redraw.seed, quality=quality, damaged=False
        )

    def _reusable_take_index(self, turn: Turn, planned: PlannedTurn, is_final: bool) -> int | None:
        if not turn.takes:  # its renderer records no pictures
            return 0
        for index in (turn.picked, *range(len(turn.takes))):
            take = turn.takes[index]
            is_hand_recorded = take.seed is None and not is_final
            is_requested = (take.seed, take.quality) == (planned.take_seed, planned.quality)
            is_eligible = planned.locked or not (
                take.departs_from_keys or self._is_stale(take, turn)
            )
            if (is_hand_recorded or is_requested) and is_eligible and self._store.is_intact(take):
                return index
        return None

    def _is_stale(self, take: Take, turn: Turn) -> bool:
        """Whether a fast take's LoRA has been replaced, and it wasn't picked over the new one's."""
        fast_lora = self._request.fast_lora
        is_preferred = take == turn.take and any(each.fast_lora == fast_lora for each in turn.takes)
        return bool(fast_lora) and take.fast_lora not in ("", fast_lora) and not is_preferred

    def _adopt_format_1(self, index: int, cache_keys: TurnCacheKeys) -> None:
        """Gives these keys to the turn of format 1 that this renderer drew for the shot, if any."""
        shot, history = self._request.script[index], self._history
        entries = self._catalogue.of_format_1(shot.instruction)
        for entry in sorted(entries, key=lambda entry: entry.parent != self._parent_id):
            if entry.seed != self._format_1_seeds[index]:
                continue
            # A turn from another place will do if it read no history, and nothing nearer is known.
            if entry.parent != self._parent_id and (
                self._catalogue.with_take_key(cache_keys.take)
                or cache_keys != self._turn_keys(shot, index, History())
            ):
                continue
            turn = self._store.turn(entry.id)
            shot_as_drawn = self._renderer.format_1.shot_as_drawn(shot, turn)
            has_same_keys = self._turn_keys(shot_as_drawn, index, history) == cache_keys
            if has_same_keys and self._renderer.format_1.matches(turn, self._story.starting_stats):
                self._store.annotate(turn.id, shot, cache_keys)
                self._catalogue.add_keys(entry, cache_keys)
                return

    @cached_property
    def _format_1_seeds(self) -> Sequence[int]:
        """Format 1 knew no ids, so every seed came from a shot's words and their occurrence."""
        script = with_ids([replace(shot, id="") for shot in self._request.script])
        return [shot_seed(shot, self._request.seed) for shot in script]
