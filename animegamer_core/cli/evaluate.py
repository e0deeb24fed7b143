"""animegamer evaluate"""

import time
from argparse import Namespace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from ..errors import AnimeGamerError, quoted
from ..evaluation.exam import scores, sit_exam
from ..evaluation.probes import movement_by_level, seed_difference
from ..play.player import Settings
from ..play.predict import predict_turn
from ..starter.judge import judge
from ..starter.stories import VOCABULARY, exam_stories
from ..story.story import Story
from .options import local_runtime, open_world
from .report import Report

_TURNS_PER_PROBE = 20


def run(options: Namespace) -> Report:
    world, runtime, count = open_world(options), local_runtime(options), options.turns
    if world.spec.vocabulary != VOCABULARY:
        raise AnimeGamerError(
            f"The judge knows only the starter's cast and places, not those of "
            f"{quoted(world.spec.name)}. Give a world that was trained on the starter's dataset."
        )
    settings = Settings(options.seed, options.quality, options.history)
    started = time.perf_counter()
    with TemporaryDirectory() as name:
        marks = sit_exam(world, exam_stories(options.seed), judge, settings, runtime, Path(name))
        graded = scores(tqdm(islice(marks, count), "Grading", count, unit="turn", leave=False))
        openings = islice(exam_stories(options.seed), max(2, count // _TURNS_PER_PROBE))
        shots = [
            predict_turn(world, Story(Path(name)), str(story[0].instruction), runtime).shot
            for story in openings
        ]
    movement = movement_by_level(world, shots, options.quality, runtime)
    difference = seed_difference(world, shots, options.quality, runtime)
    return Report(
        {
            "turns": count,
            **{name: score.share for name, score in graded.items()},
            "out_of": {name: score.out_of for name, score in graded.items()},
            "movement_by_level": movement,
            "seed_difference": difference,
            "seconds": round(time.perf_counter() - started, 1),
        },
        [
            *(f"{name:16}{s.share:7.1%} of {s.out_of} turns" for name, s in graded.items()),
            f"Movement at levels 1 to 5: {', '.join(map(str, movement))}",
            f"Pixels that differ between two seeds: {difference:.1%}",
        ],
    )
