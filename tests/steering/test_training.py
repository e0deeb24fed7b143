import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

from animegamer_core.files import write_record
from animegamer_core.footage.controls import derived_keys
from animegamer_core.media.video import write_video
from animegamer_core.models.instruct_net import ControlSignals
from animegamer_core.models.sizes import LatentShape
from animegamer_core.play.conditions import ControlBranch, DenoiserConditions, GuidanceBranch
from animegamer_core.play.decode import sample_latents
from animegamer_core.play.runtime import LoadedModule
from animegamer_core.sampling.plans import plan_for_quality
from animegamer_core.sampling.qualities import SamplerOverrides
from animegamer_core.starter.steered_footage import training_scene
from animegamer_core.starter.steering import FrameState, SteeredFigure, draw_frame_states
from animegamer_core.story.clip_table import read_table
from animegamer_core.training.character.run import make_accelerator
from animegamer_core.training.control.examples import ControlExample
from animegamer_core.training.control.phase import ControlPhase
from animegamer_core.training.recipe import TrainingBudget
from animegamer_core.training.trainer import Checkpoint, run_phase
from animegamer_core.weights.control_network import CONTROL_FILE_FORMAT
from animegamer_core.weights.parts import DENOISER, PROJECTION, stored_tensors
from animegamer_core.weights.spec import WorldSpec
from animegamer_core.weights.tensors import save_shards
from animegamer_core.weights.world import World

SCENE = next(s for s in map(training_scene, map(Random, range(99))) if len(s.cast) == 1)


def walking(key, centre_x):
    start = FrameState(
        replace(SCENE, sky=replace(SCENE.sky, flyby_direction=0)), 8, SteeredFigure(centre_x, 0, 1)
    )
    first = list(start.next_frame_states((key,) * 6))
    return draw_frame_states([*first, *first[-1].next_frame_states((key,) * 6)])[:9]


@pytest.mark.slow
def test_footage_gets_keys_and_guides_and_trains_a_model_that_plays(command, tmp_path):
    (footage := tmp_path / "footage").mkdir()
    for key, centre_x in (("left", 80), ("right", 16)):
        write_video(footage / f"{key}.mp4", walking(key, centre_x).repeat(4, 1).repeat(4, 2), 8)
        (footage / f"{key}.txt").write_text("Mira walks in the town")
    dataset, out = tmp_path / "dataset", tmp_path / "mine.safetensors"
    command("dataset", footage, "--out", dataset, "--keys", "--guides", "edges", "motion")
    rows = read_table(dataset / "clips.csv")
    assert [row.keys for row in rows] == [("left",) * 6, ("right",) * 6]
    assert [len(row.guides) for row in rows] == [2, 2]

    training = "train", "control", dataset, "--out", out, "--steps", 3, "--batch", 2
    assert command(*training)["clips"] == 2
    metadata = CONTROL_FILE_FORMAT.read_metadata(out)
    assert (metadata.keys, metadata.guided) == (("wait", "left", "right"), True)
    assert "holds another control model" in command(*training, "--seed", 1)
    script, playing = tmp_path / "script.txt", ("--story", tmp_path / "story", "--control", out)
    script.write_text("Mira walks in the town\nContinue; Keys: left")
    assert len(command("play", script, *playing, "--quality", "draft")["turns"]) == 2
    script.write_text("Mira walks in the town\nContinue; Keys: jump")
    assert "not trained on the key 'jump'" in command("play", script, *playing)
    shutil.rmtree(dataset / "clips")
    assert "names clips that are not in" in command(*training)


def test_a_camera_that_pans_right_is_the_right_key(starter):
    wide = (
        np.random.default_rng(0).integers(0, 255, (16, 40, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    )
    frames = np.stack([wide[:, 3 * n : 3 * n + 96] for n in range(9)])
    assert derived_keys(frames, starter.spec) == "right x6"


@pytest.fixture(scope="module")
def wide_world(tmp_path_factory):
    """The released width, heads and shot, with two of the layers and a small clip."""
    folder, spec = tmp_path_factory.mktemp("wide"), WorldSpec(name="wide")
    spec = replace(spec, denoiser=replace(spec.denoiser, layers=2), latent=LatentShape(3, 16, 4, 6))
    for part in (DENOISER, PROJECTION):
        shapes = stored_tensors(part.build_empty(spec)).items()
        save_shards(folder, part.name, ((k, torch.randn(v.shape).half() / 50) for k, v in shapes))
    write_record(folder / "world.json", spec)
    return World.open(folder)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["starter", "wide_world"])
def test_training_leaves_the_base_bit_for_bit_and_the_branch_then_acts(
    name, request, runtime, tmp_path
):
    world = request.getfixturevalue(name)
    spec, cpu = world.spec, torch.device("cpu")
    shot, event = (
        torch.randn(spec.shot.token_count, spec.shot.width),
        torch.randn(16, spec.shot.text_features),
    )
    latents = torch.randn(spec.latent.dims)
    phase = ControlPhase(
        world, [ControlExample(latents, shot, 3, ("up",), "rain", event, (latents,))], cpu
    )
    checkpoint, accelerator = Checkpoint(tmp_path / "control.safetensors"), make_accelerator("no")
    run_phase(
        phase, TrainingBudget(1, 1, 1e-3), checkpoint, accelerator, 60, lambda *_: None, "seed"
    )
    (base,), stored = phase.frozen_denoiser, world.read(DENOISER)
    assert all(torch.equal(base.state_dict()[key], value.float()) for key, value in stored.items())

    context, keys = latents[: spec.context_latent_count], torch.ones(1, spec.new_frame_count, 6)
    signals, condition = (
        ControlSignals(context[None], keys, event[None], latents[None]),
        GuidanceBranch(shot, 1),
    )

    def sampled(strength):
        conditions = DenoiserConditions(
            condition, condition, (), context, ControlBranch(phase.branch, signals, strength)
        )
        plan, network = (
            plan_for_quality("custom", 0, SamplerOverrides((999,), 2)),
            LoadedModule(base, cpu, torch.float32),
        )
        with conditions.control_attached(base, cpu):
            return sample_latents(world, network, conditions, 0, plan, runtime)[0]

    steered = sampled(1)
    assert torch.equal(steered[: len(context)], context)
    assert steered.isfinite().all()
    assert not torch.equal(steered, sampled(0))
