"""`animegamer train sampler` trains a sampler's policy, and compares it with uniform samplers."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

import torch
from tqdm import tqdm

from ..errors import AnimeGamerError
from ..evaluation.motion_evaluation import MotionEvaluation
from ..evaluation.video_sampler import video_sampler_scores
from ..new_files import earlier_file_kept
from ..play.local import LocalRuntime
from ..play.motion_generation import DEFAULT_SAMPLER
from ..sampling.plans import REFERENCE_STEP_COUNT
from ..sampling.policy import Sampler, SamplerPolicy, UniformSampler
from ..sampling.reinforce import RolloutBatch, SamplerReward, reinforce
from ..starter.stories import VOCABULARY, training_story
from ..training import video_rewards
from ..training.motion import rewards
from ..training.motion.library import MotionLibrary
from ..training.motion.windows import WindowSampler
from ..weights.policy import SAMPLER_FILE_FORMAT, save_policy
from .motion_options import open_motion_generator
from .options import open_world
from .progress_bars import ProgressBars
from .report import Report

ScoreSampler = Callable[[Sampler, int], dict[str, float]]  # returns a sampler's scores for one seed


def run(options: Namespace) -> Report:
    if options.model and not options.dataset:
        raise AnimeGamerError("A motion model's sampler needs its BVH files. Name their folder.")
    SAMPLER_FILE_FORMAT.check_output(options.out)
    with TemporaryDirectory() as temp_dir:
        if options.dataset:
            model_id, rollouts, reward, score_sampler = _set_up_motion(options)
        else:
            model_id, rollouts, reward, score_sampler = _set_up_video(options, Path(temp_dir))
        torch.manual_seed(options.seed)
        policy = SamplerPolicy()
        rounds = reinforce(policy, rollouts, reward, options.rounds)
        mean_rewards = list(tqdm(rounds, "Training", options.rounds, leave=False, disable=None))
        with earlier_file_kept(options.out) as file_remarks:
            save_policy(options.out, policy, model_id)
        seeds = range(options.seeds)
        scores_by_sampler = {"learned": [score_sampler(policy, seed) for seed in seeds]}
        baselines = _baseline_samplers(
            scores_by_sampler["learned"], DEFAULT_SAMPLER.guidance if options.dataset else 1
        )
        for name, baseline in tqdm(baselines.items(), "Comparing", leave=False, disable=None):
            scores_by_sampler[name] = [score_sampler(baseline, seed) for seed in seeds]
    summary = {
        name: _mean_and_spread(scores_by_seed) for name, scores_by_seed in scores_by_sampler.items()
    }
    lines = [
        f"{name}: "
        + "  ".join(
            f"{metric} {mean:.3g} ± {spread:.2g}" for metric, (mean, spread) in scores.items()
        )
        for name, scores in summary.items()
    ]
    return Report(
        {"sampler": str(options.out.absolute()), "rewards": mean_rewards, **summary},
        [
            *file_remarks,
            f"The sampler is in {options.out}. Mean and spread over {len(seeds)} seeds:",
            *lines,
        ],
    )


def _baseline_samplers(
    learned_scores: list[dict[str, float]], usual_guidance: float
) -> dict[str, UniformSampler]:
    steps, guidance, temperature = (
        fmean(scores[metric] for scores in learned_scores)
        for metric in ("steps", "guidance", "temperature")
    )
    return {
        "even": UniformSampler(round(steps), usual_guidance),
        # Without this baseline, a win might come only from the guidance and temperature.
        "even_at_its_settings": UniformSampler(round(steps), guidance, temperature),
        "reference": UniformSampler(REFERENCE_STEP_COUNT, usual_guidance),
    }


def _mean_and_spread(scores_by_seed: list[dict[str, float]]) -> dict[str, tuple[float, float]]:
    values_by_metric = {
        key: [scores[key] for scores in scores_by_seed] for key in scores_by_seed[0]
    }
    return {key: (fmean(values), stdev(values)) for key, values in values_by_metric.items()}


def _set_up_motion(
    options: Namespace,
) -> tuple[str, Callable[[], RolloutBatch], SamplerReward, ScoreSampler]:
    generator = open_motion_generator(options)
    with ProgressBars() as bars:
        library = MotionLibrary.read(options.dataset, bars)
    windows = WindowSampler(library.split(held_out=False), generator.model.metadata.size.frames)
    score_sampler = MotionEvaluation(generator, library, windows).sampler_scores
    rollouts = rewards.MotionRollouts(generator, library, windows, options.seed)
    return generator.model.metadata.run, rollouts, rewards.REWARD, score_sampler


def _set_up_video(
    options: Namespace, temp_dir: Path
) -> tuple[str, Callable[[], RolloutBatch], SamplerReward, ScoreSampler]:
    world, runtime, random = open_world(options), LocalRuntime(), Random(options.seed)
    if world.spec.vocabulary != VOCABULARY:
        raise AnimeGamerError("A video sampler is judged on the starter's scenes, and no others.")
    stories = (training_story(random, ["Mira"]) for _ in range(8))
    instructions = [
        str(labels.instruction) for story in stories for labels in story if len(labels.cast) == 1
    ]
    rollouts = video_rewards.VideoRollouts(world, instructions, runtime, temp_dir, options.seed)
    score_sampler = partial(video_sampler_scores, world, runtime, temp_dir)
    return world.fingerprint, rollouts, video_rewards.REWARD, score_sampler
