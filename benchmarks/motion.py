"""How long a four-second motion takes, from words to rotations, and how much its takes differ.

Each take is made alone from its seed, as Generate Motion makes it.

From the repository's root: python -m benchmarks.motion
"""

from statistics import median
from time import process_time

import torch

from animegamer_core.evaluation.motion_evaluation import variety_scores
from animegamer_core.play.motion_generation import REFERENCE_SAMPLER, MotionGenerator, MotionRequest
from animegamer_core.skeleton.features import FPS, to_features
from animegamer_core.weights.motion import BUILT_IN_MOTION_MODEL, MotionModel
from animegamer_core.weights.sentence_encoder import SentenceEncoder

TAKES_PER_PAIR = 4

if __name__ == "__main__":
    generator = MotionGenerator(MotionModel.open(BUILT_IN_MOTION_MODEL), SentenceEncoder())
    metadata = generator.model.metadata
    pairs = [pair for pair in metadata.held_out for _ in range(TAKES_PER_PAIR)]
    for name, sampler in (("default", generator.default_sampler), ("50 steps", REFERENCE_SAMPLER)):
        takes, seconds = [], []
        for seed, (action, style) in enumerate(pairs):
            start_time = process_time()
            motion = generator.generate(MotionRequest(action, emotion=style), seed, sampler)
            seconds.append(process_time() - start_time)
            takes.append(to_features(motion.at_rate(FPS)))
        features = torch.stack(takes).unflatten(0, (-1, TAKES_PER_PAIR))
        scores = variety_scores(features, metadata.skeleton)
        print(
            f"{name}: median {median(seconds):.3f} s of CPU time, slowest {max(seconds):.3f} s,",
            ", ".join(f"{score} {value:.2f}" for score, value in scores.items()),
        )
