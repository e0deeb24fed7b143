"""Casts and start frames, on a random checkpoint that ComfyUI loads and samples by itself."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch.nn.functional import interpolate

from animegamer_core.media.region_masks import column_masks, with_scene_mask
from animegamer_core.media.video import read_video
from animegamer_core.script.families import family_named
from animegamer_core.story.story import Story
from animegamer_core.storyboard.export import FORMATS
from animegamer_core.storyboard.sequence import ShotSequence
from tests.host.graphs import bare_loop, changed, node, ours
from tests.host.panel import Panel
from tests.host.server import COMFYUI
from tests.host.templates import TAGS

TURN = {"cast": ["cast", 0], "story": ["open", 1], "text": ["open", 2], "family": "SD 1.5"}
STRENGTHS = {"ana": 1.0, "ben": 0.5}
STYLE, NEGATIVE = ", safe, masterpiece, best quality", family_named("SD 1.5").negative


@pytest.fixture(scope="package", autouse=True)
def files(host):
    script = Path(__file__).with_name("tiny_checkpoint.py")
    subprocess.run([sys.executable, script, host.base / "models"], cwd=COMFYUI, check=True)
    for seed, name in enumerate(STRENGTHS):
        pixels = np.random.default_rng(seed).integers(0, 255, (64, 96, 3), np.uint8)
        Image.fromarray(pixels).save(host.base / f"input/{name}.png")


def sampled(image, seed=("open", 4), model=("checkpoint", 0), clip=("checkpoint", 1), text=""):
    settings = {"steps": 1, "cfg": 2.0, "sampler_name": "euler", "scheduler": "simple"}
    prompts = {"positive": ["positive", 0], "negative": ["negative", 0]}
    return {
        "checkpoint": node("CheckpointLoaderSimple", ckpt_name="tiny.safetensors"),
        "positive": node("CLIPTextEncode", clip=clip, text=text),
        "negative": node("CLIPTextEncode", clip=["checkpoint", 1], text=NEGATIVE),
        "encode": node("VAEEncode", pixels=image, vae=["checkpoint", 2]),
        "sample": node(
            "KSampler",
            **settings | prompts,
            model=model,
            latent_image=["encode", 0],
            seed=seed,
            denoise=0.5,
        ),
        "latents": node("SaveLatent", samples=["sample", 0], filename_prefix="latents"),
    }


def lora(cast, file, family="SD 1.5"):
    strengths = {"model_strength": STRENGTHS.get(file, 1.0), "clip_strength": 1.0}
    return ours("CastLora", cast=[cast, 0], file=f"{file}.safetensors", family=family, **strengths)


def cast_loop(name, lines):
    def sheet(who, looks, **more):
        words = {"description": looks, "trigger_words": f"{who}_v1", "picture": [who, 0]}
        return ours("CastSheet", name=who.title(), **words, **more)

    body = sampled(["start", 0], model=["apply", 0], clip=["apply", 1], text=["apply", 2])
    return changed(bare_loop(name, lines), "record", image=["frames", 0]) | {
        **body,
        **{who: node("LoadImage", image=f"{who}.png") for who in STRENGTHS},
        "ana sheet": sheet("ana", "a girl"),
        "ana lora": lora("ana sheet", "ana"),
        "wan lora": lora("ana lora", "misfit", "Wan 2.2 high noise"),
        "ben sheet": sheet("ben", "a boy", cast=["wan lora", 0]),
        "cast": lora("ben sheet", "ben"),
        "apply": ours(
            "ApplyCast", **TURN, model=["checkpoint", 0], clip=["checkpoint", 1], style=""
        ),
        "start": ours(
            "StartFrame", story=["open", 1], text=["open", 2], cast=["cast", 0], colour_match=0
        ),
        "shown": node("PreviewImage", images=["start", 0]),
        "frames": node("VAEDecode", samples=["sample", 0], vae=["checkpoint", 2]),
    }


def latents(host, result):
    return [load_file(host.clip(f))["latent_tensor"] for f in result.shown("latents", "latents")]


def by_stock_nodes(host, picture, loras, prompt):
    model, graph = ["checkpoint", 0], {"load": node("LoadImage", image=picture)}
    for who in loras:
        strength = {"lora_name": f"{who}.safetensors", "strength_model": STRENGTHS[who]}
        graph[who], model = node("LoraLoaderModelOnly", model=model, **strength), [who, 0]
    return latents(host, host.run(graph | sampled(["load", 0], 7, model, text=prompt)))[0]


def blend(masks, drawn):
    """One Euler step is linear in the model's prediction, so regions blend whole results."""
    weights = interpolate(masks[None], drawn[0].shape[-2:], mode="bilinear", antialias=True)[0]
    return sum(weight * each for weight, each in zip(weights, drawn, strict=True))


def test_each_turn_gets_its_own_loras_and_start_frame(host, name):
    turns = {
        "Ana waves": (["ana"], "1girl, solo, ana_v1, a girl, Ana waves"),
        "she sits": (["ana"], "1girl, solo, ana_v1, a girl, she sits"),
        "Ben arrives": (["ben"], "1boy, solo, ben_v1, a boy, Ben arrives"),
        "Ben hugs Ana": (
            ["ben", "ana"],
            "1boy, 1girl, ben_v1, a boy, ana_v1, a girl, Ben hugs Ana",
        ),
        "A banana falls": ([], "no humans, scenery, A banana falls"),
    }
    result = host.run(cast_loop(name, [f"{line}; Seed: 7" for line in turns]))
    saved = Story.open(host.story_folder(name), "latest")
    starts = [np.array(Image.open(host.clip(shown))) for shown in result.shown("shown", "images")]
    endings = [read_video(saved.store.path(turn.take.file))[-1] for turn in saved.turns()]
    ana, ben = (np.array(Image.open(host.base / f"input/{who}.png")) for who in STRENGTHS)
    np.testing.assert_array_equal(starts, [ana, endings[0], ben, endings[2], endings[3]])

    drawn = latents(host, result)
    for number, (loras, prompt) in enumerate(turns.values()):
        Image.fromarray(starts[number]).save(host.base / f"input/start {number}.png")
        columns = [
            by_stock_nodes(host, f"start {number}.png", own_loras, prompt + STYLE)
            for own_loras in [[who] for who in loras] or [[]]
        ]
        wanted = blend(column_masks(len(columns)), columns)
        torch.testing.assert_close(drawn[number], wanted, atol=1e-4, rtol=0)
    plain = by_stock_nodes(host, "ana.png", [], turns["Ana waves"][1] + STYLE)
    assert (drawn[0] - plain).abs().max() > 0.01
    notes = [" ".join(each["lines"]) for each in result.shown("apply", "animegamer_notes")]
    assert ["own column" in each for each in notes] == [False, False, False, True, False]


def test_a_change_to_the_cast_draws_only_the_shots_that_it_reaches(host, name):
    graph = cast_loop(name, ["Ana waves", "Ben sits", "he nods", "Ana runs; Transition: cut"])
    assert host.drawn(graph, "sample") == ["1", "2", "3", "4"]
    stranger = {"description": "an old man", "trigger_words": "", "cast": ["ben lora", 0]}
    graph = changed(graph, "ana sheet", description="a girl ", trigger_words=" ana_v1,") | {
        "ben lora": graph["cast"],
        "stranger": ours("CastSheet", name="Imai", **stranger),
        "cast": changed({"lora": lora("stranger", "ana")}, "lora", file="none")["lora"],
    }
    graph = changed(changed(graph, "negative", text=f"{NEGATIVE} "), "wan lora", model_strength=0.3)
    assert host.drawn(graph, "sample") == []
    assert host.drawn(changed(graph, "ben sheet", description="a tall boy"), "sample") == ["2", "3"]


def test_a_lora_that_is_replaced_under_its_name_is_loaded_again(host, name):
    loras = host.base / "models/loras"
    shutil.copyfile(loras / "ana.safetensors", loras / "mine.safetensors")
    strength = {"lora_name": "mine.safetensors", "strength_model": 1.0}
    graph = changed(
        bare_loop(name, ["a; Seed: 7", "b; Seed: 7"]), "record", image=["frames", 0]
    ) | {
        **sampled(["load", 0], model=["lora", 0], text="x"),
        "load": node("LoadImage", image="ana.png"),
        "lora": node("LoraLoaderModelOnly", model=["checkpoint", 0], **strength),
        "frames": node("VAEDecode", samples=["sample", 0], vae=["checkpoint", 2]),
    }
    old = latents(host, host.run(graph))[0]
    new_file = load_file(loras / "ana.safetensors")
    save_file(
        {key: -tensor if "up" in key else tensor for key, tensor in new_file.items()},
        loras / "new.safetensors",
    )
    shutil.copyfile(loras / "new.safetensors", loras / "mine.safetensors")
    drawn = latents(host, host.run(graph))
    later = latents(host, host.run(changed(graph, "story", name=f"{name} 2")))
    renamed = changed(graph, "lora", lora_name="new.safetensors")
    assert host.drawn(renamed, "sample") == []
    wanted = latents(host, host.run(changed(renamed, "story", name=f"{name} 3")))
    torch.testing.assert_close([drawn, later], [wanted, wanted], atol=1e-4, rtol=0)
    assert (old - wanted[0]).abs().max() > 0.01


def test_a_region_has_only_its_own_characters_lora_and_words(host, name):
    graph = cast_loop(name, ["Ana meets Ben; Seed: 7"])
    del graph["positive"]
    models = {"model": ["checkpoint", 0], "clip": ["checkpoint", 1]}
    by_regions = changed(
        graph, "sample", model=["checkpoint", 0], positive=["apply", 0], negative=["apply", 1]
    ) | {"apply": ours("CastRegions", **TURN, **models, negative=["negative", 0], style="")}
    inputs = {key: TURN[key] for key in ("cast", "story", "family")}
    by_shot = changed(graph, "sample", positive=["apply", 1], negative=["apply", 2]) | {
        "apply": ours("ShotConditioning", **inputs, **models)
    }
    drawn = [latents(host, host.run(each))[0] for each in (by_regions, by_shot)]
    stock = [
        by_stock_nodes(host, "ana.png", loras, f"1girl, 1boy, {looks}Ana meets Ben{STYLE}")
        for loras, looks in (([], ""), (["ana"], "ana_v1, a girl, "), (["ben"], "ben_v1, a boy, "))
    ]
    assert (stock[1] - stock[2]).abs().max() > 0.01
    wanted = blend(with_scene_mask(column_masks(2)), stock)
    torch.testing.assert_close(drawn, [wanted, wanted], atol=1e-4, rtol=0)
    assert (
        "fits no layer"
        in host.run(changed(by_regions, "ana lora", file="misfit.safetensors")).error
    )


@pytest.mark.parametrize(
    ("identifier", "inputs", "message"),
    [
        ("ana lora", {"file": "misfit.safetensors"}, "fits no layer of this model"),
        ("ana lora", {"file": "../checkpoints/tiny.safetensors"}, "There is no LoRA"),
        ("ben sheet", {"name": "ANA"}, "two sheets"),
        ("script", {"text": "A storm breaks"}, "no picture to start from"),
    ],
    ids=["misfit", "outside", "twice", "no picture"],
)
def test_a_mistake_in_the_cast_is_explained(host, name, identifier, inputs, message):
    assert message in host.run(changed(cast_loop(name, ["Ana waves"]), identifier, **inputs)).error


def test_stills_play_in_the_panel_export_and_start_clips(comfy, host, name, tmp_path):
    comfy.load_template(TAGS)
    comfy.set("Story", "name", name)
    comfy.set("Script", "text", "Mira meets Tomo")
    comfy.set_on_subgraph(checkpoint="tiny.safetensors", width=128, height=64, steps=1)
    panel = Panel(comfy)
    panel.type("Mira waves; Dialogue: Hello!")
    panel.shows("Mira meets Tomo", "Mira waves")
    panel.button("Retake").click()
    panel.button("Take 2").wait_for()
    stills = Story.open(host.story_folder(name), "latest")
    assert [entry.seconds for entry in ShotSequence(stills)] == [2, 2]
    for kind in FORMATS:
        asked = {"story": name, "head": stills.head, "format": kind}
        path = host.post("/animegamer/export", json=asked).json()["path"]
        assert (stills.folder / path).stat().st_size > (
            0 if kind == "srt" else 50
        )  # No one speaks.

    clips = changed(bare_loop(f"{name} 2", ["she moves; Shot: 2"]), "record", image=["still", 0])
    clips["still"] = ours("PickedStill", story=["open", 1], stills=name)
    clips["shown"] = node("PreviewImage", images=["still", 0])
    (shown,) = host.run(clips).shown("shown", "images")
    picked = read_video(stills.store.path(stills.last_turn().takes[1].file))[0]
    np.testing.assert_array_equal(Image.open(host.clip(shown)), picked)
    assert "has no still '3'" in host.run(changed(clips, "script", text="x; Shot: 3")).error
