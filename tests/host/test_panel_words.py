"""What is typed or played in the panel is kept, and stays in its own story."""

import pytest
from playwright.sync_api import expect

from animegamer_core.story.story import Story
from tests.host.graphs import loop, painted_loop
from tests.host.panel import Panel
from tests.lines import WAVE

SHOTS = ["A gull lands", "Nao waves", "The boat leaves"]


@pytest.fixture
def panel(comfy, name):
    return Panel.with_story(comfy, painted_loop(name, SHOTS), *SHOTS)


def saved_dialogue(host, name):
    return [turn.shot.dialogue for turn in Story.open(host.story_folder(name), "latest").turns()]


def test_words_follow_a_shot_to_other_branches_and_outlast_the_hosts_undo(panel, host, name):
    keys, dialogue = panel.page.keyboard, panel.field("dialogue")
    panel.cards.nth(2).click()
    dialogue.press_sequentially("Farewell")
    panel.cards.nth(1).click()
    panel.button("Branch from here").click()
    keys.type("Rain falls\n")
    panel.shows("gull", "Nao", "Rain falls")
    panel.cards.nth(1).click()
    dialogue.press_sequentially("Hello")
    panel.branches.click()
    panel.shows("gull", "Nao waves, with dialogue", "boat leaves, with dialogue")
    assert saved_dialogue(host, name) == ["", "Hello", "Farewell"]

    panel.field("notes").press_sequentially("Slow")
    keys.press("Enter")
    panel.comfy.waits_for_script("Notes: Slow")
    keys.press("Control+z")  # the browser's undo, in the box
    keys.press("Escape")
    keys.press("Control+z")  # ComfyUI's
    expect(panel.page.get_by_test_id("toast")).to_contain_text("words that were typed on shot 3")
    panel.comfy.waits_for_script("Notes: Slow")
    expect(panel.field("notes")).to_have_value("Slow")
    keys.press("Control+z")
    panel.shows("gull", "Nao waves, with dialogue", "Rain falls")

    panel.field("duration").fill("3")
    keys.press("Escape")
    panel.comfy.waits_for_script("Duration: 3")
    keys.press("u")
    expect(panel.field("duration")).to_have_value("")
    keys.press("Shift+U")
    expect(panel.field("duration")).to_have_value("3")
    panel.comfy.set("Script", "text", panel.comfy.get("Script", "text").replace("Hello", ""))
    expect(panel.root.get_by_label("with dialogue")).to_have_count(0)


def test_words_reach_every_tab_that_has_the_story(panel, page_for, host, name):
    workflow, other_browser_tab = panel.comfy.workflow(), page_for("vue")
    other_browser_tab.load(workflow)
    other_browser_tab.hide_nodes()
    try:
        panel.comfy.load(workflow | {"id": "2b0a4a6e-58f1-4c1e-9d55-7a3f0c1e2d44"})
        panel.field("dialogue").fill("Farewell")
        panel.page.keyboard.press("Enter")
        panel.comfy.waits_for_script("Farewell")
        panel.box.fill("Night falls")
        panel.comfy.command("Workspace.PreviousOpenedWorkflow")
        panel.comfy.waits_for_script("Farewell")
        expect(panel.box).to_have_value("Night falls")
        other_browser_tab.waits_for_script("Farewell")
        assert other_browser_tab.run() == "ok"
        assert saved_dialogue(host, name) == ["", "", "Farewell"]
    finally:
        other_browser_tab.reset()


def test_drafts_and_edit_mode_outlast_a_render_and_a_reload(panel):
    keys = panel.page.keyboard
    panel.box.fill("Night falls")
    panel.cards.nth(0).click()
    keys.press("r")
    panel.field("notes").press_sequentially("Half a tho")
    expect(panel.button("Take 2")).to_be_visible()
    keys.type("ught")
    keys.press("Escape")
    keys.press("e")
    keys.type("A tern la")
    panel.comfy.waits_for_script("Half a thought")
    panel.comfy.waits_until_kept()
    panel.field("dialogue").fill("Caw")
    panel.comfy.reload()
    panel.open()
    panel.comfy.waits_for_script("Caw")
    expect(panel.field("notes")).to_have_value("Half a thought")
    expect(panel.root).to_contain_text("Editing shot 1")
    expect(panel.box).to_have_value("A tern la")

    panel.button("Delete from the script").click()
    expect(panel.root).to_contain_text("Shot 1 is no longer in the script")
    panel.button("Undo").click()
    expect(panel.root).to_contain_text("Editing shot 1")
    panel.type("A tern lands")
    panel.shows("tern lands", "Nao", "boat")
    expect(panel.box).to_have_value("Night falls")


def test_queued_work_stays_with_its_workflow(comfy, host, name):
    other_name = f"{name} 2"
    other_workflow = comfy.workflow_of(painted_loop(other_name, SHOTS))
    panel = Panel.with_story(comfy, painted_loop(name, SHOTS), *SHOTS)
    held_requests = []
    panel.page.route("**/api/prompt", lambda route: held_requests.append(route), times=1)
    with panel.page.expect_request("**/api/prompt"):
        panel.button("Retake").click()
    panel.button("Retake").click()
    panel.type("Rain falls")
    panel.comfy.load(other_workflow)
    panel.page.evaluate("finished.length = 0")
    held_requests[0].continue_()
    panel.page.wait_for_function("finished[0]")
    expect(panel.root).to_contain_text("3 shots to draw")
    expect(panel.box).to_have_value("")
    expect(panel.page.locator(".animegamer-filmstrip li")).to_have_count(0)
    assert not host.story_folder(other_name).exists()

    panel.comfy.command("Workspace.PreviousOpenedWorkflow")
    panel.shows("gull", "Nao", "boat leaves, take 2 of 2")
    expect(panel.root.get_by_role("alert")).to_contain_text("You went to another workflow")
    expect(panel.box).to_have_value("Rain falls")
    expect(panel.page.locator(".animegamer-filmstrip li")).to_have_count(3)


def test_live_play_stops_on_another_tab_and_joins_its_own_story(comfy, host, name):
    other_workflow = comfy.workflow_of(loop(f"{name} 2", [WAVE]))
    panel = Panel.with_story(comfy, loop(name, [WAVE]), "wave")
    panel.button("Live").click()
    panel.page.keyboard.down("ArrowRight")
    expect(panel.root.get_by_label("The live scene")).not_to_have_js_property("width", 0)
    comfy.load(other_workflow)
    panel.page.keyboard.up("ArrowRight")
    expect(panel.root.get_by_label("The live scene")).to_be_hidden()
    expect(panel.root).to_contain_text("1 shot to draw")
    assert (comfy.get("Script", "text"), host.get("/queue").json()["queue_running"]) == (WAVE, [])

    comfy.command("Workspace.PreviousOpenedWorkflow")
    expect(panel.root.get_by_label("continues the shot before, locked").first).to_be_visible()
