"""Carries out a plan, one turn at a time. The caller draws the turns that need it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..errors import AnimeGamerError, listed, quoted
from ..media.repainting import Repainting
from ..sampling.qualities import FAST_QUALITY
from ..script.ids import derived_seed
from ..script.numbering import shot_labels
from ..script.shot import Script
from .known_shots import assign_shot_ids, save_shot_ids
from .picks import match_picks
from .redrawing import mismatch_remarks
from .reuse import PlannedTurn, Renderer, RunRequest, plan_run
from .shot_takes import TakeIndex, index_latest_branch, index_turns, pick_drawn_take, shot_keys
from .sounds import StorySounds, forget_wired_sounds, read_sounds
from .stills import still_to_repaint
from .story import LATEST, CurrentShot, Story
from .turn import turn_number


@dataclass(frozen=True)
class Run:
    request: RunRequest
    plan: tuple[PlannedTurn, ...]
    start: Story  # the story as it stands before the script's first shot
    shots: Script  # those that the story will have, the ones before the script included
    skipped_shot_count: int = 0  # how many of the script's shots come before one drawn alone
    masked_still: Path | None = None  # if set, that one shot's still is repainted instead

    @classmethod
    def begin(
        cls,
        story: Story,
        script: Script,
        seed: int,
        renderer: Renderer,
        retake: str = "",
        final: str = "",
        only: int | None = None,
    ) -> "Run":
        """Plans a run. `retake` and `final` list turn numbers, such as '2, 5-7'.

        `only` is the number of one turn to draw alone, as if no shot of the script came before it.
        """
        if not script:  # It had only questions, which leave the story's folder as it is.
            return cls(
                RunRequest((), seed, renderer), (), story, tuple(t.shot for t in story.turns())
            )
        request = RunRequest(assign_shot_ids(story, script), seed, renderer)
        save_shot_ids(story, script, request.script)
        index_latest_branch(story.store)
        head = story.head
        if story.at_latest:
            head = _resumed_head(story, request, may_be_finished=bool((retake + final).strip()))
        first_number, last_number = turn_number(head) + 1, turn_number(head) + len(script)
        retake_turn_numbers, final_turn_numbers = (
            parse_turn_numbers(text, first_number, last_number) for text in (retake, final)
        )
        request = replace(
            request, retake_turn_numbers=retake_turn_numbers, final_turn_numbers=final_turn_numbers
        )
        start = Story(story.folder, head, story.starting_stats, picks=story.picks)
        shots = (*(turn.shot for turn in start.turns()), *request.script)
        if only is None:
            return cls(request, tuple(plan_run(start, request)), start, shots)
        parse_turn_numbers(str(only), first_number, last_number)
        index, start = only - first_number, replace(start, joins_branch=False)
        request = replace(
            request,
            script=request.script[index : index + 1],
            skipped_shots=request.script[:index],
            retake_turn_numbers=frozenset([first_number] * (only in retake_turn_numbers)),
            final_turn_numbers=frozenset([first_number] * (only in final_turn_numbers)),
        )
        return cls(request, tuple(plan_run(start, request)), start, shots, index)

    @property
    def draws_fast(self) -> bool:
        return any(each.needs_drawing and each.quality == FAST_QUALITY for each in self.plan)

    @cached_property
    def labels(self) -> list[str]:
        """The label of each turn that the story will have, those before the script included."""
        labels, first_index = shot_labels(self.shots), turn_number(self.start.head)
        return (
            labels[:first_index] + labels[first_index + self.skipped_shot_count :][: len(self.plan)]
        )

    @cached_property
    def _shot_keys(self) -> list[str]:
        """The key of each planned turn's shot."""
        return shot_keys(self.shots)[turn_number(self.start.head) + self.skipped_shot_count :]

    @cached_property
    def _sounds(self) -> StorySounds:
        return read_sounds(self.start.store)

    @property
    def remarks(self) -> tuple[str, ...]:
        labels = self.labels[turn_number(self.start.head) :]
        labelled_plan = list(zip(labels, self.plan, strict=True))
        return (
            *mismatch_remarks((label, planned.mismatch) for label, planned in labelled_plan),
            *self._kept_pick_remarks(labels),
            *damage_remarks(label for label, planned in labelled_plan if planned.damaged),
        )

    def _kept_pick_remarks(self, labels: Sequence[str]) -> Iterator[str]:
        """Names the shots where the story has the workflow's take, and has picked another."""
        workflow_picks = match_picks(self.request.script, self.start.picks)
        differing_labels = [
            label
            for label, planned, pick in zip(labels, self.plan, workflow_picks, strict=True)
            if pick and (turn := planned.source) and turn.take and not planned.needs_drawing
            if pick.is_among(turn.takes) and not pick.is_among([turn.take])
        ]
        if differing_labels:
            yield (
                f"The workflow picks another take of shot {listed(differing_labels)} than this "
                "story does. The story's pick was kept. Both takes are in the Play panel."
            )

    def advance(self, story: Story, index: int) -> Story:
        """The story after shot `index` if that needs no node to run, or else ready to play it."""
        planned, store, key = self.plan[index], story.store, self._shot_keys[index]
        if self.masked_still:
            return self._ready_to_repaint(story, planned, key, self.masked_still)
        source, quality = planned.source, self.request.renderer.quality
        if source and planned.state == "copied":
            shot = planned.shot if planned.locked else replace(planned.shot, lock=None)
            story.copy_turn(source, planned.id, shot)
        if source and planned.state == "saved":
            store.annotate(planned.id, planned.shot)
        if source and source.takes and planned.take_index is not None:
            same_quality = planned.locked or source.quality == quality
            if source.picked != planned.take_index or not same_quality:
                store.pick(source.id, planned.take_index, quality)
            index_turns(store, {key: replace(source, picked=planned.take_index)})
            if not story.joins_branch:
                pick_drawn_take(store, key, source.id)
        is_saved = planned.state != "to_run" and not planned.needs_drawing
        if not planned.needs_drawing and self._sounds.has_wired(store, key, planned.sound_key):
            planned = replace(planned, sound_key="")
        if is_saved and not planned.sound_key:
            return replace(story, head=planned.id)
        return self._ready_to_play(story, planned, key, records_only_sound=is_saved)

    def finish(self, story: Story) -> Story:
        """Leaves the story at the run's last turn. A shot that was drawn alone moves nothing."""
        if not self.plan:
            return story
        if not story.joins_branch:
            return Story.open(story.folder, LATEST, story.starting_stats)
        unwired_keys = [
            k for k, p in zip(self._shot_keys, self.plan, strict=True) if not p.sound_key
        ]
        forget_wired_sounds(story.store, unwired_keys, self.request.renderer.stage)
        if story.head:
            story.store.leave_at(story.head)
        return story

    def _shots_before(self, planned: PlannedTurn) -> Script:
        return self.shots[: turn_number(planned.id) - 1 + self.skipped_shot_count]

    def _ready_to_repaint(
        self, story: Story, planned: PlannedTurn, key: str, masked_still: Path
    ) -> Story:
        still, own_takes = (
            still_to_repaint(story.store, key),
            TakeIndex(story.store).shot_record(key).own_takes,
        )
        current = CurrentShot(
            shot=planned.shot,
            shot_key=key,
            turn_id=planned.id,
            origin_turn_id=None,
            cache_keys=planned.cache_keys,
            seed=planned.seed,
            take_seed=derived_seed(planned.seed, "repaint", len(own_takes)),
            quality=planned.quality,
            loop_quality=planned.quality,
            stage="still",
            needs_drawing=True,
            renderer_changed_since_lock=False,
            takes_read=(),
            next_head=story.head,
            earlier_shots=self._shots_before(planned),
            repainting=Repainting.of(story.store.path(still.file), masked_still),
        )
        return replace(story, current=current)

    def _ready_to_play(
        self, story: Story, planned: PlannedTurn, shot_key: str, records_only_sound: bool
    ) -> Story:
        renderer, source, recorded_id = self.request.renderer, planned.source, planned.id
        if source and planned.locked:
            # A locked turn is drawn with its old history, so that the new take shows the same.
            turn_with_takes = story.store.turn(source.takes_turn_id)
            story, recorded_id = replace(story, head=turn_with_takes.parent), turn_with_takes.id
        watched_numbers = list(renderer.watched_turns)
        if planned.shot.continuation_cells:
            watched_numbers.append(-1)
        watched_turns = map(story.turn_at, dict.fromkeys(watched_numbers))
        watched_takes = (story.picked_take(turn) for turn in watched_turns if turn)
        is_retake = turn_number(planned.id) in self.request.retake_turn_numbers
        current = CurrentShot(
            shot=planned.shot,
            shot_key=shot_key,
            turn_id=recorded_id,
            origin_turn_id=source.takes_turn_id
            if source and source.takes_turn_id != recorded_id
            else None,
            cache_keys=planned.cache_keys,
            seed=planned.seed,
            take_seed=planned.take_seed,
            quality=planned.quality,
            loop_quality=renderer.quality,
            fast_lora=self.request.fast_lora,
            stage=renderer.stage,
            needs_drawing=planned.needs_drawing,
            renderer_changed_since_lock=planned.renderer_changed_since_lock,
            takes_read=tuple(take.file for take in watched_takes if take),
            next_head=planned.id,
            earlier_shots=self._shots_before(planned),
            mismatch=planned.mismatch,
            still=planned.still,
            is_asked_for=is_retake or not story.joins_branch,
            sound_key=planned.sound_key,
            records_only_sound=records_only_sound,
        )
        first_take = None if story.store.has(planned.id) else planned.first_take
        if first_take and first_take.seed is not None:
            current = replace(
                current, take_seed=first_take.seed, quality=first_take.quality, precedes_pick=True
            )
        return replace(story, current=current)


def damage_remarks(labels: Iterable[str]) -> tuple[str, ...]:
    if not (label_list := listed(labels)):
        return ()
    return (f"The take of shot {label_list} was missing or damaged, so it was drawn again.",)


def _resumed_head(story: Story, request: RunRequest, may_be_finished: bool) -> str | None:
    """The turn before this script if the story ends part-way through it, or else the head."""
    script = request.script
    recent_turns = story.turns(last=len(script) if may_be_finished else len(script) - 1)
    for index, first_turn in enumerate(recent_turns):
        if first_turn.shot.instruction == script[0].instruction:
            turn_ids = [turn.id for turn in recent_turns[index:]]
            start = Story(story.folder, first_turn.parent, story.starting_stats)
            plan = plan_run(start, replace(request, script=script[: len(turn_ids)]))
            if [planned.id for planned in plan] == turn_ids:
                return first_turn.parent
    return story.head


def parse_turn_numbers(text: str, lowest: int, highest: int) -> frozenset[int]:
    """Reads a list of numbers and ranges, such as '2, 5-7'."""
    numbers: set[int] = set()
    text = re.sub(r" ?[-–] ?", "-", " ".join(text.split()))
    for item in re.findall(r"[^,，;\s]+", text):
        match = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", item)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not lowest <= first <= last <= highest:
            raise AnimeGamerError(
                f"'retake' or 'final' asks for {quoted(item)}, but this script plays only turns "
                f"{lowest} to {highest}. Write turn numbers like '2, 5-7' there, or leave it "
                "empty."
            )
        numbers.update(range(first, last + 1))
    return frozenset(numbers)
