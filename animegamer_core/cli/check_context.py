"""What `animegamer check` adds when it is given a story or a director."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..director.director import Director
from ..director.script_questions import AnsweredQuestion, split_questions
from ..script.ids import shot_seed, with_ids
from ..script.people import Person
from ..script.question import Question
from ..script.shot import Script
from ..script.shot_list import read_list
from ..story.direction import DirectorDecision
from ..story.facts import facts_after_shots
from ..story.known_shots import assign_shot_ids, changes_to_story
from ..story.story import Story
from ..weights.world import World
from .checked_script import CheckedScript, read_checked
from .directing import open_director


def read_in_context(
    options: Namespace, world: World | None, people: Sequence[Person]
) -> CheckedScript:
    story = Story.open(options.story) if options.story else None
    shot_list = read_list(options.script)
    shot_list = split_questions(shot_list, story) if options.director else shot_list
    give_ids = partial(assign_shot_ids, story) if story else with_ids
    checked = read_checked(options, shot_list, world, people, give_ids)
    script = checked.script
    if story and script:
        checked = replace(checked, changes=changes_to_story(story, script))
    if not options.director:
        return checked
    director = open_director(options, world, people)
    directions = list(director.direct_script(script, [shot_seed(shot, 0) for shot in script]))
    answers = [(each, _answer(each, script, directions, director)) for each in shot_list.questions]
    remarks = checked.remarks + tuple(
        f"Line {shot.line}: {direction.remark}"
        for shot, direction in zip(script, directions, strict=False)
        if direction.remark
    )
    return replace(checked, remarks=remarks, directions=directions, answers=answers)


def _answer(
    question: Question, script: Script, directions: list[DirectorDecision], director: Director
) -> AnsweredQuestion:
    facts = facts_after_shots(zip(script[: question.shots_before], directions, strict=False))
    return AnsweredQuestion.of(question.text, facts, director)
