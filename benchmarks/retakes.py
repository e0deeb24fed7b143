"""How much a retake differs from the first take, with the opposite seed and with an unrelated one.

From the repository's root: python -m benchmarks.retakes [QUALITY]
"""

import sys
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from animegamer_core.evaluation.cases import CaseMaker
from animegamer_core.evaluation.probes import visible_difference
from animegamer_core.play.decode import draw_frames
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.settings import PlaySettings
from animegamer_core.sampling.seeds import opposite_seed
from animegamer_core.starter.judge import judge
from animegamer_core.starter.stories import evaluation_stories
from animegamer_core.weights.world import STARTER_FOLDER, World

TURN_COUNT = 100
SKY_HEIGHT = 24  # in pixels
ALIKE = 0.05  # the share of pixels below the sky that may differ in takes that look alike

if __name__ == "__main__":
    world, runtime, quality = World.open(STARTER_FOLDER), LocalRuntime(), [*sys.argv, "auto"][1]
    results = {"unrelated": list[tuple[float, ...]](), "opposite": []}
    with TemporaryDirectory() as folder:
        maker = CaseMaker(world, PlaySettings(), runtime, Path(folder))
        cases = islice(maker.from_labelled_stories(evaluation_stories(0), judge), TURN_COUNT)
        for seed, case in enumerate(cases):
            first, *retakes = (
                draw_frames(world, case.conditions, each, quality, runtime)
                for each in (seed, seed + TURN_COUNT, opposite_seed(seed))
            )
            for rows, retake in zip(results.values(), retakes, strict=True):
                grades = case.grade(retake)
                below_sky = visible_difference(first[:, SKY_HEIGHT:], retake[:, SKY_HEIGHT:])
                is_right = grades["character"] and grades["action"] and grades["place"]
                rows.append((visible_difference(first, retake), below_sky < ALIKE, is_right))
    for name, rows in results.items():
        difference, alike, right = map(fmean, zip(*rows, strict=True))
        print(
            f"{name:10} pixels that differ {difference:.1%}, alike {alike:.0%}, right {right:.0%}"
        )
