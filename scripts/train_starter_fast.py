"""Distils the starter again, on stories that leave out the combinations which it is graded on.

From the repository's root: python -m scripts.train_starter_fast FOLDER
Copy FOLDER/fast.safetensors to animegamer_core/starter/world.
"""

import sys
from pathlib import Path

from animegamer_core.cli.progress_bars import ProgressBars
from animegamer_core.starter.stories import HELD_OUT, VOCABULARY
from animegamer_core.training.character.run import make_accelerator
from animegamer_core.training.fast.recipe import distillation_recipe
from animegamer_core.training.fast.run import DistillationJob, distil
from animegamer_core.training.predicted_turns import random_instructions
from animegamer_core.weights.fast import FAST_FILE
from animegamer_core.weights.world import STARTER_FOLDER, World

INSTRUCTION_COUNT = 900

if __name__ == "__main__":
    folder, world = Path(sys.argv[1]), World.open(STARTER_FOLDER)
    instructions = tuple(
        each
        for each in random_instructions(VOCABULARY, INSTRUCTION_COUNT)
        if (
            each.names[0],
            VOCABULARY.action(each.motion),
            VOCABULARY.split_background(each.background)[1],
        )
        not in HELD_OUT
    )
    recipe = distillation_recipe(world.spec)
    job = DistillationJob(world, instructions, recipe, folder / FAST_FILE, folder)
    with ProgressBars() as bars:
        distil(job, make_accelerator(None), bars)
