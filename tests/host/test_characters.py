import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from animegamer_core.media.video import read_video
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.judge import judge_group
from animegamer_core.starter.lora_characters import LORA_COSTUMES
from tests.characters.files import as_kohya, random_lora, saved
from tests.host.graphs import changed, loop, one_turn, ours, through_ksampler
from tests.host.panel import Panel
from tests.lines import RUN, WAVE

HAZEL, PIP = (f"Character: {name}; Motion: wave; Background: day town." for name in LORA_COSTUMES)


def with_cast(graph, *files, **inputs):
    """Each Load Character is named after its file, and every node takes the last one's world."""
    widgets = {"name": "", "predictor_strength": 1.0, "decoder_strength": 1.0}
    widgets |= {"applies": "when named"} | inputs
    for key, node in graph.items():
        if node["inputs"].get("world") == ["world", 0]:
            graph = changed(graph, key, world=[files[-1], 0])
    for before, file in zip(("world", *files), files, strict=False):
        path = f"starter/{file}.safetensors" if file in (*LORA_COSTUMES, "harbour") else file
        graph[file] = ours("LoadCharacter", world=[before, 0], file=path, **widgets)
    return graph


def who(frames):
    return [figure.member.name for figure in judge_group(frames, CAST | LORA_COSTUMES).figures]


def test_the_host_draws_a_cast_as_the_command_line_does(host, name, command, tmp_path):
    lines = [HAZEL, WAVE, "Pip eats and Hazel waves", "Pip waves in the harbour"]
    (script := tmp_path / "script.txt").write_text("\n".join(lines))
    cast = "--character", "Hazel", "--character", "Pip", "--place", "harbour"
    results = {
        quality: host.run(with_cast(loop(name, lines, quality=quality), "Hazel", "Pip", "harbour"))
        for quality in ("auto", "fast")
    }
    headline, matched, scale = results["auto"].shown("Pip", "animegamer_notes")[0]["lines"]
    assert (headline, scale) == ("Pip: used in the shots that name them", "Scale 1")
    assert matched.split()[0] == matched.split()[2] != "0"

    for quality, result in results.items():
        clips = [read_video(host.clip(turn["clip"])) for turn in result.story["turns"]]
        assert list(map(who, clips)) == [["Hazel"], ["Mira"], ["Pip", "Hazel"], ["Pip"]]
        played = command("play", script, "--story", tmp_path / "story", "--quality", quality, *cast)
        for turn, clip in zip(played["turns"], clips, strict=True):
            np.testing.assert_array_equal(read_video(tmp_path / turn["video"]), clip)


def test_a_lora_applies_once_comes_off_exactly_and_never_reloads_the_world(host, name, tiny_world):
    copy = shutil.copytree(
        host.base / "models/animegamer/测试 worlds/tiny", host.base / "models/animegamer/once"
    )
    pairs = {
        key: pair
        for key, pair in random_lora(tiny_world.spec.shot.width, 0.5).items()
        if key[0] == 0
    }
    saved(host.base / "models/loras/人物/zed.safetensors", as_kohya(pairs))
    zed, file = WAVE.replace("Mira", "Zed"), "人物\\zed.safetensors"
    before = host.recorded_frames(one_turn(name, zed, "once"))
    # The weights on disk become zeros, so only the networks in memory can draw that clip again.
    for shard in copy.glob("*.safetensors"):
        stat, content = shard.stat(), shard.read_bytes()
        header = content[: 8 + int.from_bytes(content[:8], "little")]
        shard.unlink()
        shard.write_bytes(header.ljust(stat.st_size, b"\0"))
        os.utime(shard, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    def frames(text, called):
        return host.recorded_frames(with_cast(one_turn(name, text, "once"), file, name=called))

    altered = frames(zed, "Zed")
    assert not np.array_equal(altered, before)
    # The same turn in other words, so that ComfyUI's cache can't answer.
    np.testing.assert_array_equal(frames(zed + " ", "Zed"), altered)
    np.testing.assert_array_equal(frames(zed, "Someone else"), before)
    shutil.rmtree(copy)


def test_adding_to_the_cast_plays_only_their_turns(host, name):
    graphs = [
        loop(name, [WAVE, RUN]),
        with_cast(loop(name, [WAVE, RUN, HAZEL]), "Hazel"),
        with_cast(loop(name, [WAVE, RUN, HAZEL, PIP]), "Pip", "Hazel"),
    ]
    graphs.append(changed(graphs[-1], "Pip", decoder_strength=0.9))
    graphs.append(changed(graphs[-2], "Hazel", applies="always", name="Ink"))
    graphs[-1] = changed(graphs[-1], "script", text=WAVE)
    assert [host.run(graph).story["played"] for graph in graphs] == [2, 1, 1, 1, 1]


def test_a_model_from_world_models_gets_the_lora_exactly_once(host, name):
    plain = with_cast(one_turn(name, HAZEL), "Hazel")
    expected = host.recorded_frames(plain)
    for shot in ({}, {"shot": ["predict", 0]}):
        models = {"models": ours("WorldModels", world=["Hazel", 0], **shot)}
        graph = changed(plain, "decode", model=["models", 0]) | models
        np.testing.assert_array_equal(host.recorded_frames(graph), expected)


def test_ksampler_draws_a_guest_or_says_why_it_cannot(host, name):
    graph = with_cast(through_ksampler(one_turn(name, HAZEL)), "Hazel")
    assert who(host.recorded_frames(graph)) == ["Hazel"]
    graph["models"] = ours("WorldModels", world=["Hazel", 0])
    assert "can't draw 'Hazel'" in host.run(graph).error


@pytest.mark.parametrize(
    ("identifier", "inputs", "message"),
    [
        ("decode", {"world": ["world", 0]}, "from the last Load Character"),
        ("predict", {"world": ["world", 0]}, "doesn't know the character 'Hazel'"),
        ("Hazel", {"file": "../../log.txt"}, "There is no LoRA"),
        ("Hazel", {"file": "5b.safetensors"}, "3072 wide"),
        ("world", {"world": "测试 worlds/tiny"}, "was trained for the world 'starter'"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_wrong_cast_is_explained(host, name, identifier, inputs, message):
    saved(host.base / "models/loras/5b.safetensors", as_kohya(random_lora(3072)))
    graph = changed(with_cast(one_turn(name, HAZEL), "Hazel"), identifier, **inputs)
    assert message in host.run(graph).error


def dataset(name, **inputs):
    widgets = {"footage": "animegamer_hazel.mp4", "name": name, "labels": ""}
    widgets |= {"labeller": "none", "fit": "crop"} | inputs
    return {
        "world": ours("LoadWorld", world="starter"),
        "dataset": ours("MakeDataset", world=["world", 0], **widgets),
    }


def test_a_places_dataset_is_made_from_a_folder_of_pictures(host):
    (folder := host.base / "input/quay").mkdir()
    for file, mode in (("quay.png", "linear"), ("quay night.png", "radial")):
        getattr(Image, f"{mode}_gradient")("L").convert("RGB").save(folder / file)
    graph = dataset("quay", footage="quay")
    graph["dataset"]["class_type"] = "AnimeGamerMakePlaceDataset"
    assert host.run(graph).shown("dataset", "images")
    table = (host.base / "output/animegamer_datasets/quay/clips.csv").read_text("utf-8-sig")
    assert "night quay" in table
    assert "day quay" in table


def test_training_is_cancelled_and_goes_on_and_replaces_no_file(host):
    graph = dataset("Nut", labels="Nut waves in the town")
    graph["train"] = ours(
        "TrainCharacter",
        world=["world", 0],
        dataset=["dataset", 0],
        name="Nut",
        steps=8,
        rank=2,
        seed=0,
    )
    assert host.run({key: graph[key] for key in ("world", "dataset")}).shown("dataset", "images")
    table = host.base / "output/animegamer_datasets/Nut/clips.csv"
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:4]))
    other = saved(host.base / "models/loras/animegamer/Nut.safetensors", as_kohya(random_lora()))
    theirs = other.read_bytes()

    stopped = host.run(graph, lambda result: result.previews, lambda: host.post("/interrupt"))
    assert stopped.of("execution_interrupted")
    result = host.run(graph)
    assert result.shown("train", "animegamer_notes")[0]["lines"][:2] == [
        "Nut is trained, on 3 clips",
        "To use it later, choose animegamer/Nut 2.safetensors in Load Character.",
    ]
    assert host.clip(result.shown("train", "images")[0]).name == "loss.png"
    assert other.read_bytes() == theirs


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"footage": "../log.txt"}, "There is no footage"),
        ({"footage": ""}, "There is no footage"),
        ({"name": "../escape"}, "can't be named"),
        ({"labeller": "someone/their-model"}, "There is no model"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_wrong_dataset_is_explained(host, inputs, message):
    graph = changed(dataset("Zed"), "dataset", **inputs)
    assert message in host.run(graph).error


def test_a_labeller_downloads_only_after_consent(host, host_hub):
    repo = "HuggingFaceTB/SmolVLM-256M-Instruct"
    host_hub.repos[repo] = {"config.json": b"{}", "model.safetensors": b"-", "code.py": b"-"}
    graph = dataset("Hazel", labeller=repo)
    assert "Nothing was downloaded" in host.run(graph).error
    assert not list(host.base.glob("models/LLM/*/SmolVLM*"))
    assert host.post("/animegamer/consent", json={"subject": repo.replace("/", " ")}).ok
    assert not host.run(graph).error  # every clip has a label, so the stand-in isn't loaded
    fetched = sorted(path.name for path in (host.base / "models/LLM" / repo).iterdir())
    assert fetched == ["config.json", "model.safetensors"]


def test_the_panel_knows_the_cast(comfy, name):
    comfy.load_released("cast-of-two-loras")
    comfy.set("Story", "name", name)
    comfy.set("Script", "text", "")
    comfy.set("DecodeShot", "quality", "draft")
    panel = Panel(comfy)
    expect(panel.button("Pip")).to_be_visible()
    panel.type("hazel dances on the beach")
    panel.shows("Hazel")
    expect(comfy.page.locator(".animegamer-notes").first).to_contain_text("keys matched")
