import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from animegamer_core.cli.main import main
from animegamer_core.media.pictures import enlarge, resize
from animegamer_core.media.video import read_video
from tests.lines import RUN, SLEEP, WAVE


@pytest.fixture
def play(command, tmp_path):
    def run(lines, *options, story="物語 1"):
        (tmp_path / "script.txt").write_text("\n".join(lines), "utf-8")
        result = command(
            "play",
            tmp_path / "script.txt",
            "--story",
            tmp_path / story,
            "--quality",
            "draft",
            *options,
        )
        return result if isinstance(result, str) else result["turns"]

    return run


def reused(turns):
    return [turn["reused"] for turn in turns]


def clips(turns):
    return [Path(turn["video"]).read_bytes() for turn in turns]


def test_with_no_script_the_bundled_one_is_played_large_and_crisp(
    command, starter, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    turns = command("play")["turns"]
    assert [turn["instruction"] for turn in turns] == list(starter.spec.examples)
    assert turns[0]["motion"] == 3
    assert turns[0]["changes"] == {"stamina": 0, "social": 2, "entertainment": 0}
    assert turns[0]["stats"] == {"stamina": 50, "social": 60, "entertainment": 50}
    frame = read_video(Path(turns[0]["video"]))[4]
    assert frame.shape == (512, 768, 3)
    assert np.abs(frame.astype(int) - enlarge(resize(frame, 64, 96), 8)).mean() < 1.5


def test_a_reused_run_equals_a_cold_one(play):
    first = play([WAVE, RUN, RUN])
    edited = play([WAVE, SLEEP, RUN])
    assert reused(edited) == [True, False, False]
    # The last shot wasn't touched, so it keeps the seed that it had as the second of its kind.
    cold = play([WAVE, SLEEP, f"{RUN} Seed: {first[2]['seed']}"], story="cold")
    assert clips(edited) == clips(cold)
    assert reused(play([WAVE, RUN, RUN])) == [True] * 3


@pytest.mark.parametrize(
    ("option", "kept"),
    [(("--seed", 1), False), (("--history", 0), True), (("--quality", "balanced"), False)],
)
def test_a_setting_that_matters_plays_again(play, option, kept):
    play([WAVE, RUN])
    assert reused(play([WAVE, RUN], *option)) == [kept, False]  # the first turn has no history


def test_a_retake_survives_a_change_of_quality(play):
    first = play([WAVE, RUN])
    retaken = play([WAVE, RUN], "--retake", "1")
    assert reused(retaken) == [False, True]
    final = play([WAVE, RUN], "--quality", "balanced")
    assert first[0]["seed"] != retaken[0]["seed"] == final[0]["seed"]
    assert [turn["id"] for turn in final] == [turn["id"] for turn in first]


@pytest.mark.slow
def test_going_on_from_latest_finishes_a_cut_script_before_it_repeats_it(play):
    play([RUN])
    play([WAVE, RUN], "--from", "latest")  # as if the third line had been cancelled
    finished = play([WAVE, RUN, SLEEP], "--from", "latest")
    assert reused(finished) == [True, True, False]
    retaken = play([WAVE, RUN, SLEEP], "--from", "latest", "--retake", "3")
    assert [turn["id"][:3] for turn in retaken if not turn["reused"]] == ["003"]
    assert play([WAVE, RUN, SLEEP], "--from", "latest")[0]["id"].startswith("005")


@pytest.mark.parametrize("suffix", ["mp4", "safetensors", "json"])
def test_a_deleted_file_is_made_again(play, tmp_path, suffix):
    before = clips(play([WAVE, RUN]))
    next(tmp_path.glob(f"*/turns/001*.{suffix}")).unlink()
    after = play([WAVE, RUN])
    assert reused(after) == [False, True]
    assert clips(after) == before


def test_a_take_that_is_cut_short_is_drawn_again_with_a_remark(play, command, tmp_path):
    (video,) = (Path(turn["video"]) for turn in play([WAVE]))
    whole = video.read_bytes()
    video.write_bytes(whole[:-500])
    again = command(
        "play", tmp_path / "script.txt", "--story", video.parents[1], "--quality", "draft"
    )
    assert (reused(again["turns"]), video.read_bytes()) == ([False], whole)
    assert "missing or damaged" in again["remarks"][0]


def test_check_gives_each_shot_as_a_record(command):
    cases = Path(__file__).parent / "cases"
    shots = command("check", cases / "shots.xlsx", "--no-world")["shots"]
    assert shots == command("check", cases / "shots.csv", "--no-world")["shots"]
    assert len({shot["id"] for shot in shots}) == 20
    assert shots[11] | {"id": ""} == {
        **{"id": "", "scene": "3", "number": "2", "cast": ["Bolt"], "outfits": {}},
        **{"action": "Bolt's wheel jams in the mud.", "location": "Cliff path", "time": "night"},
        **{
            "size": "medium",
            "angle": "dutch",
            "camera": "handheld",
            "transition": "cut",
        },
        "dialogue": [{"speaker": "Bolt", "text": "Go on without me.", "off_screen": False}],
        **{"duration": 2.5, "notes": "", "seed": None, "fields": {}},
    }
    assert (shots[10]["cast"], shots[10]["outfits"]) == (["Nao", "Bolt"], {"Nao": "raincoat"})


@pytest.mark.slow
def test_the_options_of_a_released_world(play, tiny_world):
    options = [(), ("--reading", "query"), ("--flow-table", "demo app")]
    turns = [play([RUN], "--world", tiny_world.folder, *option)[0] for option in options]
    assert len({turn["id"] for turn in turns}) == 3
    assert clips(turns[:1]) != clips(turns[1:2])


def test_check_shows_lines_as_they_will_be_played(command, tmp_path):
    (tmp_path / "s.txt").write_text(
        "1. background: BEACH; character: mira; motion: run quickly; Seed: 4"
    )
    checked = command("check", tmp_path / "s.txt")
    assert (checked["instructions"], checked["seeds"]) == ([RUN], [4])


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (
            [WAVE, RUN.replace("Mira", "Bob")],
            (),
            "Line 2: This world doesn't know the character 'Bob'. It knows: Mira",
        ),
        ([RUN.replace("run", "talk")], (), "takes 2 characters"),
        ([], (), "script is empty"),
        ([WAVE], ("--history", "5"), "whole number from 0 to 4"),
        ([WAVE], ("--world", "nowhere"), "is not a world"),
        ([WAVE], ("--device", "abacus"), "Try --device cpu"),
        ([WAVE], ("--from", "7"), "has no turn '7'"),
    ],
)
def test_a_mistake_is_one_line_and_nothing_is_drawn(play, tmp_path, lines, options, message):
    assert message in play(lines, *options)
    assert not list(tmp_path.rglob("*.mp4"))


def test_doctor_tells_a_sound_installation_from_a_broken_one(command, capsys, tmp_path):
    assert command("doctor")["ok"]
    assert main(["doctor", "--world", str(tmp_path)]) == 1
    assert "FAIL world" in capsys.readouterr().out


@pytest.mark.parametrize(
    "name", ["play", "check", "export", "unpack", "import", "train world", "evaluate", "doctor"]
)
def test_help_needs_no_torch(name, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError")
    path = os.pathsep.join([str(tmp_path), str(Path(__file__).parents[1])])
    arguments = [sys.executable, "-m", "animegamer_core", *name.split(), "--help"]
    assert "--json" in subprocess.check_output(
        arguments, env={**os.environ, "PYTHONPATH": path}, text=True
    )
