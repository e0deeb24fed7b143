from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from animegamer_core.starter.tracker import detect_setting
from animegamer_core.story.story import Story
from tests.host.graphs import endless_run, loop, node, patched
from tests.host.panel import Panel
from tests.host.templates import PLAY
from tests.host.test_steering import controlled, mira, takes
from tests.lines import WAVE

PLAYED = "continues the shot before, locked"
# Playwright's own keyboard lets time pass between two steps, in which the host draws on.
HOLD_KEYS_JS = """(liveButton, { codes, pressesLive }) => {
  if (pressesLive) liveButton.click();
  const screen = document.querySelector(".animegamer-screen");
  for (const code of codes) screen.dispatchEvent(new KeyboardEvent("keydown", { code }));
}"""


def hold_at_once(panel, *codes, presses_live=False):
    button = panel.button("Live" if presses_live else "Stop")
    button.evaluate(HOLD_KEYS_JS, {"codes": list(codes), "pressesLive": presses_live})


def on_screen(panel):
    address = panel.root.get_by_label("The live scene").evaluate("canvas => canvas.toDataURL()")
    picture = b64decode(address.partition(",")[2])
    return np.array(Image.open(BytesIO(picture)).convert("RGB")) if picture else None


def wait_until(panel, shows):
    for _ in range(900):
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
    panel.shows("wave", *[PLAYED] * (len(turns) - 1))
    assert "right x" in " ".join(turn.shot.fields.get("keys", "") for turn in turns)
    assert "nightfall" in [turn.shot.fields.get("event") for turn in turns]
    assert max(map(len, takes(host, name))) <= 33
    stamina_line = panel.root.locator(".animegamer-chart [data-stat=stamina]")
    assert len(set(stamina_line.get_attribute("points").split())) == len(turns)

    panel.type("she dances")
    panel.shows("wave", *["locked"] * (len(turns) - 1), "dance")
    expect(panel.root.get_by_label("stale")).to_have_count(0)
    panel.button("Continue the shot before").click()
    panel.shows("wave", *["locked"] * (len(turns) - 1), "dance · night town, continues")
    panel.photograph("continue")
    assert len(takes(host, name)[-1]) == 6


# No browser under test has a gamepad, so this one stands in at the Gamepad API.
GAMEPAD_JS = """({ x, button }) => {
  const buttons = Array.from({ length: 17 }, (_, index) => ({ pressed: index === button }));
  navigator.getGamepads = () => [null, { mapping: "standard", axes: [x, 0.1], buttons }];
}"""


@pytest.fixture
def hold_gamepad(comfy):
    yield lambda **pad: comfy.page.evaluate(GAMEPAD_JS, pad)
    comfy.page.evaluate("delete navigator.getGamepads")


def test_a_sentence_opens_an_empty_story_and_a_gamepad_plays_it(comfy, host, name, hold_gamepad):
    comfy.load_template(PLAY)
    panel = Panel(comfy)
    panel.start_story(name)
    panel.button("Live").click()
    expect(panel.root).to_contain_text("then press Live")
    panel.box.fill("Mira waves on the moon")
    panel.button("Live").click()
    expect(panel.root.get_by_role("alert")).to_contain_text("meadow")
    expect(panel.box).to_have_value("Mira waves on the moon")

    panel.box.fill("Mira with red scarf waves on the beach")
    panel.button("Live").click()
    wait_until(panel, lambda frame: detect_setting(frame).place == "beach")
    for pad, arrived in (
        ({"x": -0.9}, lambda frame: mira(frame).centre_x <= 20),
        ({"x": 0.2, "button": 15}, lambda frame: mira(frame).centre_x >= 76),
        ({"x": 0, "button": 0}, lambda frame: mira(frame).lift >= 8),
    ):
        hold_gamepad(**pad)
        wait_until(panel, arrived)
    hold_gamepad(x=0, button=9)
    expect(panel.cards.nth(1)).to_be_visible()
    turns = Story.open(host.story_folder(name), "latest").turns()
    panel.shows("wave · day beach, locked", *[PLAYED] * (len(turns) - 1))
    expect(panel.box).to_have_value("")


def test_play_from_an_earlier_shot_joins_the_script_after_it(comfy, host, name):
    panel = Panel.with_story(
        comfy, loop(name, [WAVE, "Kiko eats on the beach"], quality="fast"), "wave", "eat"
    )
    panel.cards.first.click()
    panel.button("Live").click()
    wait_until(panel, lambda frame: detect_setting(frame).place == "town")
    hold_at_once(panel, "Space", "ArrowLeft")
    wait_until(panel, lambda frame: mira(frame).centre_x <= 20)
    panel.page.keyboard.press("Escape")
    panel.answer("Lock and keep")
    expect(panel.cards.nth(2)).to_be_visible()
    panel.shows("wave", *[PLAYED] * (panel.cards.count() - 2), "eat")
    turns = Story.open(host.story_folder(name), "latest").turns()
    assert "jump, left x" in ", ".join(turn.shot.fields.get("keys", "") for turn in turns)


# Answers to the page's input wait until the test lets them go, as on a slow connection.
HOLD_ANSWERS_JS = """() => {
  const { fetchApi } = app.api;
  const held = new Promise((resolve) => (window.releaseAnswers = resolve));
  held.then(() => setTimeout(() => delete app.api.fetchApi, 2000));
  window.inputs = [];
  app.api.fetchApi = async (route, options) => {
    const answer = await fetchApi.call(app.api, route, options);
    if (route.endsWith("/live")) await (inputs.push(JSON.parse(options.body)), held);
    return answer;
  };
}"""


def test_escape_does_not_wait_behind_old_keys(comfy, name):
    panel = Panel.with_story(comfy, loop(name, [WAVE], quality="fast"), "wave")
    panel.button("Live").click()
    wait_until(panel, lambda _: True)
    panel.page.evaluate(HOLD_ANSWERS_JS)
    panel.page.keyboard.press("a")
    panel.page.wait_for_function("inputs.length")
    for key in [*"dadad", "Escape"]:
        panel.page.keyboard.press(key)
    panel.page.evaluate("releaseAnswers()")
    expect(panel.cards.nth(1)).to_be_visible()
    first, second, *_ = panel.page.evaluate("inputs")
    assert (first["stop"], second["stop"], second["pressed"]) == (False, True, "right")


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
    hold_at_once(panel, "ArrowUp", presses_live=True)
    expect(panel.root).to_contain_text("keys take longer to show")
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
