"""The page layouts and an editor's exports, as the panel and the node offer them."""

from pathlib import Path

from playwright.sync_api import expect
from pypdf import PdfReader

from tests.host.graphs import changed, endless_run, ours, painted_loop
from tests.host.panel import Panel

SCRIPT = ["red; Duration: 1.5; Dialogue: Not tonight."]


def first_page(path):
    return PdfReader(path).pages[0].extract_text()


def test_the_dialog_offers_page_layouts_and_an_editors_files(comfy, host, name, tmp_path):
    panel = Panel.with_story(comfy, painted_loop(name, SCRIPT), "red")
    assert "Not tonight." in panel.export(".srt", tmp_path).read_text()
    panel.button("Export").click()
    expect(panel.dialog.get_by_role("group", name="Voices")).to_contain_text("has no sound")
    panel.dialog.get_by_role("combobox", name="Pages").select_option("e-konte")
    panel.dialog.get_by_role("combobox", name="Frame rate").select_option("30")
    with comfy.page.expect_download() as download:
        panel.answer("Export")
    assert "1+15" in first_page(download.value.path())

    for choice, saved in (("Stills", f"{name} 001 stills"), (".xml", f"{name} 001.xml")):
        panel.dialog.get_by_role("radio", name=choice).check()
        panel.answer("Export")
        expect(panel.dialog.get_by_text(saved)).to_be_visible()
        expect(panel.dialog.get_by_role("link")).to_have_count(int(choice == ".xml"))
    panel.photograph("export timeline")
    panel.answer("Close")
    exports = host.story_folder(name) / "exports"
    assert [path.name for path in exports.glob("* stills/*")] == ["001_1.png"]
    assert len(list(exports.glob("*_media/1_take_*"))) == 1

    blocker = host.post("/prompt", json={"prompt": endless_run()}).json()["prompt_id"]
    try:
        panel.type("blue")
        panel.button("Export").click()
        expect(panel.dialog).to_contain_text("Shots are still being drawn")
        host.post("/interrupt", json={"prompt_id": blocker})
        expect(panel.dialog.get_by_text("still being drawn")).to_be_hidden()
        panel.shows("red", "blue")
        expect(panel.dialog).not_to_contain_text("leaves out")
    finally:
        host.stop_runs()


def test_the_node_takes_a_page_layout_and_makes_stills(host, name):
    look = {"fps": 8.0, "aspect": "source", "captions": "none", "stat_bars": False}
    graph = painted_loop(name, SCRIPT) | {
        "export": ours("ExportStory", story=["close", 0], format="storyboard (.pdf)", **look)
    }

    def exported(**inputs):
        (view,) = host.run(changed(graph, "export", **inputs)).shown("export", "animegamer_export")
        return host.story_folder(name) / Path(view["path"])

    assert "1+04" in first_page(exported(page_layout="e-konte"))
    assert len(list(exported(format="numbered stills (folder)").iterdir())) == 1
