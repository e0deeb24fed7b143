"""The nodes in Chinese and Japanese, which ComfyUI reads from the pack's `locales` folder."""

import re

import pytest
from playwright.sync_api import expect

from tests.host.graphs import loop
from tests.host.page import Page
from tests.lines import WAVE

LANGUAGES = ("zh", "ja")
# All packs share one table of categories, so ours would replace ComfyUI's words for these.
CATEGORIES_OF_THE_HOST = {"advanced", "training"}

_CHINESE_OR_JAPANESE = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")
_MESSAGE_SYNTAX = re.compile(r"[{}@$|]")  # The frontend's translator takes these as commands.
_LABELS = """(type) => {
  const node = LiteGraph.createNode(type), { description, category } = node.constructor.nodeData;
  const inputs = Object.fromEntries([
    ...node.inputs.map((input) => [input.name, input.localized_name]),
    ...(node.widgets ?? []).map((widget) => [widget.name, widget.label]),
  ]);
  const outputs = node.outputs.map((output) => output.localized_name);
  return { title: node.title, description, category, inputs, outputs };
}"""
_POINT_AT_WIDGET = """([type, name]) => {
  const [node] = app.graph.findNodesByType(type), { ds, canvas } = app.canvas;
  ds.scale = 1;
  app.canvas.centerOnNode(node);
  app.canvas.draw(true, true);
  const widget = node.widgets.find((each) => each.name === name);
  const [x, y] = ds.convertOffsetToCanvas([node.pos[0] + 60, node.pos[1] + widget.y + 10]);
  const { left, top } = canvas.getBoundingClientRect();
  return [left + x, top + y];
}"""


@pytest.fixture(scope="module")
def nodes(host):
    definitions = host.get("/object_info").json()
    return {key: node for key, node in definitions.items() if key.startswith("AnimeGamer")}


@pytest.fixture(scope="module")
def translations(host):
    return host.get("/i18n").json()


@pytest.fixture
def translated_page(browser, host, language):
    host.post("/settings", json={"Comfy.Locale": language})
    comfy = Page(browser, host)
    yield comfy
    comfy.page.close()
    host.post("/settings", json={"Comfy.Locale": "en"})
    assert comfy.crashes == []


def inputs_of(node):
    return node["input"]["required"] | node["input"].get("optional", {})


def flattened(tree, path=()):
    if isinstance(tree, str):
        return {path: tree}
    branches = (flattened(branch, (*path, key)) for key, branch in tree.items())
    return {key: text for branch in branches for key, text in branch.items()}


def english_texts(nodes):
    """All that a user reads on the nodes, by its path in nodeDefs.json."""

    def texts_of(node):
        outputs = zip(node["output_name"], node["output_tooltips"], strict=True)
        return {
            "display_name": node["display_name"],
            "description": node["description"],
            "inputs": {
                name: {"name": name, "tooltip": options["tooltip"]}
                for name, (_, options) in inputs_of(node).items()
            },
            "outputs": {
                str(index): {"name": name, "tooltip": tooltip}
                for index, (name, tooltip) in enumerate(outputs)
            },
        }

    return flattened({key: texts_of(node) for key, node in nodes.items()})


@pytest.mark.quick
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_text_is_translated_and_none_is_left_over(nodes, translations, language):
    english, translated = english_texts(nodes), flattened(translations[language]["nodeDefs"])
    assert english.keys() - translated.keys() == set(), "These have no translation."
    assert translated.keys() - english.keys() == set(), "These no longer exist."
    for path, text in translated.items():
        assert _CHINESE_OR_JAPANESE.search(text) or text in ("CLIP", "VAE"), path
        assert not _MESSAGE_SYNTAX.search(text), path

    categories = {part for node in nodes.values() for part in node["category"].split("/")[1:]}
    assert translations[language]["nodeCategories"].keys() == categories - CATEGORIES_OF_THE_HOST


@pytest.mark.quick
@pytest.mark.parametrize("language", LANGUAGES)
def test_translations_keep_the_english_names_and_the_figures(nodes, translations, language):
    """Errors and docs use the English names. Figures that differ show a stale translation."""
    english, translated = english_texts(nodes), flattened(translations[language]["nodeDefs"])
    for path, text in translated.items():
        if path[-1] == "display_name":
            assert text.endswith(f" ({english[path]})"), path
        if path[-1] == "tooltip":
            assert text.startswith(f"{english[(*path[:-1], 'name')]}："), path
        assert set(re.findall(r"\d+", english[path])) <= set(re.findall(r"\d+", text)), path


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_page_shows_the_translations_and_keeps_the_values(
    translated_page, nodes, translations, language, name
):
    comfy, texts = translated_page, translations[language]["nodeDefs"]
    for key, text in texts.items():
        shown = comfy.page.evaluate(_LABELS, key)
        assert shown["title"] == text["display_name"]
        assert shown["description"] == text["description"]
        assert not re.search("/[a-z]", shown["category"]), key
        for input_name in inputs_of(nodes[key]):
            assert shown["inputs"][input_name] == text["inputs"][input_name]["name"], key
        assert shown["outputs"] == [each["name"] for each in text.get("outputs", {}).values()]

    comfy.load(comfy.workflow_of(loop(name, [WAVE], quality="draft")))
    comfy.page.mouse.move(*comfy.page.evaluate(_POINT_AT_WIDGET, ["AnimeGamerStory", "from"]))
    tooltip = texts["AnimeGamerStory"]["inputs"]["from"]["tooltip"]
    expect(comfy.page.get_by_text(tooltip)).to_be_visible()
    comfy.photograph(f"nodes {language}")

    sent = {node["class_type"]: node["inputs"] for node in comfy.prompt().values()}
    assert sent["AnimeGamerDecodeShot"]["quality"] == "draft"
    assert sent["AnimeGamerStory"]["from"] == "start"
