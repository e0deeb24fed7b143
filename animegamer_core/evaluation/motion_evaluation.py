"""Evaluates a motion model on pairs of an action and a style that it was not trained on."""

import time
from collections.abc import Sequence
from itertools import compress
from random import Random
from statistics import fmean

import torch
from torch import Tensor

from ..errors import AnimeGamerError
from ..models.motion_net import MotionCondition
from ..play.motion_generation import OUTPUT_FPS, MotionGenerator, MotionRequest
from ..sampling.policy import Sampler
from ..scores import mean_score
from ..script.ids import derived_seed
from ..skeleton.anatomy import anatomy_of
from ..skeleton.features import FPS, ground_speed, local_joint_positions, to_features
from ..skeleton.motion import Motion, Skeleton
from ..skeleton.movement import distance_to_other_takes, jitter
from ..training.motion.classifier import MotionClassifier, looped_features
from ..training.motion.library import MotionLibrary
from ..training.motion.windows import WindowSampler
from .metrics import frechet_distance

_TAKES_PER_PAIR = 4
_MAX_CONTACT_HEIGHT = 0.025  # in metres above a sole's lowest point
_MIN_TRAVEL_SPEED = 0.4  # in metres a second

# A score is None if the held-out clips lack its kind: those that travel, or those that don't.
MotionScores = dict[str, float | None]


class MotionEvaluation:
    def __init__(
        self, generator: MotionGenerator, library: MotionLibrary, window_sampler: WindowSampler
    ) -> None:
        """`window_sampler` must hold only training clips, as the classifier learns from them."""
        metadata = generator.model.metadata
        if not library.held_out or library.held_out != metadata.held_out:
            raise AnimeGamerError(
                "The motion model can't be graded on this folder, because grading uses the motions "
                "that its training left out. Give the folder of BVH files that it was trained on. "
                "Training leaves motions out only if that folder has at least four actions, each "
                "in four styles."
            )
        self._generator, self._library = generator, library
        self._window_frame_count = metadata.size.frames
        self._classifier = MotionClassifier(library, window_sampler, reads_positions=True)
        self._real_clips = library.split(held_out=True)
        self._real_window_sampler = WindowSampler(
            self._real_clips, self._window_frame_count, (1.0,)
        )

    def real_scores(self) -> MotionScores:
        windows = self._real_window_sampler.centre_windows()
        pairs = [(window.clip.action, window.clip.style) for window in windows]
        scores = self._sliding_scores([foot_sliding(clip.motion) for clip in self._real_clips])
        return {**self._accuracies(list(map(looped_features, windows)), pairs), **scores}

    def scores(self, sampler: Sampler, seed: int) -> MotionScores:
        """Scores whole motions that are generated from the held-out pairs' labels."""
        generator, pairs = self._generator, self._library.held_out * _TAKES_PER_PAIR
        motions = self._generate_motions(pairs, sampler, seed)
        training_pairs = sorted(
            {(clip.action, clip.style) for clip in self._library.split(held_out=False)}
        )
        seen_pairs = Random(seed).choices(training_pairs, k=len(pairs) // 2)
        seen_accuracies = self._accuracies(
            self._first_windows(self._generate_motions(seen_pairs, sampler, seed)), seen_pairs
        )
        random, speed_errors = Random(seed), []
        for clip_index, clip in enumerate(self._real_clips):
            if (real_speed := ground_speed(clip.motion)) > _MIN_TRAVEL_SPEED:
                request = MotionRequest(
                    clip.action, emotion=clip.style, speed=real_speed * random.uniform(0.7, 1.3)
                )
                speed = ground_speed(
                    generator.generate(request, derived_seed(seed, clip_index), sampler)
                )
                speed_errors.append(abs(speed / request.speed - 1))
        # Each pair counts as often as it has real clips, so that the real score is comparable.
        sliding_by_pair = {
            pair: foot_sliding(*compress(motions, (each == pair for each in pairs)))
            for pair in set(pairs)
        }
        scores = self._sliding_scores(
            [sliding_by_pair[clip.action, clip.style] for clip in self._real_clips]
        )
        scores["speed_error"] = fmean(speed_errors) if speed_errors else None
        scores["worst_speed_error"] = max(speed_errors, default=None)
        scores |= {f"{name}_in_seen_pairs": share for name, share in seen_accuracies.items()}
        return {**self._accuracies(self._first_windows(motions), pairs), **scores}

    def sampler_scores(self, sampler: Sampler, seed: int) -> dict[str, float]:
        """Scores a sampler's quality, variety and cost, on the network's raw output."""
        generator = self._generator
        pairs = [pair for pair in self._library.held_out for _ in range(_TAKES_PER_PAIR)]
        condition = MotionCondition.concatenated([generator.condition(*pair) for pair in pairs])
        # The takes of a pair have consecutive seeds, as they have when someone asks for another.
        seeds = range(seed * len(pairs), (seed + 1) * len(pairs))
        start_time = time.process_time()
        with torch.no_grad():
            features, uniform_sampler = generator.sample(condition, seeds, sampler)
        seconds, random = time.process_time() - start_time, Random(0)
        real_features = torch.stack(
            [
                looped_features(self._real_window_sampler.sample(random))
                for _ in range(4 * len(pairs))
            ]
        )
        return self._accuracies(list(features), pairs) | {
            "frechet_distance": frechet_distance(
                self._classifier(features).embeddings, self._classifier(real_features).embeddings
            ),
            "foot_sliding": foot_sliding(*map(generator.to_motion, features)),
            **variety_scores(features.unflatten(0, (-1, _TAKES_PER_PAIR)), self._library.skeleton),
            **vars(uniform_sampler),
            "seconds": seconds,
        }

    def _generate_motions(
        self, pairs: Sequence[tuple[str, str]], sampler: Sampler, seed: int
    ) -> list[Motion]:
        requests = (MotionRequest(f"a {style} {action}") for action, style in pairs)
        return [
            self._generator.generate(request, derived_seed(seed, index), sampler)
            for index, request in enumerate(requests)
        ]

    def _first_windows(self, motions: list[Motion]) -> list[Tensor]:
        frame_indices = torch.arange(self._window_frame_count) * OUTPUT_FPS / FPS
        return [to_features(motion.at_frames(frame_indices, FPS)) for motion in motions]

    def _sliding_scores(self, sliding_by_clip: list[float]) -> MotionScores:
        """Scores motions in place separately, because a walk's sliding would hide that of a bow."""
        is_in_place = (ground_speed(clip.motion) < _MIN_TRAVEL_SPEED for clip in self._real_clips)
        in_place = list(compress(sliding_by_clip, is_in_place))
        in_place_mean = fmean(in_place) if in_place else None
        return {"foot_sliding": fmean(sliding_by_clip), "foot_sliding_in_place": in_place_mean}

    def _accuracies(
        self, windows: list[Tensor], pairs: Sequence[tuple[str, str]]
    ) -> dict[str, float]:
        output, library = self._classifier(torch.stack(windows)), self._library
        actions = (library.actions[index] for index in output.action_log_probs.argmax(1).tolist())
        styles = (library.styles[index] for index in output.style_log_probs.argmax(1).tolist())
        matches = [
            (action == pair[0], style == pair[1])
            for action, style, pair in zip(actions, styles, pairs, strict=True)
        ]
        return {
            "action": fmean(action for action, _ in matches),
            "style": fmean(style for _, style in matches),
        }


def variety_scores(features: Tensor, skeleton: Skeleton) -> dict[str, float]:
    """Scores how takes differ, in cm, from features as [prompts, takes, frames, features].

    Timing and shaking both count as `variety`. Neither counts as `posture_variety`, which compares
    the takes' mean poses, and `jitter` shows the shaking. `unrelated_variety` compares only takes
    whose seeds are not neighbours, so antithetic noise adds nothing to it.
    """
    positions = 100 * local_joint_positions(features, skeleton)
    return {
        "variety": float(distance_to_other_takes(positions).mean()),
        "unrelated_variety": fmean(
            float(distance_to_other_takes(positions[:, first::2]).mean()) for first in (0, 1)
        ),
        "posture_variety": float(distance_to_other_takes(positions.mean(2, keepdim=True)).mean()),
        "jitter": float(jitter(positions).mean()),
    }


def foot_sliding(*motions: Motion) -> float:
    """Returns the mean ground speed, in cm/s, of soles that are low enough to touch the ground.

    Each motion counts once, except one in which no sole stays down, which has nothing to measure.
    """
    return mean_score(
        "foot sliding",
        [fmean(speeds) for speeds in map(_contact_speeds, motions) if speeds],
        "No foot stays on the ground for two frames. If that is so in one of your clips, take it "
        "out. Otherwise, train the model for longer.",
    )


def _contact_speeds(motion: Motion) -> list[float]:
    anatomy = anatomy_of(motion.skeleton)
    soles = motion.positions()[:, anatomy.soles] * anatomy.metres_per_unit
    on_ground = soles[..., 1] < soles[..., 1].quantile(0.05, dim=0) + _MAX_CONTACT_HEIGHT
    speeds = soles.diff(dim=0)[..., ::2].norm(dim=-1) * motion.fps * 100
    return list(map(float, speeds[on_ground[1:] & on_ground[:-1]]))
