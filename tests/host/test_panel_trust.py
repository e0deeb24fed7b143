"""The panel keeps the focus, says what is true, and can be read."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.host.graphs import changed, loop, node, painted_loop, stalled
from tests.host.panel import Panel
from tests.host.templates import PLAY
from tests.lines import RUN, WAVE, lines

DIALOG = ".animegamer-dialog"
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
_SMALL_TEXT = """selector => [...document.querySelectorAll(`:is(${selector}) *`)]
  .filter((each) => [...each.childNodes].some((child) => child.data?.trim()) || each.placeholder)
  .filter((each) => parseFloat(getComputedStyle(each).fontSize) < 12)
  .map((each) => each.outerHTML)"""
_UNMEASURED_VIEWS = """([views, measured]) =>
  views.filter((view) => !measured.some((each) => document.querySelector(each)?.closest(view)))"""


def test_typing_goes_to_the_command_box_and_keys_work_after_a_render(comfy, name):
    panel, keys = Panel(comfy), comfy.page.keyboard
    panel.button("Start a story").click()
    keys.type("Mira wa")  # W, A and M are shortcuts of ComfyUI's
    expect(panel.button("Stories")).to_contain_text("my story")
    keys.type("ves")
    expect(panel.box).to_have_value("Mira waves")
    panel.box.fill("")

    comfy.load(comfy.workflow_of(painted_loop(name, ["A gull lands"])))
    panel.start_story(f"{name} 2")
    expect(panel.box).to_be_focused()
    comfy.set("Script", "text", "A gull lands\nNao waves")
    panel.button("Render").click()
    panel.shows("gull", "Nao")
    keys.press("Home")
    keys.press("r")
    panel.button("Take 1").click()
    keys.press("b")
    keys.type("waves break\n")
    panel.shows("take 1 of 2", "waves break")


def test_branches_and_the_picked_take_are_in_view_on_a_laptop(comfy, name):
    comfy.page.set_viewport_size({"width": 1366, "height": 700})
    panel = Panel.with_story(comfy, painted_loop(name, ["Dawn", "Noon", "Night"]), "", "", "")
    for parting, words in ((1, "Fog"), (0, "Rain")):
        panel.cards.nth(parting).click()
        panel.button("Branch from here").click()
        panel.type(words)
        expect(panel.root.get_by_label(f": {words}")).to_be_visible()
    for take in range(2, 6):
        panel.button("Retake").click()
        expect(panel.button(f"Take {take}")).to_have_attribute("aria-pressed", "true")
    panel.photograph("laptop")
    expect(panel.button("Take 5")).to_be_in_viewport(ratio=0.95)
    expect(panel.cards.last).to_contain_text("Take 5 of 5")
    expect(panel.branches).to_have_text(
        ["FogBranches off after shot 1 · 3 shots", "NightBranches off after shot 1 · 3 shots"]
    )
    for branch in panel.branches.all():
        expect(branch).to_be_in_viewport(ratio=0.95)
        expect(branch.locator("img")).not_to_have_js_property("naturalWidth", 0)


def test_cancel_and_a_restart_say_what_was_kept(comfy, host, name):
    panel = Panel.with_story(comfy, stalled(loop(name, lines(2)), 4), "walk", "walk")
    comfy.set("Script", "text", "\n".join(lines(100)))

    def expect_kept(reason):
        expect(panel.button("Render")).to_be_visible()
        drawn_count = len(list(host.story_folder(name).glob("turns/*.json")))
        expect(panel.root).to_contain_text(f"{reason} {drawn_count} finished shots are kept.")
        expect(panel.root).to_contain_text(f"{100 - drawn_count} shots to draw")

    panel.button("Render").click()
    panel.button("Cancel").click()
    expect_kept("Cancelled.")

    panel.button("Edit").click()
    panel.button("Render").click()
    expect(panel.root).to_contain_text("Drawing turn 5 of 100")
    host.kill()
    try:
        expect(panel.root).to_contain_text("ComfyUI doesn't answer")
        panel.field("dialogue").fill("Still here")
        panel.page.keyboard.press("Enter")
        panel.photograph("offline")
    finally:
        host.start()
    expect(panel.root).not_to_contain_text("doesn't answer")
    comfy.waits_for_script("Still here")
    expect_kept("ComfyUI is back, but the run has ended.")
    expect(panel.root).to_contain_text("Editing shot 2")
    expect(panel.root.get_by_role("alert")).to_be_hidden()


def test_a_missing_model_is_named_in_a_sentence(comfy, name):
    graph = changed(painted_loop(name, []), "record", image=["decode", 0]) | {
        "vae": node("VAELoader", vae_name="gone.safetensors"),
        "encode": node("VAEEncode", pixels=["paint", 0], vae=["vae", 0]),
        "decode": node("VAEDecode", samples=["encode", 0], vae=["vae", 0]),
    }
    comfy.load(comfy.workflow_of(graph))
    panel = Panel(comfy)
    panel.type("A gull lands")
    expect(panel.root.get_by_role("alert")).to_have_text(
        "Load VAE needs “gone.safetensors”, which this ComfyUI doesn't have. "
        "Install it, or choose another in that node."
    )
    expect(panel.cards).to_have_count(1)
    expect(panel.box).to_have_value("")


def test_declining_a_download_is_no_error(comfy, name):
    comfy.load(comfy.workflow_of(loop(name, ["runs in the park", "Jiji sleeps"], world="qiqi")))
    panel = Panel(comfy)
    expect(panel.root).to_contain_text("read 'Jiji' as a character")
    expect(panel.root).not_to_contain_text("read ''")
    assert comfy.run(panel.button("Render")) == "stopped"
    assert_readable(comfy, "consent", DIALOG)
    panel.answer("Not now")
    expect(comfy.page.locator("[data-toast-kind=info]")).to_contain_text("Nothing was downloaded")
    expect(panel.root.get_by_role("alert")).to_be_hidden()
    expect(panel.root).not_to_contain_text("Cancelled")
    assert comfy.page.evaluate("app.extensionManager.lastExecutionError") is None


def assert_readable(comfy, scene, *views):
    page, selector = comfy.page, ", ".join(views)
    # axe doesn't measure text that it takes to be covered, as by ComfyUI's transparent overlays.
    only_views = f"body :not(:is({selector}), :is({selector}) *) {{ visibility: hidden }}"
    only_views += f"{selector} {{ visibility: visible }}"
    for theme in ("light", "dark"):
        page.evaluate("theme => app.extensionManager.colorPalette.loadColorPalette(theme)", theme)
        comfy.photograph(f"{scene}-{theme}")
        style = page.add_style_tag(content=only_views)
        results = Axe().run(page, selector, {"runOnly": WCAG_AA, "ancestry": True})
        style.evaluate("style => style.remove()")
        assert not results.violations_count, results.generate_report()
        passes = {rule["id"]: rule["nodes"] for rule in results.response["passes"]}
        measured = [each["ancestry"][0] for each in passes["color-contrast"]]
        assert page.evaluate(_UNMEASURED_VIEWS, [views, measured]) == []
    assert page.evaluate(_SMALL_TEXT, selector) == []


def test_arrows_are_true_and_all_text_is_readable_in_both_themes(comfy, name):
    comfy.load_template(PLAY)
    for widget, value in (("name", name), ("stamina", 4)):
        comfy.set("Story", widget, value)
    comfy.set("Script", "text", f"{WAVE}\n{RUN[:-1]}; Dialogue: Race you!")
    panel = Panel(comfy)
    panel.button("Render").click()
    panel.shows("wave", "run")
    panel.cards.nth(0).click()
    stats = panel.root.locator(".animegamer-stats")
    expect(stats).to_have_text(re.compile("stamina4social60▲10"))
    panel.button("Branch from here").click()
    panel.type("Mira runs quickly in town; Dialogue: Wait!")
    panel.shows("wave", "run")
    expect(stats).to_have_text(re.compile("stamina0▼4social"))
    expect(comfy.page.locator(".animegamer-filmstrip")).to_contain_text("stamina0▼4social")
    panel.button("Retake").click()
    expect(panel.button("Take 2")).to_be_visible()
    panel.shows("wave", "run")  # or the retake's end could pass for that of the next run
    panel.type("Bob runs")
    expect(panel.root.get_by_role("alert")).to_be_visible()
    widgets = (
        ".animegamer-widget.animegamer-stats",
        ".animegamer-filmstrip",
        ".animegamer-export-link",
    )
    assert comfy.run() == "ok"
    expect(comfy.page.locator(".animegamer-export-link")).to_contain_text("Saved")
    assert_readable(comfy, "panel", ".animegamer-panel", *widgets)
    comfy.hide_nodes()

    panel.drop("list.csv", b"Action,Mood\nMira eats in town,calm\nTomo eats,\nKiko eats,")
    for opener, closer in ((None, "Cancel"), ("Export", "Close"), ("Stories", "Close")):
        if opener:
            panel.button(opener).click()
        expect(panel.dialog).to_be_visible()
        assert_readable(comfy, opener or "review", DIALOG)
        panel.answer(closer)
