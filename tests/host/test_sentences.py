"""Plain sentences that are typed straight into nodes, and scripts that go on from a turn."""

from playwright.sync_api import expect

from animegamer_core.starter.judge import judge
from animegamer_core.story.story import Story
from tests.host.graphs import changed, loop, node, one_turn, ours
from tests.host.panel import Panel


def instructions(host, name):
    return [turn.instruction for turn in Story.open(host.story_folder(name), "latest").turns()]


def after_picture(name, caption, lines):
    return changed(loop(name, lines), "open", story=["opening", 0]) | {
        "load": node("LoadImage", image="animegamer_sample.png"),
        "encode": ours("EncodeShot", world=["world", 0], image=["load", 0], action=caption),
        "opening": ours(
            "RecordTurn",
            story=["story", 0],
            instruction=caption,
            image=["load", 0],
            shot=["encode", 0],
        ),
    }


def test_a_sentence_outside_a_loop_takes_what_it_leaves_out_from_the_story(host, name):
    for sentence in ("Tomo waves in the town at night", "He sleeps; Dialogue: Zzz"):
        frames = host.recorded_frames(
            changed(one_turn(name, sentence), "story", **{"from": "latest"})
        )
    assert instructions(host, name) == [
        "Character: Tomo; Motion: wave; Background: night town.",
        "Character: Tomo; Motion: sleep; Background: night town.",
    ]
    assert judge(frames).background == "night town"
    shot = Story.open(host.story_folder(name), "latest").last_turn().shot
    assert (shot.action, shot.dialogue) == ("He sleeps", "Zzz")


def test_a_script_goes_on_from_the_opening_picture(host, name):
    graph = after_picture(name, "Kiko waves on the beach", ["Continue", "She runs"])
    assert not host.run(graph).error
    assert instructions(host, name) == [
        f"Character: Kiko; Motion: {action}; Background: day beach."
        for action in ("wave", "wave", "run")
    ]
    assert host.run(graph).runs("decode") == 0


def test_a_script_goes_on_from_the_turn_that_it_branches_at(host, name):
    assert not host.run(one_turn(name, "Yuki eats in the town at night")).error
    assert not host.run(changed(loop(name, ["Jumps"]), "story", **{"from": "1"})).error
    assert instructions(host, name)[1] == "Character: Yuki; Motion: jump; Background: night town."


def open_in_panel(comfy, template, name):
    comfy.load_released(template)
    comfy.set("Story", "name", name)
    comfy.set("DecodeShot", "quality", "draft")
    panel = Panel(comfy)
    expect(panel.button("Stories")).to_have_text(name)
    return panel


def test_the_one_turn_template_takes_sentences_in_the_panel(comfy, name):
    panel = open_in_panel(comfy, "one-turn", name)
    panel.type("Tomo waves in the town at night")
    panel.shows("Tomo · wave")
    panel.type("He swims")
    expect(panel.root.get_by_role("alert")).to_contain_text("no action that this world knows")
    expect(panel.box).to_have_value("He swims")
    panel.type("He jumps")
    panel.shows("Tomo · wave", "Tomo · jump · night town")
    expect(panel.cards.last).to_have_attribute("aria-selected", "true")


def test_the_picture_template_takes_a_sentence_before_its_first_run(comfy, name):
    panel = open_in_panel(comfy, "start-from-my-picture", name)
    comfy.set("Script", "text", "")
    panel.type("She jumps")
    panel.shows("Kiko · wave · day beach", "Kiko · jump · day beach")
    panel.cards.first.click()
    expect(panel.root).to_contain_text("This turn comes before the script")


def test_the_autoplay_template_takes_a_sentence_in_the_panel(comfy, host, name, small_director):
    panel = open_in_panel(comfy, "say-anything", name)
    comfy.set("LoadDirector", "model", small_director)
    comfy.set("Autoplay", "turns", 1)
    comfy.set("Script", "text", "# Act 1")
    panel.type("Yuki jumps on the beach")
    panel.shows("Yuki jumps on the beach", "Life goes on")
    assert instructions(host, name)[0].startswith("Character: Yuki; Motion: jump")
    assert comfy.get("Script", "text") == "# Act 1\nYuki jumps on the beach"
