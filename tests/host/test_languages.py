"""The panel and its dialogs follow ComfyUI's language setting."""

import re

import pytest
from playwright.sync_api import expect

from tests.host.graphs import loop
from tests.host.page import Page
from tests.host.panel import Panel
from tests.test_panel_translations import translations_of

SHOT_LIST = "镜号,角色,地点,动作,心情\n1,奈緒,港,走る,楽\n2,奈緒,港,<i>{1}$&,楽\n"
NAMES_AND_FORMATS = {
    *("i", "ID", "LoRA", "models", "loras", "Enter", "Shift", "Escape", "Delete", "The", "Star"),
    *("Lantern", "pdf", "png", "mp", "gif", "otio", "xml", "srt", "html", "csv", "zip", "p"),
    *("Resolve", "Kdenlive", "Premiere", "Pro", "m", "my", "story"),
}
_SHOWN_TEXT = """(root) => [root, ...root.querySelectorAll("*")]
  .filter((each) => each.checkVisibility())
  .flatMap((each) => [each.ariaLabel, each.title, each.placeholder])
  .concat(root.innerText).join(" ")"""
_ASK_TO_DOWNLOAD = """(detail) => app.api.dispatchCustomEvent("animegamer.consent", detail)"""


class TranslatedPanel(Panel):
    """Takes the English labels, and finds their translations on the page."""

    def __init__(self, comfy, language):
        self.language, self.t = language, translations_of(language)
        super().__init__(comfy)
        self.cards = self.root.get_by_role("listbox", name=self.t["Turns"]).get_by_role("option")

    def open(self):
        if not self.root.is_visible():
            self.page.get_by_role("button", name=self.t["Play an AnimeGamer story"]).click()
        expect(self.root).to_have_attribute("lang", self.language)

    def button(self, name):
        return super().button(self.t[name])

    def answer(self, name):
        self.dialog.get_by_role("button", name=self.t[name], exact=True).click()

    def has_no_english(self, part, picture_name):
        """Single capitals are shortcuts."""
        expect(part).to_be_visible()
        self.photograph(f"{self.language} {picture_name}")
        # The list of LoRAs has a line for each file that other tests have left.
        text = re.sub(r"(?m)^.*\.safetensors$", "", part.evaluate(_SHOWN_TEXT))
        words = set(re.findall(r"[A-Za-z]{2,}|[a-z]", text))
        assert words - NAMES_AND_FORMATS == set()


@pytest.fixture
def chinese_page(browser, host):
    host.post("/settings", json={"Comfy.Locale": "zh"})
    comfy = Page(browser, host)
    yield comfy
    comfy.reset()
    comfy.page.close()
    host.post("/settings", json={"Comfy.Locale": "en"})
    assert comfy.crashes == []


def set_language(comfy, language):
    """Returns when ComfyUI has opened the workflow again, which it does for a new language."""
    comfy.page.evaluate("void (window.oldNode = app.graph.nodes[0])")
    comfy.page.evaluate("code => app.extensionManager.setting.set('Comfy.Locale', code)", language)
    comfy.page.wait_for_function("![oldNode, undefined].includes(app.graph.nodes[0])", polling=200)


def look_through_board(panel):
    panel.cards.last.click()
    expect(panel.root.locator(".animegamer-slate")).to_contain_text("<i>{1}$&")
    expect(panel.cards.last).to_have_attribute("title", re.compile(r"2：.*<i>\{1\}\$&"))
    panel.has_no_english(panel.root, "board")
    panel.button("Cast").click()
    panel.root.get_by_role("button", name=panel.t["Sheet of {name}"].format(name="奈緒")).click()
    panel.has_no_english(panel.root, "cast")
    panel.button("Cast").click()

    panel.button("Export").click()
    panel.dialog.get_by_role("radio", name=".mp4").check()
    expect(panel.dialog.get_by_role("combobox", name=panel.t["Frame rate"])).to_be_visible()
    panel.has_no_english(panel.dialog, "export")
    panel.dialog.get_by_role("radio", name=".csv").check()
    panel.answer("Export")
    expect(panel.dialog.get_by_role("link")).to_contain_text(".csv")
    panel.answer("Close")

    panel.drop("改.csv", SHOT_LIST.replace("走る", "歩く").encode())
    expect(panel.dialog.get_by_role("cell", name=panel.t["changed"])).to_be_visible()
    panel.photograph(f"{panel.language} review")
    panel.answer("Cancel")
    expect(panel.dialog).to_have_count(0)  # A closed dialog stays in the page until the next frame.


def test_the_page_opens_in_its_language_and_follows_a_change(chinese_page, name):
    comfy = chinese_page
    comfy.command("Comfy.NewBlankWorkflow")
    panel = TranslatedPanel(comfy, "zh")
    panel.has_no_english(panel.root, "welcome")
    panel.drop("表.csv", SHOT_LIST.encode())
    panel.answer("Use as the script")
    comfy.hide_nodes()
    panel.shows("构图", "构图")
    look_through_board(panel)

    panel.root.get_by_role("textbox", name=panel.t["What happens next?"]).fill("下書き")
    set_language(comfy, "ja")
    panel = TranslatedPanel(comfy, "ja")
    expect(
        panel.page.get_by_role("button", name=panel.t["Play an AnimeGamer story"])
    ).to_be_visible()
    expect(panel.root.get_by_role("textbox", name=panel.t["What happens next?"])).to_have_value(
        "下書き"
    )
    look_through_board(panel)

    notice = ["This downloads 1.5 GB from a/b on Hugging Face, into models/LLM. This is new."]
    request = {"subject": "x", "title": "Download the director?", "notice": notice}
    comfy.page.evaluate(_ASK_TO_DOWNLOAD, request)
    expect(panel.dialog).to_contain_text(panel.t["Download the director?"])
    expect(panel.dialog).to_contain_text("a/b から 1.5 GB")
    expect(panel.dialog).to_contain_text("This is new.")
    panel.answer("Not now")

    comfy.load(comfy.workflow_of(loop(name, ["Mira waves in town"])))
    comfy.hide_nodes()
    panel.button("Render").click()
    expect(panel.root.get_by_role("progressbar", name="体力")).to_be_visible()
    panel.photograph("ja story")

    set_language(comfy, "fr")
    expect(panel.root).to_have_attribute("lang", "en")
    expect(Panel(comfy).button("Retake")).to_be_visible()
