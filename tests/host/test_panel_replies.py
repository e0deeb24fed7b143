"""Replies, facts and questions in the Play panel, with the Director switch and in a loop."""

import json

import pytest
from playwright.sync_api import expect

from animegamer_core.story.facts import facts_of
from animegamer_core.story.story import Story
from tests.host.graphs import changed, loop, node, ours, painted_loop
from tests.host.panel import Panel

TAKE_KEY = "Mira picks up the key in the town"
GIVE_KEY = "Mira gives the key to Tomo"


class GamePanel(Panel):
    def __init__(self, comfy, prompt):
        comfy.load(comfy.workflow_of(prompt))
        comfy.hide_nodes()
        super().__init__(comfy)
        expect(self.button("Stories")).to_have_text(prompt["story"]["inputs"]["name"])
        self.switch = self.root.get_by_role("switch", name="Director")
        self.model = self.root.get_by_label("The director's model")
        self.reply = self.root.get_by_role("region", name="Reply")
        self.narration = self.reply.locator(".animegamer-narration").first
        self.answer_box = self.root.get_by_role("group", name="Answer")
        self.facts = self.root.locator(".animegamer-facts")
        self.moves = self.root.get_by_role("group", name="Suggestions").get_by_role("button")

    def open_facts(self):
        if self.facts.get_attribute("open") is None:
            self.facts.get_by_text("Facts", exact=True).click()

    def fact(self, line):
        return self.facts.get_by_role("textbox", name=f"Correct “{line}”")

    def change_mark(self, line):
        return self.fact(line).locator("..").get_by_text("new", exact=True)


@pytest.fixture
def release(tmp_path):
    """Shots are finished only while this file exists."""
    (file := tmp_path / "release").touch()
    return file


@pytest.fixture
def held_loop(name, release):
    """Its sheets are wired to nothing."""
    return changed(painted_loop(name, []), "record", image=["hold", 0]) | {
        "hold": node("HeldImage", image=["paint", 0], release_file=str(release)),
        "mira": ours("CastSheet", name="Mira", description="a fox girl", trigger_words=""),
        "tomo": ours(
            "CastSheet", name="Tomo", description="a tall boy", trigger_words="", cast=["mira", 0]
        ),
    }


def with_director(graph, kind="DirectTurn", **inputs):
    graph = changed(graph, "record", instruction=["direct", 0], direction=["direct", 4])
    return graph | {"direct": ours(kind, story=["open", 1], cast=["tomo", 0], **inputs)}


@pytest.fixture
def open_with_switch(comfy):
    """Turns the switch on with no model, and leaves it as it was for the next test."""
    panels = []

    def open_panel(prompt):
        panels.append(panel := GamePanel(comfy, prompt))
        panel.switch.check()
        panel.model.select_option("No language model")
        return panel

    yield open_panel
    for panel in panels:
        panel.model.select_option(index=0)
        panel.switch.uncheck()


@pytest.fixture(params=["switch", "loop"])
def game(request, comfy, held_loop, open_with_switch):
    if request.param == "switch":
        return open_with_switch(held_loop)
    return GamePanel(comfy, with_director(held_loop, command=["open", 2]))


def latest(host, name):
    return Story.open(host.story_folder(name), "latest")


def take_files(host, name):
    return {file.name for file in host.story_folder(name).glob("turns/*.png")}


def test_words_come_before_the_clip_and_a_fast_typist_loses_no_fact(game, release, host, name):
    release.unlink()
    game.type(TAKE_KEY)
    expect(game.reply.locator(".animegamer-player-words").first).to_have_text(TAKE_KEY)
    expect(game.narration).to_contain_text("key")
    expect(game.moves).to_have_count(4)
    game.type("Who has the key?")
    expect(game.answer_box).to_contain_text("Mira")
    game.type(GIVE_KEY)
    game.type("Who has the key now?")
    expect(game.answer_box).to_contain_text("Mira")
    assert take_files(host, name) == set()

    release.touch()
    game.shows("Shot 1", "Shot 2")
    expect(game.answer_box).to_contain_text("Tomo")
    game.cards.first.click()
    expect(game.answer_box).not_to_contain_text("Tomo")
    assert "Who has" not in game.comfy.get("Script", "text")
    assert facts_of(latest(host, name)).holder_of("key") == "Tomo"

    game.type("Tomo gives the key to the fox girl")
    game.shows("Shot 1", "Shot 2", "Shot 3")
    assert facts_of(latest(host, name)).holder_of("key") == "Mira"
    game.type("Tomo drops the key")
    expect(game.root).to_contain_text("Tomo doesn't have the key.")
    game.shows("Shot 1", "Shot 2", "Shot 3", "Shot 4")


def test_a_reply_and_the_facts_are_corrected_without_drawing(game, host, name):
    game.type(f'{TAKE_KEY} and says "<b>Mine!</b>"')
    game.shows("with dialogue")
    expect(game.reply.locator(".animegamer-spoken").first).to_have_text("Mira <b>Mine!</b>")
    expect(game.root.locator(".animegamer-fields").get_by_label("dialogue")).to_be_hidden()
    takes = take_files(host, name)

    game.button("Edit the reply").click()
    game.field("Narration").fill("<i>It glints.</i>")
    game.reply.get_by_label("Dialogue").fill("")
    game.page.keyboard.press("Enter")
    expect(game.root.get_by_label("with dialogue")).to_have_count(0)
    game.button("Edit the reply").click()
    expect(game.narration).to_have_text("<i>It glints.</i>")
    game.button("Ask for another reply").click()
    expect(game.root.get_by_label("with dialogue")).to_have_count(1)
    expect(game.narration).not_to_contain_text("glints")
    game.button("Undo").click()
    expect(game.narration).to_have_text("<i>It glints.</i>")

    game.open_facts()
    expect(game.change_mark("Mira has the key.")).to_be_visible()
    game.fact("Mira has the key.").fill("Tomo has the key")
    game.page.keyboard.press("Enter")
    expect(game.fact("Tomo has the key.")).to_be_visible()
    game.field("Add a fact").fill("purple monkey")
    game.page.keyboard.press("Enter")
    expect(game.root.get_by_role("alert")).to_contain_text("can't be read as a fact")
    expect(game.field("Add a fact")).to_have_value("purple monkey")
    game.field("Add a fact").fill("Tomo trusts Mira")
    game.page.keyboard.press("Enter")
    expect(game.fact("Tomo trusts Mira.")).to_be_visible()
    game.shows("Shot 1")
    assert take_files(host, name) == takes

    game.type("Tomo waves")
    game.shows("Shot 1", "Shot 2")
    expect(game.change_mark("Tomo has the key.")).to_be_hidden()
    game.button("Remove “Tomo trusts Mira.”").click()
    expect(game.fact("Tomo trusts Mira.")).to_have_count(0)
    facts = facts_of(latest(host, name))
    assert (facts.holder_of("key"), facts.feeling_of("Tomo", "Mira")) == ("Tomo", "")


def test_a_worlds_reply_its_moves_and_unsent_words_outlast_a_reload(open_with_switch, host, name):
    game = open_with_switch(loop(name, []))
    game.type("Mira waves on the beach")
    game.shows("Mira · wave")
    expect(game.moves).to_have_count(4)
    moves = game.moves.all_text_contents()
    game.comfy.waits_until_kept()
    game.button("Edit the reply").click()
    game.field("Narration").fill("The tide turns.")
    game.comfy.reload()
    game.comfy.hide_nodes()
    game.open()
    game.comfy.waits_for_script("The tide turns.")
    expect(game.reply).to_contain_text("Mira waves on the beach")
    expect(game.moves).to_have_text(moves)
    game.shows("Mira · wave")
    game.type("It starts raining")
    game.shows("wave", "continues")
    first, second = latest(host, name).turns()
    assert (len(first.takes), second.shot.continuation_cells["event"]) == (1, "rain")


def test_another_language_model_is_asked_again_through_the_loops_own_nodes(comfy, held_loop):
    answer = {"character": "Mira", "action": "waves", "place": "town", "narration": "Gulls cry."}
    prompt = with_director(held_loop, "DirectorReply", reply=["llm", 0])
    prompt["llm"] = node(
        "StringReplace", string=json.dumps(answer), find="Gulls", replace=["open", 2]
    )
    game = GamePanel(comfy, prompt)
    game.type("Terns")
    game.shows("Shot 1")
    expect(game.narration).to_have_text("Terns cry.")
    game.button("Edit the reply").click()
    game.field("Narration").fill("Silence.")
    game.button("Ask for another reply").click()
    comfy.waits_for_script("Terns cry.")
    game.shows("Shot 1")


def test_an_artist_with_no_director_gets_a_shot_for_a_question_and_no_game(comfy, held_loop):
    game = GamePanel(comfy, held_loop)
    game.box.focus()
    keyboard = game.page.context.new_cdp_session(game.page)
    keyboard.send(
        "Input.imeSetComposition", {"text": "だれ", "selectionStart": 2, "selectionEnd": 2}
    )
    enter = {"key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13}
    keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", **enter})
    keyboard.detach()
    game.type("Who is at the door?")
    game.shows("Who is at the door?")
    expect(game.reply).to_be_hidden()
    expect(game.facts).to_be_hidden()
    expect(game.field("dialogue")).to_be_visible()


def test_direct_turn_sends_its_words_first_and_gives_the_reply_and_facts(host, held_loop):
    prompt = changed(with_director(held_loop, command=["open", 2]), "script", text=TAKE_KEY)
    prompt |= {
        "reply": node("PreviewAny", source=["direct", 7]),
        "facts": node("PreviewAny", source=["direct", 8]),
    }
    takes_at_first_words = []

    def watch(result):
        if result.of("animegamer.reply") and not takes_at_first_words:
            takes_at_first_words.append([each["display_node"] for each in result.of("executed")])

    result = host.run(prompt, watch)
    first, *_, last = result.of("animegamer.reply")
    assert "record" not in takes_at_first_words[0]
    assert (first["is_finished"], last["is_finished"], last["card_index"]) == (False, True, 0)
    assert result.shown("reply", "text")[0].startswith(last["narration"])
    assert "Mira has the key." in result.shown("facts", "text")[0].splitlines()
