"""Runs `animegamer check`, which reports how a shot list is read and draws nothing."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from ..script.ids import with_ids
from ..script.numbering import shot_labels, shot_numbers
from ..script.people import Person
from ..script.question import in_script_order
from ..script.shot import CUT, Shot
from ..script.shot_list import read_list
from ..weights.world import World
from .checked_script import CheckedScript, ScriptReader, read_checked
from .options import open_world_with_loras
from .report import Report

if TYPE_CHECKING:
    from ..prompts.shot_prompt import ShotPrompt


def run(options: Namespace) -> Report:
    checked = _read(options)
    script, directions, answers = checked.script, checked.directions, checked.answers
    remarks, changes, prompts = checked.remarks, checked.changes, checked.prompts
    instructions = [each.instruction for each in directions or script]
    labels = shot_labels(script)
    shot_lines = [f"{label}. {text}" for label, text in zip(labels, instructions, strict=True)]
    shots = list(map(_shot_json, script, shot_numbers(script)))
    if prompts:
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
            "ignored_columns": checked.ignored_columns,
            "remarks": remarks,
            "changes": [asdict(change) for change in changes],
        },
        [*shot_lines, *remarks, *map(str, changes)],
    )


def _read(options: Namespace) -> CheckedScript:
    """Imports only what the options ask for, since importing is most of the wait."""
    read: ScriptReader = _read_alone
    if options.story or options.director:
        from .check_context import read_in_context

        read = read_in_context
    if options.sheets or options.family is not None:
        from .check_sheets import read_with_sheets

        return read_with_sheets(options, read)
    return read(options, None if options.no_world else open_world_with_loras(options), ())


def _read_alone(options: Namespace, world: World | None, people: Sequence[Person]) -> CheckedScript:
    return read_checked(options, read_list(options.script), world, people, with_ids)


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


def _prompt_json(prompt: "ShotPrompt") -> dict[str, object]:
    return {
        "prompt": prompt.prompt,
        "negative": prompt.negative,
        "references": prompt.references,
        "loras": [lora.file for lora in prompt.loras],
        "length": prompt.length,
    }


def _prompt_summary(label: str, prompt: "ShotPrompt") -> str:
    lines = [f"{label}. {prompt.prompt}"]
    lines += (f"LoRA: {lora.file} at {lora.strength:g}" for lora in prompt.loras)
    lines += (f"Picture: {picture}" for picture in prompt.references)
    return "\n   ".join(lines)
