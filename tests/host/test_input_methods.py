"""Half a word, typed with a Chinese or Japanese input method, is never acted on or cut off."""

import json

import pytest
from playwright.sync_api import expect

from tests.host.graphs import painted_loop
from tests.host.panel import Panel
from tests.host.sheet_graphs import prompt_loop

KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9}
_WATCH = """() => {
  window.leaks = [];
  window.leakWatch?.abort();
  const { signal } = (window.leakWatch = new AbortController());
  for (const type of ["keydown", "submit", "cancel", "focusout"])
    document.addEventListener(type, (e) => leaks.push(e.key ?? type), { capture: true, signal });
}"""


class InputMethod:
    def __init__(self, page):
        self._page, self._session = page, page.context.new_cdp_session(page)

    def compose(self, text):
        place = {"selectionStart": len(text), "selectionEnd": len(text)}
        self._session.send("Input.imeSetComposition", {"text": text, **place})

    def confirm(self, text):
        self._session.send("Input.insertText", {"text": text})

    def press(self, key, key_code):
        event = {"key": key, "code": key, "windowsVirtualKeyCode": key_code}
        text = {"text": "\r"} if key == "Enter" else {}
        self._session.send("Input.dispatchKeyEvent", {"type": "keyDown", **event, **text})
        self._session.send("Input.dispatchKeyEvent", {"type": "keyUp", **event})

    def types_undisturbed(self, box, word):
        """Presses each key in mid-word as Chrome reports it, and then after it as Safari does."""
        box.fill("")
        self._page.evaluate(_WATCH)
        self.compose("か")
        for key, key_code in KEY_CODES.items():
            self.press(key, key_code)
        for key in (*KEY_CODES, "ArrowLeft", "ArrowDown"):
            self.press(key, 229)
        self.confirm(word)
        self.press("Enter", 229)
        self.press("Escape", 229)
        expect(box).to_be_focused()
        expect(box).to_have_value(word)
        assert self._page.evaluate("leaks") == []


@pytest.fixture
def ime(comfy):
    return InputMethod(comfy.page)


def test_an_input_methods_keys_act_in_no_text_box(comfy, ime, name):
    comfy.load(comfy.workflow_of(prompt_loop(name, "SDXL")))
    comfy.hide_nodes()
    panel, keys = Panel(comfy), comfy.page.keyboard
    expect(panel.cards).to_have_count(3)
    for label, word in (("dialogue", "会話"), ("Prompt for", "海岸")):
        ime.types_undisturbed(panel.field(label), word)
        assert word not in comfy.get("Script", "text")
        keys.press("Enter")
        comfy.waits_for_script(word)

    panel.button("Edit").click()
    ime.types_undisturbed(panel.box, "風が吹く")
    expect(panel.root).to_contain_text("Editing shot")
    keys.press("Escape")
    expect(panel.button("Stop editing")).to_be_hidden()

    panel.button("Cast").click()
    ime.types_undisturbed(panel.field("Add a prop"), "傘")
    keys.press("Enter")
    panel.button("Sheet of 傘").click()
    ime.types_undisturbed(panel.field("Description"), "赤い傘")
    assert "赤い傘" not in str(json.loads(comfy.get("Sheets", "text"))["props"])

    panel.button("Stories").click()
    ime.types_undisturbed(panel.dialog.get_by_role("textbox"), "物語")
    keys.press("Escape")
    expect(panel.dialog).to_be_hidden()


def test_half_a_word_outlasts_a_new_board_a_dialog_and_another_window(comfy, ime, name):
    panel = Panel.with_story(comfy, painted_loop(name, ["A gull lands"]), "gull")
    notes = panel.field("notes")
    notes.focus()
    ime.compose("ゆっく")
    notes.dispatch_event("blur")  # as when another window takes the focus
    with comfy.page.expect_response("**/animegamer/board"):
        comfy.set("Script", "text", f"{comfy.get('Script', 'text')}\nRain falls")
    expect(panel.root).to_contain_text("1 shot to draw")
    request = {"subject": "x", "title": "Download?", "notice": []}
    comfy.page.evaluate("r => app.api.dispatchCustomEvent('animegamer.consent', r)", request)
    assert "ゆっく" not in comfy.get("Script", "text")
    assert (panel.cards.count(), panel.dialog.is_visible()) == (1, False)

    ime.compose("ゆっくり")
    ime.confirm("ゆっくりと")
    panel.answer("Not now")
    expect(panel.cards).to_have_count(2)
    expect(notes).to_have_value("ゆっくりと")
    comfy.waits_for_script("Notes: ゆっくりと")


def is_board_of_new_story(response):
    body = response.url.endswith("/animegamer/board") and response.request.post_data_json
    return body and "loop" in body and body["story"].startswith("my story")


def test_a_word_that_is_begun_while_a_story_opens_is_finished_in_that_story(comfy, ime):
    held_requests = []
    panel = Panel(comfy)
    comfy.page.route("**/workflow_templates/**.json", lambda r: held_requests.append(r), times=1)
    with comfy.page.expect_request("**/workflow_templates/**.json"):
        panel.button("Start a story").click()
    expect(panel.box).to_be_focused()
    ime.compose("はし")
    with comfy.page.expect_response(is_board_of_new_story) as board:
        held_requests[0].continue_()
    board.value.body()
    comfy.catch_up()
    ime.compose("はしる")
    ime.confirm("走る")
    expect(panel.button("Stories")).to_contain_text("my story")
    expect(panel.box).to_have_value("走る")
