import json
import shutil

import pytest
from playwright.sync_api import expect

from animegamer_core.story.story import Story
from tests.host.graphs import one_turn
from tests.host.templates import RELEASED_NAMES, released
from tests.lines import RUN, WAVE, lines

LOOP = "story-loop"  # The plainest loop that the pack has released


@pytest.mark.parametrize("saved_name", RELEASED_NAMES)
def test_a_saved_workflow_keeps_its_widget_values(comfy, host, saved_name):
    workflow = released(saved_name)
    comfy.load(workflow["workflow"])
    prompt = comfy.page.evaluate("async () => (await app.graphToPrompt()).output")
    for identifier, node in workflow["prompt"].items():
        node["inputs"].pop("video-preview", None)  # the page's own player, which has no value
        assert node["inputs"].items() <= prompt[identifier]["inputs"].items()
        if (kind := node["class_type"]).startswith("AnimeGamer"):
            optional = host.get(f"/object_info/{kind}").json()[kind]["input"].get("optional", {})
            for name in (prompt[identifier]["inputs"].keys() - node["inputs"]) & optional.keys():
                settings = optional[name][1]
                default = settings.get("default", settings.get("options", [""])[0])
                assert prompt[identifier]["inputs"][name] == default, (kind, name)


def test_editing_the_last_of_ten_lines_plays_one_turn_and_the_story_stays_on_show(comfy, name):
    comfy.load_released(LOOP)
    comfy.load_released(LOOP)
    comfy.set("Story", "name", name)
    comfy.set("DecodeShot", "quality", "draft")
    for script, status in (
        (lines(10), "10 played, 0 reused"),
        ([*lines(9), RUN], "1 played, 9 reused"),
    ):
        comfy.set("Script", "text", "\n".join(script))
        assert comfy.run() == "ok"
        expect(comfy.page.locator(".animegamer-filmstrip")).to_contain_text(status)
    expect(comfy.page.locator(".animegamer-filmstrip li")).to_have_count(10)
    expect(comfy.page.locator(".animegamer-filmstrip li").last).to_contain_text(RUN)

    for tab, cards in (
        ("Workspace.PreviousOpenedWorkflow", 0),
        ("Workspace.NextOpenedWorkflow", 10),
    ):
        comfy.page.evaluate("command => app.extensionManager.command.execute(command)", tab)
        expect(comfy.page.locator(".animegamer-filmstrip li")).to_have_count(cards)


@pytest.mark.parametrize(
    ("saved_name", "bypassed"),
    [
        (LOOP, "AnimeGamerDecodeShot"),
        ("one-turn", "AnimeGamerDecodeShot"),
        ("start-from-my-picture", "AnimeGamerEncodeShot"),
        ("history-from-clips", "AnimeGamerEncodeShot"),
        ("decoder-through-ksampler", "CreateVideo"),
    ],
)
def test_a_bypassed_node_that_a_turn_needs_stops_the_run(comfy, host, name, saved_name, bypassed):
    comfy.load_released(saved_name)
    comfy.set("Story", "name", name)
    comfy.page.evaluate(
        "kind => app.graph.findNodesByType(kind).forEach((n) => (n.mode = 4))", bypassed
    )
    assert "is bypassed or muted" in comfy.run()
    assert Story.open(host.story_folder(name), "latest").head is None


def test_a_mistake_is_shown_without_a_click(comfy, name):
    comfy.load_released(LOOP)
    comfy.set("Story", "name", name)
    comfy.set("Script", "text", WAVE.replace("Mira", "Bob"))
    assert "doesn't know" in comfy.run()
    expect(comfy.page.get_by_role("alert").filter(has_text="It knows: Mira")).to_be_visible()


def test_a_released_world_downloads_only_after_the_dialog(comfy, host, host_hub, name):
    markup = "<img src=x onerror=alert(1)>"
    comfy.load_released(LOOP)
    comfy.set("Story", "name", name)
    comfy.set("LoadWorld", "world", "qiqi")
    comfy.set("DecodeShot", "quality", "draft")
    comfy.set("Script", "text", f"Character: {markup}; Motion: fly; Background: sky.")
    dialog = comfy.page.locator(".animegamer-consent")
    assert comfy.run() == "stopped"
    for words in ("of disk", "European Union", "its own film"):
        expect(dialog).to_contain_text(words)
    dialog.get_by_role("button", name="Not now").click()
    assert comfy.run() == "stopped"
    assert host_hub.weights_served() == []

    assert comfy.run(dialog.get_by_role("button", name="Agree")) == "ok"
    expect(comfy.page.locator(".animegamer-filmstrip li")).to_contain_text(markup)
    expect(comfy.page.locator(".animegamer-filmstrip img")).to_have_count(0)
    assert not (host.base / "models/animegamer/.downloads").exists()
    assert comfy.run() == "ok"
    expect(comfy.page.locator(".animegamer-filmstrip")).to_contain_text("0 played, 1 reused")
    assert "consent" not in comfy.page.evaluate("JSON.stringify(app.graph.serialize())")

    shutil.rmtree(host.base / "models/animegamer/qiqi")
    assert "Nothing was downloaded" in host.run(one_turn(name, WAVE, "qiqi")).error


def test_consent_is_for_one_world_and_only_in_answer_to_the_dialog(host, host_hub, name):
    answer = {"subject": "sosuke"}
    assert host.post("/animegamer/consent", json=answer).status_code == 400
    assert "Nothing was downloaded" in host.run(one_turn(name, WAVE, "sosuke")).error
    assert host.post("/animegamer/consent", data=json.dumps(answer)).status_code == 400
    assert not any("Sosuke" in path for path in host_hub.weights_served())


@pytest.mark.parametrize("comfy", ["vue"], indirect=True)
def test_the_vue_renderer_shows_the_story_too(comfy, name):
    comfy.load_released(LOOP)
    comfy.set("Story", "name", name)
    comfy.set("Script", "text", WAVE)
    comfy.set("DecodeShot", "quality", "draft")
    assert comfy.run() == "ok"
    clip = comfy.page.locator(".animegamer-filmstrip video")
    expect(clip).to_have_js_property("videoWidth", 768)
