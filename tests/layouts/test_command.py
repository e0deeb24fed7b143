"""`animegamer play --layouts`."""

from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image

from animegamer_core.media.takes import probe_take
from animegamer_core.story.story import Story
from animegamer_core.storyboard.branches import list_branches
from tests.layouts.art import BLUE, RED, SHOT_LIST, YELLOW, person, where, write_sheets


@pytest.fixture
def play(command, tmp_path):
    sheets = write_sheets(tmp_path / "美術")

    def run(shot_list=SHOT_LIST, options=("--sheets", sheets)):
        (tmp_path / "shots.csv").write_text(shot_list, "utf-8")
        story = tmp_path / "story"
        return command("play", tmp_path / "shots.csv", "--story", story, "--layouts", *options)

    return run


def drawn(result):
    return [number for number, turn in enumerate(result["turns"], 1) if not turn["reused"]]


def with_edits(edits):
    return SHOT_LIST.replace("Description", "Description,Layout edits").replace(
        "meet.", f"meet.,{edits}"
    )


def test_a_list_becomes_a_board_and_an_animatic(play, command, tmp_path):
    result = play()
    stills = [Image.open(turn["still"]) for turn in result["turns"]]
    assert [still.size for still in stills] == [(1280, 720)] * 4
    assert [where(still, RED).any() for still in stills] == [False, True, False, False]
    assert where(stills[3], YELLOW).any()
    turns = Story.open(Path(result["story"]), "latest").turns()
    assert [turn.take.stage for turn in turns] == ["layout"] * 4
    assert drawn(play()) == []

    play(SHOT_LIST.replace("Description", "Description,Duration").replace(".\n", ".,0.25\n"))
    for suffix in ("png", "mp4", "zip"):
        command("export", result["story"], "--to", tmp_path / f"film.{suffix}")
    assert probe_take(tmp_path / "film.mp4").seconds == pytest.approx(1, abs=0.1)
    with ZipFile(tmp_path / "film.zip") as archive:
        assert {"sheets.json", "coat.png"} <= {Path(name).name for name in archive.namelist()}


def test_only_the_shots_that_would_look_different_are_drawn_again(play, tmp_path):
    play()
    person(BLUE).save(tmp_path / "美術/bolt.png")
    assert drawn(play()) == [2, 3]
    assert drawn(play(SHOT_LIST.replace("1,4,MS", "1,3a,CU,Nao,Dock,Day,She nods.\n1,4,MS"))) == [4]
    assert drawn(play(SHOT_LIST.replace("Bolt frowns", "Bolt smiles"))) == []
    assert drawn(play(SHOT_LIST.replace("Nao & Bolt", "Bolt & Nao"))) == [2, 3, 4]
    Path(play()["turns"][0]["still"]).unlink()
    assert drawn(play()) == [1]


def test_moving_a_figure_draws_one_shot_and_lists_no_new_branch(play):
    play()
    assert drawn(play(with_edits("Nao: left 9%"))) == [2]
    story = Story.open(Path(play(with_edits("Bolt: flipped"))["story"]), "latest")
    assert [branch.head for branch in list_branches(story.store, story.head)] == [story.head]
    assert play(with_edits("Nao: aside")).startswith(
        "Line 3: This shot's layout edits can't be read at 'Nao: aside'"
    )


def test_it_needs_no_sheets_and_refuses_what_it_would_ignore(play, command, tmp_path):
    assert drawn(play(options=())) == [1, 2, 3, 4]
    refusal = play(options=("--quality", "draft", "--autoplay", "2"))
    assert "--quality, --autoplay would have no effect" in refusal
    assert "needs a shot list" in command("play", "--layouts", "--story", tmp_path / "other")
    assert "Add --layouts" in command("play", "--sheets", tmp_path / "美術/sheets.json")
