"""No action may come out as a figure that only stands there."""

from dataclasses import replace
from random import Random

import pytest
import torch

from animegamer_core.play import motion_generation
from animegamer_core.play.motion_generation import MotionRequest
from animegamer_core.skeleton.features import local_joint_positions, to_features
from animegamer_core.skeleton.movement import reach
from animegamer_core.training.motion.library import MotionClip
from animegamer_core.training.motion.windows import WindowSampler

STANDING_REACH = 0.07  # in metres; the takes that stood still had 0.02 to 0.06


def reach_of(motion):
    return float(reach(local_joint_positions(to_features(motion), motion.skeleton)))


def test_every_action_moves(generator):
    actions = generator.model.metadata.actions
    requests = [(action, seed) for seed, action in enumerate(actions)]
    requests += [(action, seed) for action in ("dance", "slash") for seed in range(3)]
    still = [
        (action, seed)
        for action, seed in requests
        if reach_of(generator.generate(MotionRequest(action), seed)) < STANDING_REACH
    ]
    assert not still


@pytest.mark.parametrize("action", ["slash", "bow", "kick"])
def test_a_short_take_is_not_only_the_wait_before_the_gesture(generator, action):
    for seed in range(3):
        motion = generator.generate(MotionRequest(action, seconds=1), seed)
        assert len(motion) == 30
        assert reach_of(motion) > STANDING_REACH


def test_a_short_bow_goes_as_low_as_a_long_one(generator):
    short, long = (
        generator.generate(MotionRequest("a happy bow", seconds), 0).positions()[..., 1].amax(1)
        for seconds in (1, 4)
    )
    assert long.max() - short.min() > 0.9 * (long.max() - long.min())


@pytest.fixture
def draws(monkeypatch):
    """Freezes the first two windows that are drawn, and lists all of them."""
    windows, sample = [], motion_generation.sample

    def sample_still_at_first(*arguments):
        samples, settings = sample(*arguments)
        windows.append(samples[:, :1].expand_as(samples) if len(windows) < 2 else samples)
        return windows[-1], settings

    monkeypatch.setattr(motion_generation, "sample", sample_still_at_first)
    return windows


def test_a_window_that_stands_still_is_drawn_again(generator, draws):
    assert reach_of(generator.generate(MotionRequest("kick"), 0)) > 0.3
    assert len(draws) == 3


def test_a_reference_may_stand_still(generator, walk, draws):
    generator.generate(MotionRequest("kick", reference=walk), 0)
    assert len(draws) == 1


def test_training_skips_the_wait_before_a_performance(walk):
    waits_then_walks = walk.at_frames(torch.arange(-90.0, len(walk)), walk.fps)
    clip = MotionClip("walk", "", replace(waits_then_walks, root=walk.root[:1].expand(150, 3)))

    def least_reach(skips_idle):
        sampler, random = WindowSampler([clip], 15, (1.0,), skips_idle), Random(0)
        features = torch.stack([sampler.sample(random).features for _ in range(50)])
        return reach(local_joint_positions(features, walk.skeleton)).min()

    assert least_reach(skips_idle=False) < 0.01 < STANDING_REACH < least_reach(skips_idle=True)
