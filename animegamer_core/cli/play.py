"""animegamer play"""

import sys
from argparse import Namespace
from dataclasses import asdict

from tqdm import tqdm

from ..errors import AnimeGamerError
from ..play.player import Played, Settings, play_script
from ..sampling.routes import Tuning
from ..story.script import Script
from ..story.stats import Changes
from ..story.story import LATEST, START, Story
from .check import changes_to
from .options import local_runtime, open_with_cast, script_or_example
from .report import Report


def run(options: Namespace) -> Report:
    world = open_with_cast(options)
    reading = script_or_example(options, world).read(world.lexicon)
    settings = Settings(
        seed=options.seed,
        quality=options.quality,
        history=options.history,
        reading="query positions" if options.reading == "query" else "last positions",
        flow_table=options.flow_table,
        retake=options.retake,
        final=options.final,
        tuning=Tuning.parse(options.timesteps, options.guidance),
    )
    story = Story.open(options.story.absolute(), options.at)
    script = reading.script
    for news in (*reading.remarks, *(_revision(story, script) if options.at == START else ())):
        print(news, file=sys.stderr)
    playing = play_script(world, story, script, settings, local_runtime(options))
    turns = list(tqdm(playing, "Playing", len(script), unit="turn", leave=False, disable=None))
    return Report(
        {
            "story": str(story.folder),
            "turns": [_data(played) for played in turns],
            "remarks": reading.remarks,
        },
        [_summary(played) for played in turns],
    )


def _revision(story: Story, script: Script) -> list[str]:
    try:
        return list(map(str, changes_to(Story.open(story.folder, LATEST), script)))
    except AnimeGamerError:  # which playing from the start mends
        return ["A saved turn can't be read, so the script's changes are not listed."]


def _data(played: Played) -> dict[str, object]:
    turn = played.turn
    return {
        "id": turn.id,
        "instruction": turn.instruction,
        "seed": turn.take and turn.take.seed,
        "motion": turn.motion,
        "changes": asdict(turn.changes or Changes()),
        "stats": turn.stats.of_lead,
        "video": str(played.video),
        "approximations": turn.take and turn.take.approximations,
        "reused": played.reused,
    }


def _summary(played: Played) -> str:
    turn = played.turn
    changes = asdict(turn.changes or Changes()).items()
    stats = ", ".join(f"{name} {turn.stats.of_lead[name]} ({points:+})" for name, points in changes)
    notes = [*(turn.take.approximations if turn.take else ()), *["saved earlier"] * played.reused]
    return (
        f"{turn.number}. {turn.instruction}\n"
        f"   motion {turn.motion}; {turn.stats.lead}: {stats}\n"
        f"   {played.video}{''.join(f' ({note})' for note in notes)}"
    )
