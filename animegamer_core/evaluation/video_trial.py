"""Grades a sampler for the starter's decoder, with the pixel judge."""

import time
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from ..play.decode import decode_latents, motion_conditions, sample_latents
from ..play.local import LocalRuntime
from ..play.predict import predict_turn
from ..sampling.policy import Policy, Sampler, follow
from ..sampling.routes import Route
from ..sampling.solver import seeded_noise
from ..starter.judge import judge
from ..starter.stories import VOCABULARY, exam_stories
from ..story.story import Story
from ..training import video_rewards
from ..weights.parts import DENOISER
from ..weights.world import World

_LINES = 6  # in a trial, each drawn twice


def video_trial(
    world: World, runtime: LocalRuntime, scratch: Path, sampler: Sampler, seed: int
) -> dict[str, float]:
    marks, differences, steps, seconds = [], [], [], 0.0
    for labels, *_ in islice(exam_stories(seed), _LINES):
        turn = predict_turn(world, Story(scratch), str(labels.instruction), runtime)
        wanted, takes = motion_conditions(world, turn.shot, turn.motion, runtime), []
        for take in (2 * seed, 2 * seed + 1):
            began = time.process_time()
            if isinstance(sampler, Policy):
                noise = seeded_noise((1, *world.spec.latent.dims), take, torch.device("cpu"))
                denoise = video_rewards.unguided_denoiser(world, [wanted], runtime)
                episode = follow(sampler, denoise, noise)
                latents, count = episode.samples, int(episode.steps)
            else:
                route, count = Route(tuple(sampler.schedule())), round(sampler.steps)
                denoiser = runtime.ready(world, DENOISER)
                latents = sample_latents(world, denoiser, wanted, take, route, runtime)
            seconds += time.process_time() - began
            takes.append(decode_latents(world, latents, runtime).frames)
            seen, action = judge(takes[-1]), VOCABULARY.action(labels.instruction.motion)
            truth = labels.cast, action, labels.motion, labels.instruction.background
            marks.append((seen.cast, seen.action, seen.motion, seen.background) == truth)
            steps.append(count)
        differences.append(np.abs(takes[0].astype(int) - takes[1]).mean())
    return {
        "all_right": fmean(marks),
        "variety": fmean(differences),
        "steps": fmean(steps),
        "guidance": 1,
        "seconds": seconds,
    }
