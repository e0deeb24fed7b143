"""Trains the starter's control model again. Its footage is drawn straight into memory.

From the repository's root: python -m scripts.train_starter_control FOLDER
Copy FOLDER/control.safetensors to animegamer_core/starter/world.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tqdm import trange

from animegamer_core.cli.progress_bars import ProgressBars
from animegamer_core.media.guides import GUIDES
from animegamer_core.play.local import LocalRuntime
from animegamer_core.starter.footage import scene_for
from animegamer_core.starter.steered_footage import steered_segments, training_labels
from animegamer_core.starter.steering import CONTEXT_FRAME_COUNT, FrameState, draw_frame_states
from animegamer_core.training.character.run import make_accelerator
from animegamer_core.training.control.examples import encode_examples
from animegamer_core.training.control.run import ControlJob, control_budget, train_control
from animegamer_core.training.steered_clips import SteeredClip, SteeredScene
from animegamer_core.weights.world import STARTER_FOLDER, World

SCENES, GUIDED_SHARE = 4000, 0.2
STEPS, BATCH = 3400, 32


def steered_scenes(random: Random) -> Iterator[SteeredScene]:
    for _ in trange(SCENES, desc="Drawing"):
        labels = training_labels(random)
        scene, clips = scene_for(labels, random), []
        for segment in steered_segments(scene, random):
            frames = draw_frame_states(segment.frame_states)
            kinds = GUIDES.values() if random.random() < GUIDED_SHARE else ()
            guides = [derive(frames[CONTEXT_FRAME_COUNT:]) for derive in kinds]
            clips.append(SteeredClip(frames, segment.key_presses, segment.event, guides))
        yield SteeredScene(FrameState(scene, 0).picture(), labels, clips)


if __name__ == "__main__":
    folder, world = Path(sys.argv[1]), World.open(STARTER_FOLDER)
    budget = control_budget(world, STEPS, BATCH)
    job = ControlJob(
        world, f"{SCENES} drawn scenes", budget, folder / "control.safetensors", folder
    )
    examples = encode_examples(world, steered_scenes(Random(0)), LocalRuntime())
    with ProgressBars() as bars:
        train_control(job, examples, make_accelerator(None), bars)
