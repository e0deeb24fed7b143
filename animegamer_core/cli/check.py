"""animegamer check"""

from argparse import Namespace
from dataclasses import asdict

from ..story.lists.revision import Change, revise
from ..story.lists.shot_list import read_list
from ..story.script import Line, Script
from ..story.story import LATEST, Story
from .options import open_with_cast
from .report import Report


def run(options: Namespace) -> Report:
    lexicon = None if options.no_world else open_with_cast(options).lexicon
    reading = read_list(options.script).read(lexicon)
    script = reading.script
    changes = changes_to(Story.open(options.story, LATEST), script) if options.story else ()
    return Report(
        {
            "instructions": [line.instruction for line in script],
            "seeds": [line.seed for line in script],
            "fields": [line.fields for line in script],
            "ignored_words": [line.ignored for line in script],
            "ignored_columns": reading.ignored_columns,
            "remarks": reading.remarks,
            "changes": [asdict(change) for change in changes],
        },
        [
            *(f"{number}. {line.instruction}" for number, line in enumerate(script, start=1)),
            *reading.remarks,
            *map(str, changes),
        ],
    )


def changes_to(story: Story, script: Script) -> tuple[Change, ...]:
    turns = story.turns()
    played = [Line(turn.as_written, fields=turn.fields) for turn in turns]
    return revise(played, script, [turn.seed for turn in turns]).changes if turns else ()
