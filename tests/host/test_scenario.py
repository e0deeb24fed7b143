import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect

from animegamer_core.story.scenario import scenario_of
from animegamer_core.story.story import Story
from tests.host.graphs import bare_loop, changed, ours
from tests.host.panel import Panel

LANTERN = "The Star Lantern"
SHORT = """[Scenario]
format: 1
title: <b>Nap?</b>
[Opening]
words: Stay awake.
first shot: Mira waves in the town
stats: stamina starts at 10
[Goal: <i>Wave</i>]
when: Mira waves
[Loss: Zzz]
when: Mira sleeps
"""


def with_scenario(graph, **inputs):
    scenario = ours("Scenario", bundled=LANTERN, **inputs)
    return changed(graph, "open", scenario=["scenario", 0]) | {"scenario": scenario}


def test_a_loop_plays_the_opening_first_and_stops_at_the_ending(host, name):
    (host.base / "input/nap.txt").write_text(SHORT)
    graph = bare_loop(name, ["Mira runs", "Mira sleeps", "Mira dances"])
    report = host.run(with_scenario(graph, file="nap.txt")).story
    story = Story.open(host.story_folder(name), "latest")
    # No director is in this loop, so the exhausted Mira runs as the list says.
    assert [turn.instruction for turn in story.turns()] == [
        *("Mira waves in the town", "Mira runs", "Mira sleeps")
    ]
    assert story.last_turn().stats.of_lead["stamina"] == 10
    assert "The story is over, and you lost: Zzz. 1 later shot was not played." in report["remarks"]
    assert scenario_of(story).text == SHORT

    kinder = with_scenario(graph, text=SHORT.replace("when: Mira sleeps", "when: Mira flies"))
    report = host.run(kinder).story
    assert (report["reused"], report["played"]) == (3, 1)


def test_a_loop_says_what_a_scenario_or_an_empty_script_lacks(host, name):
    graph = bare_loop(name, [])
    assert "script is empty" in host.run(graph).error
    assert "'rules' to an Update Stats" in host.run(with_scenario(graph)).error
    assert "Line 11, in [Loss: Zzz]" in host.run(with_scenario(graph, text=SHORT[:-8])).error
    assert "input folder" in host.run(with_scenario(graph, file="../nap.txt")).error
    assert not host.story_folder(name).exists()


def as_draft(route):
    workflow = route.fetch().json()
    (decoder,) = (node for node in workflow["nodes"] if node["type"] == "AnimeGamerDecodeShot")
    decoder["widgets_values"][decoder["widgets_values"].index("auto")] = "draft"
    route.fulfill(json=workflow)


@pytest.fixture
def removed_lantern(host):
    """The game's template names this story, so later tests would be asked about joining it."""
    yield
    shutil.rmtree(host.story_folder(LANTERN), ignore_errors=True)


def test_the_star_lantern_is_won_then_lost_and_shared(removed_lantern, comfy, browser, tmp_path):
    panel = Panel(comfy)
    goals = panel.root.get_by_role("region", name="Goals")
    done_goals = goals.get_by_role("img", name="Done")
    ending = panel.root.get_by_role("region", name="Ending")
    moves = panel.root.get_by_role("group", name="Suggestions")
    comfy.page.route("**/workflow_templates/**/*game.json", as_draft, times=1)
    panel.button(f"Play {LANTERN}").click()
    expect(goals).to_contain_text("Turn 1")
    comfy.hide_nodes()
    expect(panel.root).to_contain_text("The stars fall tonight")
    panel.photograph("scenario-opening")

    def play(move, turn_number):
        moves.get_by_role("button", name=move).click()
        expect(goals).to_contain_text(f"Turn {turn_number}")

    play("Mira takes the lantern from Tomo", 2)
    expect(goals).to_contain_text("as light as a moth")
    play("Mira flies over", 3)
    play("Mira sleeps on", 4)
    play("Mira flies over", 5)
    expect(goals).to_contain_text("Mira's journey100Mira's stamina15")
    panel.photograph("scenario-summit")
    play("Mira gives Kiko the lantern", 6)
    expect(ending).to_contain_text("You won.A star for a pillow")
    expect(done_goals).to_have_count(3)
    expect(panel.box).to_be_hidden()
    panel.photograph("scenario-won")

    panel.button("Go back to turn 5").click()
    expect(ending).to_be_hidden()
    expect(done_goals).to_have_count(2)
    panel.type("Mira runs")
    expect(goals).to_contain_text("Turn 6")
    expect(panel.root.get_by_role("region", name="Reply")).to_contain_text("too exhausted to run")
    expect(panel.root.locator(".animegamer-slate")).to_contain_text("Mira · walk")
    panel.photograph("scenario-exhausted")
    panel.type("Mira sleeps")
    expect(ending).to_contain_text("You lost.Just resting her eyes")
    panel.shows(*["Shot"] * 7)
    panel.photograph("scenario-lost")

    panel.button("Start again").click()
    panel.shows("Shot 1")
    expect(done_goals).to_have_count(0)
    panel.button("Undo").click()
    expect(ending).to_contain_text("You lost.")

    with closing(browser.new_page()) as page:
        page.goto(panel.export(".html", tmp_path).as_uri())
        expect(page.get_by_role("main")).to_contain_text("The stars fall tonight")
        for label in ("Begin", *["Next"] * 4, "gives Kiko the lantern"):
            page.get_by_role("button", name=label).click()
        expect(page.get_by_role("main")).to_contain_text("You winA star for a pillow")
        for label in ("Back to the last choice", "Mira runs", "Next"):
            page.get_by_role("button", name=label).click()
        expect(page.get_by_role("main")).to_contain_text("You loseJust resting her eyes")


def test_a_scenario_file_opens_from_the_empty_panel(comfy, host):
    panel = Panel(comfy)

    def choose(text):
        with comfy.page.expect_file_chooser() as chooser:
            panel.button("Open a scenario").click()
        file = {"name": "nap.txt", "mimeType": "text/plain", "buffer": text.encode("utf-16")}
        chooser.value.set_files(file)

    choose(SHORT.replace("format: 1", "format: 7"))
    expect(panel.root.get_by_role("alert")).to_contain_text("nap.txt. It has format 7")
    panel.drop("nap.txt", SHORT.encode())
    panel.shows("wave")
    expect(panel.root.get_by_role("region", name="Goals")).to_have_text(
        "<b>Nap?</b>Turn 1<i>Wave</i>"
    )
