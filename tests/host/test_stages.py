"""One story from layout to clip: in the loop, and on the cards."""

import subprocess
import sys
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from safetensors.torch import load_file

from animegamer_core.media.takes import read_still, take_frames
from animegamer_core.story.story import Story
from animegamer_core.storyboard.sequence import ShotSequence
from tests.host.graphs import bare_loop, changed, node, ours, painted_loop
from tests.host.panel import Panel
from tests.host.server import COMFYUI, PACK
from tests.host.templates import CLIPS, TAGS

LINES = ["Nao waves", "Nao runs", "Nao rests"]
NOISE = np.random.default_rng(0).integers(0, 256, (43, 70, 3), np.uint8)


@pytest.fixture(scope="module")
def tiny_checkpoint(host):
    if not (host.base / "models/checkpoints/tiny.safetensors").exists():
        script = Path(__file__).with_name("tiny_checkpoint.py")
        subprocess.run([sys.executable, script, host.base / "models"], cwd=COMFYUI, check=True)


def layouts_loop(name):
    return changed(bare_loop(name, LINES), "record", image=["layout", 0]) | {
        "layout": ours("Layout", story=["open", 1], width=320, height=180)
    }


def clips_loop(name):
    return changed(bare_loop(name, LINES), "record", video=["video", 0]) | {
        "still": ours("PickedStill", story=["open", 1], stills=""),
        "frames": node("RepeatImageBatch", image=["still", 0], amount=3),
        "video": node("CreateVideo", images=["frames", 0], fps=8.0),
    }


def sampler_loop(name, sampler="KSampler"):
    prompts = {"model": ["checkpoint", 0], "positive": ["positive", 0], "negative": ["negative", 0]}
    loop = changed(bare_loop(name, LINES), "record", image=["decode", 0]) | {
        "checkpoint": node("CheckpointLoaderSimple", ckpt_name="tiny.safetensors"),
        "positive": node("CLIPTextEncode", clip=["checkpoint", 1], text=["open", 2]),
        "negative": node("CLIPTextEncode", clip=["checkpoint", 1], text=""),
        "latent": node("EmptyLatentImage", width=64, height=64, batch_size=1),
        "decode": node("VAEDecode", samples=["sample", 0], vae=["checkpoint", 2]),
    }
    schedule = {"steps": 1, "scheduler": "simple", "denoise": 1.0}
    if sampler == "KSampler":
        settings = prompts | schedule | {"seed": ["open", 4], "cfg": 1.0, "sampler_name": "euler"}
        return loop | {"sample": node(sampler, latent_image=["latent", 0], **settings)}
    parts = {
        "noise": node("RandomNoise", noise_seed=["open", 4]),
        "guider": node("CFGGuider", **prompts, cfg=1.0),
        "sampler": node("KSamplerSelect", sampler_name="euler"),
        "sigmas": node("BasicScheduler", model=["checkpoint", 0], **schedule),
    }
    links = {part: [part, 0] for part in parts}
    return loop | parts | {"sample": node(sampler, latent_image=["latent", 0], **links)}


def png(pixels):
    Image.fromarray(pixels).save(file := BytesIO(), "PNG")
    return file.getvalue()


def bring(host, name, card, content):
    return host.post(
        "/animegamer/add-take",
        params={"story": name, "shot": card["key"], "name": "我的.png"},
        data=content,
        headers={"Content-Type": "application/octet-stream"},
    )


def exported(host, name):
    return list(ShotSequence(Story.open(host.story_folder(name), "latest")))


def stages(host, name):
    return [entry.turn.take.stage for entry in exported(host, name)]


def test_each_clip_starts_from_its_shots_picked_still_or_else_its_layout(host, name):
    clips = clips_loop(name)
    assert "has no still or layout" in host.run(clips).error
    host.drawn(layouts_loop(name), "layout")
    assert not host.run(changed(painted_loop(name, LINES), "open", animegamer_only=2)).error
    assert bring(host, name, host.forecast(clips)[2], png(np.full_like(NOISE, 99))).ok
    assert stages(host, name) == ["layout", "still", "still"]
    stills = [next(take_frames(entry.video)) for entry in exported(host, name)]
    assert host.drawn(clips, "still") == ["1", "2", "3"]
    for still, entry in zip(stills, exported(host, name), strict=True):
        frames = list(take_frames(entry.video))
        assert len(frames) == 3
        assert np.abs(frames[0][: len(still)].astype(int) - still).mean() < 3

    wider_layouts = changed(layouts_loop(name), "layout", width=384)
    assert len(host.drawn(wider_layouts, "layout")) == 3
    assert stages(host, name) == ["clip"] * 3
    marks = [
        card["takes"][card["picked"]]["still_changed"] for card in host.forecast(wider_layouts)
    ]
    assert marks == [True, False, False]
    assert host.drawn(clips, "still") == ["1"]


def test_a_file_that_is_no_picture_is_named(host, name):
    (card, *_) = host.forecast(layouts_loop(name))
    assert "'我的.png' can't be read" in bring(host, name, card, b"words").json()["error"]
    assert not host.story_folder(name).exists()


@pytest.mark.parametrize("sampler", ["KSampler", "SamplerCustomAdvanced"])
def test_repainting_draws_only_the_masked_part_again(host, name, tiny_checkpoint, sampler):
    loop = sampler_loop(name, sampler)
    loop["latents"] = node("SaveLatent", samples=["sample", 0], filename_prefix=sampler)
    bring(host, name, host.forecast(loop)[1], png(NOISE))
    is_masked = np.zeros(NOISE.shape[:2], bool)
    is_masked[4:20, 3:18] = True
    masked = np.dstack([NOISE, np.where(is_masked, 0, 255).astype(np.uint8)])
    (host.base / "input/masked.png").write_bytes(png(masked))
    request = {"animegamer_only": 2, "animegamer_mask": "masked.png"}
    assert "Press Stills" in host.run(changed(layouts_loop(name), "open", **request)).error

    results = [host.run(changed(loop, "open", **request)) for _ in range(2)]
    first, second = (read_still(host.clip(r.shown("record", "images")[0])) for r in results)
    for repainted in (first, second):
        np.testing.assert_array_equal(repainted[~is_masked], NOISE[~is_masked])
    assert (first != NOISE)[is_masked].mean() > 0.9
    assert (first != second).any()
    card = host.forecast(loop)[1]
    assert [take["source"] for take in card["takes"]] == ["brought", "repainted", "repainted"]
    assert card["picked"] == 2
    # The sampler was given the still and the mask, so two seeds agree where nothing is masked.
    latents = [
        load_file(host.clip(r.shown("latents", "latents")[0]))["latent_tensor"] for r in results
    ]
    assert latents[0].shape[2:] == (6, 8)
    is_changed = (latents[0] - latents[1]).abs().amax((0, 1))
    assert is_changed[:2, :2].min() > 10 * is_changed[:, 7].max()


def drop_on(card, content):
    files = card.page.evaluate_handle(
        """(bytes) => {
             const files = new DataTransfer();
             files.items.add(new File([new Uint8Array(bytes)], "mine.png", { type: "image/png" }));
             return files;
           }""",
        list(content),
    )
    card.dispatch_event("drop", {"dataTransfer": files})


@pytest.fixture
def weightless_templates(comfy):
    """Serves loops with no model in place of the templates that the panel opens."""
    workflows = {
        TAGS: comfy.workflow_of(painted_loop("template", ["a cat"])),
        CLIPS: comfy.workflow_of(changed(clips_loop("template"), "script", text="a cat")),
    }

    def serve(route):
        file_name = unquote(route.request.url).rpartition("/")[2]
        assert (PACK / "workflows" / file_name).is_file()
        route.fulfill(json=workflows[file_name.removesuffix(".json")])

    comfy.page.route("**/workflow_templates/*/*stills*.json", serve)
    yield
    comfy.page.unroute("**/workflow_templates/*/*stills*.json")


def test_cards_go_from_layout_to_clip_one_at_a_time(
    comfy, host, name, weightless_templates, tmp_path
):
    panel = Panel.with_story(comfy, layouts_loop(name), "layout", "layout", "layout")

    def card_says(index, words):
        expect(panel.cards.nth(index).and_(panel.root.get_by_label(words))).to_be_attached()

    panel.button("Repaint a part of the still").click()
    expect(panel.root.get_by_role("alert")).to_contain_text("Press Stills")
    panel.cards.nth(1).click()
    panel.button("Draw this shot as a still").click()
    panel.photograph("stages-choice")
    panel.answer("Open")
    card_says(1, ", still")
    comfy.hide_nodes()
    expect(panel.button("Stills")).to_have_attribute("aria-pressed", "true")
    panel.button("Animate the picked still").click()
    panel.answer("Open")
    card_says(1, ", clip")
    comfy.hide_nodes()
    assert stages(host, name) == ["layout", "clip", "layout"]
    expect(panel.branches).to_have_count(0)
    assert panel.export(".csv", tmp_path).read_text("utf-8").count("turns/") == 3

    drop_on(panel.cards.nth(1), png(NOISE))
    card_says(1, "its still has changed, your own take")
    panel.photograph("stages")
    panel.button("Still 1").click()
    expect(panel.button("Animate again")).to_be_hidden()
    panel.button("Undo").click()
    panel.button("Animate again").click()
    expect(panel.button("Clip")).to_have_attribute("aria-pressed", "true")
    assert exported(host, name)[1].take_info.width == NOISE.shape[1]

    count_tabs = "app.extensionManager.workflow.openWorkflows.length"
    tab_count = comfy.page.evaluate(count_tabs)
    panel.button("Layouts").click()
    expect(panel.button("Layouts")).to_have_attribute("aria-pressed", "true")
    panel.shows("layout", ", clip", "layout")
    assert (comfy.page.evaluate(count_tabs), comfy.get("Layout", "width")) == (tab_count, 320)


def test_a_chosen_picture_is_repainted_through_the_mask_editor(comfy, host, name, tiny_checkpoint):
    comfy.load(comfy.workflow_of(sampler_loop(name)))
    comfy.hide_nodes()
    panel, page = Panel(comfy), comfy.page
    panel.cards.first.click()
    with page.expect_file_chooser() as chooser:
        panel.button("Add your own picture, clip or sound").click()
    chooser.value.set_files({"name": "mine.png", "mimeType": "image/png", "buffer": png(NOISE)})
    expect(panel.cards.first.and_(panel.root.get_by_label("your own take"))).to_be_attached()
    nodes = comfy.workflow()["nodes"]

    panel.button("Repaint a part of the still").click()
    editor = page.get_by_role("dialog").filter(has=page.get_by_test_id("pointer-zone"))
    canvas = editor.locator("canvas").first
    expect(canvas).to_have_attribute("width", str(NOISE.shape[1]))
    expect(editor.get_by_test_id("pointer-zone")).to_be_visible()
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.2, y := box["y"] + box["height"] * 0.4)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.3, y, steps=3)
    page.mouse.up()
    panel.photograph("repaint")
    editor.get_by_role("button", name="Save").click()
    expect(panel.button("Take 2")).to_have_attribute("aria-pressed", "true")
    (entry,) = exported(host, name)
    is_changed = (read_still(entry.video) != NOISE).any(2)
    assert is_changed[17, 14:21].all()
    assert not is_changed[:, 45:].any()
    assert len(comfy.workflow()["nodes"]) == len(nodes)
