"""Grades a sampler for the starter's decoder, with the pixel judge."""

import time
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from ..play.decode import decode_latents, motion_conditions
from ..play.local import LocalRuntime
from ..play.predict import predict_turn
from ..sampling.policy import Sampler, sample
from ..sampling.solver import seeded_noise
from ..starter.judge import judge
from ..starter.stories import VOCABULARY, exam_stories
from ..story.story import Story
from ..training.video_rewards import unguided_denoiser
from ..weights.world import World

_LINES = 6  # in a trial, each drawn twice


def video_trial(
    world: World, runtime: LocalRuntime, scratch: Path, sampler: Sampler, seed: int
) -> dict[str, float]:
    marks, differences, likes, seconds = [], [], [], 0.0
    for labels, *_ in islice(exam_stories(seed), _LINES):
        turn = predict_turn(world, Story(scratch), str(labels.instruction), runtime)
        wanted, takes = motion_conditions(world, turn.shot, turn.motion, runtime), []
        for take in (2 * seed, 2 * seed + 1):
            began = time.process_time()
            noise = seeded_noise((1, *world.spec.latent.dims), take, torch.device("cpu"))
            with torch.no_grad():
                latents, like = sample(sampler, unguided_denoiser(world, [wanted], runtime), noise)
            seconds += time.process_time() - began
            takes.append(decode_latents(world, latents, runtime).frames)
            seen, action = judge(takes[-1]), VOCABULARY.action(labels.instruction.motion)
            truth = labels.cast, action, labels.motion, labels.instruction.background
            marks.append((seen.cast, seen.action, seen.motion, seen.background) == truth)
            likes.append(like)
        differences.append(np.abs(takes[0].astype(int) - takes[1]).mean())
    return {
        "all_right": fmean(marks),
        "variety": fmean(differences),
        "steps": fmean(like.steps for like in likes),
        "guidance": 1,
        "temperature": fmean(like.temperature for like in likes),
        "seconds": seconds,
    }
