"""Any node that turns a string into a string directs, and so does ComfyUI's Generate Text."""

import json

import pytest
from playwright.sync_api import expect

from animegamer_core.story.story import Story
from tests.host.graphs import changed, node, ours, painted_loop, story
from tests.host.panel import Panel
from tests.host.templates import GENERATE_TEXT

ANSWER = {
    "character": "Mira and Tomo",
    "action": "talk",
    "place": "beach",
    "narration": "Gulls wheel.",
    "speech": [{"speaker": "Tomo", "text": "Take it."}],
    "facts": ["Mira has the key"],
}
ASK, WHO = 'Mira asks Tomo "May I?"', "Who has the key?"


def with_llm(graph, before, words, **reply_inputs):
    """The stand-in for a language model replaces its whole prompt with an answer."""
    replacing = {"regex_pattern": "(?s).+", "replace": json.dumps(ANSWER)}
    graph = changed(graph, "record", instruction=["direct", 0], direction=["direct", 4])
    return graph | {
        "ask": ours("DirectorPrompt", story=before, command=words),
        "llm": node("RegexReplace", string=["ask", 0], **replacing),
        "direct": ours("DirectorReply", story=before, reply=["llm", 0], **reply_inputs),
    }


def last_direction(host, name):
    return Story.open(host.story_folder(name), "latest").last_turn().direction


def test_a_loop_asks_once_for_each_shot_and_never_for_a_question_or_a_retake(host, name):
    graph = with_llm(painted_loop(name, ["Mira waves", WHO, ASK]), ["open", 1], ["open", 2])
    graph["asked"] = node("PreviewAny", source=["ask", 0])
    first = host.run(graph)
    assert (first.runs("llm"), first.runs("paint")) == (2, 2)
    assert "Mira has the key." in first.story["questions"][0]["reply"]["narration"]
    (prompt,) = (text for text in first.shown("asked", "text") if "May I?" in text)
    assert ('"Mira has the key."' in prompt, "Gulls wheel." in prompt) == (True, True)
    direction = last_direction(host, name)
    assert direction.reply.text == "Gulls wheel.\nMira: May I?\nTomo: Take it."
    assert direction.command == ASK

    again = host.run(graph)
    assert (again.story["reused"], again.runs("llm"), again.runs("paint")) == (2, 0, 0)
    retake = host.run(changed(graph, "open", retake="2"))
    assert (retake.runs("llm"), retake.runs("paint")) == (0, 1)
    assert retake.shown("direct", "animegamer_direction")[0]["command"] == ASK


def test_outside_a_loop_the_command_comes_by_wire_and_a_question_asks_nobody(host, name):
    def run(command):
        graph = {
            "story": story(name, "latest"),
            "words": node("PrimitiveString", value=command),
            "record": ours("RecordTurn", story=["story", 0]),
        }
        return host.run(with_llm(graph, ["story", 0], ["words", 0], command=["words", 0]))

    assert not run(ASK).error
    assert "Mira: May I?" in last_direction(host, name).reply.text
    result = run(WHO)
    assert result.shown("ask", "animegamer_notes")[0]["lines"] == [WHO, "Mira has the key."]
    assert result.shown("direct", "animegamer_direction") == []
    assert len(list(host.story_folder(name).glob("turns/*.json"))) == 1


@pytest.fixture
def text_encoder_file(host):
    path = host.base / "models/text_encoders/qwen3.5_4b_bf16.safetensors"
    path.parent.mkdir(exist_ok=True)
    path.touch()
    yield
    path.unlink()


def test_the_generate_text_template_plays_and_shows_a_scripts_answer(
    text_encoder_file, comfy, host, name
):
    """Generate Text is ComfyUI's own. Only the text encoder that it is given is a stand-in."""
    comfy.load_template(GENERATE_TEXT)
    workflow = comfy.workflow()
    (loader,) = (each for each in workflow["nodes"] if each["type"] == "CLIPLoader")
    loader["type"] = "StandInCLIPLoader"
    comfy.load(workflow)
    comfy.set("Story", "name", name)
    comfy.set("DecodeShot", "quality", "draft")
    comfy.set("Script", "text", "she twirls\nWhere is Kiko?")
    filmstrip = comfy.page.locator(".animegamer-filmstrip")
    for status in ("1 played, 0 reused", "0 played, 1 reused"):
        assert comfy.run() == "ok"
        expect(filmstrip).to_contain_text(status)
        expect(filmstrip.get_by_role("listitem")).to_contain_text(["dance", "Kiko is in the town"])
    comfy.photograph("generate-text")
    comfy.hide_nodes()

    panel = Panel(comfy)
    panel.shows("Shot 1")
    reply = panel.root.get_by_role("region", name="Reply")
    seed = Story.open(host.story_folder(name), "latest").last_turn().seed
    expect(reply).to_contain_text("Asked: she twirls")
    expect(reply).to_contain_text(f"Seed {seed}!")
    expect(reply.get_by_label("Questions in the script")).to_contain_text("Kiko is in the town")
    expect(reply.get_by_text("Where is Kiko?")).to_have_count(1)
    panel.photograph("script-question")
