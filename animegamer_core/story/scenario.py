"""A story that is played with a scenario. Progress is read from the branch, and never saved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..errors import AnimeGamerError, listed, quoted
from ..script.shot import UNLISTED
from ..script.shot_list import ShotList
from ..script.vocabulary import Lexicon, Vocabulary
from .facts import facts_by_turn
from .inputs import kept_scenario_path
from .life import parse_life
from .scenario_conditions import ActionCondition, StoryState
from .scenario_file import OPENING_ID, Ending, Goal, Scenario, read_scenario
from .stats import initial_stats
from .story import Story

__all__ = ["OPENING_ID", "Ending", "Goal", "Scenario"]


@dataclass(frozen=True)
class GoalProgress:
    text: str
    done: bool = False
    turn: int | None = None  # the number of the turn that reached it
    words: str = ""  # what the scenario says of reaching it, once it is done


@dataclass(frozen=True)
class ReachedEnding:
    title: str
    text: str
    is_win: bool
    turn: int  # the number of the turn that brought it

    def remark(self, unplayed_count: int = 0) -> str:
        remark = f"The story is over, and you {'won' if self.is_win else 'lost'}: {self.title}"
        remark += "." * self.title[-1].isalnum()
        if not unplayed_count:
            return remark
        shots = "1 later shot was" if unplayed_count == 1 else f"{unplayed_count} later shots were"
        return f"{remark} {shots} not played."


@dataclass(frozen=True)
class ScenarioProgress:
    goals: tuple[GoalProgress, ...]
    ending: ReachedEnding | None = None
    moves: tuple[str, ...] = ()  # the commands that the scenario offers for its next goal
    turn_count: int = 0  # the opening is 1
    stats: dict[str, int] = field(default_factory=dict)  # those that count, as "Mira's stamina"


def scenario_of(story: Story) -> Scenario | None:
    """The scenario that the story was last played with, unless this branch began without it."""
    path = kept_scenario_path(story.store)
    return read_scenario(path) if path and (not story.head or _has_opening(story)) else None


def scenario_progress(scenario: Scenario, story: Story) -> ScenarioProgress:
    """Which goals the story's branch has reached, and its ending if it has come to one."""
    return [_no_progress(scenario), *progress_by_turn(scenario, story)][-1]


def progress_by_turn(scenario: Scenario, story: Story) -> Iterator[ScenarioProgress]:
    """Yields the progress after each turn. It starts at the opening, and stops at an ending."""
    progress, turn_count, turns = _no_progress(scenario), 0, story.turns()
    starting_stats = parse_life(scenario.rules).starting_values
    starting_stats = starting_stats | initial_stats(**scenario.starting_stats)
    for turn, facts in zip(turns, facts_by_turn(turns), strict=True):
        turn_count += bool(turn_count or turn.shot.id == OPENING_ID)
        if turn_count and not progress.ending:
            done_goals = {each.text for each in progress.goals if each.done}
            state = StoryState(turn, turn_count, facts, starting_stats, done_goals)
            progress = _progress_after(scenario, progress.goals, state)
        yield progress


def with_starting_stats(story: Story, scenario: Scenario | None) -> Story:
    stats = scenario.starting_stats if scenario else {}
    return replace(story, starting_stats=story.starting_stats | stats)


def check_is_playable(scenario: Scenario, vocabulary: Vocabulary | None) -> None:
    """A goal that waits for an action which the world lacks could never be reached."""
    for condition in (c for c in scenario.conditions if isinstance(c, ActionCondition)):
        if vocabulary and not condition.is_playable(vocabulary):
            raise AnimeGamerError(
                f"The scenario's condition {quoted(condition.sentence)} can never come true in "
                f"this world. The world's actions are {listed(vocabulary.actions, 20)}, and its "
                f"places are {listed(vocabulary.places, 20)}. Use only those, or a fact such as "
                "'Mira has the key'."
            )


def _has_opening(story: Story) -> bool:
    return any(turn.shot.id == OPENING_ID for turn in story.store.lineage(story.head))


def with_opening(
    shot_list: ShotList, scenario: Scenario | None, story: Story, lexicon: Lexicon | None
) -> ShotList:
    """Puts the scenario's first shot before the list, unless the story or the list has it."""
    is_listed = any(row.cells.get("id") == OPENING_ID for row in shot_list.rows)
    if not scenario or is_listed or _has_opening(story):
        return shot_list
    try:
        ShotList((scenario.opening_row,)).read(lexicon)
    except AnimeGamerError as error:  # Its line is one of the scenario's, and not of the list's.
        raise AnimeGamerError(f"Can't play the scenario's first shot. {error}") from error
    return replace(shot_list, rows=(replace(scenario.opening_row, line=UNLISTED), *shot_list.rows))


def _no_progress(scenario: Scenario) -> ScenarioProgress:
    return ScenarioProgress(tuple(GoalProgress(goal.text) for goal in scenario.goals))


def _progress_after(
    scenario: Scenario, earlier_goals: Sequence[GoalProgress], state: StoryState
) -> ScenarioProgress:
    goals, number = list(earlier_goals), state.turn.number
    for index, goal in enumerate(scenario.goals):
        if not goals[index].done and goal.trigger.is_met(state):
            goals[index] = GoalProgress(goal.text, True, number, goal.words)
            # A later goal, or an ending, may wait for this one.
            state = replace(state, done_goals={*state.done_goals, goal.text})
    stats = {
        f"{owner or state.turn.stats.lead}'s {stat}": state.stats_of(owner)[stat]
        for owner, stat in scenario.watched_stats
    }
    progress = ScenarioProgress(tuple(goals), turn_count=state.turn_count, stats=stats)
    for ending in scenario.endings:
        if ending.trigger.is_met(state):
            reached_ending = ReachedEnding(ending.title, ending.text, ending.is_win, number)
            return replace(progress, ending=reached_ending)
    open_goals = (goal for goal in scenario.goals if goal.text not in state.done_goals)
    return replace(progress, moves=next((goal.moves for goal in open_goals), ()))
