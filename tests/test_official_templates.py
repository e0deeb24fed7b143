"""Our templates wire and set ComfyUI's own nodes as its official templates do."""

import json
from collections import Counter
from importlib.resources import files
from pathlib import Path

import pytest

WORKFLOWS = Path(__file__).parents[1] / "workflows"
TAGS = "04 Draw stills with your LoRAs"
OFFICIAL_NAMES = {
    TAGS: "image_sdxl_simple",
    "05 Draw stills from your pictures": "image_flux2_klein_image_edit_4b_distilled",
    "06 Animate your stills": "video_wan2_2_5B_ti2v",
    "07 Animate with speech and sound": "video_ltx2_3_i2v",
    "08 Film a scene without cuts": "video_wan2_2_14B_i2v",
    "09 Act out your shots": "video_wan2_2_5B_fun_control",
}
BYPASSED_MODE = 4
WIRED_INPUT_COUNT = 4  # Our subgraphs take a story, an instruction, a cast and a seed first.
# For each output of a node that only hands a value on, the input that it comes from.
HANDED_ON = {
    "Reroute": [""],
    "ImageFromBatch": ["image"],
    "ComfySwitchNode": ["on_false"],
    "ReferenceLatent": ["conditioning"],
    "ConditioningZeroOut": ["conditioning"],
    "ControlNetApplyAdvanced": ["positive", "negative"],
    "AnimeGamerShotConditioning": ["model"],
}
# The pack's nodes do the work of these: prompts, pictures, sizes and saving.
REPLACED_PREFIXES = (
    *("CLIPTextEncode", "TextGenerate", "VAEEncode", "Primitive", "ComfyMath", "Markdown", "Note"),
    *("LoadImage", "LoadVideo", "GetVideo", "GetImage", "ImageScale", "Resize", "Save", "Preview"),
)
PROMPT_ENHANCER_LORA = "LoraLoader"  # The official LTX template has it switched off.
ALL = slice(None)
# The widgets that are settings, and not a seed, a size or a length.
SETTINGS = {
    "KSampler": slice(2, None),
    "KSamplerAdvanced": slice(3, 8),
    "Flux2Scheduler": slice(1),
    **dict.fromkeys(("UNETLoader", "CLIPLoader", "VAELoader", "LoraLoaderModelOnly"), ALL),
    **dict.fromkeys(("ModelSamplingSD3", "CFGGuider", "KSamplerSelect", "ManualSigmas"), ALL),
    **dict.fromkeys(("LTXVImgToVideoInplace", "LTXVPreprocess", "VAEDecodeTiled"), ALL),
}


class SamplingGraph:
    """The part of a workflow that has its loaders and samplers: its first subgraph, if any."""

    def __init__(self, path, switch_input="on_false"):
        self.workflow = json.loads(path.read_text("utf-8"))
        graph = self.workflow.get("definitions", {}).get("subgraphs", [self.workflow])[0]
        self.graph, self._handed_on = graph, HANDED_ON | {"ComfySwitchNode": [switch_input]}
        self.nodes_by_id = {node["id"]: node for node in graph["nodes"]}
        self.nodes = [
            node
            for node in graph["nodes"]
            if node["mode"] != BYPASSED_MODE
            and node["type"] not in (*HANDED_ON, PROMPT_ENHANCER_LORA)
            and not node["type"].startswith((*REPLACED_PREFIXES, "AnimeGamer"))
        ]
        self._origins = {}
        for link in graph["links"]:
            if isinstance(link, dict):
                link = link["id"], link["origin_id"], link["origin_slot"]
            self._origins[link[0]] = link[1:3]

    def wires(self, types):
        """Counts the wires between these types of node, as (type, output, type, input)."""
        wires = (
            (*self._source(socket["link"]), node["type"], socket["name"])
            for node in self.nodes
            for socket in node.get("inputs", [])
            if socket.get("link") is not None and node["type"] in types
        )
        return Counter(wire for wire in wires if wire[0] in (*types, "CLIPTextEncode"))

    def settings(self):
        return Counter(
            (node["type"], *map(_rounded, node["widgets_values"][SETTINGS[node["type"]]]))
            for node in self.nodes
            if node["type"] in SETTINGS
        )

    def models(self):
        models = (m for node in self.nodes for m in node["properties"].get("models", []))
        return {(model["directory"], model["name"], model["url"]) for model in models}

    def _source(self, link_id):
        node_id, slot = self._origins[link_id]
        node = self.nodes_by_id.get(node_id, {"type": "an input of the subgraph"})
        if node["type"] == "AnimeGamerShotConditioning" and slot > 0:
            return "CLIPTextEncode", 0
        if node["type"] not in self._handed_on:
            return node["type"], slot
        links = {socket["name"]: socket["link"] for socket in node["inputs"]}
        return self._source(links[self._handed_on[node["type"]][slot]])


def _rounded(value):
    return round(value, 6) if isinstance(value, float) else value


def ours_and_official(template):
    name = OFFICIAL_NAMES[template]
    official = files("comfyui_workflow_templates_json") / "templates" / f"{name}.json"
    switch_input = "on_true" if "14B" in name else "on_false"  # Ours uses its 4-step LoRAs.
    return SamplingGraph(WORKFLOWS / f"{template}.json"), SamplingGraph(official, switch_input)


@pytest.mark.parametrize("template", OFFICIAL_NAMES)
def test_a_template_has_the_official_nodes_and_wires(template):
    ours, official = ours_and_official(template)
    types = {node["type"] for node in official.nodes}
    assert any("Sampler" in kind for kind in types)
    assert types <= {node["type"] for node in ours.nodes}
    # Each of Wan 14B's two models has its own LoRAs, and so its own Wan Image To Video.
    assert ours.wires(types).keys() == official.wires(types).keys()
    assert ours.wires(types) >= official.wires(types)


@pytest.mark.parametrize("template", sorted(OFFICIAL_NAMES.keys() - {TAGS}))
def test_a_template_has_the_official_settings_and_downloads(template):
    """The official SDXL template is for the base model, and ours follows Animagine's own card."""
    ours, official = ours_and_official(template)
    assert ours.settings() == official.settings()
    assert ours.models() == official.models()


@pytest.mark.parametrize("template", OFFICIAL_NAMES)
def test_every_model_file_is_chosen_outside_the_subgraph(template):
    ours, _ = ours_and_official(template)
    (outer,) = (node for node in ours.workflow["nodes"] if node["type"] == ours.graph["id"])
    links = {link["id"]: link for link in ours.graph["links"]}
    widget_inputs = ours.graph["inputs"][WIRED_INPUT_COUNT:]
    values = outer["widgets_values"][-len(widget_inputs) :]
    for socket, value in zip(widget_inputs, values, strict=True):
        for link_id in socket["linkIds"]:
            assert value in ours.nodes_by_id[links[link_id]["target_id"]]["widgets_values"]
    for _, name, url in ours.models():
        assert name in outer["widgets_values"]
        assert url.startswith("https://huggingface.co/")
        assert url.endswith(name)


def test_the_generate_text_template_loads_the_official_language_model():
    ours = SamplingGraph(WORKFLOWS / "12 Direct with a language model.json")
    templates = files("comfyui_workflow_templates_json") / "templates"
    official = SamplingGraph(templates / "llm_qwen3_5_text_gen.json")
    assert ours.settings() == official.settings()
    assert ours.models() == official.models() != set()
