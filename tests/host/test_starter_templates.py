"""The templates for the built-in models run, and so do saved copies of the released ones.

Saved copies that other tests play in full aren't run again here: story-loop in test_browser.py,
one-turn, start-from-my-picture and say-anything in test_sentences.py, and those for other models in
test_templates.py.
"""

import pytest
from PIL import Image
from playwright.sync_api import expect

from animegamer_core.media.video import read_video, write_video
from animegamer_core.story.story import Story
from tests.host.panel import Panel
from tests.host.templates import CHARACTER, GAME, PLAY, ids_of, released, with_inputs

CLIP_FRAMES, CLIP_FPS = 9, 8  # of the sample footage
_DATASET_NODE = "app.graph.findNodesByType('AnimeGamerMakeDataset')[0]"
_NODE_SIZES = "app.graph.nodes.map((node) => [...node.size])"
_WATCH_STATUSES = """() => {
  window.statusByNode = {};
  app.api.addEventListener("progress_text", ({ detail: { nodeId, text } }) => {
    statusByNode[nodeId] = text;
  });
}"""


def drawn_count(host, name):
    turns = Story.open(host.story_folder(name), "latest").turns()
    assert all(turn.take for turn in turns)
    return len(turns)


def shortened(saved_name, story_name):
    """A released template's prompt, with its first two shots at draft quality."""
    prompt = with_inputs(released(saved_name)["prompt"], "AnimeGamerStory", name=story_name)
    (script_id,) = ids_of(prompt, "AnimeGamerScript")
    shots = [line for line in prompt[script_id]["inputs"]["text"].splitlines() if line[0] != "#"]
    prompt = with_inputs(prompt, "AnimeGamerScript", text="\n".join(shots[:2]))
    has_decoder = ids_of(prompt, "DecodeShot")
    return with_inputs(prompt, "DecodeShot", quality="draft") if has_decoder else prompt


def open_as_draft(comfy, template, name):
    comfy.load_template(template)
    comfy.hide_nodes()
    comfy.set("Story", "name", name)
    comfy.set("DecodeShot", "quality", "draft")


@pytest.mark.parametrize(("template", "shot_count"), [(PLAY, 4), (GAME, 1)])
def test_a_templates_example_runs(comfy, host, name, template, shot_count):
    open_as_draft(comfy, template, name)
    assert comfy.run() == "ok"
    assert drawn_count(host, name) == shot_count
    if template == PLAY:
        comfy.show_nodes()
        expect(comfy.page.locator(".animegamer-stats progress").first).to_be_attached()
        assert list(host.story_folder(name).rglob("*.pdf"))


def test_the_character_template_trains_and_plays_as_its_released_copy_does(comfy, host, name):
    """Three clips and two steps stand for a training that takes minutes."""
    open_as_draft(comfy, CHARACTER, name)
    sample = host.base / "input" / comfy.get("MakeDataset", "footage")
    footage = sample.with_name("three clips.mp4")
    write_video(footage, read_video(sample, limit=3 * CLIP_FRAMES), CLIP_FPS)
    labels = sample.with_suffix(".txt").read_text("utf-8").splitlines()[:3]
    footage.with_suffix(".txt").write_text("\n".join(labels), "utf-8")
    comfy.set("MakeDataset", "footage", footage.name)
    comfy.set("TrainCharacter", "steps", 2)
    comfy.page.evaluate(_WATCH_STATUSES)
    sizes = comfy.page.evaluate(_NODE_SIZES)
    assert comfy.run() == "ok"
    assert drawn_count(host, name) == 3

    comfy.show_nodes()
    for kind in ("AnimeGamerMakeDataset", "AnimeGamerTrainCharacter"):
        comfy.page.wait_for_function(
            "kind => app.graph.findNodesByType(kind)[0].imgs?.length", arg=kind, polling=200
        )
    last_statuses = comfy.page.evaluate("Object.values(statusByNode)")
    assert {"The dataset is ready.", "Training is finished."} <= set(last_statuses)
    comfy.photograph("character-trained")
    assert comfy.page.evaluate(_NODE_SIZES) == sizes

    # The same footage and steps, so that this run finds the character trained.
    prompt = shortened("footage-to-character", f"{name} 2")
    prompt = with_inputs(prompt, "MakeDataset", footage=footage.name)
    assert not host.run(with_inputs(prompt, "TrainCharacter", steps=2)).error
    assert drawn_count(host, f"{name} 2") == 2


def test_make_dataset_takes_an_upload_and_never_plays_its_footage(comfy, host, tmp_path):
    """A node that ComfyUI takes for a video player shows an error for a folder or a picture."""
    comfy.load_released("footage-to-character")
    Image.new("RGB", (8, 8)).save(footage := tmp_path / "uploaded.gif")
    with comfy.page.expect_file_chooser() as chooser:
        comfy.page.evaluate(
            f"{_DATASET_NODE}.widgets.find((widget) => widget.name === 'upload').callback()"
        )
    chooser.value.set_files(footage)
    comfy.page.wait_for_function(f"{_DATASET_NODE}.widgets[0].value === 'uploaded.gif'")
    assert (host.base / "input/uploaded.gif").exists()
    assert comfy.page.evaluate(f"{_DATASET_NODE}.previewMediaType") != "video"


def test_the_character_template_plays_a_ready_lora_with_its_training_bypassed(comfy, name):
    open_as_draft(comfy, CHARACTER, name)
    comfy.page.evaluate(
        """["AnimeGamerMakeDataset", "AnimeGamerTrainCharacter"]
             .forEach((kind) => (app.graph.findNodesByType(kind)[0].mode = 4))"""
    )
    comfy.set("Script", "text", "")
    panel = Panel(comfy)
    panel.type("Pip dances on the beach")
    panel.shows("Pip · dance")


@pytest.mark.parametrize(
    "saved_name",
    [
        "cast-of-two-loras",
        "decoder-through-ksampler",
        "history-from-clips",
        "steer-keys-and-weather",
        "storyboard-desk",
    ],
)
def test_a_released_loop_still_runs(host, name, saved_name):
    assert not host.run(shortened(saved_name, name)).error
    assert drawn_count(host, name) == 2


def test_the_released_pose_video_still_runs(host):
    prompt = released("pose-text-to-pose-video")["prompt"]
    prompt = with_inputs(prompt, "RenderPose", width=128, height=128)
    for saver in ("SaveVideo", "SaveBvh"):
        prompt = with_inputs(prompt, saver, filename_prefix="released/pose")
    assert not host.run(prompt).error
    assert {path.suffix for path in (host.base / "output/released").iterdir()} >= {".mp4", ".bvh"}
