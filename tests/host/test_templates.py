"""The templates for other models run in the real host, with stand-ins that record their inputs."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from playwright.sync_api import expect
from safetensors.torch import save_file

from animegamer_core.prompts.shot_prompt import shot_prompt
from animegamer_core.script.families import family_named
from animegamer_core.script.sheets_file import parse_sheets
from animegamer_core.story.story import Story
from tests.host.graphs import bare_loop, changed, ours
from tests.host.panel import Panel
from tests.host.server import PACK
from tests.host.templates import (
    CHAINED,
    CLIPS,
    LAYOUTS,
    PICTURES,
    POSED,
    SOUND,
    TAGS,
    ids_of,
    released,
    template_workflow,
    with_inputs,
)

BOARDS = [LAYOUTS, TAGS, PICTURES, CLIPS, SOUND]
WAN_LOOPS = [CHAINED, POSED]
SHOTS = (PACK / "tests/cases/shots.csv").read_text("utf-8")
# Nobody, Nao alone, Nao with Bolt, and Nao in her raincoat.
FEW_LABELS = ("1,1,", "1,3,", "2,4,", "2,6,")
SIZE = {"width": 256, "height": 128}
COLOURS = {
    "Nao": [0, 200, 0],
    "raincoat": [250, 220, 0],
    "Bolt": [200, 100, 50],
    "Harbour town": [40, 120, 240],
    "Workshop": [90, 60, 30],
    "Cliff path": [100, 100, 100],
    "Lighthouse": [240, 40, 40],
    "lantern": [0, 240, 240],
}
LORA_FAMILIES = ("FLUX.2 klein", "Wan 2.2 5B", "LTX", "Wan 2.2 high noise", "Wan 2.2 low noise")


def few_shots(*labels):
    header, *rows = SHOTS.replace("town.\nBOLT", "town.\rBOLT").split("\n")
    chosen = (row.replace("\r", "\n") for row in rows if row.startswith(labels or FEW_LABELS))
    return "\n".join([header, *chosen])


def sheets_text(**pictures):
    """The shared sheets, with a picture on each, and a LoRA of Nao's for each family."""
    sheets = json.loads((PACK / "tests/cases/sheets.json").read_text("utf-8"))
    nao = sheets["characters"][0]
    nao["outfits"]["raincoat"]["pictures"] = ["templates/raincoat.png"]
    nao["loras"] += [
        {"family": family, "file": f"nao {family}.safetensors", "trigger": "nao_courier"}
        for family in LORA_FAMILIES
    ]
    for sheet in sheets["characters"] + sheets["locations"] + sheets["props"]:
        sheet["pictures"] = [f"templates/{pictures.get(sheet['name'], sheet['name'])}.png"]
    return json.dumps(sheets)


def write_lora(path):
    """The stand-ins read a LoRA's name from its weights."""
    name = torch.tensor(list(path.stem.ljust(128).encode()), dtype=torch.float32)
    layer = "diffusion_model.layer.lora"
    weights = {f"{layer}_up.weight": name.repeat(4, 1), f"{layer}_down.weight": torch.ones(128, 4)}
    save_file(weights, path)


def models_of(template):
    nodes = template_workflow(template)["definitions"]["subgraphs"][0]["nodes"]
    return [model for node in nodes for model in node["properties"].get("models", [])]


@pytest.fixture(scope="module", autouse=True)
def model_files(host):
    """Pictures, LoRAs, and an empty file for each of the templates' other models."""
    (host.base / "input/templates").mkdir(exist_ok=True)
    for name, colour in COLOURS.items():
        picture = Image.new("RGB", (96, 64), tuple(colour))
        if name in ("Nao", "raincoat", "Bolt"):
            picture = Image.new("RGBA", (40, 96))
            ImageDraw.Draw(picture).ellipse((4, 4, 36, 92), (*colour, 255))
        picture.save(host.base / f"input/templates/{name}.png")
    models = (model for template in BOARDS[1:] + WAN_LOOPS for model in models_of(template))
    names = {f"{model['directory']}/{model['name']}" for model in models}
    names |= {f"loras/nao {family}.safetensors" for family in LORA_FAMILIES}
    names |= {"loras/nao.safetensors", "controlnet/lines.safetensors"}
    paths = [path for name in names if not (path := host.base / "models" / name).exists()]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        write_lora(path) if path.parent.name == "loras" else path.touch()
    yield
    for path in paths:
        path.unlink()


@cache
def node_info(host, kind):
    return host.get(f"/object_info/{kind}").json().get(kind)


def with_stand_ins(host, prompt):
    def class_type(kind):
        return f"StandIn{kind}" if node_info(host, f"StandIn{kind}") else kind

    types = {kind: class_type(kind) for kind in {node["class_type"] for node in prompt.values()}}
    return {key: node | {"class_type": types[node["class_type"]]} for key, node in prompt.items()}


def sampler_ids(prompt):
    kinds = ("StandInKSampler", "StandInSampler")
    return [key for key, node in prompt.items() if node["class_type"].startswith(kinds)]


@dataclass
class Drawn:
    turn: object
    take: Path
    passes: list  # what each of the template's samplers received

    @property
    def names(self):
        return [member.name for member in self.turn.shot.cast]

    def expected(self, family):
        return shot_prompt(self.turn.shot, parse_sheets(sheets_text()), family_named(family))


@pytest.fixture
def converted(comfy, host, name):
    """Gives a template's prompt as the page sends it, with stand-ins and without its export."""
    export_inputs = node_info(host, "AnimeGamerExportStory")["input"]["required"]
    export_formats = export_inputs["format"][1]["options"]

    def convert(template, script=None, **widgets):
        comfy.load_template(template)
        comfy.hide_nodes()
        if template == LAYOUTS:
            for side, pixels in SIZE.items():
                comfy.set("Layout", side, pixels)
        else:
            comfy.set_on_subgraph(**SIZE, **widgets)
        prompt = with_stand_ins(host, comfy.prompt())
        prompt = with_inputs(prompt, "AnimeGamerStory", name=name)
        if script:
            prompt = with_inputs(prompt, "AnimeGamerScript", text=script)
            prompt = with_inputs(prompt, "AnimeGamerSheets", text=sheets_text())
        if template == POSED:  # Words that the motion model never saw would need a download.
            (motion_id,), (open_id,) = ids_of(prompt, "GenerateMotion"), ids_of(prompt, "LoopOpen")
            assert prompt[motion_id]["inputs"]["text"] == [open_id, 2]
            prompt = with_inputs(prompt, "GenerateMotion", text="a tired walk")
        for key in ids_of(prompt, "ExportStory"):
            assert prompt.pop(key)["inputs"]["format"] in export_formats
        return prompt

    return convert


@pytest.fixture
def draw(host, name):
    def run(prompt):
        result = host.run(prompt)
        assert not result.error, result.of("execution_error")
        passes = [result.shown(key, "received") for key in sampler_ids(prompt)]
        story = Story.open(host.story_folder(name), "latest")
        return [
            Drawn(turn, story.store.path(turn.take.file), received)
            for turn, *received in zip(story.turns(), *passes, strict=True)
        ]

    return run


def texts(prompts):
    return [prompt["text"] for prompt in prompts]


def colour_of(picture):
    return COLOURS[Path(picture).stem]


def centre_colour(path):
    pixels = np.array(Image.open(path).convert("RGB"))
    return pixels[len(pixels) // 2, pixels.shape[1] // 2].tolist()


def assert_own_prompts_and_loras(shot, received, family, lora, other_loras=()):
    """Only Nao has a LoRA, and beside Bolt it is kept to her region."""
    expected = shot.expected(family)
    regions = [region.prompt for region in expected.regions]
    assert texts(received["positive"]) == [expected.scene_prompt, *regions]
    assert set(texts(received["negative"])) == {expected.negative}
    assert ("nao_courier" in str(received["positive"])) == ("Nao" in shot.names)
    assert "Character:" not in str(received["positive"])
    assert received["loras"] == [*other_loras, *[lora] * (shot.names == ["Nao"])]
    in_regions = {name: loras for name, loras in received["region_loras"].items() if loras}
    assert in_regions == ({"Nao": [lora]} if len(shot.names) == 2 else {})


def assert_clip(shot, frame_count, fps, has_sound=False):
    with av.open(shot.take) as clip:
        assert (clip.streams.video[0].frames, clip.streams.video[0].average_rate) == (
            frame_count,
            fps,
        )
        assert bool(clip.streams.audio) == has_sound


def official_negative():
    path = files("comfyui_workflow_templates_json") / "templates/video_wan2_2_5B_fun_control.json"
    nodes = json.loads(path.read_text("utf-8"))["nodes"]
    (node,) = (each for each in nodes if "Negative" in each.get("title", ""))
    return node["widgets_values"][0]


def test_stills_from_tags_get_their_own_tags_loras_and_masks(converted, draw):
    shots = draw(converted(TAGS, SHOTS))
    assert len(shots) == 20
    for shot in shots:
        (received,) = shot.passes
        assert_own_prompts_and_loras(shot, received, "SDXL", ["nao", 0.8])
        assert ("no humans" in received["positive"][0]["text"]) == (not shot.names)
        assert (received["shape"], received["start_colour"]) == ([16, 32], [0, 0, 0])
        assert (received["steps"], received["cfg"], received["denoise"]) == (28, 5, 1)
        assert not any(prompt["references"] for prompt in received["positive"])
        if len(shot.names) == 2:
            masks = [np.array(prompt["mask"]) for prompt in received["positive"][1:]]
            centres = (np.average(np.linspace(0, 1, len(mask)), weights=mask) for mask in masks)
            centre_of = dict(zip(shot.names, centres, strict=True))
            assert centre_of["Nao"] + 0.1 < centre_of["Bolt"]  # Layouts keep each to one side.
    assert sum("yellow raincoat" in str(shot.passes) for shot in shots) == 6
    assert len({shot.passes[0]["seed"] for shot in shots}) == 20
    # Columns would be the same in every shot, where a layout follows the shot's size.
    wide, close = (shots[index].passes[0]["positive"][1]["mask"] for index in (10, 7))
    assert sum(wide) < sum(close)


def test_stills_from_pictures_get_their_own_pictures(converted, draw, host):
    prompt = converted(PICTURES, SHOTS)
    shots = draw(prompt)
    for shot in shots:
        (received,) = shot.passes
        assert_own_prompts_and_loras(shot, received, "FLUX.2 klein", ["nao FLUX.2 klein", 1])
        pictures = list(map(colour_of, shot.expected("FLUX.2 klein").references))
        assert all(each["references"] == pictures for each in received["positive"])
        assert (received["shape"], received["steps"]) == ([8, 16], 4)
    pictures = [COLOURS[name] for name in ("raincoat", "Workshop", "lantern")]
    assert shots[9].passes[0]["positive"][0]["references"] == pictures

    edited = with_inputs(prompt, "AnimeGamerSheets", text=sheets_text(Bolt="raincoat"))
    redrawn = [card["state"] == "pending" for card in host.forecast(edited)]
    assert redrawn == ["Bolt" in shot.names for shot in shots]


@pytest.mark.parametrize(
    ("template", "partial"), [(TAGS, {"denoise": 0.8}), (PICTURES, {"steps": 3})]
)
def test_a_still_can_start_from_its_layout(converted, draw, template, partial):
    (shot,) = draw(converted(template, few_shots("5,1,"), start_from_layout=True))
    (layout,) = draw(converted(LAYOUTS, few_shots("5,1,")))
    assert shot.passes[0].items() >= partial.items()
    layout_file = next(t.file for t in layout.turn.takes if t.stage == "layout")
    expected = centre_colour(layout.take.with_name(Path(layout_file).name))
    np.testing.assert_allclose(shot.passes[0]["start_colour"], expected, atol=2)


@pytest.mark.parametrize("template", [TAGS, PICTURES])
def test_a_still_is_repainted_with_its_own_prompt(converted, draw, host, template):
    prompt = converted(template, few_shots("1,1,", "2,4,"))
    shot = draw(prompt)[1]
    (masked := Image.open(shot.take).convert("RGBA")).paste((0, 0, 0, 0), (0, 0, 9, 9))
    masked.save(host.base / "input/templates/masked.png")
    request = {"animegamer_only": 2, "animegamer_mask": "templates/masked.png"}
    result = host.run(with_inputs(prompt, "LoopOpen", **request))
    (received,) = result.shown(sampler_ids(prompt)[0], "received")
    assert texts(received["positive"]) == texts(shot.passes[0]["positive"])
    assert received["start_colour"] == centre_colour(shot.take)
    (take,) = result.shown(ids_of(prompt, "RecordTurn")[0], "images")
    is_changed = (np.array(Image.open(host.clip(take))) != np.array(Image.open(shot.take))).any(2)
    assert (is_changed[:9, :9].all(), is_changed.sum()) == (True, 81)


def test_a_layout_that_is_switched_off_draws_nothing_again(converted, draw, host):
    prompt = converted(TAGS, few_shots("1,3,"))
    draw(prompt)
    edited = with_inputs(prompt, "AnimeGamerSheets", text=sheets_text(Nao="raincoat"))
    assert [card["state"] for card in host.forecast(edited)] == ["saved"]


def test_the_control_net_gets_the_layouts_lines_once_it_is_switched_on(
    comfy, converted, draw, host
):
    prompt = converted(TAGS, few_shots("1,2,"))
    comfy.page.evaluate(
        "app.graph.nodes.find((n) => n.subgraph).subgraph.nodes.forEach((n) => (n.mode = 0))"
    )
    switched_on = with_stand_ins(host, comfy.prompt())
    prompt |= {key: node for key, node in switched_on.items() if ":" in key}
    (shot,) = draw(with_inputs(prompt, "ControlNetLoader", control_net_name="lines.safetensors"))
    for side in ("positive", "negative"):
        assert 0 < shot.passes[0][side][0]["control_mean"] < 0.1  # thin lines on black


def test_clips_start_from_the_picked_stills(converted, draw):
    stills = draw(converted(TAGS, few_shots()))
    clips = draw(converted(CLIPS, few_shots()))
    for still, clip, length in zip(stills, clips, (97, 61, 97, 49), strict=True):
        (received,) = clip.passes
        assert_own_prompts_and_loras(clip, received, "Wan 2.2 5B", ["nao Wan 2.2 5B", 1])
        assert official_negative() in received["negative"][0]["text"]
        assert received["start_colour"] == centre_colour(still.take)
        assert received["shape"] == [length // 4 + 1, 8, 16]
        assert_clip(clip, length, 24)


def test_clips_with_sound_get_the_dialogue_in_both_passes(converted, draw):
    stills = draw(converted(TAGS, few_shots()))
    clips = draw(converted(SOUND, few_shots()))
    distilled = ["ltx_2.3_22b_distilled_1.1_lora_dynamic_fro09_avg_rank_111_bf16", 0.5]
    for still, clip, length in zip(stills, clips, (97, 65, 97, 49), strict=True):
        for received, shape, steps in zip(clip.passes, ([2, 4], [4, 8]), (8, 3), strict=True):
            assert_own_prompts_and_loras(clip, received, "LTX", ["nao LTX", 1], [distilled])
            assert (received["shape"], received["steps"]) == ([length // 8 + 1, *shape], steps)
            assert received["positive"][0]["frame_rate"] == 25
            np.testing.assert_allclose(received["start_colour"], centre_colour(still.take), atol=5)
        assert_clip(clip, length, 25, has_sound=True)
    assert "Not tonight" in clips[1].passes[0]["positive"][0]["text"]


def test_a_posed_clip_gets_its_leads_picture_and_never_the_clip_before(converted, draw, host):
    prompt = converted(POSED, few_shots("1,4,", "2,1,", "2,3,", "2,6,"))
    clips = draw(prompt)
    for clip, picture in zip(clips, ("Lighthouse", "Nao", "Bolt", "raincoat"), strict=True):
        (received,) = clip.passes
        assert_own_prompts_and_loras(clip, received, "Wan 2.2 5B", ["nao Wan 2.2 5B", 1])
        assert official_negative() in received["negative"][0]["text"]
        for side in ("positive", "negative"):
            assert received[side][0]["references"] == [COLOURS[picture]]
        pose_peaks = received["positive"][0]["video_peaks"]
        assert len(pose_peaks) == 13
        assert received["positive"][0]["video_corner"] == [0, 0, 0]
        assert min(pose_peaks) > 0
        assert_clip(clip, 49, 24)
    edited = with_inputs(prompt, "AnimeGamerSheets", text=sheets_text(Nao="Bolt"))
    redrawn = [card["state"] == "pending" for card in host.forecast(edited)]
    assert redrawn == [False, True, False, False]


def test_a_reference_picture_keeps_a_standing_character_whole(host, name):
    prompt = changed(bare_loop(name, ["Nao waves"]), "record", image=["picture", 0])
    prompt["sheets"] = ours("Sheets", text=sheets_text(), file="")
    prompt["picture"] = ours("ReferencePicture", story=["open", 1], cast=["sheets", 0], **SIZE)
    assert not host.run(prompt).error
    story = Story.open(host.story_folder(name), "latest")
    pixels = np.array(Image.open(story.store.path(story.last_turn().take.file)))
    assert pixels.shape == (128, 256, 3)
    assert pixels[:, 128][[0, 64, -1]].tolist() == [[255] * 3, COLOURS["Nao"], [255] * 3]


def test_a_posed_shot_with_no_picture_is_drawn_from_its_prompt(converted, draw):
    (clip,) = draw(converted(POSED, "A stranger bows; Duration: 1"))
    assert clip.passes[0]["positive"][0]["references"] == []


def test_each_of_wans_two_models_gets_its_own_loras(converted, draw):
    script = few_shots("1,4,", "2,1,", "2,4,", "3,2,").replace(",4,Cut", ",4,Continue")
    clips = draw(converted(CHAINED, script))
    for clip, length in zip(clips, (33, 33, 65, 41), strict=True):
        for received, level in zip(clip.passes, ("high", "low"), strict=True):
            family = f"Wan 2.2 {level} noise"
            fast = [f"wan2.2_i2v_lightx2v_4steps_lora_v1_{level}_noise", 1]
            assert_own_prompts_and_loras(clip, received, family, [f"nao {family}", 1], [fast])
            assert level in received["model"]
            assert official_negative() in received["negative"][0]["text"]
        assert_clip(clip, length - 1, 16)
    starts = [clip.passes[0]["positive"][0]["video_colour"] for clip in clips]
    assert [starts[index] for index in (0, 1, 3)] == [
        COLOURS[n] for n in ("Lighthouse", "Nao", "Bolt")
    ]
    assert starts[2] not in COLOURS.values()


def test_the_boards_examples_take_one_story_from_layouts_to_clips(converted, draw):
    for template, suffix in zip(BOARDS, (".png", ".png", ".png", ".mp4", ".mp4"), strict=True):
        assert [shot.take.suffix for shot in draw(converted(template))] == [suffix] * 4


@pytest.mark.parametrize("template", WAN_LOOPS)
def test_a_wan_templates_example_runs(converted, draw, template):
    for clip in draw(converted(template)):
        assert "fox girl" in clip.passes[0]["positive"][0]["text"]


def released_with_stand_ins(host, saved_name, story_name):
    prompt = with_stand_ins(host, released(saved_name)["prompt"])
    return with_inputs(prompt, "AnimeGamerStory", name=story_name)


def test_the_released_stills_and_their_clips_still_run(host, name):
    stills = released_with_stand_ins(host, "sdxl-still-panels", name)
    clips = released_with_stand_ins(host, "wan-animate-stills", f"{name} 2")
    clips = with_inputs(clips, "PickedStill", stills=name)
    clips = with_inputs(clips, "WanImageToVideo", **SIZE)
    for prompt in (stills, clips):
        assert len(host.run(prompt).shown(sampler_ids(prompt)[0], "received")) == 3


@pytest.mark.parametrize("saved_name", ["wan-image-to-video-loop", "wan-pose-control-loop"])
def test_a_released_wan_loop_still_runs(host, name, saved_name):
    prompt = with_inputs(released_with_stand_ins(host, saved_name, name), "ToVideo", **SIZE)
    if "pose" in saved_name:  # Words that the motion model never saw would need a download.
        prompt = with_inputs(prompt, "GenerateMotion", text="a tired walk")
        prompt = with_inputs(prompt, "RenderPose", **SIZE)
    assert len(host.run(prompt).shown(sampler_ids(prompt)[0], "received")) == 3


@pytest.mark.parametrize("template", [*BOARDS, *WAN_LOOPS])
def test_a_template_for_boards_is_short_and_names_its_models_licence(template):
    nodes = template_workflow(template)["nodes"]
    assert len(nodes) <= 8
    (note,) = (node for node in nodes if node["type"] == "MarkdownNote")
    assert ("no model" if template == LAYOUTS else "Licence") in note["widgets_values"][0]


def test_the_panel_stops_missing_a_model_once_another_is_chosen(comfy):
    workflow = (PACK / f"workflows/{TAGS}.json").read_text("utf-8")
    comfy.page.evaluate("app.refreshComboInNodes()")
    comfy.load(json.loads(workflow.replace("animagine-xl-4.0-opt", "absent")))
    panel = Panel(comfy)
    expect(panel.root).to_contain_text("absent.safetensors, for Draw a still")
    comfy.set_on_subgraph(checkpoint="animagine-xl-4.0-opt.safetensors")
    expect(panel.root).not_to_contain_text("absent.safetensors")
