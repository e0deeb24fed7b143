"""Runs `animegamer check`, which reports how a shot list is read and draws nothing."""

from argparse import Namespace
from dataclasses import asdict

from ..director.director import Director
from ..director.script_questions import AnsweredQuestion, split_questions
from ..play.steering import check_steering
from ..prompts.remarks import sheet_remarks
from ..prompts.shot_prompt import ShotPrompt, shot_prompt
from ..script.families import family_named
from ..script.ids import shot_seed, with_ids
from ..script.numbering import shot_labels, shot_numbers
from ..script.question import Question, in_script_order
from ..script.shot import CUT, Script, Shot
from ..script.shot_list import read_list
from ..story.direction import DirectorDecision
from ..story.facts import facts_after_shots
from ..story.known_shots import assign_shot_ids, changes_to_story
from ..story.story import Story
from .directing import open_director
from .options import open_control, open_sheets, open_world_with_loras
from .report import Report


def run(options: Namespace) -> Report:
    sheets = (sheets_file := open_sheets(options)).sheets
    family = None if options.family is None else family_named(options.family)
    has_world = not (options.no_world or options.sheets or family)
    world = open_world_with_loras(options) if has_world else None
    lexicon = world.lexicon if world and not options.director else None
    story = Story.open(options.story) if options.story else None
    shot_list = read_list(options.script)
    shot_list = split_questions(shot_list, story) if options.director else shot_list
    parsed_script = shot_list.read(lexicon, sheets.people)
    script = (
        assign_shot_ids(story, parsed_script.script) if story else with_ids(parsed_script.script)
    )
    if world:
        check_steering(world, script, open_control(options, world))
    changes = changes_to_story(story, script) if story and script else ()
    directions, answers = [], []
    if options.director:
        seeds = [shot_seed(shot, 0) for shot in script]
        director = open_director(options, world, sheets.people)
        directions = list(director.direct_script(script, seeds))
        answers = [
            (question, _answer(question, script, directions, director))
            for question in shot_list.questions
        ]
    instructions = [each.instruction for each in directions or script]
    remarks = [*sheets_file.remarks, *parsed_script.remarks]
    for shot, direction in zip(script, directions, strict=False):
        if direction.remark:
            remarks.append(f"Line {shot.line}: {direction.remark}")
    labels = shot_labels(script)
    shot_lines = [f"{label}. {text}" for label, text in zip(labels, instructions, strict=True)]
    shots = list(map(_shot_json, script, shot_numbers(script)))
    if options.sheets:
        remarks += sheet_remarks(script, sheets, family)
    if family:
        prompts = [shot_prompt(shot, sheets, family) for shot in script]
        shots = [shot | _prompt_json(prompt) for shot, prompt in zip(shots, prompts, strict=True)]
        shot_lines = list(map(_prompt_summary, labels, prompts))
    shot_lines = in_script_order(shot_lines, ((q, answer.summary) for q, answer in answers))
    return Report(
        {
            "shots": shots,
            "instructions": instructions,
            "directions": [asdict(each) for each in directions],
            "questions": [{"after": q.shots_before, **answer.as_json()} for q, answer in answers],
            "seeds": [shot.seed for shot in script],
            "fields": [shot.cells for shot in script],
            "ignored_words": [shot.ignored_words for shot in script],
            "ignored_columns": parsed_script.ignored_columns,
            "remarks": remarks,
            "changes": [asdict(change) for change in changes],
        },
        [*shot_lines, *remarks, *map(str, changes)],
    )


def _answer(
    question: Question, script: Script, directions: list[DirectorDecision], director: Director
) -> AnsweredQuestion:
    facts = facts_after_shots(zip(script[: question.shots_before], directions, strict=False))
    return AnsweredQuestion.of(question.text, facts, director)


def _shot_json(shot: Shot, number: str) -> dict[str, object]:
    return {
        "id": shot.id,
        "scene": shot.scene,
        "number": number,
        "cast": shot.names,
        "outfits": {member.name: member.outfit for member in shot.cast if member.outfit},
        **{name: shot.cell(name) for name in ("action", "location", "time")},
        **{name: shot.cell(name) for name in ("size", "angle", "camera")},
        "transition": shot.transition or CUT,
        "duration": shot.duration,
        "dialogue": list(map(asdict, shot.speeches)),
        "notes": shot.notes,
        "seed": shot.seed,
        "fields": shot.fields,
    }


def _prompt_json(prompt: ShotPrompt) -> dict[str, object]:
    return {
        "prompt": prompt.prompt,
        "negative": prompt.negative,
        "references": prompt.references,
        "loras": [lora.file for lora in prompt.loras],
        "length": prompt.length,
    }


def _prompt_summary(label: str, prompt: ShotPrompt) -> str:
    lines = [f"{label}. {prompt.prompt}"]
    lines += (f"LoRA: {lora.file} at {lora.strength:g}" for lora in prompt.loras)
    lines += (f"Picture: {picture}" for picture in prompt.references)
    return "\n   ".join(lines)
