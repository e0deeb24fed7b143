"""What Record Turn saves, and what comes back from it in the graph and in the browser."""

import json
import re
import shutil
from fractions import Fraction
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from animegamer_core.media.video import read_video
from animegamer_core.story.story import Story
from tests.clip_files import (
    BT709_TAGS,
    RED,
    tags_and_rate,
    tone_times,
    write_clip_with_tone,
    write_flat_clip,
    write_rgba_clip,
)
from tests.host.graphs import bare_loop, changed, node, ours, painted_loop, story
from tests.host.panel import Panel
from tests.host.server import PACK

RELEASED = PACK / "tests/fixtures/release-0.1.0"
WHITE = (255, 255, 255)


def paint(colour=RED, frames=4, width=48, height=32):
    number = int.from_bytes(bytes(colour), "big")
    return node("EmptyImage", width=width, height=height, batch_size=frames, color=number)


def load_rgba(host, picture):
    """Nodes that give this picture, with its alpha, as 'rgba'."""
    Image.fromarray(picture).save(host.base / "input/rgba.png")
    return {
        "load": node("LoadImage", image="rgba.png"),
        "rgba": node("JoinImageWithAlpha", image=["load", 0], alpha=["load", 1]),
    }


def recording(name, nodes, **inputs):
    record = ours("RecordTurn", story=["story", 0], instruction="a", **inputs)
    return nodes | {"story": story(name), "record": record}


def record(host, name, nodes, **inputs):
    """Records one turn, and gives its take's path."""
    return host.clip(host.run(recording(name, nodes, **inputs)).shown("record", "images")[0])


def record_file(host, name, path):
    return record(host, name, {"load": node("LoadVideo", file=path.name)}, video=["load", 0])


def previewed(host, result, node_id):
    return np.array(Image.open(host.clip(result.shown(node_id, "images")[-1])))


@pytest.mark.quick
def test_a_still_is_the_png_that_save_image_writes(host, name):
    picture = np.random.default_rng(0).integers(0, 256, (33, 49, 4), np.uint8)
    nodes = load_rgba(host, picture) | {
        "blur": node("ImageBlur", image=["rgba", 0], blur_radius=1, sigma=1.0),
        "save": node("SaveImage", images=["blur", 0], filename_prefix="still"),
        "frames": ours("TurnFrames", story=["record", 0], turn=-1, frames="all"),
        "shown": node("PreviewImage", images=["frames", 0]),
    }
    result = host.run(recording(name, nodes, image=["blur", 0]))
    saved = previewed(host, result, "save")
    assert saved.shape == (33, 49, 4)
    np.testing.assert_array_equal(previewed(host, result, "record"), saved)
    np.testing.assert_array_equal(previewed(host, result, "shown"), saved)


def test_picked_still_and_start_frame_give_a_still_exactly_and_on_white(host, name):
    picture = np.random.default_rng(0).integers(0, 256, (33, 49, 4), np.uint8)
    picture[:16, :, 3], picture[16:, :, 3] = 255, 0
    record(host, name, load_rgba(host, picture), image=["rgba", 0])
    result = host.run(
        {
            "stills": story(name, "latest"),
            "clips": story(f"{name} 2"),
            "picked": ours("PickedStill", story=["clips", 0], stills=name),
            "start": ours("StartFrame", story=["stills", 0], text="a", colour_match=0.0),
            "picked shown": node("PreviewImage", images=["picked", 0]),
            "start shown": node("PreviewImage", images=["start", 0]),
        }
    )
    picture[16:] = 255
    for node_id in ("picked shown", "start shown"):
        np.testing.assert_array_equal(previewed(host, result, node_id), picture[..., :3])


@pytest.mark.parametrize("record_input", ["video", "image"])
def test_ten_turns_through_start_frame_keep_their_colour(host, name, record_input):
    graph = bare_loop(name, [f"shot {number}" for number in range(10)]) | {
        "paint": paint((220, 40, 40), frames=1),
        "start": ours(
            "StartFrame",
            story=["open", 1],
            text=["open", 2],
            colour_match=0.0,
            otherwise=["paint", 0],
        ),
        "image": node("RepeatImageBatch", image=["start", 0], amount=4),
        "video": node("CreateVideo", images=["image", 0], fps=8.0),
    }
    result = host.run(changed(graph, "record", **{record_input: [record_input, 0]}))
    turns = Story.open(host.story_folder(name), "latest").turns()
    assert [turn.take.read for turn in turns[1:]] == [(turn.take.file,) for turn in turns[:-1]]
    last_take = read_video(host.clip(result.story["turns"][9]["clip"]))
    assert np.abs(last_take.astype(int) - (220, 40, 40)).max() <= 2


def test_create_video_keeps_its_detail_rate_and_sound_with_an_odd_size_and_alpha(host, name):
    picture = np.random.default_rng(0).integers(0, 256, (33, 49, 1), np.uint8).repeat(4, 2)
    picture[:16, :, 3], picture[16:] = 255, (0, 255, 0, 0)
    write_clip_with_tone(host.base / "input/tone.mkv")
    nodes = load_rgba(host, picture) | {
        "frames": node("RepeatImageBatch", image=["rgba", 0], amount=24),
        "sound": node("LoadAudio", audio="tone.mkv"),
        "video": node("CreateVideo", images=["frames", 0], fps=23.976, audio=["sound", 0]),
    }
    take = record(host, name, nodes, video=["video", 0])
    assert tags_and_rate(take) == (BT709_TAGS, Fraction(24000, 1001))
    frame = read_video(take)[-1].astype(int)
    assert frame.shape == (34, 50, 3)
    assert np.abs(frame[:16, :49] - picture[:16, :, :3]).mean() < 2
    np.testing.assert_allclose(frame[28, 9], WHITE, atol=2)
    np.testing.assert_allclose(tone_times(take), [0, 1], atol=0.02)


def test_a_loaded_video_is_trimmed_flattened_or_kept_as_it_is(host, name):
    folder = host.base / "input"
    ready = write_flat_clip(folder / "ready.mp4", [RED] * 4)
    assert record_file(host, name, ready).read_bytes() == ready.read_bytes()
    hidden_green = np.full((4, 33, 49, 4), (0, 255, 0, 0), np.uint8)
    take = record_file(host, name, write_rgba_clip(folder / "alpha.mov", hidden_green))
    np.testing.assert_allclose(read_video(take), np.full((4, 34, 50, 3), 255), atol=1)
    write_clip_with_tone(folder / "tone.mkv", tone_start=1)
    nodes = {
        "load": node("LoadVideo", file="tone.mkv"),
        "trim": node(
            "Video Slice", video=["load", 0], start_time=0.5, duration=1.0, strict_duration=False
        ),
    }
    take = record(host, name, nodes, video=["trim", 0])
    np.testing.assert_allclose(read_video(take)[:, 9, 9, 0], range(40, 120, 10), atol=2)
    np.testing.assert_allclose(tone_times(take), [0.5, 1], atol=0.01)
    nodes |= {"paint": paint(frames=16), "load": node("CreateVideo", images=["paint", 0], fps=8.0)}
    take = record(host, name, nodes, video=["trim", 0])  # ComfyUI holds this one in memory.
    assert (len(read_video(take)), tags_and_rate(take)) == (8, (BT709_TAGS, 8))


def test_the_rate_of_images_is_an_input_that_draws_again_only_if_it_changes(host, name):
    def rate():
        turn = Story.open(host.story_folder(name), "latest").last_turn()
        return tags_and_rate(host.story_folder(name) / "turns" / turn.take.file)[1]

    graph = changed(painted_loop(name, ["a"]), "paint", batch_size=3)
    assert (host.drawn(graph, "record"), rate()) == (["1"], 8)
    assert host.drawn(changed(graph, "record", fps=8), "record") == []
    assert host.drawn(changed(graph, "record", fps=23.976), "record") == ["1"]
    assert rate() == Fraction(24000, 1001)
    wired = changed(graph, "record", fps=["zero", 0]) | {"zero": node("PrimitiveFloat", value=0.0)}
    assert "The frame rate is 0. Use 1 to 120 frames a second." in host.run(wired).error


def test_released_stills_are_reused_with_the_new_widget_in_the_prompt(host):
    shutil.rmtree(host.story_folder("stills"), ignore_errors=True)
    shutil.copytree(RELEASED / "stills/story", host.story_folder("stills"))
    prompt = json.loads((RELEASED / "stills/prompt.json").read_text("utf-8"))
    (record_id,) = (n for n, each in prompt.items() if each["class_type"].endswith("RecordTurn"))
    assert host.drawn(changed(prompt, record_id, fps=8), record_id) == []


@pytest.mark.quick
def test_a_finished_turns_frames_are_freed_even_on_a_side_branch(host, name):
    graph = changed(painted_loop(name, list("abcd")), "record", image=["probe", 0]) | {
        "probe": node("TensorProbe", image=["paint", 0]),
        "preview": node("PreviewImage", images=["probe", 0]),
        "side 1": node("ImageInvert", image=["probe", 0]),
        "side 2": node("ImageInvert", image=["side 1", 0]),
        "side 3": node("ImageInvert", image=["side 2", 0]),
        "side 4": node("ImageInvert", image=["side 3", 0]),
        "blend": node("ImageBatch", image1=["side 4", 0], image2=["probe", 0]),
        "video": node("CreateVideo", images=["blend", 0], fps=8.0),
        "save": node(
            "SaveVideo", video=["video", 0], filename_prefix=name, format="auto", codec="auto"
        ),
    }
    result = host.run(graph)
    assert result.shown("probe", "alive") == [0, 0, 0, 0]
    assert len(result.shown("save", "images")) == 4


def on_screen(element):
    screenshot = Image.open(BytesIO(element.screenshot())).convert("RGB")
    return screenshot.getpixel((screenshot.width // 2, screenshot.height // 2))


def test_chromium_shows_each_take_in_the_graphs_colour(browser, host, name):
    folder = host.base / "input"
    created = {"paint": paint(), "video": node("CreateVideo", images=["paint", 0], fps=8.0)}
    files = [
        write_flat_clip(folder / "709.mp4", [RED] * 4),
        write_flat_clip(folder / "709 full.mp4", [RED] * 4, full_range=True),
        write_flat_clip(folder / "601.mp4", [RED] * 4, "bt601"),
        write_flat_clip(folder / "601 full.mov", [RED] * 4, "bt601", full_range=True),
        write_flat_clip(folder / "untagged.mp4", [RED] * 4, "untagged", size=(720, 1280)),
        write_flat_clip(folder / "odd.mp4", [RED] * 4, size=(33, 49)),
    ]
    takes = [
        record(host, name, created, video=["video", 0]),
        record(host, name, {"paint": paint()}, image=["paint", 0]),
        *(record_file(host, name, file) for file in files),
    ]
    with browser.new_page() as page:
        address = f"{host.url}/animegamer/file?story={name}&path=turns/"
        page.goto(f"{host.url}/system_stats")
        page.set_content(
            "".join(f'<video width=96 src="{address}{t.name}"></video>' for t in takes)
        )
        page.wait_for_function(
            "[...document.querySelectorAll('video')].every((video) => video.readyState > 1)"
        )
        shown = list(map(on_screen, page.locator("video").all()))
    np.testing.assert_allclose(shown, [RED] * len(takes), atol=3)


def test_the_panel_and_the_nodes_show_stills(comfy, host, name):
    graph = painted_loop(name, ["red; Seed: 15083570", "blue; Seed: 255"])
    graph = changed(graph, "paint", color=["open", 4])
    del graph["colour"]
    comfy.page.evaluate("prompt => app.loadApiJson(prompt, 'stills')", graph)
    assert comfy.run() == "ok"
    expect(comfy.page.locator(".animegamer-filmstrip img")).to_have_count(2)
    panel = Panel(comfy)
    panel.shows("red", "blue")
    panel.cards.first.click()
    stage, still = panel.root.locator(".animegamer-stage"), panel.root.locator(".animegamer-still")
    first_take = Story.open(host.story_folder(name), "latest").turns()[0].take.file
    expect(still).to_have_attribute("src", re.compile(first_take))
    expect(still).to_have_js_property("complete", True)  # Until then, it shows the still before.
    expect(still).to_have_js_property("naturalWidth", 48)
    expect(panel.cards.first.locator("img")).to_have_js_property("naturalWidth", 48)
    assert on_screen(stage) == RED
    panel.photograph("still")
    panel.button("Play the story through").click()
    expect(panel.cards.last).to_have_attribute("aria-selected", "true")
