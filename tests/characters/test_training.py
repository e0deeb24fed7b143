import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from animegamer_core import AnimeGamerError
from animegamer_core.footage.dataset_builder import DatasetOptions, make_dataset
from animegamer_core.media.video import read_video
from animegamer_core.starter.lora_characters import write_footage
from animegamer_core.training.character.job import CharacterJob
from animegamer_core.training.character.memory import check_fits
from animegamer_core.training.character.palette import palette_shift
from animegamer_core.training.character.plan import LARGE_WORLD_PLAN, SMALL_WORLD_PLAN
from animegamer_core.training.character.run import (
    TrainingCallbacks,
    make_accelerator,
    train_character,
)
from animegamer_core.weights.lora.character_file import load_character
from animegamer_core.weights.released.key_tables import CLIP_PREFIX, T5_PREFIX
from animegamer_core.weights.spec import WorldSpec
from tests.weights.layout import Layout, with_encoders

STEPS = 12


def ignore_progress(*_):
    pass


@pytest.fixture(scope="module")
def dataset(starter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("角色 Pip")
    write_footage(folder / "pip.mp4", "Pip")
    make_dataset(starter, folder / "pip.mp4", folder / "set", DatasetOptions(), ignore_progress)
    table = folder / "set/clips.csv"
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:7]))
    return folder / "set"


@pytest.fixture(scope="module")
def job(starter, dataset):
    return CharacterJob.read(starter, dataset, "", SMALL_WORLD_PLAN.with_overrides(STEPS, None))


def train(job, out, progress=ignore_progress):
    return train_character(
        job, out, out.with_suffix(".work"), make_accelerator(None), TrainingCallbacks(progress), 0
    )


@pytest.fixture(scope="module")
def unbroken(job, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken") / "Pip.safetensors"
    return out, train(job, out)


def share_replay(trained, work):
    """Gives another run of the same job its replay data, which is slow to draw."""
    (folder := work / trained.folder.name).mkdir(parents=True)
    shutil.copy(trained.folder / "rehearsal.safetensors", folder)


@pytest.mark.slow
def test_one_file_holds_every_lora_and_there_are_samples_and_a_plot(starter, unbroken):
    out, trained = unbroken
    character = load_character(out, starter)
    assert (character.name, character.lora.unmatched_names) == ("Pip", ())
    assert character.lora.updates.keys() == {"denoiser", "predictor", "codec"}
    assert all(each.up.any() for part in character.lora.updates.values() for each in part.values())
    assert [len(read_video(clip)) for clip in (trained.folder / "samples").iterdir()] == [9] * 4
    assert len(Image.open(trained.folder / "loss.png").getcolors(10**6)) > 3


@pytest.mark.slow
def test_a_stopped_run_ends_in_the_same_character(job, unbroken, tmp_path):
    out, begun = tmp_path / "Pip.safetensors", []
    share_replay(unbroken[1], tmp_path / "Pip.work")

    def stop_midway(activity, done, _total):
        if (activity, done) == ("Training, phase 4 of 5 (adapt)", 5):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(job, out, stop_midway)
    assert not out.exists()
    resumed = train(job, out, lambda *progress: begun.append(progress[:2]))
    assert begun[0] == ("Training, phase 4 of 5 (adapt)", 6)
    assert resumed.losses == pytest.approx(unbroken[1].losses)
    torch.testing.assert_close(load_file(out), load_file(unbroken[0]), atol=0, rtol=0)


@pytest.mark.slow
def test_two_processes_train_to_the_same_loss_as_one(dataset, unbroken, tmp_path):
    share_replay(unbroken[1], tmp_path / "Pip.safetensors.work")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = ["accelerate.commands.launch", "--multi_gpu", "--num_processes", 2]
    launch += ["--main_process_port", port, "--module", "animegamer_core"]
    options = [dataset, "--out", tmp_path / "Pip.safetensors", "--steps", STEPS, "--json"]
    printed = subprocess.run(
        list(map(str, [sys.executable, "-m", *launch, "train", "character", *options])),
        env=os.environ | {"ACCELERATE_USE_CPU": "true"},
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        check=True,
    )
    report = json.loads(printed.stdout.splitlines()[-1])
    assert report["processes"] == 2
    # They draw other batches, and a short phase's mean is of few of them.
    assert report["losses"] == pytest.approx(unbroken[1].losses, rel=0.3)
    assert report["losses"]["polish"] == pytest.approx(unbroken[1].losses["polish"], rel=0.05)


@pytest.mark.slow
def test_a_released_world_trains_with_checkpointing_and_plays(
    tiny_world, reference, command, tmp_path
):
    layout = Layout(reference, tmp_path)
    t5, clip = layout.take(T5_PREFIX), layout.take(CLIP_PREFIX)
    tiny_world = with_encoders(layout.write().run().world, t5, clip, tiny_world.spec, tmp_path)
    write_footage(tmp_path / "pip.mp4", "Pip")
    (tmp_path / "pip.txt").write_text("Character: Pip; Motion: dance; Background: a hill.")
    command(
        "dataset", tmp_path / "pip.mp4", "--out", tmp_path / "set", "--world", tiny_world.folder
    )
    table = tmp_path / "set/clips.csv"
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:3]))
    out = tmp_path / "Pip.safetensors"
    trained = train(
        CharacterJob.read(tiny_world, table.parent, "", LARGE_WORLD_PLAN.with_overrides(6, 2)), out
    )
    assert list(trained.losses) == ["decoder", "predictor", "adapt"]
    updates = load_character(out, tiny_world).lora.updates
    assert [all(each.up.any() for each in updates[part].values()) for part in updates] == [True] * 2

    options = "--world", tiny_world.folder, "--quality", "draft", "--story", tmp_path / "story"
    clips = [
        read_video(
            Path(command("play", tmp_path / "pip.txt", *options, *cast)["turns"][0]["video"])
        )
        for cast in ((), ("--character", f"{out}:10"))
    ]
    assert (clips[0] != clips[1]).any()


def test_a_card_that_is_too_small_is_told_so_before_training():
    released = WorldSpec(name="full size")
    check_fits(released, LARGE_WORLD_PLAN, 24 << 30)
    check_fits(released, LARGE_WORLD_PLAN.without("predictor", "adapt"), 12 << 30)
    with pytest.raises(AnimeGamerError, match=r"Encoding a clip takes about 9\.0 GB"):
        check_fits(released, LARGE_WORLD_PLAN.without("predictor", "adapt"), 8 << 30)
    with pytest.raises(
        AnimeGamerError, match=r"predictor takes about 1[789]\.\d GB.*only the decoder"
    ):
        check_fits(released, LARGE_WORLD_PLAN, 16 << 30)


def test_new_colours_take_only_places_that_nothing_uses():
    palette = torch.tensor([[-1.0, -1, -1], [1, 1, 1], [0, 0, 0], [1, -1, -1]])
    footage = np.array([[0, 0, 0]] * 50 + [[200, 200, 255]] * 50, np.uint8)
    shifted = palette + palette_shift(palette, footage, np.full((1, 3), 255, np.uint8))
    expected = [[0, 0, 0], [255, 255, 255], [200, 200, 255], [255, 0, 0]]
    assert ((shifted + 1) * 127.5).round().tolist() == expected


@pytest.mark.slow
def test_mistakes_are_named_before_any_training(dataset, unbroken, command, tmp_path):
    def complaint(folder, *options, out=tmp_path / "a.safetensors"):
        return command("train", "character", folder, "--out", out, *options)

    assert "names 'Bob'. The names in that table are: 'Pip'" in complaint(dataset, "--name", "Bob")
    assert "End it in .safetensors" in complaint(dataset, out=tmp_path / "a.pt")
    assert "holds another character" in complaint(dataset, out=unbroken[0])
    edited = shutil.copytree(dataset, tmp_path / "edited")
    (edited / "clips.csv").write_text(
        "clip,instruction\nclips/0001.mp4,Character: Pip; Motion: swim; Background: beach."
    )
    assert "0001.mp4: This world doesn't know the action 'swim'" in complaint(edited)
    assert [path.name for path in tmp_path.iterdir()] == ["edited"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Pi", "Mira"])
def test_a_name_that_most_clips_lack_is_refused(starter, dataset, name):
    with pytest.raises(AnimeGamerError, match="Use the name that most of the clips have"):
        CharacterJob.read(starter, dataset, name, SMALL_WORLD_PLAN)


@pytest.mark.slow
def test_an_adverb_that_contradicts_its_level_is_refused(starter, dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "set")
    row = "clips/0001.mp4,Character: Pip; Motion: wildly jump; Background: town.,1"
    (copy / "clips.csv").write_text(f"clip,instruction,motion\n{row}\n")
    with pytest.raises(
        AnimeGamerError, match="'wildly' means motion level 5, but the 'motion' cell is 1"
    ):
        CharacterJob.read(starter, copy, "", SMALL_WORLD_PLAN)
