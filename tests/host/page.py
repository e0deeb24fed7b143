"""ComfyUI's page, in Chromium."""

import json
import os
import re
import time
import uuid
from pathlib import Path

from playwright.sync_api import expect

from scripts.run import find_chromium
from tests.host.templates import released, template_workflow

expect.set_options(timeout=90_000)  # only a failure takes this long

_WATCH = """() => {
  window.finished = [];
  for (const kind of ["execution_success", "execution_error"])
    app.api.addEventListener(kind, ({detail}) => finished.push(detail.exception_message ?? "ok"));
  app.api.addEventListener("execution_interrupted", () => finished.push("stopped"));
  app.api.addEventListener("testing.marker", ({detail}) => (window.marker = detail));
  // A prompt that the host refuses never runs, so no event tells of it.
  const queuePrompt = app.api.queuePrompt.bind(app.api);
  app.api.queuePrompt = (...values) =>
    queuePrompt(...values).catch((error) => (finished.push(String(error)), Promise.reject(error)));
}"""

_CLOSE_EVERYTHING = """async () => {
  document.querySelectorAll("dialog[open]").forEach((dialog) => dialog.close());
  app.extensionManager.toast.dismissAll();
  const { command, sidebarTab, workflow } = app.extensionManager;
  if (sidebarTab.activeSidebarTabId) sidebarTab.toggleSidebarTab(sidebarTab.activeSidebarTabId);
  const tabs = [...workflow.openWorkflows];
  await command.execute("Comfy.NewBlankWorkflow");
  for (const tab of tabs) if (!workflow.isActive(tab)) await workflow.closeWorkflow(tab);
}"""
_IS_KEPT = """async () => {
  const textOf = ({ id, nodes }) => JSON.stringify([id, nodes.map((node) => node.widgets_values)]);
  const resultOf = (request) =>
    new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await resultOf(indexedDB.open("comfy-workflow-drafts"));
  const drafts = await resultOf(database.transaction("payloads").objectStore("payloads").getAll());
  database.close();
  return drafts
    .map((draft) => textOf(JSON.parse(draft.data)))
    .includes(textOf(app.graph.serialize()));
}"""
_IS_OFFERED_OR_OPEN = """(name) => document.title.includes(name) ||
  document.querySelector("[data-testid=template-workflow-detail]")?.checkVisibility()"""
_WINDOW = {"width": 1920, "height": 1080}


def launch(playwright):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    quiet.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    return playwright.chromium.launch(executable_path=find_chromium(), args=quiet)


class Page:
    def __init__(self, browser, host, vue=False):
        settings = {"Comfy.TutorialCompleted": True, "Comfy.VueNodes.Enabled": vue}
        # Drawn in software, the canvas would take a core from the server.
        settings |= {"LiteGraph.Canvas.MaximumFps": 2, "Comfy.Minimap.Visible": False}
        settings |= {"Comfy.Appearance.DisableAnimations": True}
        self._host, self._settings = host, settings
        host.post("/settings", json=settings)
        self.page = page = browser.new_page(viewport=_WINDOW, reduced_motion="reduce")
        self.crashes = []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: self.crashes.append(error.stack))
        page.goto(host.url)
        self._wait_until_ready()

    def reload(self):
        self._host.post("/settings", json=self._settings)  # Another page may have changed them.
        self.page.reload()
        self._wait_until_ready()

    def reset(self):
        """Leaves one blank workflow, so that the page is idle and the next test starts afresh."""
        self._host.stop_runs()
        self._host.post("/history", json={"clear": True})
        self.page.evaluate(_CLOSE_EVERYTHING)
        self.page.set_viewport_size(_WINDOW)

    def catch_up(self):
        """Returns when the page has heard all that the host has said, even after a restart."""
        marker, deadline = uuid.uuid4().hex, time.monotonic() + 300
        while self.page.evaluate("window.marker") != marker:
            assert time.monotonic() < deadline, "The page doesn't hear the host."
            self._host.post("/testing/marker", json=marker)
            self.page.wait_for_timeout(50)

    def _wait_until_ready(self):
        self.page.wait_for_function(
            # The spinner goes once the workflow that the page starts with has loaded.
            """window.app?.extensionManager?.spinner === false &&
                 "AnimeGamerStory" in LiteGraph.registered_node_types""",
            polling=200,
            timeout=120_000,
        )
        self.page.evaluate(_WATCH)

    def open_template(self, name):
        self.page.evaluate("void app.extensionManager.command.execute('Comfy.BrowseTemplates')")
        self.page.get_by_text("ComfyUI-AnimeGamer", exact=True).first.click()
        self.page.get_by_test_id(f"template-workflow-{name}").click()
        expect(self.page.get_by_test_id(f"template-workflow-{name}")).to_be_hidden()
        # ComfyUI first offers to download the models that a template names and it lacks.
        self.page.wait_for_function(_IS_OFFERED_OR_OPEN, arg=name)
        offer = self.page.get_by_test_id("template-workflow-detail")
        if offer.is_visible():
            offer.get_by_role("button", name=re.compile("^(Just open|Open)$")).click()
        self.page.wait_for_function("name => document.title.includes(name)", arg=name)

    def load_template(self, name):
        """Opens a template's file, which is much quicker than ComfyUI's template browser."""
        self.load(template_workflow(name) | {"id": str(uuid.uuid4())})

    def load_released(self, name):
        """Opens a saved copy of a template of release 0.1.0."""
        self.load(released(name)["workflow"] | {"id": str(uuid.uuid4())})

    def load(self, workflow):
        self.page.evaluate("workflow => app.loadGraphData(workflow)", workflow)

    def workflow(self):
        return json.loads(self.page.evaluate("JSON.stringify(app.graph.serialize())"))

    def workflow_of(self, prompt):
        """Opens an API prompt, and gives it as a workflow with an id of its own."""
        self.page.evaluate("prompt => app.loadApiJson(prompt, 'prompt')", prompt)
        return self.workflow() | {"id": str(uuid.uuid4())}

    def hide_nodes(self):
        """Drawn in software, the nodes and their clips would take a core from the server."""
        self.page.evaluate("app.canvas.ds.offset = [9000, 0], app.canvas.setDirty(true, true)")

    def show_nodes(self):
        """An API prompt opens wherever the last test left the view."""
        self.page.evaluate("app.canvas.ds.offset = [0, 0], app.canvas.setDirty(true, true)")

    def waits_until_kept(self):
        """ComfyUI keeps an open workflow in the browser's storage a moment after a change."""
        deadline = time.monotonic() + 120
        while not self.page.evaluate(_IS_KEPT):
            assert time.monotonic() < deadline, "The page never stored the open workflow."
            self.page.wait_for_timeout(100)

    def waits_for_script(self, words):
        self.page.wait_for_function(
            """words => app.graph.findNodesByType("AnimeGamerScript")[0]?.widgets[0].value
                 .includes(words)""",
            arg=words,
            polling=100,
        )

    def command(self, name):
        self.page.evaluate("name => app.extensionManager.command.execute(name)", name)

    def photograph(self, name):
        if folder := os.environ.get("ANIMEGAMER_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))

    def set(self, kind, widget, value):
        self.page.evaluate(
            """([kind, widget, value]) => {
                 const kindOf = (node) => node.type.replace("AnimeGamer", "");
                 const node = app.graph.nodes.find((each) => kindOf(each) === kind);
                 node.widgets.find((each) => each.name === widget).value = value;
               }""",
            [kind, widget, value],
        )

    def set_on_subgraph(self, **values):
        """Sets the widgets that a template's one subgraph shows."""
        self.page.evaluate(
            """(values) => {
                 const { widgets } = app.graph.nodes.find((node) => node.subgraph);
                 for (const [name, value] of Object.entries(values))
                   widgets.find((widget) => widget.name === name).value = value;
               }""",
            values,
        )

    def prompt(self):
        return self.page.evaluate("async () => (await app.graphToPrompt()).output")

    def get(self, kind, widget):
        return self.page.evaluate(
            """([kind, name]) =>
                 app.graph.findNodesByType(kind)[0].widgets.find((w) => w.name === name).value""",
            [f"AnimeGamer{kind}", widget],
        )

    def run(self, press=None):
        """'ok', 'stopped' or the error."""
        self.page.evaluate("finished.length = 0")
        (press or self.page.get_by_test_id("queue-button")).click()
        return self.page.wait_for_function("finished[0]", polling=200, timeout=600_000).json_value()
