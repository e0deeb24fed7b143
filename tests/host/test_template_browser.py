"""The templates as an artist meets them, in ComfyUI's template browser."""

import pytest
from playwright.sync_api import expect

from tests.host.panel import Panel
from tests.host.templates import (
    CHAINED,
    CHARACTER,
    GAME,
    POSE_VIDEO,
    POSED,
    TEMPLATES,
    template_workflow,
)

CARD_COUNTS = {CHARACTER: 3, CHAINED: 3, POSED: 3, POSE_VIDEO: 0, GAME: 1}  # The rest have four.
_LIST_ROUTE = "**/api/workflow_templates"
_FITS_BESIDE_PANEL = """(panelEdge) => {
  const { ds } = app.canvas;
  return ds.scale >= 0.75 && app.graph.nodes.every((node) => {
    const [left, top] = ds.convertOffsetToCanvas(node.getBounding());
    const [, , width, height] = [...node.getBounding()].map((side) => side * ds.scale);
    return left > panelEdge && left + width < innerWidth && top > 0 && top + height < innerHeight;
  });
}"""
_OVERLAPPING_NODES = """() => app.graph.nodes
  .filter((node) => app.graph.nodes.some((other) =>
    other !== node && LiteGraph.overlapBounding(node.getBounding(), other.getBounding())))
  .map((node) => node.title)"""


def test_at_most_twelve_templates_are_listed_in_order_with_thumbnails(comfy):
    assert len(TEMPLATES) <= 12
    page = comfy.page
    page.evaluate("void app.extensionManager.command.execute('Comfy.BrowseTemplates')")
    page.get_by_text("ComfyUI-AnimeGamer", exact=True).first.click()
    cards = page.locator("[data-testid^='template-workflow-'][data-testid*=' ']")
    expect(cards).to_contain_text(TEMPLATES)
    for card in cards.all():
        card.scroll_into_view_if_needed()
        expect(card.locator("img").first).to_have_js_property("naturalWidth", 576)
    comfy.photograph("template-browser")
    cards.first.click()
    expect(cards).to_have_count(0)
    # The browser closes first, and the template must not open during the next test.
    page.wait_for_function("name => document.title.includes(name)", arg=TEMPLATES[0])

    # This machine's file system may happen to list them in order.
    backwards = {"ComfyUI-AnimeGamer": TEMPLATES[::-1]}
    page.route(_LIST_ROUTE, lambda route: route.fulfill(json=backwards), times=1)
    assert page.evaluate("app.api.getWorkflowTemplates()") == {"ComfyUI-AnimeGamer": TEMPLATES}


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_template_opens_readably_beside_the_panel(comfy, host, template):
    panel = Panel(comfy)
    comfy.open_template(template)
    expect(panel.cards).to_have_count(CARD_COUNTS.get(template, 4))
    box = panel.root.bounding_box()
    comfy.page.wait_for_function(_FITS_BESIDE_PANEL, arg=box["x"] + box["width"], polling=200)
    comfy.photograph(template)
    assert comfy.page.evaluate(_OVERLAPPING_NODES) == []
    for kind in {node["class_type"] for node in comfy.prompt().values()}:
        if not kind.startswith("AnimeGamer"):
            module = host.get(f"/object_info/{kind}").json()[kind]["python_module"]
            assert module.split(".")[0] in ("nodes", "comfy_extras")


@pytest.mark.quick
@pytest.mark.parametrize("template", TEMPLATES)
def test_a_templates_note_is_headed_by_its_name(template):
    nodes = template_workflow(template)["nodes"]
    (note,) = (node for node in nodes if node["type"] == "MarkdownNote")
    assert note["widgets_values"][0].startswith(f"## {template.partition(' ')[2]}\n")
