"""`animegamer evaluate` plays held-out stories, and scores what the clips show."""

import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from itertools import islice, starmap
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from ..errors import AnimeGamerError, listed, quoted
from ..evaluation.group_evaluation import grade_group, play_groups
from ..evaluation.probes import movement_by_motion_level, seed_difference
from ..evaluation.story_evaluation import Grades, accuracies, evaluate_stories
from ..play.predict import predict_turn
from ..play.runtime import Runtime
from ..play.settings import PlaySettings
from ..sampling.qualities import QUICKER_QUALITIES
from ..script.vocabulary import MAX_CAST_SIZE
from ..starter.costumes import CAST
from ..starter.judge import judge
from ..starter.lora_characters import (
    ALL_COSTUMES,
    LORA_COSTUMES,
    UNSHIPPED_COSTUMES,
    group_test_stories,
    lora_test_stories,
)
from ..starter.stories import VOCABULARY, evaluation_stories
from ..story.story import Story
from ..weights.world import World
from .compare import compare
from .devices import local_runtime
from .evaluate_control import evaluate_control
from .evaluate_motion import evaluate_motion
from .options import open_world_with_loras
from .report import Report

_DEFAULT_TURN_COUNT, _TURNS_PER_PROBE = 320, 20


def run(options: Namespace) -> Report:
    if options.motion:
        return evaluate_motion(options)
    world, runtime = open_world_with_loras(options), local_runtime(options)
    settings = PlaySettings(options.seed, options.quality, options.history)
    has_judge = world.spec.vocabulary == VOCABULARY and not options.script
    if options.control is not None or options.live is not None:
        if not has_judge:
            raise AnimeGamerError(
                "--control and --live can grade a model only on the starter world's own scenes. "
                "Leave out --world and --script."
            )
        return evaluate_control(world, options, runtime)
    if (
        options.quality == "all"
        or options.picture
        or (options.quality in QUICKER_QUALITIES and not has_judge)
    ):
        return compare(world, options, settings, runtime)
    if not has_judge:
        raise AnimeGamerError(
            "Only the starter world's cast and places can be graded, and only without --script. To "
            f"compare the qualities of {quoted(world.spec.name)}, give --quality with no value."
        )
    turn_count = options.turns = options.turns or _DEFAULT_TURN_COUNT
    if options.together:
        return _evaluate_group(world, options, settings, runtime)
    if options.guests:
        return _evaluate_lora_characters(world, options, settings, runtime)
    start_time = time.perf_counter()
    with TemporaryDirectory() as temp_dir:
        grades = evaluate_stories(
            world, evaluation_stories(options.seed), judge, settings, runtime, Path(temp_dir)
        )
        report = _accuracy_report(grades, turn_count)
        probe_stories = islice(
            evaluation_stories(options.seed), max(2, turn_count // _TURNS_PER_PROBE)
        )
        shot_representations = [
            predict_turn(
                world, Story(Path(temp_dir)), str(story[0].instruction), runtime
            ).representation
            for story in probe_stories
        ]
    movement = movement_by_motion_level(world, shot_representations, options.quality, runtime)
    changed_share = seed_difference(world, shot_representations, options.quality, runtime)
    return Report(
        {
            **report.data,
            "movement_by_level": movement,
            "seed_difference": changed_share,
            "seconds": round(time.perf_counter() - start_time, 1),
        },
        [
            *report.lines,
            f"Movement at motion levels 1 to 5: {', '.join(map(str, movement))}",
            f"Pixels that differ between two seeds: {changed_share:.1%}",
        ],
    )


def _evaluate_lora_characters(
    world: World, options: Namespace, settings: PlaySettings, runtime: Runtime
) -> Report:
    for name, costumes in (
        *((lora_name, LORA_COSTUMES | UNSHIPPED_COSTUMES) for lora_name in options.guests),
        (options.partner or "Mira", CAST),
    ):
        if name not in costumes:
            raise AnimeGamerError(
                f"Clips of {quoted(name)} can't be graded, because --guests and --partner each "
                f"take only certain characters. In place of {quoted(name)}, use one of: "
                f"{listed(costumes)}."
            )
    stories = lora_test_stories(options.guests, options.seed, options.partner)
    with TemporaryDirectory() as temp_dir:
        lora_judge = partial(judge, cast=ALL_COSTUMES)
        grades = evaluate_stories(world, stories, lora_judge, settings, runtime, Path(temp_dir))
        return _accuracy_report(grades, options.turns)


def _evaluate_group(
    world: World, options: Namespace, settings: PlaySettings, runtime: Runtime
) -> Report:
    names = list(dict.fromkeys(options.guests or ()))
    if not 2 <= len(names) <= MAX_CAST_SIZE or not set(names) <= ALL_COSTUMES.keys():
        raise AnimeGamerError(
            f"--together needs 2 to {MAX_CAST_SIZE} names in --guests. Choose them from: "
            f"{listed(ALL_COSTUMES, 10)}."
        )
    stories = group_test_stories(names, options.seed)
    with TemporaryDirectory() as temp_dir:
        turns = play_groups(world, stories, settings, runtime, Path(temp_dir))
        return _accuracy_report(starmap(grade_group, turns), options.turns)


def _accuracy_report(grades: Iterator[Grades], turn_count: int) -> Report:
    results = accuracies(
        tqdm(islice(grades, turn_count), "Grading", turn_count, unit="turn", leave=False)
    )
    return Report(
        {
            "turns": turn_count,
            **{name: score.share for name, score in results.items()},
            "out_of": {name: score.out_of for name, score in results.items()},
        },
        [f"{name:16}{score.share:7.1%} of {score.out_of} turns" for name, score in results.items()],
    )
