"""A script as `animegamer check` has read it."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..play.steering import check_steering
from ..sampling.qualities import FAST_QUALITY
from ..script.people import Person
from ..script.question import Question
from ..script.shot import Script
from ..script.shot_list import ShotList
from ..weights.fast import open_fast_lora
from ..weights.world import World
from .options import open_control

if TYPE_CHECKING:
    from ..director.script_questions import AnsweredQuestion
    from ..prompts.shot_prompt import ShotPrompt
    from ..script.revision import Change
    from ..story.direction import DirectorDecision


@dataclass(frozen=True)
class CheckedScript:
    script: Script  # every shot has its id
    ignored_columns: Sequence[str]
    remarks: tuple[str, ...]
    changes: Sequence["Change"] = ()  # to the story, if one is given
    directions: Sequence["DirectorDecision"] = ()
    answers: Sequence[tuple[Question, "AnsweredQuestion"]] = ()
    prompts: Sequence["ShotPrompt"] = ()


ScriptReader = Callable[[Namespace, World | None, Sequence[Person]], CheckedScript]


def read_checked(
    options: Namespace,
    shot_list: ShotList,
    world: World | None,
    people: Sequence[Person],
    give_ids: Callable[[Script], Script],
) -> CheckedScript:
    parsed = shot_list.read(world.lexicon if world and not options.director else None, people)
    script = give_ids(parsed.script)
    if world:
        check_steering(world, script, open_control(options, world))
        if world.spec.default_quality == FAST_QUALITY:
            open_fast_lora(world)  # `play` refuses a world that lacks it.
    return CheckedScript(script, parsed.ignored_columns, parsed.remarks)
