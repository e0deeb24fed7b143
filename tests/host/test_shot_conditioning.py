"""What Shot Conditioning, Apply Cast and Cast Regions give a sampler, which is a stand-in here."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from tests.host.graphs import bare_loop, changed, node, ours
from tests.host.server import COMFYUI, PACK

NAMES = "Ana", "Ben", "Cy", "Di", "Ed"
HEADER = "Cast,Size,Angle,Location,Description,Notes"
ROWS = "Ana,CU,Low,Pier,She waves,", "Ben & Ana,WS,,Pier,They talk,", ",WS,,,Rain falls,"
COLOURS = {"Ana": [200, 0, 0], "Ben": [0, 200, 0], "Pier": [0, 0, 200]}


def write_lora(host, name, layer="layer", width=4):
    """The stand-ins read a LoRA's name from its weights."""
    up = torch.tensor(list(name.ljust(8).encode()), dtype=torch.float32).repeat(width, 1)
    tensors = {"lora_up.weight": up, "lora_down.weight": torch.ones(8, width)}
    path = host.base / f"models/loras/regions/{name}.safetensors"
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({f"diffusion_model.{layer}.{key}": each for key, each in tensors.items()}, path)


@pytest.fixture(scope="module", autouse=True)
def files(host):
    for name in (*NAMES, "Pier"):
        write_lora(host, name)
    write_lora(host, "misfit", layer="other")
    write_lora(host, "wider", width=6)
    (host.base / "models/loras/regions/damaged.safetensors").write_text("<html>Log in</html>")
    for name, colour in COLOURS.items():
        Image.new("RGB", (48, 32), tuple(colour)).save(host.base / f"input/regions {name}.png")
    Image.new("RGBA", (32, 48)).save(host.base / "input/regions clear.png")
    (checkpoint := host.base / "models/checkpoints/animagine regions.safetensors").parent.mkdir(
        exist_ok=True
    )
    checkpoint.touch()
    yield
    checkpoint.unlink()


def loras(name, family="SDXL", slash="/"):
    return [{"family": family, "file": f"regions{slash}{name}.safetensors"}]


def sheets(**changes):
    def sheet(name):
        pictures = [f"regions {name}.png"] * (name in COLOURS)
        usual = {"name": name, "tags": f"{name}_looks", "loras": loras(name), "pictures": pictures}
        return usual | changes.get(name, {})

    return json.dumps({"characters": list(map(sheet, NAMES)), "locations": [sheet("Pier")]})


def shot_loop(name, rows=ROWS, **inputs):
    models = {"model": ["checkpoint", 0], "clip": ["checkpoint", 1]}
    shot = {"story": ["open", 1], "family": "SDXL", "cast": ["sheets", 0]}
    settings = {"steps": 1, "cfg": 2.0, "sampler_name": "euler", "scheduler": "simple"}
    return changed(bare_loop(name, [HEADER, *rows]), "record", image=["frames", 0]) | {
        "checkpoint": node(
            "StandInCheckpointLoaderSimple", ckpt_name="animagine regions.safetensors"
        ),
        "sheets": ours("Sheets", text=sheets()),
        "layout": ours("Layout", story=["open", 1], cast=["sheets", 0], width=320, height=180),
        "shot": ours("ShotConditioning", **models, **shot, **inputs),
        "latent": node("EmptyLatentImage", width=64, height=64, batch_size=1),
        "sample": node(
            "StandInKSampler",
            **settings | {"model": ["shot", 0], "positive": ["shot", 1], "negative": ["shot", 2]},
            latent_image=["latent", 0],
            seed=["open", 4],
            denoise=1.0,
        ),
        "frames": node("VAEDecode", samples=["sample", 0], vae=["checkpoint", 2]),
    }


def with_apply_cast(graph):
    inputs = graph["shot"]["inputs"] | {"text": ["open", 2], "style": ""}
    return changed(graph, "sample", positive=["text", 0], negative=["text", 0]) | {
        "shot": ours("ApplyCast", **inputs),
        "text": node("CLIPTextEncode", clip=["shot", 1], text=["shot", 2]),
    }


def with_cast_regions(graph):
    inputs = graph["shot"]["inputs"] | {"text": ["open", 2], "style": "", "negative": ["text", 0]}
    wires = {"model": ["checkpoint", 0], "positive": ["shot", 0], "negative": ["shot", 1]}
    return changed(graph, "sample", **wires) | {
        "shot": ours("CastRegions", **inputs),
        "text": node("CLIPTextEncode", clip=["checkpoint", 1], text="blurry"),
    }


each_node = pytest.mark.parametrize(
    "with_node", [dict, with_apply_cast, with_cast_regions], ids=["shot", "apply", "regions"]
)


def test_regions_on_wan_flux_and_ltx_networks(tmp_path):
    command = sys.executable, PACK / "tests/host/inside_regions.py", tmp_path
    subprocess.run(command, cwd=COMFYUI, check=True)


def test_each_shot_gets_only_its_own_loras_and_pictures(host, name):
    ben = {"loras": loras("Ben", "Flux"), "pictures": ["regions clear.png"]}
    text = sheets(Ana={"loras": loras("Ana", slash="\\")}, Ben=ben)
    result = host.run(changed(shot_loop(name, vae=["checkpoint", 2]), "sheets", text=text))
    alone, pair, empty = result.shown("sample", "received")
    assert (alone["loras"], alone["region_loras"]) == ([["Ana", 1], ["Pier", 1]], {})
    assert pair["loras"] == [["Pier", 1]]
    assert pair["region_loras"] == {"": [], "Ben": [], "Ana": [["Ana", 1]]}
    described = [[n for n in NAMES if f"{n}_looks" in each["text"]] for each in pair["positive"]]
    assert described == [[], ["Ben"], ["Ana"]]
    assert [each["mask"] for each in pair["negative"]] == [e["mask"] for e in pair["positive"]]
    assert "Ana" not in json.dumps(empty)
    pictures = [COLOURS["Ana"], COLOURS["Pier"]]
    for shot, wanted in ((alone, pictures), (pair, [[255, 255, 255], *pictures])):
        assert all(each["references"] == wanted for each in shot["positive"] + shot["negative"])
    assert result.shown("shot", "animegamer_notes")[1]["lines"] == [
        "Ben, Ana",
        "Each character has a column of the picture, from left to right.",
        "Ben: no LoRA for SDXL, only for Flux",
        "Ana: regions\\Ana.safetensors × 1",
        "Pier: regions/Pier.safetensors × 1",
        "Reference pictures: 3",
    ]


@pytest.mark.parametrize("with_node", [dict, with_cast_regions], ids=["shot", "regions"])
def test_five_characters_have_columns_in_cast_order_under_the_scene(host, name, with_node):
    order = NAMES[::-1]
    graph = with_node(shot_loop(name, [f"{' & '.join(order)},WS,,Pier,They wait,"]))
    (received,) = host.run(graph).shown("sample", "received")
    scene, *characters = received["positive"]
    assert "wide shot, Pier, Pier_looks" in scene["text"]
    assert all(f"{who}_looks" in each["text"] for who, each in zip(order, characters, strict=True))
    masks = np.array([each["mask"] for each in received["positive"]])
    np.testing.assert_allclose(masks.sum(0), 1, atol=1e-5)
    assert masks[0].min() > 0.1
    assert list(masks[1:].argmax(0)[24::48]) == [0, 1, 2, 3, 4]


def test_regions_follow_the_masks_and_a_wrong_count_is_explained(host, name):
    graph = shot_loop(name, ROWS[:2], masks=["layout", 3])
    pair = host.run(graph).shown("sample", "received")[1]
    scene, ben, ana = (np.array(each["mask"]) for each in pair["positive"])
    assert scene[0] == scene[-1] == 1
    assert 0 < ben.argmax() < len(scene) / 2 < ana.argmax()
    one_mask = {"layout": node("SolidMask", value=1.0, width=8, height=8)}
    result = host.run(changed(graph, "shot", masks=["layout", 0]) | one_mask)
    assert "has Ben, Ana, so it needs 2 masks, and was given 1" in result.error


def test_apply_cast_sends_the_shots_prompt_and_keeps_loras_to_columns(host, name):
    rows = ROWS[0], "Ana & Cy & Ben & Di,WS,,Pier,They talk,"
    graph = with_apply_cast(shot_loop(name, rows))
    graph = changed(graph, "sheets", text=sheets(Cy={"loras": []}, Di={"loras": []}))
    alone, group = host.run(graph).shown("sample", "received")
    assert "She waves, close-up, low angle, from below, Pier" in alone["positive"][0]["text"]
    assert (alone["loras"], alone["region_loras"]) == ([["Ana", 1], ["Pier", 1]], {})
    assert group["loras"] == [["Pier", 1]]
    assert list(group["region_loras"].values()) == [[["Ana", 1]], [], [["Ben", 1]]]


@each_node
def test_only_the_shots_that_would_get_something_else_are_drawn_again(host, name, with_node):
    graph = with_node(shot_loop(name))
    assert host.drawn(graph, "sample") == ["1", "2", "3"]
    unseen = {"Ana": {"pictures": [], "loras": loras("Ana", slash="\\") + loras("Cy", "Flux")}}
    graph = changed(graph, "sheets", text=sheets(**unseen, Cy={"tags": "tall"}))
    graph = changed(graph, "script", text="\n".join([HEADER, *(f"{row}a note" for row in ROWS)]))
    assert host.drawn(graph, "sample") == []
    script = graph["script"]["inputs"]["text"]
    graph = changed(graph, "script", text=script.replace("CU", "MS"))
    assert host.drawn(graph, "sample") == ["1"]
    graph = changed(graph, "sheets", text=sheets(Ben={"loras": loras("Ed")}))
    assert host.drawn(graph, "sample") == ["2"]


@pytest.mark.parametrize("with_node", [with_apply_cast, with_cast_regions])
@pytest.mark.parametrize("column", ["Cast", "Mood"], ids=["listed", "unlisted"])
def test_an_instruction_that_passes_through_another_node_follows_its_size(
    host, name, with_node, column
):
    script = f"{column},Size,Instruction\nAna,CU,Character: Ana; Motion: wave; Background: Pier."
    graph = changed(with_node(shot_loop(name)), "shot", text=["trim", 0]) | {
        "trim": node("StringTrim", string=["open", 2], mode="Both")
    }
    for size, words in (("CU", "close-up"), ("WS", "wide shot")):
        result = host.run(changed(graph, "script", text=script.replace("CU", size)))
        (received,) = result.shown("sample", "received")
        assert words in received["positive"][0]["text"]


def test_pictures_count_by_content_and_masks_only_where_they_are_used(host, name):
    picture = host.base / "input/regions changing.png"
    picture.write_bytes((host.base / "input/regions Ben.png").read_bytes())
    graph = shot_loop(name, vae=["checkpoint", 2])
    assert host.drawn(graph, "sample") == ["1", "2", "3"]
    graph = changed(graph, "sheets", text=sheets(Ben={"pictures": [picture.name]}))
    assert host.drawn(graph, "sample") == []
    Image.new("RGB", (30, 50), "grey").save(picture)
    assert host.drawn(graph, "sample") == ["2"]
    assert host.drawn(changed(graph, "shot", masks=["layout", 3]), "sample") == ["2"]


@each_node
@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("gone", "There is no LoRA"),
        ("misfit", "fits no layer"),
        ("wider", "6 × 6 where this"),
        ("damaged", "is damaged"),
    ],
)
def test_a_bad_lora_of_a_later_shot_stops_the_first(host, name, with_node, file, message):
    graph = changed(with_node(shot_loop(name)), "sheets", text=sheets(Ben={"loras": loras(file)}))
    result = host.run(graph)
    assert message in result.error
    assert not result.runs("sample")
    assert not host.run(changed(graph, "script", text=f"{HEADER}\n{ROWS[0]}")).error
