from itertools import product

import pytest

from animegamer_core.play.motion_generation import MotionRequest
from animegamer_core.skeleton.bvh import write_bvh
from animegamer_core.training.motion import classifier, rewards
from animegamer_core.weights.motion import BUILT_IN_MOTION_MODEL, MotionModel


@pytest.mark.slow
def test_a_folder_of_clips_trains_a_model_and_a_sampler(command, generator, tmp_path, monkeypatch):
    """The clips are the built-in model's own, since the real ones may not be shipped."""
    monkeypatch.setattr(classifier, "_STEP_COUNT", 40)
    monkeypatch.setattr(classifier, "_EXAMPLE_COUNT", 200)
    monkeypatch.setattr(rewards, "_PROMPT_COUNT", 2)
    monkeypatch.setattr(rewards, "_PROMPTS_PER_BATCH", 2)
    (folder := tmp_path / "clips").mkdir()
    for action, style in product(("walk", "run", "bow", "bye"), ("old", "sad", "happy", "proud")):
        clip = generator.generate(MotionRequest(action, 2, style), 0)
        write_bvh(folder / f"{action}_{style}_01.BVH", clip)
    model, sampler = tmp_path / "mine.safetensors", tmp_path / "sampler.safetensors"
    trained = command("train", "motion", folder, "--out", model, "--steps", 3, "--batch", 4)
    assert trained["clips"] + len(trained["held_out"]) == 16 > trained["clips"]
    graded = command("evaluate", "--motion", folder, "--model", model)
    assert graded["action"] < graded["real"]["action"]  # three steps teach it nothing
    assert MotionModel.open(model).metadata.min_reach.keys() == {"walk", "run", "bow", "bye"}
    tuned, budget = tmp_path / "tuned.safetensors", ("--steps", 1, "--batch", 2)
    command("train", "motion", folder, "--out", tuned, "--base", BUILT_IN_MOTION_MODEL, *budget)
    assert MotionModel.open(tuned).network.out.weight.allclose(
        generator.model.network.out.weight, atol=0.01
    )

    options = "--model", model, "--out", sampler, "--rounds", 2, "--seeds", 2
    compared = command("train", "sampler", folder, *options)
    assert compared["reference"]["steps"][0] == 50
    assert compared["even"]["steps"][0] == round(compared["learned"]["steps"][0])
    assert compared["hand_set"]["condition_noise"][0] > 0
    moving = "motion", "walk", "--to", tmp_path / "walk.bvh", "--sampler", sampler
    assert command(*moving, "--model", model)["credit"] == ""
    assert "trained for another motion model" in command(*moving)
    assert "Give --out a new name" in command(
        "train", "motion", folder, "--out", model, "--steps", 2
    )
    (folder / "run_sad_01.BVH").write_text("HIERARCHY\nROOT")
    assert "run_sad_01.BVH: Line 2" in command("train", "motion", folder, "--out", model)
