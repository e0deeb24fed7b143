"""animegamer check"""

from argparse import Namespace

from ..play.player import resolve_script
from ..story.script import read_script
from .options import open_world
from .report import Report


def run(options: Namespace) -> Report:
    script = resolve_script(open_world(options), read_script(options.script))
    return Report(
        {
            "instructions": [line.instruction for line in script],
            "seeds": [line.seed for line in script],
            "fields": [line.fields for line in script],
        },
        [f"{number}. {line.instruction}" for number, line in enumerate(script, start=1)],
    )
