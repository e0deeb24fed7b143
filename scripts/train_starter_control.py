"""Trains the starter's control model again. Its footage is drawn straight into memory.

From the repository's root: python -m scripts.train_starter_control FOLDER
Copy FOLDER/control.safetensors to animegamer_core/starter/world.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tqdm import trange

from animegamer_core.cli.bars import Bars
from animegamer_core.media.guides import GUIDES
from animegamer_core.play.local import LocalRuntime
from animegamer_core.starter.steered_footage import stretches, training_scene
from animegamer_core.starter.steering import CONTEXT, Moment, pictures
from animegamer_core.training.character.run import accelerator_for
from animegamer_core.training.control.lessons import Steered, Take, encode_lessons
from animegamer_core.training.control.run import Job, budget_for, train_control
from animegamer_core.weights.world import STARTER_FOLDER, World

SCENES, GUIDED_SHARE = 4000, 0.2
STEPS, BATCH = 3400, 32


def takes(random: Random) -> Iterator[Take]:
    for _ in trange(SCENES, desc="Drawing"):
        scene, clips = training_scene(random), []
        for stretch in stretches(scene, random):
            frames = pictures(stretch.moments)
            kinds = GUIDES.values() if random.random() < GUIDED_SHARE else ()
            guides = [derive(frames[CONTEXT:]) for derive in kinds]
            clips.append(Steered(frames, stretch.keys, stretch.event, guides))
        yield Take(Moment(scene, 0).picture(), scene.action, scene.level, clips)


if __name__ == "__main__":
    folder, world = Path(sys.argv[1]), World.open(STARTER_FOLDER)
    budget = budget_for(world, STEPS, BATCH)
    job = Job(world, f"{SCENES} drawn scenes", budget, folder / "control.safetensors", folder)
    lessons = encode_lessons(world, takes(Random(0)), LocalRuntime())
    with Bars() as bars:
        train_control(job, lessons, accelerator_for(None), bars)
