"""100 turns of autoplay on the starter, from choosing each to saving its clip.

From the repository's root: python -m benchmarks.autoplay [DIRECTOR]
"""

import sys
import time
from itertools import groupby
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import torch

from animegamer_core.director.causal_model import CausalLanguageModel
from animegamer_core.director.director import Director
from animegamer_core.director.language_model import SMALL_MODEL
from animegamer_core.director.memory import scene_context
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.player import play_script
from animegamer_core.play.settings import PlaySettings
from animegamer_core.story.direction import autoplay_shots
from animegamer_core.story.stats import StatRules
from animegamer_core.story.story import Story
from animegamer_core.weights.world import STARTER_FOLDER, World

if __name__ == "__main__":
    world, cpu = World.open(STARTER_FOLDER), torch.device("cpu")
    director = Director(
        scene_context(world), CausalLanguageModel((*sys.argv[1:], SMALL_MODEL)[0], cpu)
    )
    settings = PlaySettings(quality="draft", rules=StatRules(idle_decay=3), director=director)
    turns, seconds, clock = [], [], time.process_time()
    with TemporaryDirectory() as name:
        story = Story(Path(name))
        for played in play_script(world, story, autoplay_shots(100), settings, LocalRuntime(cpu)):
            turns.append(played.turn)
            seconds.append(time.process_time() - clock)
            clock += seconds[-1]
    lowest = min(
        value for turn in turns for stats in turn.stats.owners.values() for value in stats.values()
    )
    runs = (len(list(run)) for _, run in groupby(turn.instruction for turn in turns))
    print(f"Lowest stat: {lowest}. Longest run of one instruction: {max(runs)}.")
    print(f"Different instructions: {len({turn.instruction for turn in turns})}.")
    for first in range(0, 100, 20):
        print(f"Turns {first + 1} to {first + 20}: {fmean(seconds[first : first + 20]):.2f} CPU s")
