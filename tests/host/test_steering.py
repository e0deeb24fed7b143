import pytest

from animegamer_core.media.video import read_video
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.tracker import detect_setting, locate_figure
from animegamer_core.story.story import Story
from tests.host.graphs import changed, loop, one_turn, ours
from tests.lines import WAVE

NATIVE = 64, 96


def takes(host, name):
    story = Story.open(host.story_folder(name), "latest")
    return [read_video(story.store.path(turn.take.file), size=NATIVE) for turn in story.turns()]


def mira(frame):
    return locate_figure(frame, CAST["Mira"], "red").placement


def controlled(graph, reader, **inputs):
    settings = {"event": "", "strength": 1.0, "guide_by": "edges"} | inputs
    return changed(graph, reader, positive=["steer", 0]) | {
        "control": ours("LoadControl", world=["world", 0], file="the world's own"),
        "steer": ours(
            "ApplyControl", positive=["condition", 0], control=["control", 0], **settings
        ),
    }


def continued(name):
    graph = one_turn(name, WAVE, quality="auto")
    graph["more"] = ours("ContinueShot", **graph["decode"]["inputs"], video=["decode", 0])
    return changed(graph, "record", video=["more", 0])


def test_a_line_continues_and_only_an_edit_to_it_is_played_again(host, name):
    lines = [WAVE, "Continue; Keys: up x6", "Continue; Event: nightfall"]
    graph = controlled(loop(name, lines, quality="auto"), "decode")
    assert host.run(graph).story["played"] == 3
    first, risen, dark = takes(host, name)
    assert [len(first), len(risen), len(dark)] == [9, 6, 6]
    assert mira(risen[-1]).lift >= 14
    assert detect_setting(dark[-1]).time_of_day == "night"
    edited = changed(graph, "script", text="\n".join([*lines[:2], "Continue; Event: snow"]))
    assert host.run(edited).story["played"] == 1


def test_a_track_longer_than_a_clip_is_played_to_its_end(host, name):
    graph = controlled(continued(name), "more", keys=["keys", 0], event="it starts snowing")
    host.run(graph | {"keys": ours("KeyTrack", keys="up x6, down x4")})
    (frames,) = takes(host, name)
    assert [len(frames), mira(frames[5]).lift >= 14, mira(frames[-1]).lift] == [10, True, 0]
    assert detect_setting(frames[-1]).weather == "snow"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda name: controlled(one_turn(name, WAVE), "decode"), "Use Continue Shot"),
        (lambda name: controlled(continued(name), "more", event="fog"), "nightfall, rain"),
        (lambda name: loop(name, [WAVE, "Continue; Event: fog"]), "Line 2: The model that steers"),
        (lambda name: loop(name, [f"{WAVE}; Transition: continue"]), "no clip before"),
        (lambda name: loop(name, [WAVE, "Continue; Keys: up"], "测试 worlds/tiny"), "has none"),
    ],
    ids=range(5),
)
def test_steering_that_cant_work_is_explained(host, name, make, message):
    assert message in host.run(make(name)).error
    assert not host.story_folder(name).exists()
