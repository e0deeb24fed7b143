from dataclasses import replace

import pytest
import torch

from animegamer_core.evaluation.motion_evaluation import variety_scores
from animegamer_core.models.motion_net import MotionCondition
from animegamer_core.play.motion_generation import EVEN_SAMPLER, MotionGenerator
from animegamer_core.sampling.policy import SamplerPolicy, run_episode
from animegamer_core.sampling.reinforce import RolloutBatch, SampleScores, reinforce
from animegamer_core.sampling.schedule import training_signal
from animegamer_core.sampling.solver import seeded_noise
from animegamer_core.sampling.variety import noise_for_takes, noised_condition

SIGNAL = torch.from_numpy(training_signal()).float()
BATCH_SIZE = 24


@pytest.fixture(autouse=True)
def _learn_in_few_rounds(monkeypatch):
    monkeypatch.setattr("animegamer_core.sampling.reinforce._LEARNING_RATE", 0.015)


def gaussian_denoiser(noisy, timesteps, controls, rows):
    """The exact denoiser for data that is a unit Gaussian."""
    return SIGNAL[timesteps, None] * noisy


def trained_episode(max_spread, step_cost):
    def score(samples):
        spread = samples.std(1)
        return SampleScores(spread, 10 * (max_spread - spread[:, None]).clamp(max=0.02))

    def next_batch():
        seed = int(torch.randint(2**31, ()))
        return RolloutBatch(
            BATCH_SIZE,
            gaussian_denoiser,
            lambda: seeded_noise((BATCH_SIZE, 64), seed, "cpu"),
            score,
        )

    torch.manual_seed(0)
    policy = SamplerPolicy()
    list(reinforce(policy, next_batch, step_cost, 30))
    return run_episode(policy, gaussian_denoiser, next_batch().new_noise_source())


def test_the_policy_adds_variety_only_as_far_as_quality_allows():
    assert trained_episode(max_spread=100, step_cost=0).samples.std() > 2
    assert 0.8 < trained_episode(max_spread=1.2, step_cost=0).samples.std() < 1.3


def test_the_policy_takes_fewer_steps_when_they_are_dear():
    assert trained_episode(max_spread=1.2, step_cost=5).step_counts.mean() < 6


def test_neighbouring_seeds_get_opposite_noise_whatever_is_drawn_with_them():
    seeds = [4, 5, 6, 2**64 - 1]
    noise, plain = (noise_for_takes((8,), seeds, flag)() for flag in (True, False))
    assert torch.equal(noise[1], -noise[0])
    assert torch.equal(noise[::2], plain[::2])
    assert not torch.equal(plain[1], -plain[0])
    assert torch.equal(noise[1:2], noise_for_takes((8,), [5], True)())


def test_condition_noise_keeps_the_length_and_leaves_an_absent_condition_absent():
    embeddings = torch.stack([torch.ones(16), torch.zeros(16)])
    noised = noised_condition(embeddings, torch.randn(2, 16), torch.ones(2))
    assert not torch.allclose(noised[0], embeddings[0])
    assert noised.norm(dim=1).tolist() == pytest.approx([4, 0])


def test_a_step_outside_the_guided_interval_runs_the_network_once(generator):
    batch_sizes = []
    with generator.model.network.register_forward_pre_hook(
        lambda _, inputs: batch_sizes.append(len(inputs[0]))
    ):
        sampler = replace(EVEN_SAMPLER, steps=4, guided_share=0.5)
        generator.sample(generator.condition("walk"), [0], sampler)
    assert batch_sizes == [2, 2, 1, 1]


def test_the_built_in_sampler_is_the_default_and_adds_variety_without_shaking(generator):
    texts = ("a sad walk", "a happy run", "a proud bow", "wave both hands", "walk back", "guide")
    condition = MotionCondition.concatenated(
        [generator.condition(text) for text in texts for _ in range(4)]
    )
    learned, even = (
        variety_scores(
            generator.sample(condition, range(24), sampler)[0].unflatten(0, (-1, 4)),
            generator.model.metadata.skeleton,
        )
        for sampler in (generator.default_sampler, EVEN_SAMPLER)
    )
    assert learned["variety"] > 1.15 * even["variety"]
    assert learned["jitter"] < 1.15 * even["jitter"]


def test_another_model_does_not_get_the_built_in_sampler(generator):
    other = replace(generator.model, metadata=replace(generator.model.metadata, run="other"))
    assert MotionGenerator(other, None).default_sampler == EVEN_SAMPLER


def test_training_a_sampler_needs_a_folder(command, tmp_path):
    assert "name the folder" in command("train", "sampler", "--out", tmp_path / "s.safetensors")
