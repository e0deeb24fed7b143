"""Distils the starter again, on stories that leave out the combinations which it is graded on.

From the repository's root: python -m scripts.train_starter_fast FOLDER
Copy FOLDER/fast.safetensors to animegamer_core/starter/world.
"""

import sys
from pathlib import Path

from animegamer_core.cli.progress_bars import ProgressBars
from animegamer_core.script.instruction import Instruction
from animegamer_core.starter.actions import ACTIONS
from animegamer_core.starter.stories import HELD_OUT, VOCABULARY
from animegamer_core.training.character.run import make_accelerator
from animegamer_core.training.fast.recipe import distillation_recipe
from animegamer_core.training.fast.run import DistillationJob, distil
from animegamer_core.training.predicted_turns import random_instructions
from animegamer_core.weights.fast import FAST_FILE
from animegamer_core.weights.world import STARTER_FOLDER, World

INSTRUCTION_COUNT = 900


def combination(instruction: Instruction) -> tuple[str, str, str]:
    _, place = VOCABULARY.split_background(instruction.background)
    return instruction.names[0], VOCABULARY.action(instruction.motion), place


if __name__ == "__main__":
    folder, world = Path(sys.argv[1]), World.open(STARTER_FOLDER)
    all_instructions = random_instructions(VOCABULARY, INSTRUCTION_COUNT)
    instructions = tuple(each for each in all_instructions if combination(each) not in HELD_OUT)
    # An action that travels has more layouts to be torn between, so it gets twice the practice.
    travelling = [
        each for each in instructions if ACTIONS[combination(each)[1]].travel_distances[0]
    ]
    recipe = distillation_recipe(world.spec)
    job = DistillationJob(world, (*instructions, *travelling), recipe, folder / FAST_FILE, folder)
    with ProgressBars() as bars:
        distil(job, make_accelerator(None), bars)
