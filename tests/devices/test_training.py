"""Trains each kind of model for a step or two on pretend accelerators."""

import json
from contextlib import suppress
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from animegamer_core.media.video import write_video
from animegamer_core.play import decode
from animegamer_core.sampling.qualities import SamplerOverrides
from animegamer_core.starter.footage import write_dataset
from animegamer_core.training.character import codec_phase, replay, training_data
from animegamer_core.training.character.job import CharacterJob
from animegamer_core.training.character.plan import LARGE_WORLD_PLAN, SMALL_WORLD_PLAN
from animegamer_core.training.character.run import (
    TrainingCallbacks,
    make_accelerator,
    train_character,
)
from animegamer_core.training.objective import Objective
from animegamer_core.training.random_state import random_state_kept
from animegamer_core.training.recipe import TrainingBudget
from animegamer_core.training.trainer import Checkpoint, run_phase
from animegamer_core.training.world import PHASES
from tests.devices.pretend_accelerator import pretend_accelerator
from tests.steering.test_training import walking


@pytest.fixture(scope="module")
def world_dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    write_dataset(folder, turn_count=5)
    recipe = json.loads((folder / "recipe.json").read_text())
    recipe["world"] |= {
        "shot": {"width": 64},
        "denoiser": {"layers": 1},
        "predictor": {"layers": 1},
        "image_encoder": {"layers": 2},
        "codec": {"width": 64},
    }
    recipe["phases"] = {name: {"steps": 1, "batch": 4} for name in PHASES}
    (folder / "recipe.json").write_text(json.dumps(recipe))
    return folder


def walking_dataset(command, folder, name, *options):
    (footage := folder / "footage").mkdir()
    write_video(footage / "walk.mp4", walking("left", 80).repeat(2, 1).repeat(2, 2), 8)
    (footage / "walk.txt").write_text(f"Character: {name}; Motion: walk; Background: day town.")
    command("dataset", footage, "--out", folder / "set", "--name", name, *options)
    return folder / "set"


@pytest.mark.slow
def test_a_world_trains(world_dataset, command, tmp_path):
    with pretend_accelerator("mps") as accelerator:
        assert command("train", "world", world_dataset, "--out", tmp_path / "world")["world"]
    assert accelerator.calls["cross_entropy"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mps", "cuda"])
def test_a_character_trains(starter, command, tmp_path, monkeypatch, kind):
    """On CUDA it trains as a large world would: in bfloat16, with gradient checkpointing."""
    monkeypatch.setattr(training_data, "REPLAY_TURN_COUNT", 2)
    monkeypatch.setattr(codec_phase, "_MAX_CLIPS", 1)
    one_step = decode.choose_plan(starter, "draft", SamplerOverrides((999,)))
    for module in (decode, replay):
        monkeypatch.setattr(module, "choose_plan", lambda *_: one_step)
    plan = SMALL_WORLD_PLAN if kind == "mps" else LARGE_WORLD_PLAN
    plan = replace(plan, phases=dict.fromkeys(plan.phases, TrainingBudget(1, 2, 1e-3)))
    job = CharacterJob.read(starter, walking_dataset(command, tmp_path, "Zed"), "", plan)
    with pretend_accelerator(kind) as accelerator:
        out, callbacks = tmp_path / "Zed.safetensors", TrainingCallbacks(lambda *_: None)
        result = train_character(job, out, tmp_path, make_accelerator(None), callbacks, 60)
    assert accelerator.calls["cross_entropy"]
    assert result.losses.keys() == plan.phases.keys()


def test_a_control_model_trains(command, tmp_path):
    dataset = walking_dataset(command, tmp_path, "Mira", "--keys", "--guides", "edges")
    with pretend_accelerator("mps") as accelerator:
        options = "--out", tmp_path / "control.safetensors", "--steps", 1, "--batch", 4
        assert command("train", "control", dataset, *options)["loss"] > 0
    assert accelerator.calls["randn_like"]


@pytest.mark.parametrize("kind", ["mps", "cuda"])
def test_a_world_is_distilled(starter, tiny_world, command, tmp_path, kind):
    """The starter also learns its starts, and the other world has a guided teacher."""
    world = starter if kind == "mps" else tiny_world
    options = "--out", tmp_path / "fast.safetensors", "--steps", 2, "--batch", 1
    with pretend_accelerator(kind) as accelerator:
        assert command("train", "fast", "--world", world.folder, *options)["loss"] > 0
    assert accelerator.calls["mse_loss"]


def test_a_motion_is_generated_and_a_motion_model_trains(command, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    with pretend_accelerator("mps") as accelerator:
        command("motion", "walk", "--seconds", 2, "--to", clip := tmp_path / "walk.bvh")
        assert not accelerator.calls  # The model is small, and generates on the CPU.
        for name in ("walk_old", "walk_sad", "run_old", "run_sad"):
            (folder / f"{name}_01.bvh").write_bytes(clip.read_bytes())
        options = "--out", tmp_path / "motion.safetensors", "--steps", 1, "--batch", 16
        assert command("train", "motion", folder, *options)["loss"] > 0
    assert accelerator.calls["randn_like"]


class Regression(Objective):
    """Draws its batch on the device. Muon trains the weight, and AdamW trains the bias."""

    muon_min_side = 1

    def __init__(self, loss_weight):
        super().__init__()
        self.loss_weight = loss_weight
        torch.manual_seed(0)
        self.layer = nn.Linear(8, 8)

    def forward(self, batch_size, random):
        inputs = torch.randn(batch_size, 8, device=self.layer.weight.device)
        return {"error": self.loss_weight * (self.layer(inputs).float() - inputs).square().mean()}


def train_regression(path, precision, loss_weight=1, stop_after=None):
    def report(step, _losses):
        if step == stop_after:
            raise KeyboardInterrupt

    with pretend_accelerator("cuda") as accelerator, suppress(KeyboardInterrupt):
        objective, budget = (
            Regression(loss_weight).to(accelerator.device),
            TrainingBudget(8, 4, 1e-2),
        )
        run_phase(objective, budget, Checkpoint(path), make_accelerator(precision), 0, report, "")
    return load_file(path)


@pytest.mark.parametrize("precision", ["no", "fp16"])
def test_a_stopped_run_ends_as_an_unbroken_one(tmp_path, precision):
    """The loss is so large that in float16 the first steps overflow, and lower the loss scale."""
    assert train_regression(tmp_path / "stopped", precision, 16, stop_after=5)["step"] == 5
    resumed, unbroken = (
        train_regression(tmp_path / name, precision, 16) for name in ("stopped", "unbroken")
    )
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)
    assert 4 <= unbroken["optimiser0.0.step"] < 8 + (precision == "no")


@pytest.mark.slow
def test_float16_gives_each_optimiser_the_gradients_that_float32_does(tmp_path):
    half, full = (train_regression(tmp_path / precision, precision) for precision in ("fp16", "no"))
    for key in ("optimiser0.0.exp_avg", "optimiser1.0.average"):
        assert (half[key] - full[key]).norm() < 0.05 * full[key].norm()


@pytest.mark.parametrize(("kind", "count"), [("mps", 1), ("cuda", 2)])
def test_seeding_leaves_every_devices_random_numbers_as_they_were(kind, count):
    with pretend_accelerator(kind, count) as accelerator:

        def numbers_after(guard):
            torch.manual_seed(1)
            with suppress(KeyboardInterrupt), guard:
                torch.manual_seed(2)
                raise KeyboardInterrupt
            return [torch.rand(1, device=each).item() for each in ("cpu", *accelerator.devices)]

        torch.manual_seed(1)
        expected = [torch.rand(1).item()] * (count + 1)
        assert numbers_after(random_state_kept()) == expected
        assert numbers_after(torch.random.fork_rng(devices=[]))[1:] != expected[1:]
