"""Trains the starter's live model again. Its footage is drawn straight into memory.

From the repository's root: python -m scripts.train_starter_live FOLDER
Copy FOLDER/live.safetensors to animegamer_core/starter/world.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tqdm import trange

from animegamer_core.cli.progress_bars import ProgressBars
from animegamer_core.play.local import LocalRuntime
from animegamer_core.starter.played_footage import played_segments
from animegamer_core.starter.steering import draw_frame_states
from animegamer_core.training.character.run import make_accelerator
from animegamer_core.training.live.examples import encode_examples
from animegamer_core.training.live.run import LiveJob, live_size, train_live
from animegamer_core.training.steered_clips import SteeredClip, SteeredScene
from animegamer_core.weights.live import LIVE_FILE
from animegamer_core.weights.world import STARTER_FOLDER, World

SCENES, STEPS, BATCH = 4000, 8000, 48
WIDTH, PAIRS = 144, 3


def played_scenes(random: Random) -> Iterator[SteeredScene]:
    for _ in trange(SCENES, desc="Drawing"):
        for labels, segment in played_segments(random):
            frames = draw_frame_states(segment.frame_states)
            clip = SteeredClip(frames, segment.key_presses, segment.event)
            yield SteeredScene(frames[0], labels, [clip])


if __name__ == "__main__":
    folder, world = Path(sys.argv[1]), World.open(STARTER_FOLDER)
    size = live_size(world.spec, WIDTH, PAIRS)
    job = LiveJob(world, f"{SCENES} drawn scenes", size, STEPS, BATCH, folder / LIVE_FILE, folder)
    examples = encode_examples(world, played_scenes(Random(0)), size.text_tokens, LocalRuntime())
    with ProgressBars() as bars:
        train_live(job, examples, make_accelerator(None), bars)
