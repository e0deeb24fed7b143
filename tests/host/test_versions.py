"""The pack on the oldest ComfyUI that it allows, and on the newest frontend."""

from importlib.metadata import distributions

from playwright.sync_api import expect
from pypdf import PdfReader

from animegamer_core.story.story import Story
from scripts.run import FRONTEND, LOWEST
from tests.host.page import Page
from tests.host.panel import Panel
from tests.host.server import COMFYUI, Host
from tests.host.templates import LAYOUTS
from tests.lines import RUN, WAVE
from tests.published import copy_files, registry_files

# A custom node that tells which file each module was imported from.
MODULE_FILES = """
import sys
from aiohttp import web
from server import PromptServer

NODE_CLASS_MAPPINGS = {}

@PromptServer.instance.routes.get("/module/{name}")
async def module_file(request):
    return web.json_response(sys.modules[request.match_info["name"]].__file__)
"""


def frontend_version(comfy):
    return comfy.page.evaluate("window.__COMFYUI_FRONTEND_VERSION__")


def test_the_browser_tests_run_on_the_newest_frontend(comfy):
    (newest,) = distributions(path=[str(FRONTEND)])
    assert frontend_version(comfy) == newest.version


def test_the_registrys_archive_works_on_the_oldest_versions(browser, host_hub, name, tmp_path):
    """ComfyUI serves the frontend that it pins, and each requirement is at its lower bound."""
    pack = copy_files(registry_files(), tmp_path / "pack")
    host = Host(tmp_path / "base", host_hub.url, pack=pack)
    (host.base / "custom_nodes/module_files.py").write_text(MODULE_FILES)
    host.tune_for_tests()
    host.use_oldest_versions()
    host.start()
    try:
        comfy = Page(browser, host)
        with comfy.page:
            host_requirements = (COMFYUI / "requirements.txt").read_text()
            assert f"comfyui-frontend-package=={frontend_version(comfy)}\n" in host_requirements

            panel = Panel(comfy)
            panel.start_story(name)
            panel.type(WAVE)
            panel.type(RUN)
            panel.shows("wave", "run")
            expect(panel.root.locator("video")).to_have_js_property("videoWidth", 768)
            assert "Mira" in PdfReader(panel.export(".pdf", tmp_path)).pages[0].extract_text()

            comfy.load_template(LAYOUTS)
            comfy.set("Story", "name", "board")
            assert comfy.run() == "ok"
            turns = Story.open(host.story_folder("board"), "latest").turns()
            assert {turn.take.stage for turn in turns} == {"layout"}

            comfy.load_released("footage-to-character")
            assert comfy.get("MakeDataset", "fit") == "crop"
            assert comfy.crashes == []
        for module in ("av", "fpdf", "numpy", "PIL", "pydantic", "safetensors", "transformers"):
            assert host.get(f"/module/{module}").json().startswith(str(LOWEST))
    finally:
        host.kill()
