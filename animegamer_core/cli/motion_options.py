"""Turns --model and --sampler into a motion generator and its sampler."""

from argparse import Namespace

from ..play.motion_generation import MotionGenerator
from ..sampling.policy import Sampler
from ..weights.motion import BUILT_IN_MOTION_MODEL, MotionModel
from ..weights.policy import load_policy
from ..weights.sentence_encoder import SentenceEncoder


def open_motion_generator(options: Namespace) -> MotionGenerator:
    return MotionGenerator(
        MotionModel.open(options.model or BUILT_IN_MOTION_MODEL), SentenceEncoder()
    )


def chosen_sampler(options: Namespace, generator: MotionGenerator) -> Sampler:
    return (
        load_policy(options.sampler, generator.model.metadata.run)
        if options.sampler
        else generator.default_sampler
    )
