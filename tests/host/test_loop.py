import shutil

import numpy as np
import pytest

from animegamer_core.media.video import read_video
from animegamer_core.play.player import play_script
from animegamer_core.play.settings import PlaySettings
from animegamer_core.sampling.seeds import opposite_seed
from animegamer_core.script.shot_list import parse_script
from animegamer_core.starter.judge import judge
from animegamer_core.story.story import Story
from tests.host.graphs import bare_loop, changed, loop, node, ours, story
from tests.lines import RUN, SLEEP, WAVE, lines

TINY = "测试 worlds\\tiny"  # as Windows would save it


def saved(host, name):
    return Story.open(host.story_folder(name), "latest").turns()


def test_each_line_gets_a_clip_and_stats_and_remembers_the_last(host, name):
    result = host.run(loop(name, [WAVE, RUN, SLEEP], quality="auto"))
    turns = result.story["turns"]
    seen = [judge(read_video(host.clip(turn["clip"]))) for turn in turns]
    assert [(str(each.cast[0]), each.action) for each in seen] == [
        ("Mira with red scarf", action) for action in ("wave", "run", "sleep")
    ]
    assert [turn["stats"]["values"]["stamina"] for turn in turns] == [50, 30, 55]
    assert len(result.shown("stats", "animegamer_stats")) == 3
    assert result.previews


@pytest.mark.parametrize("world", ["starter", TINY])
def test_the_host_draws_what_the_command_line_draws(
    host, name, world, starter, tiny_world, runtime, tmp_path
):
    script = [WAVE, RUN, SLEEP]
    shown = host.run(loop(name, script, world, seed=7)).story["turns"]
    local = starter if world == "starter" else tiny_world
    settings = PlaySettings(seed=7, quality="draft")
    played = list(
        play_script(local, Story(tmp_path), parse_script("\n".join(script)), settings, runtime)
    )
    for turn, expected in zip(shown, played, strict=True):
        assert turn["stats"]["values"] == expected.turn.stats.of_lead
        np.testing.assert_array_equal(
            read_video(host.clip(turn["clip"])), read_video(expected.video)
        )


def test_only_an_edited_last_line_is_played_even_after_a_kill_and_restart(host, name):
    script = lines(10)
    assert host.run(loop(name, script)).runs("decode") == 10
    assert host.run(loop(name, [*script[:9], RUN])).runs("decode") == 1

    def three_saved(result):
        return len(result.shown("record", "images")) == 3

    host.run(loop(f"{name} 2", script), three_saved, host.kill)
    survivors = len(saved(host, f"{name} 2"))
    assert 3 <= survivors < 10
    host.start()
    assert host.run(loop(name, [*script[:9], SLEEP])).runs("decode") == 1
    assert len(Story.open(host.story_folder(name)).store.index().heads) == 3
    assert host.run(loop(f"{name} 2", script)).runs("decode") <= 10 - survivors
    assert [turn.id for turn in saved(host, f"{name} 2")][:9] == [
        turn.id for turn in saved(host, name)
    ][:9]


def test_what_counts_as_a_change(host, name):
    graph = loop(name, [WAVE, RUN])
    first = host.run(graph).story["turns"]
    cosmetic = changed(
        graph,
        "script",
        text=f"# Act 1\n1. {WAVE.lower().replace('mira', 'Mira')}\n\n{RUN} Dialogue: Hi",
    )
    cosmetic["predict"] = graph["predict"] | {"_meta": {"title": "Renamed"}}
    cosmetic["look"] = node("PreviewAny", source=["open", 2])
    assert host.run(cosmetic).story["turns"] == first
    assert saved(host, name)[-1].shot.cells == {"dialogue": "Hi"}

    finer = host.run(changed(graph, "decode", quality="balanced")).story["turns"]
    assert [turn["id"] for turn in finer] == [turn["id"] for turn in first]
    assert [len(turn.takes) for turn in saved(host, name)] == [2, 2]
    assert host.run(changed(graph, "decode", quality="auto")).story["played"] == 0
    back = host.run(graph).story
    assert (back["turns"], back["played"]) == (first, 0)

    assert host.run(changed(graph, "open", seed=1)).story["played"] == 2
    shutil.rmtree(host.story_folder(name))
    assert host.run(graph).story["turns"] == first


def test_a_retake_draws_one_clip_and_leaves_the_story_alone(host, name):
    graph = loop(name, [WAVE, RUN, SLEEP])
    before = host.run(graph).story["turns"]
    retaken = host.run(changed(graph, "open", retake="2"))
    assert retaken.runs("decode") == 1
    assert [a == b for a, b in zip(before, retaken.story["turns"], strict=True)] == [
        True,
        False,
        True,
    ]
    assert host.run(graph).story["turns"] == retaken.story["turns"]
    assert host.clip(before[1]["clip"]).exists()
    first, second = saved(host, name)[1].takes
    assert second.seed == opposite_seed(first.seed)


def test_a_retake_gives_another_packs_node_a_seed_of_32_bits(host, name):
    graph = loop(name, [WAVE])
    graph["show"] = node("PreviewAny", source=graph["decode"]["inputs"]["seed"])
    host.run(graph)
    host.run(changed(graph, "open", retake="1"))
    assert [take.seed < 2**32 for take in saved(host, name)[0].takes] == [True, True]


@pytest.mark.quick
def test_a_world_with_no_fast_lora_says_how_to_make_one_before_it_predicts(host, name):
    result = host.run(loop(name, [WAVE], TINY, quality="fast"))
    assert "animegamer train fast --world" in result.error
    assert result.runs("predict") == 0


@pytest.mark.quick
def test_any_body_will_do(host, name):
    graph = bare_loop(name, ["a cat; Notes: x", "a dog, (best:1.2); Notes: y"])
    graph |= {
        "paint": node("EmptyImage", width=33, height=17, batch_size=2, color=["open", 3]),
        "record": ours(
            "RecordTurn", story=["open", 1], instruction=["open", 2], image=["paint", 0]
        ),
        "field": ours("LineField", story=["open", 1], field="Notes"),
        "look": node("PreviewAny", source=["field", 0]),
        "after": node("PreviewAny", source=["close", 0]),
    }
    result = host.run(graph)
    assert result.shown("look", "text") == ["x", "y"]
    assert [turn.instruction for turn in saved(host, name)] == ["a cat", "a dog, (best:1.2)"]
    assert saved(host, name)[-1].id in result.shown("after", "text")[0]

    reading = changed(graph, "record", instruction=["field", 0])
    host.run(reading)
    assert (
        host.run(
            changed(reading, "script", text="a cat; Notes: x\na dog, (best:1.2); Notes: z")
        ).story["played"]
        == 1
    )


def test_a_changed_file_upstream_is_a_change(host, name):
    picture = host.base / "input/mine.png"
    shutil.copy(host.base / "input/animegamer_sample.png", picture)
    graph = bare_loop(name, [WAVE]) | {
        "load": node("LoadImage", image="mine.png"),
        "record": ours("RecordTurn", story=["open", 1], instruction=["open", 2], image=["load", 0]),
    }
    assert [host.run(graph).story["played"] for _ in range(2)] == [1, 0]
    picture.write_bytes(picture.read_bytes() + b"\0")
    assert host.run(graph).story["played"] == 1


def test_latest_goes_on_and_a_number_branches(host, name):
    host.run(loop(name, [WAVE, RUN]))
    going_on = loop(name, [SLEEP]) | {"story": story(name, "latest")}
    assert [len(host.run(going_on).story["turns"]) for _ in range(2)] == [3, 4]
    branch = host.run(going_on | {"story": story(name, "1")}).story["turns"]
    assert [turn["instruction"] for turn in branch] == [WAVE, SLEEP]


def test_cancel_stops_within_a_step_and_the_next_run_is_right(host, name):
    graph = loop(name, [WAVE], quality="reference")

    def sampling(result):
        return any(data["max"] == 50 for data in result.of("progress"))

    stopped = host.run(graph, sampling, lambda: host.post("/interrupt"))
    assert stopped.of("execution_interrupted")
    assert max(data["value"] for data in stopped.of("progress")) < 50
    assert saved(host, name) == []
    host.post("/free", json={"unload_models": True, "free_memory": True})
    clips = [
        host.run(each).story["turns"][0]["clip"]
        for each in (graph, graph | {"story": story(f"{name} 2")})
    ]
    assert host.clip(clips[0]).read_bytes() == host.clip(clips[1]).read_bytes()


def test_a_script_longer_than_one_run_goes_on_by_itself(host, name):
    graph = bare_loop(name, lines(102)) | {"after": node("PreviewAny", source=["close", 0])}
    result = host.run(graph, prompts=2)
    ends = [each for each in result.shown("close", "animegamer_story") if not each["running"]]
    assert [(each["played"], each["left"]) for each in ends] == [(100, 2), (2, 0)]
    (after,) = result.shown("after", "text")
    assert saved(host, name)[101].id in after
    # What the page is sent at each step must not grow with the turns that are over.
    states = [each["nodes"] for each in result.of("progress_state")]
    assert max(len(each) for each in states if "close.turn99.record" in each) < 2 * len(graph)


def test_with_the_others_locked_an_edit_draws_one_clip(host, name):
    host.run(loop(name, script := lines(5)))
    locked = [f"{line} Lock: {t.id}" for line, t in zip(script, saved(host, name), strict=True)]
    edited = loop(name, [*locked[:2], RUN, *locked[3:]])
    assert host.run(edited).runs("decode") == 1
    assert host.run(changed(edited, "open", final="4")).runs("decode") == 1
    assert host.run(edited).runs("decode") == 0
    assert [turn.take.quality for turn in saved(host, name)] == [
        *["draft"] * 3,
        "reference",
        "draft",
    ]


def test_sentences_and_tables_play_like_the_one_line_form(host, name):
    first = host.run(loop(name, [WAVE, RUN])).story["turns"]
    sentences = ["Mira with a red scarf waves in town", "Mira happily runs quickly on the beach"]
    again = host.run(loop(name, sentences)).story
    assert (again["turns"], again["remarks"]) == (
        first,
        ["Line 2: 'happily' was ignored, because this world can't draw it."],
    )
    table = "Who;Action;Place;Artist\nMira with red scarf;waves;Town;Jo\nMira;quickly run;Beach;Jo"
    (host.base / "input/list.csv").write_bytes(table.encode("utf-16"))
    again = host.run(changed(loop(name, []), "script", file="list.csv")).story
    assert (again["turns"], again["remarks"]) == (
        first,
        ["These columns are unknown, so they were kept with each shot as fields: 'Artist'."],
    )


def test_a_prompt_reaches_another_model_word_for_word(host, name):
    prompt = "1. A  cat; seed: 5, (best:1.2)\n# {red|blue} \\o/"
    graph = bare_loop(name, ["shot,character,prompt", f'1,Mira,"{prompt}"'])
    result = host.run(graph | {"look": node("PreviewAny", source=["open", 2])})
    assert result.shown("look", "text") == [prompt]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda g: {k: v for k, v in g.items() if k != "close"}, "to one Loop Close"),
        (lambda g: changed(g, "close", story=["open", 1]), "to the Record Turn"),
        (lambda g: changed(g, "record", story=["story", 0]), "from Loop Open"),
        (lambda g: g | {"again": g["record"]}, "Keep one Record Turn"),
        (lambda g: changed(g, "open", retake="3"), "turns 1 to 1"),
        (lambda g: changed(g, "predict", story=["story", 0]), "Predict Turn would not see"),
        (lambda g: changed(changed(g, "open", retake="1"), "decode", seed=1), "same clip"),
    ],
    ids=[
        "no close",
        "bypassed record",
        "outer story",
        "two records",
        "retake",
        "no memory",
        "no seed",
    ],
)
@pytest.mark.quick
def test_a_miswired_loop_says_how_to_mend_it(host, name, edit, message):
    assert message in host.run(edit(loop(name, [WAVE]))).error
