"""`animegamer train sampler` trains a sampler's policy, and compares it with uniform samplers."""

from argparse import Namespace
from dataclasses import fields, replace
from statistics import fmean, stdev

import torch
from tqdm import tqdm

from ..errors import AnimeGamerError
from ..evaluation.motion_evaluation import MotionEvaluation
from ..new_files import earlier_file_kept
from ..play.motion_generation import EVEN_SAMPLER, REFERENCE_SAMPLER
from ..sampling.policy import SamplerPolicy
from ..sampling.reinforce import reinforce
from ..sampling.uniform import UniformSampler
from ..training.motion.library import MotionLibrary
from ..training.motion.rewards import STEP_COST, MotionRollouts
from ..training.motion.windows import WindowSampler
from ..weights.policy import SAMPLER_FILE_FORMAT, save_policy
from .motion_options import open_motion_generator
from .progress_bars import ProgressBars
from .report import Report

# The best of a small search by hand, on the built-in model and on pairs that have no real clip.
_HAND_SET_SAMPLER = UniformSampler(
    steps=10, guidance=2.5, guided_share=0.7, condition_noise=1.2, repulsion=0.1, is_antithetic=True
)


def run(options: Namespace) -> Report:
    if not options.dataset:
        raise AnimeGamerError(
            "'train sampler' needs the folder of BVH files that the motion model was trained on. "
            "Run it again, and name the folder. To draw a world's clips in fewer steps, use "
            "'animegamer train fast'."
        )
    SAMPLER_FILE_FORMAT.check_output(options.out)
    generator = open_motion_generator(options)
    with ProgressBars() as bars:
        library = MotionLibrary.read(options.dataset, bars)
    windows = WindowSampler(library.split(held_out=False), generator.model.metadata.size.frames)
    evaluation = MotionEvaluation(generator, library, windows)
    rollouts = MotionRollouts(generator, library, windows, options.seed)
    torch.manual_seed(options.seed)
    policy = SamplerPolicy()
    rounds = reinforce(policy, rollouts, STEP_COST, options.rounds)
    mean_rewards = list(tqdm(rounds, "Training", options.rounds, leave=False, disable=None))
    with earlier_file_kept(options.out) as file_remarks:
        save_policy(options.out, policy, generator.model.metadata.run)
    seeds = range(options.seeds)
    scores_by_sampler = {"learned": [evaluation.sampler_scores(policy, seed) for seed in seeds]}
    baselines = _baseline_samplers(scores_by_sampler["learned"])
    for name, baseline in tqdm(baselines.items(), "Comparing", leave=False, disable=None):
        scores_by_sampler[name] = [evaluation.sampler_scores(baseline, seed) for seed in seeds]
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
            f"The sampler is in {options.out}. These are its scores, as the mean and spread over "
            f"{len(seeds)} seeds:",
            *lines,
        ],
    )


def _baseline_samplers(learned_scores: list[dict[str, float]]) -> dict[str, UniformSampler]:
    settings = {
        field.name: fmean(scores[field.name] for scores in learned_scores)
        for field in fields(UniformSampler)
    }
    steps, is_antithetic = round(settings.pop("steps")), bool(settings.pop("is_antithetic"))
    return {
        "even": replace(EVEN_SAMPLER, steps=steps),
        # Without this baseline, a win might come only from the policy's mean settings.
        "even_at_its_settings": UniformSampler(steps, **settings, is_antithetic=is_antithetic),
        "hand_set": _HAND_SET_SAMPLER,
        "reference": REFERENCE_SAMPLER,
    }


def _mean_and_spread(scores_by_seed: list[dict[str, float]]) -> dict[str, tuple[float, float]]:
    values_by_metric = {
        key: [scores[key] for scores in scores_by_seed] for key in scores_by_seed[0]
    }
    return {key: (fmean(values), stdev(values)) for key, values in values_by_metric.items()}
