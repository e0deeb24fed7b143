import json
import os
import shutil

from playwright.sync_api import expect

from animegamer_core.director.language_model import DEFAULT_MODEL
from animegamer_core.media.video import read_video
from animegamer_core.starter.tracker import detect_setting
from animegamer_core.story.story import Story
from tests.host.graphs import changed, loop, node, one_turn, ours
from tests.host.panel import Panel
from tests.host.templates import PLAY
from tests.lines import WAVE


def directed(graph, kind="DirectTurn", **inputs):
    graph = changed(graph, "predict", instruction=["direct", 0])
    graph = changed(graph, "record", instruction=["direct", 0], direction=["direct", 4])
    before = graph["record"]["inputs"]["story"]
    return graph | {"direct": ours(kind, story=before, world=["world", 0], **inputs)}


def test_autoplay_plays_a_rules_event_and_more_turns_reuse_the_first(host, name):
    graph = directed(loop(name, ["Tomo runs on the beach"]), command=["open", 2]) | {
        "auto": ours("Autoplay", turns=1, script=["script", 0]),
        "rules": ours("LifeRules", text="thirst starts at 60\nwhen thirst above 50: eats"),
    }
    graph = changed(changed(graph, "open", script=["auto", 0]), "stats", rules=["rules", 0])
    first, second = host.run(graph).story["turns"]
    assert (first["stats"]["values"]["thirst"], first["stats"]["events"]) == (60, ["Tomo eats"])
    assert second["instruction"] == "Character: Tomo; Motion: eat; Background: day beach."
    longer = host.run(changed(graph, "auto", turns=2)).story
    assert (longer["played"], longer["reused"]) == (1, 2)


def test_rain_is_drawn_as_an_event_and_night_lasts(host, name, starter):
    lines = ["Kiko waves in the meadow", "It starts raining", "Night falls", "she eats"]
    graph = directed(loop(name, lines, quality="auto"), command=["open", 2])
    assert host.run(graph).story["played"] == 4
    story = Story.open(host.story_folder(name), "latest")
    _, rain, nightfall, meal = story.turns()
    rain_setting, night_setting = (
        detect_setting(
            read_video(story.store.path(turn.take.file), size=starter.spec.frame_size)[-1]
        )
        for turn in (rain, nightfall)
    )
    assert (rain_setting.weather, night_setting.time_of_day) == ("rain", "night")
    assert nightfall.instruction == "Character: Kiko; Motion: wave; Background: night meadow."
    assert meal.instruction == "Character: Kiko; Motion: eat; Background: night meadow."
    assert host.run(graph).story["played"] == 0


def test_another_llm_node_can_direct(host, name):
    reply = {"character": "Kiko", "action": "dance", "place": "night town", "next": ["she sleeps"]}
    graph = directed(one_turn(name, WAVE), "DirectorReply", reply=["llm", 0]) | {
        "ask": ours("DirectorPrompt", story=["story", 0], command="party!", world=["world", 0]),
        "asked": node("PreviewAny", source=["ask", 0]),
        "llm": node("PrimitiveString", value=f"Sure!\n```json\n{json.dumps(reply)}\n```"),
    }
    (prompt,) = host.run(graph).shown("asked", "text")
    assert all(words in prompt for words in ('"party!"', "fox girl", "meadow"))
    turn = Story.open(host.story_folder(name), "latest").last_turn()
    assert turn.instruction == "Character: Kiko; Motion: dance; Background: night town."
    assert turn.direction.moves[0] == "she sleeps"


def test_a_directors_name_is_never_a_path(host, name):
    for model in ("../../input", "/etc", "a/../../b"):
        graph = directed(one_turn(name, WAVE), command="hi", director=["model", 0])
        graph["model"] = ours("LoadDirector", model=DEFAULT_MODEL, hub_name=model)
        assert "There is no model" in host.run(graph).error


def test_a_director_is_kept_over_other_runs_until_memory_is_freed(host, name, random_model):
    folder = shutil.copytree(random_model, host.base / "models/LLM/kept")

    def error_of(command):
        host.run({"other": node("PreviewAny", source=command)})
        graph = directed(one_turn(name, WAVE), command=command, director=["model", 0])
        graph["model"] = ours("LoadDirector", model="kept")
        return host.run(graph).error

    assert error_of("Mira twirls") == ""
    # From here on, only the model in memory can answer.
    weights = folder / "model.safetensors"
    stat = weights.stat()
    weights.unlink()
    weights.write_bytes(bytes(stat.st_size))
    os.utime(weights, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert error_of("Mira dozes") == ""
    host.post("/api/free", json={"unload_models": True})
    assert "kept" in error_of("Mira nibbles")
    shutil.rmtree(folder)


def test_the_panels_switch_asks_before_it_downloads_and_then_directs(
    small_director, random_model, comfy, host_hub, name
):
    host_hub.repos[DEFAULT_MODEL] = {
        file.name: file.read_bytes() for file in random_model.iterdir()
    }
    comfy.load_template(PLAY)
    panel = Panel(comfy)
    panel.start_story(name)
    panel.root.get_by_role("switch", name="Director").check()
    panel.type("kiko wlaks on the baech; Dialogue: Hi!")
    expect(panel.dialog).to_contain_text(DEFAULT_MODEL)
    assert host_hub.weights_served() == []
    panel.answer("Agree and download")
    panel.shows("Kiko · walk · day beach, with dialogue")

    panel.root.get_by_label("The director's model").select_option(small_director)
    panel.type("she slurps some noodles there")
    expect(panel.root).to_contain_text("this world has: Kiko eats on the beach", timeout=120_000)
    panel.shows("walk", "Kiko · eat · day beach")
    moves = panel.root.get_by_role("group", name="Suggestions").get_by_role("button")
    expect(moves).to_have_count(4)
    panel.photograph("director")
    moves.first.click()
    expect(panel.cards).to_have_count(3, timeout=120_000)
    panel.shows("walk", "eat", "Shot 3")
    panel.type('Tomo waves by day and says "Good night!"')
    expect(panel.cards).to_have_count(4, timeout=120_000)
    panel.shows("walk", "eat", "Shot 3", "Tomo · wave · day")
    expect(panel.root.locator(".animegamer-spoken").first).to_have_text("Tomo Good night!")
    panel.type("Continue; Keys: right x6")
    panel.shows("walk", "eat", "Shot 3", "Tomo", "continues")
    panel.root.get_by_role("switch", name="Director").uncheck()
