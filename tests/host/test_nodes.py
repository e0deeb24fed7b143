import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from animegamer_core.media.pictures import frame_difference
from animegamer_core.media.video import read_video
from animegamer_core.starter.judge import judge
from animegamer_core.story.story import Story
from tests.host.graphs import changed, loop, node, one_turn, ours, story
from tests.host.server import PACK
from tests.lines import RUN, WAVE

PROMISED = json.loads((Path(__file__).parents[1] / "fixtures/nodes.json").read_text())


def from_picture(name, file):
    graph = changed(
        one_turn(name, WAVE, quality="auto"), "condition", shot=["encode", 0], motion_level=3
    )
    return graph | {
        "load": node("LoadImage", image=file),
        "encode": ours("EncodeShot", world=["world", 0], image=["load", 0], action="quickly dance"),
    }


@pytest.mark.quick
def test_the_nodes_keep_their_sockets_and_explain_them(host):
    found = {
        key: info
        for key, info in host.get("/object_info").json().items()
        if key.startswith("AnimeGamer")
    }
    assert found.keys() == PROMISED.keys()
    for key, info in found.items():
        inputs = info["input"]["required"] | info["input"].get("optional", {})
        order = info["input_order"]["required"] + info["input_order"].get("optional", [])
        assert [[name, inputs[name][0]] for name in order][
            : len(PROMISED[key]["inputs"])
        ] == PROMISED[key]["inputs"]
        assert info["output"][: len(PROMISED[key]["outputs"])] == PROMISED[key]["outputs"]
        assert all(options["tooltip"] for _, options in inputs.values())
        assert all(info["output_tooltips"])
        page = host.get(f"/extensions/ComfyUI-AnimeGamer/docs/{key}.md").text
        assert all(f"`{name}`" in page for name in inputs), key
        for template in re.findall(r"\*\*(\d\d [^*]+)\*\*", page):
            assert f'"{key}"' in (PACK / f"workflows/{template}.json").read_text("utf-8"), key


def test_another_seed_is_another_take_of_the_same_turn(host, name):
    takes = [host.recorded_frames(one_turn(name, WAVE, seed=seed)) for seed in (1, 2)]
    (turn,) = Story.open(host.story_folder(name), "latest").turns()
    assert len(turn.takes) == 2
    assert not np.array_equal(*takes)


def test_the_override_draws_exactly_what_that_level_draws(host, name):
    graph = one_turn(name, RUN)
    overridden, set_directly, predicted = (
        host.recorded_frames(changed(graph, "condition", **inputs))
        for inputs in ({"override": 1}, {"motion_level": 1}, {})
    )
    np.testing.assert_array_equal(overridden, set_directly)
    assert frame_difference(overridden) < frame_difference(predicted)


def test_the_override_changes_the_movement(host, name):
    graph = changed(one_turn(name, RUN, quality="auto"), "condition", override=1)
    assert judge(host.recorded_frames(graph)).motion == 1


def test_a_picture_gives_who_and_where_and_the_text_gives_the_action(host, name):
    seen = judge(host.recorded_frames(from_picture(name, "animegamer_sample.png")))
    assert (str(seen.cast[0]), seen.action, seen.background) == (
        "Kiko with blue scarf",
        "dance",
        "day beach",
    )


@pytest.mark.parametrize(("mode", "size"), [("RGBA", (300, 900)), ("L", (32, 18))])
def test_any_picture_will_do(host, name, mode, size):
    Image.new(mode, size, 99).save(host.base / f"input/{mode}.png")
    assert host.recorded_frames(from_picture(name, f"{mode}.png")).shape == (9, 512, 768, 3)


def test_history_can_follow_the_decoded_clips(host, name):
    graph = changed(loop(name, [WAVE, RUN], quality="auto"), "record", shot=["encode", 0])
    graph["encode"] = ours(
        "EncodeShot", world=["world", 0], video=["decode", 0], action=["open", 2]
    )
    last = host.run(graph).story["turns"][-1]
    assert str(judge(read_video(host.clip(last["clip"]))).cast[0]) == "Mira with red scarf"


def test_a_script_file_is_read_again_when_it_changes(host, name):
    (host.base / "input/剧本").mkdir()
    graph = changed(loop(name, []), "script", file="剧本\\act 1.txt")
    for script in ([WAVE], [WAVE, RUN]):
        (host.base / "input/剧本/act 1.txt").write_text("\r\n".join(script), "utf-16")
        assert [turn["instruction"] for turn in host.run(graph).story["turns"]] == script


@pytest.mark.parametrize(
    ("identifier", "inputs", "message"),
    [
        ("predict", {"instruction": " "}, "instruction is empty"),
        ("predict", {"instruction": WAVE.replace("town", "moon")}, "meadow, town, beach, mountain"),
        ("predict", {"reading": "query positions"}, "was not trained"),
        ("story", {"name": "../../escape"}, "can't be named"),
        ("story", {"from": "../story"}, "has no turn"),
        ("world", {"world": "../../.."}, "There is no world"),
        ("decode", {"positive": ["combine", 0]}, "from Motion Conditioning"),
        ("decode", {"latent": ["empty", 0]}, "only 9 frames of 96 x 64"),
        ("condition", {"world": ["other", 0]}, "comes from another world, 'starter'"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_bad_input_is_explained_and_saves_nothing(host, name, identifier, inputs, message):
    graph = one_turn(name, WAVE) | {
        "other": ours("LoadWorld", world="测试 worlds/tiny"),
        "empty": node("EmptyLatentImage", width=512, height=512, batch_size=1),
        "combine": node(
            "ConditioningCombine", conditioning_1=["condition", 0], conditioning_2=["condition", 1]
        ),
    }
    assert message in host.run(changed(graph, identifier, **inputs)).error
    assert not host.story_folder(name).exists()
    assert not (host.base / "escape").exists()


def test_a_story_from_another_world_is_refused(host, name):
    host.run(one_turn(name, WAVE))
    graph = one_turn(name, RUN, "测试 worlds/tiny") | {"story": story(name, "latest")}
    assert "Turn 1 of this story comes from another world" in host.run(graph).error


def test_a_script_file_outside_the_input_folder_is_not_read(host, name):
    (host.base / "private.txt").write_text(WAVE)
    for file in ("../private.txt", "..\\private.txt", str(host.base / "private.txt")):
        assert "input folder" in host.run(changed(loop(name, []), "script", file=file)).error
