"""animegamer play"""

import sys
from argparse import Namespace
from dataclasses import asdict

from tqdm import tqdm

from ..errors import AnimeGamerError, quoted
from ..play.player import Played, Settings, play_script
from ..story.lists.shot_list import ShotList, parse_list, read_list
from ..story.script import Script
from ..story.stats import Changes
from ..story.story import LATEST, START, Story
from ..weights.world import World
from .check import changes_to
from .options import local_runtime, open_with_cast
from .report import Report


def run(options: Namespace) -> Report:
    world = open_with_cast(options)
    listed = read_list(options.script) if options.script else _example(world)
    reading = listed.read(world.lexicon)
    settings = Settings(
        seed=options.seed,
        quality=options.quality,
        history=options.history,
        reading="query positions" if options.reading == "query" else "last positions",
        flow_table=options.flow_table,
        retake=options.retake,
        final=options.final,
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


def _example(world: World) -> ShotList:
    if not world.spec.examples:
        raise AnimeGamerError(f"The world {quoted(world.spec.name)} has no example. Give a script.")
    return parse_list("\n".join(world.spec.examples))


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
        "reused": played.reused,
    }


def _summary(played: Played) -> str:
    turn = played.turn
    changes = asdict(turn.changes or Changes()).items()
    stats = ", ".join(f"{name} {turn.stats.of_lead[name]} ({points:+})" for name, points in changes)
    return (
        f"{turn.number}. {turn.instruction}\n"
        f"   motion {turn.motion}; {turn.stats.lead}: {stats}\n"
        f"   {played.video}{' (saved earlier)' * played.reused}"
    )
