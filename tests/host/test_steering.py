from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from animegamer_core.media.video import read_video
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.tracker import detect_setting, locate_figure
from animegamer_core.story.story import Story
from tests.host.graphs import changed, endless_run, loop, node, one_turn, ours, patched
from tests.host.panel import Panel
from tests.host.templates import PLAY
from tests.lines import WAVE

NATIVE = 64, 96


def takes(host, name):
    story = Story.open(host.story_folder(name), "latest")
    return [read_video(story.store.path(turn.take.file), size=NATIVE) for turn in story.turns()]


def mira(frame):
    return locate_figure(frame, CAST["Mira"], "red").placement


def controlled(graph, reader, **inputs):
    settings = {"event": "", "strength": 1.0, "guide_by": "edges"} | inputs
    return changed(graph, reader, positive=["steer", 0]) | {
        "control": ours("LoadControl", world=["world", 0], file="the world's own"),
        "steer": ours(
            "ApplyControl", positive=["condition", 0], control=["control", 0], **settings
        ),
    }


def continued(name):
    graph = one_turn(name, WAVE, quality="auto")
    graph["more"] = ours("ContinueShot", **graph["decode"]["inputs"], video=["decode", 0])
    return changed(graph, "record", video=["more", 0])


def test_a_line_continues_and_only_an_edit_to_it_is_played_again(host, name):
    lines = [WAVE, "Continue; Keys: up x6", "Continue; Event: nightfall"]
    graph = controlled(loop(name, lines, quality="auto"), "decode")
    assert host.run(graph).story["played"] == 3
    first, risen, dark = takes(host, name)
    assert [len(first), len(risen), len(dark)] == [9, 6, 6]
    assert mira(risen[-1]).lift >= 14
    assert detect_setting(dark[-1]).time_of_day == "night"
    edited = changed(graph, "script", text="\n".join([*lines[:2], "Continue; Event: snow"]))
    assert host.run(edited).story["played"] == 1


def test_a_track_longer_than_a_clip_is_played_to_its_end(host, name):
    graph = controlled(continued(name), "more", keys=["keys", 0], event="it starts snowing")
    host.run(graph | {"keys": ours("KeyTrack", keys="up x6, down x4")})
    (frames,) = takes(host, name)
    assert [len(frames), mira(frames[5]).lift >= 14, mira(frames[-1]).lift] == [10, True, 0]
    assert detect_setting(frames[-1]).weather == "snow"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda name: controlled(one_turn(name, WAVE), "decode"), "Use Continue Shot"),
        (lambda name: controlled(continued(name), "more", event="fog"), "nightfall, rain"),
        (lambda name: loop(name, [WAVE, "Continue; Event: fog"]), "Line 2: The model that steers"),
        (lambda name: loop(name, [f"{WAVE}; Transition: continue"]), "no clip before"),
        (lambda name: loop(name, [WAVE, "Continue; Keys: up"], "测试 worlds/tiny"), "has none"),
    ],
    ids=range(5),
)
def test_steering_that_cant_work_is_explained(host, name, make, message):
    assert message in host.run(make(name)).error
    assert not host.story_folder(name).exists()


def on_screen(panel):
    address = panel.root.get_by_label("The live scene").evaluate("canvas => canvas.toDataURL()")
    picture = b64decode(address.partition(",")[2])
    return np.array(Image.open(BytesIO(picture)).convert("RGB")) if picture else None


def wait_until(panel, shows):
    for _ in range(1200):
        if (frame := on_screen(panel)) is not None and shows(frame):
            return
        panel.page.wait_for_timeout(100)
    raise AssertionError("It never showed.")


def stop_playing(panel, folder):
    """Gives the story's turns, once the script has taken in those that were played."""
    panel.page.keyboard.press("Escape")
    expect(panel.button("Live")).to_be_visible()
    expect(panel.cards.nth(1)).to_be_visible()
    wait_until(panel, lambda _: len(Story.open(folder, "latest").turns()) > 1)
    return Story.open(folder, "latest").turns()


def test_a_scene_is_played_live_by_keyboard(comfy, host, name):
    comfy.load_template(PLAY)
    panel = Panel(comfy)
    panel.start_story(name)
    panel.type(WAVE)
    panel.shows("wave")
    panel.button("Live").click()
    keyboard = panel.page.keyboard
    for key, arrived in (
        ("ArrowRight", lambda frame: mira(frame).centre_x >= 76),
        ("a", lambda frame: mira(frame).centre_x <= 40),
    ):
        keyboard.down(key)
        wait_until(panel, arrived)
        keyboard.up(key)
    for event, shown in (("fog", "doesn't know the event"), ("night falls", "Arrows or WASD")):
        keyboard.press("Enter")
        keyboard.type(f"{event}\n")
        expect(panel.root).to_contain_text(shown)
    wait_until(panel, lambda frame: detect_setting(frame).time_of_day == "night")
    panel.photograph("live")
    turns = stop_playing(panel, host.story_folder(name))
    panel.shows("wave", *["continues, locked"] * (len(turns) - 1))
    assert "right x" in " ".join(turn.shot.fields.get("keys", "") for turn in turns)
    assert "nightfall" in [turn.shot.fields.get("event") for turn in turns]
    assert max(map(len, takes(host, name))) <= 33

    panel.type("she dances")
    panel.shows("wave", *["locked"] * (len(turns) - 1), "dance")
    expect(panel.root.get_by_label("stale")).to_have_count(0)
    panel.button("Continue the shot before").click()
    panel.shows("wave", *["locked"] * (len(turns) - 1), "dance · night town, continues")
    panel.photograph("continue")
    assert len(takes(host, name)[-1]) == 6


def open_desk(comfy, graph):
    comfy.page.evaluate("graph => app.loadApiJson(graph, 'live')", graph)
    panel = Panel(comfy)
    assert comfy.run() == "ok"
    panel.shows("wave")
    return panel


def test_live_play_takes_the_workflows_model_and_strength(comfy, host, name):
    settings = {"reuse_threshold": 0.0, "start_percent": 0.0, "end_percent": 1.0, "verbose": False}
    graph = controlled(loop(name, [WAVE], quality="auto"), "decode", strength=0.0)
    panel = open_desk(comfy, patched(graph, "EasyCache", **settings))
    log = host.base / "log.txt"
    cached = log.read_text("utf-8").count("EasyCache - skipped")
    panel.button("Live").click()
    panel.page.keyboard.down("ArrowUp")
    wait_until(panel, lambda _: len(Story.open(host.story_folder(name), "latest").turns()) > 1)
    assert "up x" in stop_playing(panel, host.story_folder(name))[1].shot.fields["keys"]
    assert max(mira(frame).lift for frame in takes(host, name)[1][:12]) < 8
    assert log.read_text("utf-8").count("EasyCache - skipped") > cached


def test_live_play_explains_a_strength_that_only_the_loop_can_work_out(comfy, name):
    graph = controlled(loop(name, [WAVE], quality="auto"), "decode", strength=["fade", 0])
    graph["fade"] = node(
        "ComfyMathExpression", expression="1 / (a + 1)", **{"values.a": ["open", 3]}
    )
    panel = open_desk(comfy, graph)
    panel.button("Live").click()
    expect(panel.root.get_by_role("alert")).to_contain_text("changes from turn to turn")


def test_live_play_can_be_stopped_while_it_waits_in_the_queue(comfy, host, name):
    panel = open_desk(comfy, loop(name, [WAVE], quality="auto"))
    host.post("/prompt", json={"prompt": endless_run()})
    try:
        panel.button("Live").click()
        expect(panel.root).to_contain_text("Waiting for ComfyUI")
        panel.page.keyboard.press("Escape")
        expect(panel.button("Live")).to_be_visible()
        queue = host.get("/queue").json()
        assert (len(queue["queue_running"]), queue["queue_pending"]) == (1, [])
    finally:
        host.stop_runs()
