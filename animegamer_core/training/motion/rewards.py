"""What a motion model's sampler is rewarded for: variety, at the quality of the 50-step sampler."""

from itertools import product
from random import Random

import torch
from torch import Tensor

from ...errors import AnimeGamerError
from ...models.motion_net import MotionCondition
from ...play.motion_denoiser import motion_denoiser, motion_noise
from ...play.motion_generation import REFERENCE_SAMPLER, MotionGenerator
from ...sampling.reinforce import RolloutBatch, SampleScores
from ...skeleton.features import local_joint_positions
from ...skeleton.movement import distance_to_other_takes, jitter
from .classifier import MotionClassifier, looped_features
from .library import MotionLibrary
from .windows import WindowSampler

STEP_COST = 0.005  # A step must bring this share of the reference's variety.
_PROMPT_COUNT, _PROMPTS_PER_BATCH, _TAKES_PER_PROMPT = 48, 8, 3
_REAL_EXAMPLE_COUNT = 1000
# Unweighted, smoothness varies so much more than the action's probability that guidance is dropped.
_ACTION_WEIGHT, _SMOOTHNESS_WEIGHT = 1.5, 0.7


class MotionRollouts:
    """Makes batches for training a motion sampler. No prompt is a held-out pair."""

    def __init__(
        self,
        generator: MotionGenerator,
        library: MotionLibrary,
        window_sampler: WindowSampler,
        seed: int,
    ) -> None:
        self._generator, self._library, self._random = generator, library, Random(seed)
        self._classifier = MotionClassifier(library, window_sampler, reads_positions=False)
        real_features = torch.stack(
            [
                looped_features(window_sampler.sample(self._random))
                for _ in range(_REAL_EXAMPLE_COUNT)
            ]
        )
        self._real_embeddings = self._classifier(real_features).embeddings
        self._mean_real_distance = torch.pdist(self._real_embeddings).mean()
        if not self._mean_real_distance > 0:  # Every reward would be NaN.
            raise AnimeGamerError(
                "The BVH files are all alike, so the sampler's motions can't be scored against "
                "them. Give a folder of different motions."
            )
        pairs = sorted(set(product(library.actions, library.styles)) - set(library.held_out))
        self._pairs = self._random.sample(pairs, min(_PROMPT_COUNT, len(pairs)))
        with torch.no_grad():
            features, _ = generator.sample(
                self._condition(self._pairs), self._seeds(self._pairs), REFERENCE_SAMPLER
            )
        variety, qualities = self._measure(features, self._pairs)
        self._reference_variety = variety.mean()
        self._reference_qualities = qualities.unflatten(0, (-1, _TAKES_PER_PROMPT)).mean(1)

    def __call__(self) -> RolloutBatch:
        network = self._generator.model.network
        indices = self._random.choices(range(len(self._pairs)), k=_PROMPTS_PER_BATCH)
        pairs = [self._pairs[index] for index in indices]
        condition, seeds = self._condition(pairs), self._seeds(pairs)
        floors = self._reference_qualities[indices].repeat_interleave(_TAKES_PER_PROMPT, dim=0)

        def score(samples: Tensor) -> SampleScores:
            variety, qualities = self._measure(network.unstandardised(samples), pairs)
            return SampleScores(variety / self._reference_variety, qualities - floors)

        return RolloutBatch(
            len(floors),
            motion_denoiser(network, condition, seeds, is_antithetic=False),
            lambda: motion_noise(network.size, seeds, is_antithetic=False),
            score,
        )

    def _seeds(self, pairs: list[tuple[str, str]]) -> list[int]:
        """Returns unrelated seeds, so that the policy gets no credit for antithetic noise."""
        return [self._random.getrandbits(32) for _ in range(len(pairs) * _TAKES_PER_PROMPT)]

    def _condition(self, pairs: list[tuple[str, str]]) -> MotionCondition:
        return MotionCondition.concatenated(
            [self._generator.condition(*pair) for pair in pairs for _ in range(_TAKES_PER_PROMPT)]
        )

    def _measure(self, features: Tensor, pairs: list[tuple[str, str]]) -> tuple[Tensor, Tensor]:
        """Returns each take's variety, and its qualities.

        Those are the probabilities of its action and of its style, its likeness to the nearest real
        clip, and its smoothness, without which shaking would pass for variety.
        """
        library, output = self._library, self._classifier(features)
        action_indices, style_indices = (
            torch.tensor(
                [(library.actions.index(act), library.styles.index(style)) for act, style in pairs]
            )
            .repeat_interleave(_TAKES_PER_PROMPT, dim=0)
            .unbind(1)
        )
        rows, positions = range(len(features)), local_joint_positions(features, library.skeleton)
        distance_to_real = torch.cdist(output.embeddings, self._real_embeddings).amin(1)
        joint_speed = positions.diff(dim=1).norm(dim=-1).mean((1, 2))
        qualities = (
            _ACTION_WEIGHT * output.action_log_probs[rows, action_indices].exp(),
            output.style_log_probs[rows, style_indices].exp(),
            (-distance_to_real / self._mean_real_distance).exp(),
            _SMOOTHNESS_WEIGHT * (joint_speed / jitter(positions)).log(),
        )
        variety = distance_to_other_takes(positions.unflatten(0, (-1, _TAKES_PER_PROMPT)))
        return variety.flatten(), torch.stack(qualities, dim=1)
