import csv
import json
import re
import uuid
from io import BytesIO

import openpyxl
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from animegamer_core.script.shot_list import parse_script
from animegamer_core.story.story import Story
from tests.host.graphs import bare_loop
from tests.host.panel import Panel
from tests.lines import RUN, SLEEP, WAVE, lines

MARKUP = "<img src=x onerror=crash()>"
REMEMBERS_STORY_JS = "id => JSON.stringify(app.graph.serialize()).includes(id)"
OPENING_POINTER_EVENTS_JS = """(tabButton) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    const content = document.querySelector(".animegamer-panel > *");
    if (content) observer.disconnect(), resolve(getComputedStyle(content).pointerEvents);
  });
  observer.observe(document.body, { childList: true, subtree: true });
  tabButton.click();
})"""


@pytest.fixture
def panel(comfy, name):
    opened = Panel(comfy)
    opened.start_story(name)
    return opened


def clips(host, name):
    return len(list(host.story_folder(name).glob("turns/*.mp4")))


def without_ids(text):
    return re.sub(r"; Id: [\w-]+", "", text)


def play_three(panel):
    panel.type(WAVE)
    panel.type("Mira runs quickly on the beach")
    panel.type("gently sleeps in the meadow at night")
    panel.shows("wave · day town", "quickly run · day beach", "gently sleep · night meadow")


@pytest.mark.parametrize("comfy", ["classic", "vue"], indirect=True)
def test_play_retake_branch_undo_reload_and_export(comfy, panel, host, name, tmp_path, starter):
    for chip in ("Mira", "wave", "town", "red scarf"):
        panel.button(chip).click()
    expect(panel.box).to_have_value("Mira waves in the town with red scarf ")
    panel.box.fill("")
    play_three(panel)
    turns = Story.open(host.story_folder(name), "latest").turns()
    expect(panel.root.locator("video")).to_have_js_property("videoWidth", 768)
    expect(panel.root.locator("output").first).to_have_text(str(turns[2].stats.of_lead["stamina"]))

    panel.cards.nth(1).click()
    panel.button("Retake").click()
    expect(panel.button("Take 2")).to_have_attribute("aria-pressed", "true")
    panel.root.get_by_label("dialogue", exact=True).fill(MARKUP)
    panel.page.keyboard.press("Enter")
    expect(panel.root.locator("figure")).to_contain_text(MARKUP)
    assert clips(host, name) == 4
    panel.photograph(f"retake-{name.split()[-1]}")

    panel.button("Branch from here").click()
    panel.type("Kiko dances")
    panel.shows("wave", "run", "Kiko · dance · day beach")
    expect(panel.branches).to_contain_text("gently sleep")
    panel.button("Undo").click()
    panel.shows("wave", "run")

    comfy.waits_until_kept()
    comfy.reload()
    panel.open()
    panel.shows("wave", "run")
    panel.button("Undo").click()
    panel.shows("wave", "run", "sleep")
    script = parse_script(comfy.get("Script", "text"), starter.lexicon)
    assert [line.instruction for line in script] == [WAVE, RUN, SLEEP]
    text = " ".join(PdfReader(panel.export(".pdf", tmp_path)).pages[0].extract_text().split())
    own_words = "gently sleeps in the meadow at night"
    assert (MARKUP in text, own_words in text, "Kiko" in text) == (True, True, False)

    assert comfy.run() == "ok"
    after = Story.open(host.story_folder(name), "latest").turns()
    assert [(turn.id, turn.picked) for turn in after] == [(t.id, t.number == 2) for t in turns]
    assert clips(host, name) == 5


def test_the_keyboard_edits_a_story_and_locked_turns_keep_their_clips(panel, host, name):
    play_three(panel)
    keys = panel.page.keyboard
    for key in ("Escape", "Home", "e"):
        keys.press(key)
    keys.type("Tomo jum")
    keys.press("Tab")
    keys.press("Enter")
    panel.answer("Lock and keep")
    panel.shows(
        "Tomo · jump", "run · day beach, locked, stale", "sleep · night meadow, locked, stale"
    )
    assert clips(host, name) == 4

    panel.cards.nth(1).click()
    keys.press("]")
    panel.shows("jump", "sleep", "run")
    keys.press("f")
    expect(panel.button("Take 2")).to_contain_text("★")
    keys.press("1")
    expect(panel.button("Take 1")).to_have_attribute("aria-pressed", "true")
    panel.photograph("stale")
    keys.press("i")
    keys.type("Yuki eats\n")
    panel.shows("jump", "sleep", "Yuki · eat · night meadow", "run")
    keys.press("Escape")
    keys.press("Delete")
    panel.shows("jump", "sleep", "run")
    assert clips(host, name) == 6

    panel.button("Play it again").click()
    expect(
        panel.root.get_by_label("Shot 3: Mira · quickly run · day beach", exact=True)
    ).to_be_visible()
    panel.type("Bob runs")
    expect(panel.root.get_by_role("alert")).to_contain_text("It knows: Mira")
    expect(panel.box).to_have_value("Bob runs")


def test_a_revised_list_shows_its_changes_before_anything_is_drawn(panel, host, name):
    play_three(panel)
    revised = f"Shot;Action;{MARKUP}\n1;Mira with red scarf waves in town\n2;Tomo eats\n"
    panel.drop("list.csv", f"{revised}3;Mira sleeps gently in the meadow at night".encode("utf-16"))
    expect(panel.dialog.get_by_role("row")).to_have_text(
        [r"2changedMira · quickly run · day beachTomo · eat · day town"]
    )
    expect(panel.dialog).to_contain_text(f"'{MARKUP}'")
    panel.photograph("review")
    panel.answer("Use as the script")
    panel.answer("Lock and keep")
    expect(panel.root).to_contain_text("1 shot to draw")
    assert clips(host, name) == 3
    panel.button("Render").click()
    panel.shows("wave", "Tomo · eat", "sleep")
    assert clips(host, name) == 4

    panel.comfy.set("Script", "text", "\n".join(lines(60)))
    panel.button("Render").click()
    expect(panel.root).to_contain_text("Drawing turn")
    panel.photograph("drawing")
    panel.button("Cancel").click()
    expect(panel.button("Render")).to_be_visible()
    assert clips(host, name) < 60


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := BytesIO())
    return file.getvalue()


def test_a_dropped_workbook_is_played_revised_and_exported(panel, host, name, tmp_path):
    header = ["Scene", "Shot", "Size", "Was passiert", "Dialogue", *"VWXYZ"]
    rows = [
        [1, 1, "WS", "Mira waves in the town.", "MIRA: Hello!"],
        [1, 2, "CU", "She jumps.", None],
        [1, 3, "CU", "She jumps.", None],
        [2, 1, "MS", "Tomo sleeps on the beach at night.", None],
    ]
    panel.drop("board.xlsx", workbook([["My film"], [], header, *rows]))
    expect(panel.dialog).to_contain_text("Say what each column holds")
    panel.photograph("columns")
    expect(panel.dialog.get_by_role("combobox").last).to_be_in_viewport(ratio=1)
    error, column = panel.dialog.get_by_role("alert"), panel.dialog.get_by_label("Was passiert")
    panel.answer("Use as the script")
    expect(error).to_have_text("Choose “action” for the column that says what happens.")
    column.select_option("size")
    expect(error).to_be_empty()
    panel.answer("Use as the script")
    expect(error).to_contain_text("“Size” and “Was passiert” are both set to “size”.")
    column.select_option("action")
    expect(panel.dialog).to_contain_text("4 shots")
    panel.answer("Use as the script")
    panel.button("Render").click()
    panel.shows(
        "Shot 1-1: Mira · wave", "Shot 1-2", "Shot 1-3", "Shot 2-1: Tomo · sleep · night beach"
    )
    panel.cards.nth(2).click()
    panel.button("Retake").click()
    expect(panel.button("Take 2")).to_have_attribute("aria-pressed", "true")
    panel.button("Lock or unlock all").click()
    panel.shows(*["locked"] * 4)
    picked = Story.open(host.story_folder(name), "latest").turns()[2].take

    header[3] = "Action"
    renumbered = [
        [row[0], 10 * n, *row[2:4], None] for n, row in enumerate(rows[:2] + rows[3:], start=1)
    ]
    panel.drop("board.xlsx", workbook([header, *renumbered]))
    panel.dialog.get_by_label("Which shot 1-20 is").select_option(label="was shot 1-3 (locked)")
    expect(panel.dialog.get_by_role("row").last).to_contain_text("1-2removed")
    panel.photograph("doubt")
    panel.answer("Use as the script")
    panel.button("Render").click()
    panel.shows("Shot 1-10", "Shot 1-20: Mira · jump · day town, locked", "Shot 2-30")
    panel.photograph("numbers")
    turns = Story.open(host.story_folder(name), "latest").turns()
    assert (turns[1].take, turns[0].shot.dialogue, clips(host, name)) == (picked, "", 5)
    exported = csv.DictReader(panel.export(".csv", tmp_path).read_text("utf-8-sig").splitlines())
    assert [(row["scene"], row["shot"], row["size"]) for row in exported] == [
        ("1", "10", turns[0].shot.size),
        ("1", "20", "close-up"),
        ("2", "30", turns[2].shot.size),
    ]
    assert "1-20" in PdfReader(panel.export(".pdf", tmp_path)).pages[0].extract_text()

    panel.comfy.set("MotionConditioning", "override", 1)
    panel.shows(*["locked, stale"] * 3)


def test_a_workflow_from_someone_else_asks_before_it_joins(panel, host, name, tmp_path):
    panel.type(WAVE)
    panel.shows("wave")
    archive = panel.export(".zip", tmp_path)
    mine = panel.page.evaluate("JSON.stringify(app.graph.serialize())")
    panel.comfy.load(json.loads(mine))
    panel.shows("wave")
    expect(panel.dialog).to_have_count(0)

    identifier = Story(host.story_folder(name)).store.index().id
    theirs = json.loads(mine.replace(identifier, "theirs").replace('"starter"', '"their world"'))
    panel.comfy.load(theirs)
    expect(panel.dialog).to_contain_text("their world, for Load World")
    panel.photograph("join")
    panel.page.keyboard.press("Escape")
    expect(panel.button("Stories")).to_have_text(f"{name} 2")
    expect(panel.root).to_contain_text("their world, for Load World")

    panel.drop("from a friend.zip", archive.read_bytes())
    expect(panel.button("Stories")).to_have_text("from a friend")
    panel.type(RUN)
    panel.shows("wave", "run")
    assert clips(host, "from a friend") == 2


def test_the_question_about_joining_goes_when_another_workflow_opens(panel, host, name):
    panel.type(WAVE)
    panel.shows("wave")
    identifier = Story(host.story_folder(name)).store.index().id
    panel.page.wait_for_function(REMEMBERS_STORY_JS, arg=identifier)
    mine = panel.comfy.workflow()
    theirs = json.dumps(mine).replace(identifier, "theirs")
    panel.comfy.load(json.loads(theirs) | {"id": str(uuid.uuid4())})
    expect(panel.dialog).to_contain_text("Join your story?")
    panel.comfy.load(mine)
    expect(panel.dialog).to_have_count(0)
    panel.shows("wave")
    assert panel.comfy.get("Story", "name") == name


def test_a_reopened_panel_takes_no_clicks_on_another_workflows_story(panel, name):
    panel.type(WAVE)
    panel.shows("wave")
    tab_button = panel.page.get_by_role("button", name="Play an AnimeGamer story")
    tab_button.click()
    expect(panel.root).to_have_count(0)
    panel.comfy.command("Comfy.NewBlankWorkflow")
    assert tab_button.evaluate(OPENING_POINTER_EVENTS_JS) == "none"
    expect(panel.button("Start a story")).to_be_visible()
    expect(panel.root.locator("> *").first).to_have_css("pointer-events", "auto")


def test_a_story_with_no_workflow_reopens_as_it_was(panel, host, name):
    host.run(bare_loop(f"{name} 2", [WAVE, RUN]))
    panel.button("Stories").click()
    panel.photograph("library")
    panel.answer(f"{name} 2")
    panel.type(SLEEP)
    panel.shows("wave · day town, locked", "run · day beach, locked", "sleep")
    assert clips(host, f"{name} 2") == 1


def test_nothing_that_was_typed_is_lost(panel):
    panel.type(WAVE)
    panel.type(RUN)
    panel.shows("wave", "run")
    duration = panel.root.get_by_label("duration")
    duration.fill("a while")
    duration.press("Enter")
    expect(panel.root.get_by_role("alert")).to_contain_text("up to 600 seconds")
    expect(duration).to_have_value("a while")
    duration.fill("2")
    panel.button("Edit").click()
    expect(panel.root.get_by_role("alert")).to_be_hidden()
    panel.type("Kiko")
    panel.shows("wave", "Kiko · quickly run")

    by_hand = f"# Act 1\n{panel.comfy.get('Script', 'text')}; Dialogue: Hi\nTomo eats"
    panel.comfy.set("Script", "text", by_hand)
    expect(panel.cards).to_have_count(3)
    panel.drop("more.txt", b"He sleeps")
    panel.dialog.get_by_text("If it is added to the end instead").click()
    expect(panel.dialog.locator("details").get_by_role("row")).to_contain_text(["Tomo · sleep"])
    panel.answer("Add to the end")
    expect(panel.cards).to_have_count(4)
    whole = panel.comfy.get("Script", "text")
    assert without_ids(whole) == without_ids(f"{by_hand}\nHe sleeps")

    panel.branches.click()
    panel.shows("wave", "Mira · quickly run")
    panel.branches.click()
    expect(panel.cards).to_have_count(4)
    assert panel.comfy.get("Script", "text") == whole
    assert "Duration: 2" in whole


def test_in_a_low_window_the_picture_leaves_the_filmstrip_clear(panel):
    panel.type(WAVE)
    panel.shows("wave")
    usual_edge = panel.widen(height=600)
    expect(panel.root.locator(".animegamer-table")).to_have_css("display", "grid")
    stage, card = panel.root.locator(".animegamer-stage").bounding_box(), panel.cards.bounding_box()
    panel.drag_edge(usual_edge)
    assert stage["y"] + stage["height"] <= card["y"]
