"""Runs `animegamer play`, which plays a script into a story and reports each turn."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

from tqdm import tqdm

from ..director.directed_events import with_event_cells
from ..director.script_questions import AnsweredQuestion, split_questions
from ..errors import AnimeGamerError
from ..play.settings import PlaySettings
from ..play.turns import play_turns
from ..sampling.qualities import SamplerOverrides
from ..script.question import Question
from ..script.sheets import Sheets
from ..script.sheets_edits import with_imported_sheets
from ..script.shot_list import ParsedScript, ShotList
from ..story.direction import autoplay_shots
from ..story.facts import facts_of
from ..story.inputs import keep_scenario
from ..story.life import read_life
from ..story.played_turn import PlayedTurn
from ..story.scenario import (
    Scenario,
    check_is_playable,
    scenario_progress,
    with_opening,
    with_starting_stats,
)
from ..story.stats import StatRules
from ..story.story import Story
from .deferred import deferred_shot_player
from .directing import open_director
from .options import open_control, open_world_with_loras, script_or_example
from .play_report import announce_reply, announce_script, keep_files, keep_sounds, play_report
from .play_scenario import open_scenario, refuse_ended_story, with_progress
from .report import Report
from .sheets_option import open_sheets


def run(options: Namespace) -> Report:
    if options.sheets and not (options.director or options.scenario):
        raise AnimeGamerError(
            "--sheets has no effect here, because a world draws only its own cast. Add --layouts "
            "to draw a board from the sheets, add --director to use their personalities, or leave "
            "--sheets out."
        )
    sheets_file = open_sheets(options)
    world = open_world_with_loras(options)
    story = Story.open(options.story.absolute(), options.at)
    scenario = open_scenario(options, story)
    if scenario:
        check_is_playable(scenario, world.lexicon.vocabulary)
    story = with_starting_stats(story, scenario)
    people = with_imported_sheets(
        scenario.sheets if scenario else Sheets(), sheets_file.sheets
    ).people
    director = open_director(options, world, people) if options.director or scenario else None
    parsed_script = ParsedScript((), (), (), frozenset())
    questions: tuple[Question, ...] = ()
    if options.script or scenario or not options.autoplay:
        lexicon = None if director else world.lexicon
        shot_before = story.last_shot() if lexicon and not story.at_latest else None
        has_script = options.script or not scenario
        shot_list = script_or_example(options, world) if has_script else ShotList(())
        shot_list = with_opening(shot_list, scenario, story, lexicon)
        shot_list = split_questions(shot_list, story) if director else shot_list
        shot_list = with_event_cells(shot_list, director.context.events if director else (), story)
        parsed_script, questions = shot_list.read(lexicon, people, shot_before), shot_list.questions
    settings = PlaySettings(
        seed=options.seed,
        quality=options.quality,
        history=options.history,
        reading="query positions" if options.reading == "query" else "last positions",
        flow_table=options.flow_table,
        retake=options.retake,
        final=options.final,
        overrides=SamplerOverrides.parse(options.timesteps, options.guidance),
        rules=StatRules(life=_life_rules(options, scenario)),
        director=director,
        on_reply=partial(announce_reply, options) if director else None,
        control=open_control(options, world),
    )
    script = parsed_script.script + autoplay_shots(options.autoplay)
    remarks = sheets_file.remarks + parsed_script.remarks + keep_sounds(story, script, options)
    announce_script(story, script, remarks, options)
    if scenario:
        if script:
            refuse_ended_story(scenario, story)
        keep_scenario(story.store, scenario.text)
    play_shot = deferred_shot_player(options, world, settings)
    turn_stream = play_turns(world, story, script, settings, play_shot)
    turns: list[PlayedTurn] = []
    for turn in tqdm(turn_stream, "Playing", len(script), unit="turn", leave=False, disable=None):
        if not turns:
            keep_files(story, options)
        turns.append(turn)
        if scenario and scenario_progress(scenario, replace(story, head=turn.turn.id)).ending:
            story.store.leave_at(turn.turn.id)
            break
    heads = [turns[0].turn.parent if turns else story.head, *(each.turn.id for each in turns)]
    answers = [
        (
            question,
            AnsweredQuestion.of(
                question.text, facts_of(replace(story, head=heads[question.shots_before])), director
            ),
        )
        for question in questions
        if director and question.shots_before < len(heads)
    ]
    report = play_report(story, turns, remarks, answers)
    if not scenario:
        return report
    progress = scenario_progress(scenario, replace(story, head=heads[-1]))
    return with_progress(report, progress, unplayed_count=len(script) - len(turns))


def _life_rules(options: Namespace, scenario: Scenario | None) -> str:
    if scenario and scenario.rules and options.rules:
        raise AnimeGamerError(
            "This scenario has rules of its own. Add yours to the scenario, and leave --rules out."
        )
    if options.rules:
        return read_life(options.rules)
    return scenario.rules if scenario else ""
