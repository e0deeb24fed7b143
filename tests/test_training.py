import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from animegamer_core.starter.footage import write_dataset
from animegamer_core.training.trainer import Checkpoint
from animegamer_core.training.world import PHASES
from animegamer_core.weights import parts
from animegamer_core.weights.world import World

STEPS = dict.fromkeys(PHASES, 3) | {"decoder": 40}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("数据 set")
    write_dataset(folder, turn_count=30)
    recipe = json.loads((folder / "recipe.json").read_text())
    recipe["world"] |= {
        "shot": {"width": 64},
        "denoiser": {"layers": 1},
        "predictor": {"layers": 1},
        "image_encoder": {"layers": 2},
        "codec": {"width": 64},
    }
    recipe["phases"] = {name: {"steps": steps, "batch": 4} for name, steps in STEPS.items()}
    (folder / "recipe.json").write_text(json.dumps(recipe))
    return folder


@pytest.mark.slow
def test_a_killed_run_ends_in_the_same_world_as_an_unbroken_one(dataset, command, tmp_path):
    arguments = "train", "world", dataset, "--save-every", 0, "--out"
    checkpoint = tmp_path / "killed.work/decoder.safetensors"
    program = [sys.executable, "-m", "animegamer_core", *map(str, arguments), tmp_path / "killed"]
    with subprocess.Popen(program, cwd=Path(__file__).parents[1]) as process:
        while process.poll() is None and not checkpoint.exists():
            time.sleep(0.01)
        process.kill()
    assert 0 < Checkpoint(checkpoint).step < STEPS["decoder"]

    worlds = [
        World.open(Path(command(*arguments, tmp_path / name)["world"]))
        for name in ("killed", "unbroken")
    ]
    for part in (*parts.PLAY_PARTS, *parts.ENCODER_PARTS):
        torch.testing.assert_close(worlds[0].read(part), worlds[1].read(part), atol=0, rtol=0)
    played = command(
        "play", "--world", worlds[0].folder, "--story", tmp_path / "story", "--quality", "draft"
    )
    assert len(played["turns"]) == len(worlds[0].spec.examples)


def test_mistakes_are_named(dataset, command, tmp_path):
    assert "Can't read" in command("train", "world", tmp_path, "--out", tmp_path / "w")
    assert "is not empty" in command(
        "train", "world", dataset, "--out", dataset, "--work", tmp_path / "k"
    )
    assert "no training phase 'paint'" in command(
        "train", "world", dataset, "--out", tmp_path / "w", "--phase", "paint"
    )
    (tmp_path / "recipe.json").write_text('{"phases": {"codec": {"step": 1}}}')
    assert "Use one of: steps" in command("train", "world", tmp_path, "--out", tmp_path / "w")
