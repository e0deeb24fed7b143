"""Works out how to draw the picks that came with a workflow, and names those that can't be."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ..errors import listed
from ..sampling.qualities import FAST_QUALITY, PRESETS
from ..script.shot import Script
from .history import EarlierTurn, History
from .picks import Pick, TakeSettings, match_picks
from .story import Story
from .turn import FINAL_QUALITY, Mismatch, TurnCacheKeys

_QUALITIES = frozenset((*PRESETS, FINAL_QUALITY))
_REASONS: dict[Mismatch, str] = {
    "recorded": "played live, or recorded outside the story's loop",
    "settings": "drawn with other settings or models, or after other shots",
    "earlier take": "drawn from an earlier take that is no longer picked",
    "lock": "locked in a story that is not on this computer",
}


@dataclass(frozen=True)
class Redraw:
    """The closest that this loop can come to a picked take which the story lacks."""

    seed: int
    quality: str
    mismatch: Mismatch  # why the result will not be that take; empty if it will be
    first_take: TakeSettings | None = None


class WorkflowPickPlanner:
    """Follows a plan shot by shot, with the history that the picks' own story had."""

    def __init__(
        self,
        story: Story,
        script: Script,
        quality: str,
        history_depends_on_take: bool,
        fast_lora: str,
    ) -> None:
        self._fast_lora = fast_lora
        self._store, self._script, self._quality = story.store, script, quality
        self._history_depends_on_take = history_depends_on_take
        earlier_shots = [turn.shot for turn in story.turns()] if story.picks else []
        self._picks = match_picks([*earlier_shots, *script], story.picks)[len(earlier_shots) :]
        self._history = History.of(story) if story.picks else History()
        self._keys_in_own_story: TurnCacheKeys | None = None

    def redraw(
        self, index: int, seed: int, cache_keys_for_history: Callable[[History], TurnCacheKeys]
    ) -> Redraw | None:
        """How to draw the pick of the shot at `index`; None if there is none to draw."""
        pick, self._keys_in_own_story = self._picks[index], None
        if not pick or pick.is_in(self._store):
            return None
        is_locked = bool(self._script[index].lock)
        if pick.take.seed is not None and pick.shot_seed != seed and not is_locked:
            return None  # A new seed asks for a new picture.
        cache_keys = self._keys_in_own_story = cache_keys_for_history(self._history)
        if pick.take.seed is None:
            return Redraw(seed, self._quality, "recorded")
        quality = self._quality_for(pick.take, is_locked or pick.loop_quality == self._quality)
        is_same_turn = pick.shot_seed == seed and pick.take_cache_key in ("", cache_keys.take)
        if is_same_turn and pick.migrated:
            self._keys_in_own_story = TurnCacheKeys(pick.turn_id, pick.turn_id, pick.turn_id)
        is_same_take = is_same_turn and quality == pick.take.quality
        is_same_take &= pick.take.fast_lora in ("", self._fast_lora)
        mismatch = pick.mismatch or ("" if is_same_take else "settings")
        first_take = self._first_take(pick) if is_same_turn else None
        return Redraw(pick.take.seed, quality, mismatch, first_take)

    def follow(self, turn: EarlierTurn, mismatch: Mismatch) -> None:
        """Adds the turn just planned. Whatever reads a take that differs will differ too."""
        cache_keys = self._keys_in_own_story or turn.cache_keys
        if mismatch:
            memory_key = mismatch if self._history_depends_on_take else cache_keys.memory
            cache_keys = replace(cache_keys, take=mismatch, memory=memory_key)
        self._history.add(replace(turn, cache_keys=cache_keys))

    def _first_take(self, pick: Pick) -> TakeSettings | None:
        """Later turns remember a turn's first take, so that one has to be drawn as well."""
        take = pick.first_take
        if not (self._history_depends_on_take and take and take != pick.take):
            return None
        return replace(take, quality=self._quality_for(take, keeps_quality=True))

    def _quality_for(self, take: TakeSettings, keeps_quality: bool) -> str:
        qualities = _QUALITIES | {FAST_QUALITY} if self._fast_lora else _QUALITIES
        can_choose = qualities.issuperset((take.quality, self._quality))
        return take.quality if keeps_quality and can_choose else self._quality


def mismatch_remarks(mismatches: Iterable[tuple[str, Mismatch]]) -> tuple[str, ...]:
    """Names the shots whose picked takes can't be drawn here, given each shot's label."""
    pairs, remarks = list(mismatches), []
    for kind, reason in _REASONS.items():
        labels = [label for label, mismatch in pairs if mismatch == kind]
        if len(labels) == 1:
            subject, pronoun = f"take of shot {labels[0]} was", "it"
        else:
            subject, pronoun = f"takes of shots {listed(labels, len(labels))} were", "them"
        if labels:
            remarks.append(
                f"The picked {subject} {reason}, so this workflow can't draw {pronoun} again. To "
                f"get {pronoun}, ask whoever made the story to export it as a .zip."
            )
    return tuple(remarks)
