"""How well a character of the second world is drawn in the starter, judged from pixels.

From the repository's root, after 'python -m scripts.train_second_world FOLDER':
python -m benchmarks.visitors FOLDER [TURNS]
It also writes FOLDER/visitors.png, with a row for each line that it prints.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image

from animegamer_core.evaluation.group_evaluation import play_groups
from animegamer_core.evaluation.story_evaluation import Grades, accuracies
from animegamer_core.media.pictures import Pixels, resize
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.settings import PlaySettings
from animegamer_core.script.instruction import Instruction, motion_part
from animegamer_core.starter.actions import ACTIONS, ADVERBS
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.judge import judge_group
from animegamer_core.starter.scenery import HEIGHT, PLACES, TIMES, WIDTH
from animegamer_core.starter.second_world import SECOND_CAST, SECOND_VOCABULARY
from animegamer_core.starter.stories import VOCABULARY
from animegamer_core.weights.lora.character_file import load_character
from animegamer_core.weights.lora.extraction import DEFAULT_RANK, ExtractionJob, extract_character
from animegamer_core.weights.world import STARTER_FOLDER, World

RANKS = (DEFAULT_RANK, 32, 8)
TURNS_PER_STORY, PICTURED_TURNS = 4, 8
HOME_PLACES = SECOND_VOCABULARY.places
OTHER_PLACES = tuple(place for place in PLACES if place not in HOME_PLACES)
SOLO_ACTIONS = [name for name, action in ACTIONS.items() if action.cast_size == 1]

Casting = Callable[[Random], Sequence[str]]


def visitor(random: Random) -> list[str]:
    return [random.choice(list(SECOND_CAST))]


def resident(random: Random) -> list[str]:
    return [random.choice(list(CAST))]


def both(random: Random) -> list[str]:
    return random.sample(visitor(random) + resident(random), 2)


def instructions(casting: Casting, places: Sequence[str], turn_count: int) -> list[Instruction]:
    """Each action comes up in turn. In a pair, the other character's is random."""
    random, lines = Random(1), []
    for action in islice(cycle(ACTIONS if casting is both else SOLO_ACTIONS), turn_count):
        names = casting(random)
        motions = [f"{random.choice(ADVERBS)} {action}"] * len(names)
        if len(names) > 1 and action in SOLO_ACTIONS:
            motions[1] = f"{random.choice(ADVERBS)} {random.choice(SOLO_ACTIONS)}"
        background = f"{random.choice(TIMES)} {random.choice(places)}"
        lines.append(Instruction(" and ".join(names), motion_part(motions), background))
    return lines


def grade(instruction: Instruction, frames: Pixels) -> Grades:
    """'character' needs everyone in order and nobody else, and 'action' everyone's action."""
    verdict = judge_group(frames, CAST | SECOND_CAST)
    is_recognised = tuple(figure.member.name for figure in verdict.figures) == instruction.names
    actions = [figure.action for figure in verdict.figures]
    return {
        "character": is_recognised,
        "action": is_recognised and actions == list(map(VOCABULARY.action, instruction.motions)),
        "place": verdict.background == instruction.background,
    }


class Benchmark:
    def __init__(self, scratch: Path) -> None:
        self.runtime, self.picture_rows = LocalRuntime(torch.device("cpu")), list[Pixels]()
        self.folders = (scratch / str(number) for number in count())

    def score(
        self, title: str, world: World, lines: list[Instruction], graded: slice = slice(None)
    ) -> None:
        starts = range(0, len(lines), TURNS_PER_STORY)
        stories = (lines[start : start + TURNS_PER_STORY] for start in starts)
        turns = list(play_groups(world, stories, PlaySettings(), self.runtime, next(self.folders)))
        scores = accuracies(grade(*turn) for turn in turns[graded])
        shares = ", ".join(f"{name} {score.share:.1%}" for name, score in scores.items())
        print(f"{title}: {shares} of {len(turns[graded])} turns", flush=True)
        stills = (resize(clip[4], HEIGHT, WIDTH) for _, clip in turns[graded][:PICTURED_TURNS])
        self.picture_rows.append(np.concatenate(list(stills), axis=1))

    def with_visitors(self, world: World, home: World, rank: int) -> World:
        for name in SECOND_CAST:
            path = next(self.folders).with_suffix(".safetensors")
            job = ExtractionJob.checked(world, home, name, rank)
            difference = extract_character(job, path, lambda *_: None)
            world = world.with_character(load_character(path, world))
        print(f"Rank {rank}: {path.stat().st_size / 1e6:.1f} MB. {difference.report()[0]}.")
        return world


def main(folder: Path, turn_count: int, benchmark: Benchmark) -> None:
    starter, home = World.open(STARTER_FOLDER), World.open(folder / "world")
    lines = partial(instructions, turn_count=turn_count)
    benchmark.score("At home", home, lines(visitor, HOME_PLACES))
    # The second world is let read the starter's words, to see what it has forgotten.
    vocabulary = replace(VOCABULARY, characters=(*CAST, *SECOND_CAST))
    home_with_all_words = replace(home, spec=replace(home.spec, vocabulary=vocabulary))
    benchmark.score("The starter's cast there", home_with_all_words, lines(resident, HOME_PLACES))

    worlds = {rank: benchmark.with_visitors(starter, home, rank) for rank in RANKS}
    for rank, world in worlds.items():
        benchmark.score(f"Rank {rank}", world, lines(visitor, HOME_PLACES))
    visited = worlds[DEFAULT_RANK]
    benchmark.score("Beside the cast", visited, lines(both, HOME_PLACES))
    benchmark.score("Beside the cast, other places", visited, lines(both, OTHER_PLACES))

    own_lines = lines(resident, list(PLACES))
    benchmark.score("The starter's cast, with no visitor", starter, own_lines)
    pairs = zip(lines(visitor, HOME_PLACES), own_lines, strict=True)
    mixed_lines = [line for pair in pairs for line in pair]
    benchmark.score("The starter's cast, after a visitor", visited, mixed_lines, slice(1, None, 2))
    Image.fromarray(np.concatenate(benchmark.picture_rows)).save(folder / "visitors.png")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), int(next(iter(sys.argv[2:]), 40)), Benchmark(Path(scratch)))
