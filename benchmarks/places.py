"""How often the harbour and whoever is in it are recognised, in each way of drawing them.

From the repository's root: python -m benchmarks.places [TURNS] [FILE]
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from animegamer_core.evaluation.story_evaluation import Accuracy, accuracies, evaluate_stories
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.settings import PlaySettings
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.judge import judge
from animegamer_core.starter.lora_characters import LORA_COSTUMES
from animegamer_core.starter.lora_places import harbour_backdrops, harbour_test_stories
from animegamer_core.weights.lora.character import LoraCharacter
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from animegamer_core.weights.world import STARTER_FOLDER, World

SEED = 1000  # Training draws its clips with lower seeds.


def score(world: World, place: LoraCharacter, names: Sequence[str], turn_count: int) -> str:
    results = harbour_accuracies(world.with_character(place), names, turn_count)
    shares = (f"{name} {results[name].share:.1%}" for name in ("place", "character", "action"))
    return f"{', '.join(shares)} of {turn_count} turns"


def harbour_accuracies(world: World, names: Sequence[str], turn_count: int) -> dict[str, Accuracy]:
    harbour_judge = partial(judge, cast=CAST | LORA_COSTUMES, extra_backdrops=harbour_backdrops())
    with TemporaryDirectory() as folder:
        grades = evaluate_stories(
            world,
            harbour_test_stories(names, SEED),
            harbour_judge,
            PlaySettings(SEED),
            LocalRuntime(),
            Path(folder),
        )
        return accuracies(islice(grades, turn_count))


if __name__ == "__main__":
    turns = int(sys.argv[1]) if sys.argv[1:] else 72
    file = Path(sys.argv[2]) if sys.argv[2:] else CHARACTERS_FOLDER / "harbour.safetensors"
    starter = World.open(STARTER_FOLDER)
    for guest in LORA_COSTUMES:
        guest_file = CHARACTERS_FOLDER / f"{guest}.safetensors"
        starter = starter.with_character(load_character(guest_file, starter))
    harbour, guests = load_character(file, starter), ["Hazel", "Pip"]
    print("The world's cast:", score(starter, harbour, list(CAST), turns), flush=True)
    print("Hazel and Pip:", score(starter, harbour, guests, turns), flush=True)
    summed = replace(harbour, backdrops=None)
    print("Hazel and Pip, with the LoRAs summed:", score(starter, summed, guests, turns // 4))
