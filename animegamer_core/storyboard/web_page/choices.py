"""Joins a story's branches into a tree of choices, and leaves out the earlier drafts of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from rapidfuzz.distance import OSA

from ...errors import AnimeGamerError
from ...script.english import lemmas
from ...script.instruction import instruction_summary
from ...story.known_shots import saved_known_shots
from ...story.reply import COMMAND_CELL, reply_of
from ...story.scenario import scenario_of, scenario_progress
from ...story.story import Story
from ...story.turn import Turn
from ..listed_shots import ListedShot, played_shots
from ..own_words import own_words
from ..sequence import ShotSequence


@dataclass(frozen=True, slots=True)
class Step:
    """What tells a turn from another at the same place. Its stage and its seed don't."""

    words: str
    outcome: str  # what a director made of the words; empty without a director
    reply: str = field(compare=False)
    shot_id: str = field(compare=False)

    @classmethod
    def of(cls, turn: Turn) -> "Step":
        is_directed = turn.direction or turn.shot.cell(COMMAND_CELL)
        outcome = instruction_summary(turn.instruction) if is_directed else ""
        reply = reply_of(turn.shot, turn.direction).text
        return cls(player_words(turn), outcome, reply, turn.shot.id)


@dataclass(frozen=True)
class StoryTree:
    shown_count: int  # how many shots the branch on show has; they come first
    shots: list[ListedShot]
    steps: list[Step]  # one for each shot
    choices: dict[int | None, list[int]]  # the shots that may follow each; None is the start
    remarks: list[str]


def player_words(turn: Turn) -> str:
    command = turn.shot.cell(COMMAND_CELL) or (turn.direction and turn.direction.command)
    return command or instruction_summary(own_words(turn.shot))


def story_tree(shown: ShotSequence, with_branches: bool) -> StoryTree:
    """The branch on show is the first choice at every fork that it passes."""
    tree = StoryTree(len(shown), [], [], {None: []}, [])
    shown_steps = [Step.of(entry.turn) for entry in shown]
    _add_branch(tree, shown.shots, shown_steps)
    if with_branches:
        _add_other_branches(tree, shown.story, shown_steps)
    return tree


def _add_other_branches(tree: StoryTree, story: Story, shown_steps: list[Step]) -> None:
    store, newer_branches, draft_count = story.store, [shown_steps], 0
    known_shots, panel_heads = saved_known_shots(store), store.scripts().keys()
    branched_ids = set(known_shots.branched_from if known_shots else ())
    scenario = scenario_of(story)

    @cache
    def parent_and_step(turn_id: str) -> tuple[str | None, Step]:
        return (turn := store.turn(turn_id)).parent, Step.of(turn)

    def steps_to(turn_id: str | None) -> list[Step]:
        steps = []
        while turn_id:
            turn_id, step = parent_and_step(turn_id)
            steps.append(step)
        return steps[::-1]

    def has_ending(head: str) -> bool:
        return bool(scenario and scenario_progress(scenario, Story(story.folder, head)).ending)

    for head in reversed(store.index().heads):
        try:
            steps = steps_to(head)
        except AnimeGamerError as error:
            tree.remarks.append(f"The branch that ends at turn {head} is left out. {error}")
            continue
        fork = max(_shared_count(steps, newer) for newer in newer_branches)
        if fork == len(steps):  # another stage or seed of the same shots
            continue
        rivals = [newer[fork:] for newer in newer_branches if _shared_count(steps, newer) == fork]
        newer_branches.append(steps)
        # What goes on from the end of the branch on show was deleted, or cut off by --at.
        if _shared_count(steps, shown_steps) == len(shown_steps) or any(
            _is_draft_of(steps[fork:], rival, branched_ids, head in panel_heads, has_ending(head))
            for rival in rivals
        ):
            draft_count += 1
        else:
            _add_branch(tree, played_shots(Story(story.folder, head)), steps)
    if draft_count:
        tree.remarks.append(
            f"The page leaves out {draft_count} branch{'es' * (draft_count > 1)} with only deleted "
            "shots or earlier drafts. To give the reader a choice, make it with Branch in the Play "
            "panel, or with the terminal command 'animegamer play --from'."
        )


def _shared_count(steps: Sequence[Step], other_steps: Sequence[Step]) -> int:
    pairs = enumerate(zip(steps, other_steps, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(steps), len(other_steps)))


def _is_draft_of(
    old: Sequence[Step],
    new: Sequence[Step],
    branched_ids: set[str],
    was_in_panel: bool,
    has_ending: bool,
) -> bool:
    """Whether an edit turned one branch into another. Both are given from where they part."""
    if not new:
        return False
    if branched_ids & {old[0].shot_id, new[0].shot_id}:
        return False
    # Outside the panel, a new shot takes the id of any other that stood in its place.
    is_same_shot = bool(old[0].shot_id) and old[0].shot_id == new[0].shot_id
    if is_same_shot and (was_in_panel or _corrects_spelling(old[0].words, new[0].words)):
        return True
    if [step.words for step in old] == [step.words for step in new[: len(old)]]:
        return True  # The same commands were played again, as with another seed.
    if has_ending:  # Two games often close with the same moves, and neither is a draft.
        return False
    told = {(step, step.reply) for step in new}
    is_told = [(step, step.reply) in told for step in old]
    return is_told[-1] and 2 * sum(is_told) >= len(old)


def _corrects_spelling(old_text: str, new_text: str) -> bool:
    old_words, new_words = (re.findall(r"\w+", text.casefold()) for text in (old_text, new_text))
    return len(old_words) == len(new_words) and all(
        old == new or (OSA.distance(old, new) == 1 and lemmas(new) and not lemmas(old))
        for old, new in zip(old_words, new_words, strict=True)
    )


def _add_branch(tree: StoryTree, shots: Sequence[ListedShot], steps: Sequence[Step]) -> None:
    parent: int | None = None
    for shot, step in zip(shots, steps, strict=True):
        choices = tree.choices[parent]
        parent = next((n for n in choices if tree.steps[n] == step), len(tree.shots))
        if parent == len(tree.shots):
            choices.append(parent)
            tree.choices[parent] = []
            tree.shots.append(shot)
            tree.steps.append(step)
