"""A story as it stands at one turn. Recording gives a new value and leaves this one alone."""

from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path

from ..errors import AnimeGamerError, quoted
from ..files import digest
from ..media.repainting import Repainting
from ..sampling.qualities import FAST_QUALITY
from ..script.instruction import is_instruction, tidy_line
from ..script.recorded_shot import recorded_shot
from ..script.shot import Script, Shot
from .direction import DirectorDecision
from .life import apply_life_rules, parse_life
from .picks import Pick
from .reply import COMMAND_CELL, with_reply_dialogue
from .representation import ShotRepresentation, read_representation
from .shot_takes import TakeIndex, index_new_take, pick_drawn_take, shot_keys
from .stats import (
    DEFAULT_CHARACTER_NAME,
    StatChanges,
    StatEffect,
    StatRules,
    Stats,
    StatValues,
    initial_stats,
    update_stats,
)
from .store import DrawingDetails, NewTake, StoryStore
from .turn import Mismatch, Stage, Take, Turn, TurnCacheKeys, turn_id, turn_number

START, LATEST = "start", "latest"


@dataclass(frozen=True, kw_only=True)
class CurrentShot:
    """The shot that a loop is playing, and the turn and take that it will become."""

    shot: Shot
    shot_key: str  # what the shot's takes are filed under
    turn_id: str
    origin_turn_id: str | None  # the turn that lists its takes, if that is another
    cache_keys: TurnCacheKeys
    seed: int
    take_seed: int
    quality: str  # the quality of this take
    loop_quality: str
    fast_lora: str = ""  # the hash of the renderer's fast LoRA, if it has one
    stage: Stage
    needs_drawing: bool  # false if the shot has its take, and only its stats are worked out again
    renderer_changed_since_lock: bool
    takes_read: tuple[str, ...]  # the earlier takes that the loop looks at
    next_head: str | None  # the turn to go on from; for a locked shot, not the one that is recorded
    earlier_shots: Script = ()  # all before it in the story, whether or not they have been played
    mismatch: Mismatch = ""
    precedes_pick: bool = False  # true if the shot is played again after this, for its picked take
    still: Take | None = None  # the shot's own picture, if the renderer animates that
    is_asked_for: bool = False  # true if the artist asked for this very take, which picks it
    repainting: Repainting | None = None  # if set, what is drawn only goes into a still's mask
    sound_key: str = ""  # if set, the shot's sound is to be recorded, under this hash
    records_only_sound: bool = False  # true if the turn itself is saved already


@dataclass(frozen=True)
class Story:
    folder: Path
    head: str | None = None  # None before the first turn
    starting_stats: StatValues = field(default_factory=initial_stats)
    current: CurrentShot | None = None
    at_latest: bool = False  # opened to go on, rather than at a chosen turn
    picks: tuple[Pick, ...] = ()  # those that came with the workflow
    joins_branch: bool = True  # false while one shot is drawn alone, which adds to no branch

    @classmethod
    def open(cls, folder: Path, at: str = START, stats: StatValues | None = None) -> "Story":
        """Opens at 'start', 'latest', a turn's id, or a turn's number on the latest branch."""
        at = at.strip().casefold()
        head = _find_turn_id(StoryStore(folder), at)
        return cls(folder, head, stats or initial_stats(), at_latest=at == LATEST)

    @property
    def store(self) -> StoryStore:
        return StoryStore(self.folder)

    def turns(self, last: int | None = None) -> list[Turn]:
        return list(islice(self.store.lineage(self.head), last))[::-1]

    def last_turn(self) -> Turn | None:
        return next(self.store.lineage(self.head), None)

    def last_shot(self) -> Shot | None:
        """The shot that the next one takes its cast, place and time from, as it was played."""
        turn = self.last_turn()
        return replace(turn.shot, instruction=turn.instruction, scene="") if turn else None

    def turn_at(self, number: int) -> Turn | None:
        """The turn with this number on the branch. A negative number counts back: -1 is last."""
        steps_back = -number - 1 if number < 0 else turn_number(self.head) - number
        if steps_back < 0:
            return None
        return next(islice(self.store.lineage(self.head), steps_back, None), None)

    def picked_take(self, turn: Turn) -> Take | None:
        """The take that later shots go on from: the turn's, unless the artist picked their own."""
        index, (stem,) = TakeIndex(self.store), shot_keys([turn.shot])
        records = index.record.shots.items()
        if not any(record.own_picks and key.startswith(stem) for key, record in records):
            return turn.take  # the usual case, which needn't read the earlier turns
        shots = [each.shot for each in replace(self, head=turn.id).turns()]
        return index.takes_of(shot_keys(shots)[-1], turn).own_pick or turn.take

    def after_current(self) -> "Story":
        """The story to go on with, once the current shot is recorded."""
        if self.current and self.current.precedes_pick:
            return replace(self, head=self.store.turn(self.current.turn_id).parent, current=None)
        head = self.current.next_head if self.current else self.head
        return replace(self, head=head, current=None)

    def shot_cell(self, name: str) -> str:
        """A cell of the shot being played, or outside a loop, of the last turn's shot."""
        if self.current:
            return self.current.shot.cell(name)
        turn = self.last_turn()
        return with_reply_dialogue(turn.shot, turn.direction).cell(name) if turn else ""

    def history(self, length: int) -> list[tuple[Turn, ShotRepresentation]]:
        """The last turns that have a shot representation, oldest first."""
        store = self.store
        lineage = store.lineage(self.head)
        files = ((turn, turn.representation) for turn in lineage if turn.representation)
        newest_first = [
            (turn, read_representation(store.path(file))) for turn, file in islice(files, length)
        ]
        return newest_first[::-1]

    def saved_prediction(self, input_key: str) -> ShotRepresentation | None:
        """What the predictor gave for the same input when the current shot was played before."""
        if not self.current:
            return None
        for candidate_id in (self.current.turn_id, self.current.origin_turn_id or ""):
            turn = self.store.turn(candidate_id) if self.store.has(candidate_id) else None
            file = turn and (turn.predicted or turn.representation)
            if file and self.store.path(file).is_file():
                prediction = read_representation(self.store.path(file))
                if prediction.answer and prediction.answer.input_key == input_key:
                    return prediction
        return None

    def stats_after(self, effect: StatEffect, rules: StatRules) -> Stats:
        previous_stats = dict(self._unchanged_stats().owners)
        if DEFAULT_CHARACTER_NAME not in effect.cast:
            previous_stats.pop(DEFAULT_CHARACTER_NAME, None)
        stats = update_stats(previous_stats, self.starting_stats, effect, rules)
        stats = apply_life_rules(stats, previous_stats)
        starting_values = parse_life(rules.life).starting_values | self.starting_stats
        before = starting_values | previous_stats.get(stats.lead, {})
        moved = {name: value - before[name] for name, value in stats.of_lead.items()}
        return replace(stats, moved=moved)

    def record(
        self,
        instruction: str,
        *,
        video: Path | None = None,
        drawing: DrawingDetails | None = None,
        representation: ShotRepresentation | None = None,
        motion: int | None = None,
        effect: StatEffect | None = None,
        stats: Stats | None = None,
        direction: DirectorDecision | None = None,
        cells: dict[str, str] | None = None,
    ) -> "Story":
        """Saves the next turn. `cells` describe its shot if it is recorded outside a loop."""
        if motion is not None and not -5 <= motion <= 5:
            raise AnimeGamerError(
                f"The motion level is {motion}. Use 1 for nearly still, up to 5 for wild movement."
            )
        instruction = tidy_line(instruction)
        cells, drawing = cells or {}, drawing or DrawingDetails()
        if (
            representation
            and (shot := representation.sentence_shot)
            and not is_instruction(instruction)
        ):
            read_cells = {name: shot.cell(name) for name in ("action", "location", "time")}
            instruction, cells = shot.instruction, read_cells | shot.cells | cells
        cast = representation.cast if representation else ()
        implied_effect = effect or (StatEffect(StatChanges(), cast) if cast else None)
        stats = stats or self._stats_with(implied_effect, StatRules())
        changes = effect.changes if effect else None
        # Outside a loop a turn is known by its state, so another clip of it is another take.
        stat_values = {"owners": stats.owners, "lead": stats.lead}
        fingerprint = representation and representation.fingerprint
        state = fingerprint, motion, changes and asdict(changes), stat_values
        # Two commands may be drawn alike and still hand different things over.
        facts = map(asdict, direction.fact_changes if direction else ())
        key = digest(self.head, instruction, state, *sorted(cells.items()), *facts)
        turn = Turn(
            id=turn_id(self.head, key),
            parent=self.head,
            shot=recorded_shot(instruction, cells),
            instruction=instruction,
            motion=motion,
            changes=changes,
            stats=stats,
            direction=direction,
        )
        take = None
        if current := self.current:
            turn = replace(
                turn,
                id=current.turn_id,
                origin=current.origin_turn_id,
                keys=current.cache_keys,
                seed=current.seed,
                shot=replace(current.shot, lock=None),
                quality=current.loop_quality,
            )
            if video:
                take = NewTake(
                    video,
                    current.take_seed,
                    current.quality,
                    current.takes_read,
                    drawing,
                    current.renderer_changed_since_lock,
                    mismatch=current.mismatch,
                    stage=current.stage,
                    still=current.still.content_hash if current.still else "",
                    fast_lora=current.fast_lora if current.quality == FAST_QUALITY else "",
                )
        else:
            previous_turn = self.last_turn() if turn.shot.continuation_cells else None
            previous_take = previous_turn and self.picked_take(previous_turn)
            takes_read = (previous_take.file,) if previous_take else ()
            if video:
                take = NewTake(video, None, "", takes_read, drawing)
        head = self.store.save(turn, representation, take, self.joins_branch).id
        if current and take:
            index_new_take(self.store, current.shot_key, self.store.turn(head))
            if current.is_asked_for:
                pick_drawn_take(self.store, current.shot_key, head)
        return replace(self, head=head, at_latest=False)

    def starting_key(self, shot: Shot) -> str:
        """Hashes what tells apart two turns that are drawn alike, and so share their takes.

        The player's words are part of it, so that each branch keeps its own reply and facts.
        In a loop that directs, those are the shot's instruction, which its other keys cover.
        """
        return digest(self.starting_stats, *{shot.cell(COMMAND_CELL)} - {"", shot.instruction})

    def copy_turn(self, source: Turn, copy_id: str, shot: Shot) -> None:
        """Saves a turn from elsewhere as the next one: its takes, and its effect on the stats."""
        starting_stats_key = self.starting_key(shot)
        copy = replace(
            source,
            id=copy_id,
            parent=self.head,
            origin=source.takes_turn_id,
            shot=shot,
            keys=source.keys and replace(source.keys, starting_stats=starting_stats_key),
            stats=self._stats_with(source.stats.effect, source.stats.rules),
            takes=(),
            picked=0,
            format_1_fields=None,
        )
        self.store.save(copy, None, None, self.joins_branch)

    def _stats_with(self, effect: StatEffect | None, rules: StatRules) -> Stats:
        return self.stats_after(effect, rules) if effect else self._unchanged_stats()

    def _unchanged_stats(self) -> Stats:
        if last_turn := self.last_turn():
            return replace(last_turn.stats, effect=None, events=(), moved={})
        return Stats({DEFAULT_CHARACTER_NAME: self.starting_stats}, DEFAULT_CHARACTER_NAME)


def _find_turn_id(store: StoryStore, at: str) -> str | None:
    latest_id = store.index().latest  # read in every case, so that a newer format is refused
    if at in (START, ""):
        return None
    if at == LATEST:
        return latest_id
    if store.has(at):
        return at
    if at.isdecimal() and len(at) < 7 and 1 <= int(at) <= turn_number(latest_id):
        return next(turn.id for turn in store.lineage(latest_id) if turn.number == int(at))
    other_choices = (
        f", a turn's number (1 to {turn_number(latest_id)}) or its id" if latest_id else ""
    )
    raise AnimeGamerError(
        f"The story {quoted(store.folder.name)} has no turn {quoted(at)}. "
        f"Use '{START}', '{LATEST}'{other_choices}."
    )
