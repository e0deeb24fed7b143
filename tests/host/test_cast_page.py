"""The Cast page, and a card's prompt, used as an artist would."""

import json
import re
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.host.graphs import changed, node, ours
from tests.host.panel import Panel
from tests.host.sheet_graphs import SHOTS, layout_loop, png, prompt_loop

RED, GREEN = (230, 0, 0), (0, 200, 0)
WORDS = "Nao runs", "Bolt waves", "Nao waits"


def row(panel, label):
    return panel.root.get_by_role("group", name=label, exact=True)


def box(panel, label, field):
    return row(panel, label).get_by_role("textbox", name=field).first


def drop_on(panel, label, name, content):
    panel.drop(name, content, row(panel, label).locator("header").first)


def open_cast(comfy, prompt):
    comfy.load(comfy.workflow_of(prompt))
    comfy.hide_nodes()
    panel = Panel(comfy)
    # The panel opens with the story that it last showed, which may have the same cards and cast.
    expect(panel.button("Stories")).to_have_text(prompt["story"]["inputs"]["name"])
    expect(panel.cards).to_have_count(3)
    panel.button("Cast").click()
    return panel


def written(comfy):
    return json.loads(comfy.get("Sheets", "text"))


def takes(comfy, host):
    prompt = comfy.page.evaluate("async () => (await app.graphToPrompt()).output")
    turns = (card["turn"] for card in host.forecast(prompt))
    return [turn["takes"][turn["picked"]]["file"] for turn in turns]


def shows_colour(host, name, take, colour):
    pixels = np.asarray(Image.open(host.story_folder(name) / "turns" / take).convert("RGB"), int)
    return (np.abs(pixels - colour).sum(-1) < 90).mean() > 0.01


def queued_count(comfy):
    return comfy.page.evaluate("window.queuedCount")


def count_queued_prompts(comfy):
    comfy.page.evaluate(
        """() => {
             window.queuedCount = 0;
             const queue = (window.queuePrompt ??= app.api.queuePrompt.bind(app.api));
             app.api.queuePrompt = (...values) => (window.queuedCount++, queue(...values));
           }"""
    )


def test_five_steps_put_ones_own_character_on_a_board(comfy, host):
    host.story_folder("Ferry part 3/turns").mkdir(parents=True, exist_ok=True)
    panel = Panel(comfy)  # 1
    panel.drop("Ferry: part 3.csv", SHOTS.encode())  # 2
    panel.answer("Use as the script")  # 3
    comfy.hide_nodes()
    panel.button("Cast").click()  # 4
    panel.shows("Shot 1: Nao runs.", "Shot 2: Bolt waves.", "Shot 3: Nao waits.")
    plain_takes, name = takes(comfy, host), comfy.get("Story", "name")
    expect(row(panel, "Nao")).to_contain_text("2 shots")
    expect(row(panel, "Nao (raincoat)")).to_contain_text("1 shot")
    expect(row(panel, "Harbour")).to_contain_text("3 shots")
    expect(row(panel, "Mira")).to_have_count(0)  # the template's own cast
    drop_on(panel, "Nao", "nao.png", png(RED))  # 5
    expect(panel.cards.first.locator("img")).not_to_have_attribute(
        "src", re.compile(plain_takes[0])
    )
    panel.shows(*WORDS)
    red_takes = takes(comfy, host)
    assert name == "Ferry part 3 2"
    assert [shows_colour(host, name, take, RED) for take in red_takes] == [True, False, True]
    panel.photograph("cast")

    held_routes = []
    comfy.page.route("**/api/prompt", lambda route: held_routes.append(route), times=1)
    with comfy.page.expect_request("**/api/prompt"):
        drop_on(panel, "Nao", "nao.png", png(GREEN))
    expect(panel.cards).to_have_class(["animegamer-pending", "", "animegamer-pending"])
    held_routes[0].continue_()
    panel.shows(*WORDS)
    green_takes = takes(comfy, host)
    assert green_takes[1] == red_takes[1] == plain_takes[1]
    assert [shows_colour(host, name, take, GREEN) for take in green_takes] == [True, False, True]
    assert (host.base / "input/cast/nao.png").read_bytes() == png(RED)

    expect(panel.root.locator(".animegamer-branches button")).to_have_count(0)

    panel.button("Undo").click()
    expect(panel.cards.first.locator("img")).to_have_attribute("src", re.compile(red_takes[0]))
    panel.shows(*WORDS)

    panel.start_story("after the cast")
    expect(panel.box).to_be_visible()
    panel.photograph("empty story")


@pytest.mark.parametrize("has_other_node", [False, True])
def test_only_an_edit_in_a_loop_of_layouts_draws_by_itself(comfy, name, has_other_node):
    graph = layout_loop(name)
    if has_other_node:  # on a side branch, where a model could be too
        graph |= {"side": node("ImageInvert", image=["layout", 0])}
        graph |= {"show": node("PreviewImage", images=["side", 0])}
    count_queued_prompts(comfy)
    panel = open_cast(comfy, graph)
    expect(row(panel, "Nao")).to_be_visible()
    drop_on(panel, "Nao", "broken.png", png(RED)[:60])
    expect(panel.root.get_by_role("alert")).to_contain_text("Can't read 'broken.png'")
    assert queued_count(comfy) == 0
    drop_on(panel, "Nao", "nao.png", png(RED))
    expect(row(panel, "Nao").locator("img").first).to_be_visible()
    if has_other_node:
        drop_on(panel, "Nao", "notes.txt", b"words")  # It waits behind any run that was asked for.
        expect(panel.root.get_by_role("alert")).to_contain_text("'notes.txt' can't be read")
    else:
        panel.shows(*WORDS)
    assert queued_count(comfy) == (0 if has_other_node else 1)


def test_a_sheet_is_typed_and_a_file_of_sheets_is_left_alone(comfy, host, name, tmp_path):
    (folder := host.base / "input/film").mkdir()
    (folder / "bolt.png").write_bytes(png(GREEN))
    file_text = '{"characters": [{"name": "Bolt", "pictures": ["bolt.png"]}]}'
    (folder / "sheets.json").write_text(file_text)
    (host.base / "models/loras").mkdir(exist_ok=True)
    (host.base / "models/loras/cast nao.safetensors").write_bytes(b"")
    graph = changed(prompt_loop(name, "Flux"), "sheets", file="film\\sheets.json")
    panel, page = open_cast(comfy, graph), comfy.page
    panel.button("Sheet of Nao").click()
    box(panel, "Nao", "Height").fill("tall")
    description = box(panel, "Nao", "Description")
    description.fill("a <b>girl</b> ")
    expect(box(panel, "Nao", "Height")).to_have_attribute("aria-invalid", "true")
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "なお", "selectionStart": 2, "selectionEnd": 2})
    description.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    drop_on(panel, "Harbour", "港.png", png(RED))  # The page is rendered afresh.
    expect(panel.root).to_contain_text("now in the Sheets node, not in film")
    ime.send("Input.insertText", {"text": "奈緒"})
    expect(description).to_be_focused()
    expect(box(panel, "Nao", "Height")).to_have_value("tall")
    box(panel, "Nao", "Height").fill("150 cm")
    box(panel, "Nao", "Also called").fill("the courier, Nao-chan")
    row(panel, "Nao").get_by_label("Add a LoRA").select_option("cast nao.safetensors")
    box(panel, "Nao", "Strength").fill("0.7")
    box(panel, "Nao", "Trigger words").fill("nao_courier")
    panel.button("Sheet of Nao (raincoat)").click()
    outfit_tags = box(panel, "Nao (raincoat)", "Tags")
    expect(outfit_tags).to_have_attribute("placeholder", re.compile("All the character's tags"))
    outfit_tags.fill("yellow raincoat")
    for prop in ("lantern", "parcel"):
        panel.field("Add a prop").fill(prop)
        page.keyboard.press("Enter")
        panel.button(f"Sheet of {prop}").click()
    page.evaluate(
        """(bytes) => {
             const clipboardData = new DataTransfer();
             clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.png"));
             document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
           }""",
        list(png(RED)),
    )
    expect(row(panel, "parcel").locator("img").first).to_be_visible()
    row(panel, "lantern").get_by_role("button", name="Remove").click()
    expect(row(panel, "lantern")).to_have_count(0)
    lora = {"family": "Flux", "file": "cast nao.safetensors", "strength": 0.7}
    nao = {"name": "Nao", "aliases": ["the courier", "Nao-chan"], "height": 1.5}
    nao |= {"description": "a <b>girl</b> 奈緒", "loras": [lora | {"trigger": "nao_courier"}]}
    nao |= {"outfits": {"raincoat": {"tags": "yellow raincoat"}}}
    sheets = {
        "format": 1,
        "characters": [{"name": "Bolt", "pictures": ["film/bolt.png"]}, nao],
        "locations": [{"name": "Harbour", "pictures": ["cast/港.png"]}],
        "props": [{"name": "parcel", "pictures": ["cast/pasted.png"]}],
    }
    assert written(comfy) == sheets
    assert (comfy.get("Sheets", "file"), (folder / "sheets.json").read_text()) == ("", file_text)
    panel.photograph("cast form")

    with page.expect_download() as download:
        panel.button("Export sheets").click()
    download.value.save_as(archive := tmp_path / "cast.zip")
    comfy.set("Sheets", "text", "")
    expect(row(panel, "parcel")).to_have_count(0)
    panel.drop("cast.zip", archive.read_bytes(), row(panel, "Harbour"))
    expect(row(panel, "parcel")).to_be_visible()
    assert written(comfy) == json.loads(json.dumps(sheets).replace("film/", "cast/"))
    (host.base / "models/loras/cast nao.safetensors").unlink()


def test_a_workflow_of_cast_sheet_nodes_is_shown_and_gains_a_sheets_node(comfy, host, name):
    (host.base / "input/bolt from nodes.png").write_bytes(png(GREEN))
    graph = prompt_loop(name, "SDXL") | {
        "load": node("LoadImage", image="bolt from nodes.png"),
        "sheets": ours(
            "CastSheet", name="Bolt", description="a robot", trigger_words="", picture=["load", 0]
        ),
    }
    panel = open_cast(comfy, graph)
    expect(row(panel, "Bolt")).to_contain_text("a robot")
    panel.button("Add one").click()
    expect(panel.root).to_contain_text("Drop a picture on a name")
    drop_on(panel, "Bolt", "bolt.png", png(RED))
    expect(panel.root.get_by_role("alert")).to_contain_text("A Cast Sheet node makes Bolt's sheet")
    drop_on(panel, "Nao", "nao.png", png(RED))
    expect(row(panel, "Nao").locator("img").first).to_be_visible()
    with comfy.page.expect_download() as download:
        panel.button("Export sheets").click()
    with ZipFile(download.value.path()) as archive:
        characters = json.loads(archive.read("sheets.json"))["characters"]
        contents = [archive.read(each["pictures"][0]) for each in characters]
    assert contents == [png(GREEN), png(RED)]

    panel.button("Layouts").click()  # The template gets both kinds of sheet, and draws at once.
    expect(panel.cards.last.locator("img")).to_be_visible()
    assert [each["name"] for each in written(comfy)["characters"]] == ["Bolt", "Nao"]
    panel.button("Stills").click()
    expect(panel.button("Stills")).to_have_attribute("aria-pressed", "true")
    expect(panel.button("Sheet of Bolt")).to_be_visible()
    assert [each["name"] for each in written(comfy)["characters"]] == ["Nao"]


@pytest.mark.parametrize("comfy", ["classic", "vue"], indirect=True)
def test_the_sheets_node_shows_a_summary_and_leads_to_the_cast_page(comfy, name):
    text = '{"characters": [{"name": "Nao", "pictures": ["gone.png"]}]}'
    comfy.load(comfy.workflow_of(changed(layout_loop(name), "sheets", text=text)))
    comfy.page.evaluate("app.canvas.centerOnNode(app.graph.findNodesByType('AnimeGamerSheets')[0])")
    summary = comfy.page.locator(".animegamer-sheets-summary").filter(visible=True)
    expect(summary).to_contain_text("Characters: Nao")
    comfy.page.wait_for_function(  # The canvas hides a widget only when it is next drawn.
        """text => ![...document.querySelectorAll("textarea")]
             .some((box) => box.value === text && box.checkVisibility())""",
        arg=text,
        polling=200,
    )
    summary.get_by_role("button", name="Edit the cast").click()
    expect(comfy.page.locator(".animegamer-cast")).to_contain_text("gone.png is missing")
    comfy.photograph("sheets node")


def test_a_card_shows_its_prompt_and_takes_the_artists_own(comfy, name):
    text = '{"characters": [{"name": "Nao", "tags": "1girl, black bob"}]}'
    comfy.load(comfy.workflow_of(changed(prompt_loop(name, "SDXL"), "sheets", text=text)))
    comfy.hide_nodes()
    panel = Panel(comfy)
    panel.cards.first.click()
    expect(panel.root.locator(".animegamer-slate")).to_have_text("1Nao runs.")
    prompt_box = panel.field("Prompt for SDXL")
    expect(prompt_box).to_have_value(re.compile("black bob"))
    written_prompt = prompt_box.input_value()
    prompt_box.fill("1girl; Notes: (sketch:1.2) # rain")
    panel.cards.nth(1).click()
    comfy.waits_for_script("sketch")
    expect(prompt_box).to_have_value(re.compile("wav"))
    panel.cards.first.click()
    expect(panel.root).to_contain_text("Your prompt for SDXL")
    expect(prompt_box).to_have_value("1girl; Notes: (sketch:1.2) # rain")
    panel.button("Use the automatic prompt").click()
    expect(prompt_box).to_have_value(written_prompt)
