"""Exports lose nothing, and a .zip is whole whatever else lies in the story's folder."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image

from animegamer_core.script.shot_list import parse_script
from animegamer_core.story.card_edits import add_card_edit, read_card_edits
from animegamer_core.story.inputs import keep_inputs
from animegamer_core.story.picks import parse_picks, picks_of
from animegamer_core.story.story import Story
from animegamer_core.storyboard.export import FORMATS, ExportOptions, export_numbered
from animegamer_core.storyboard.workflow import (
    with_replaced_texts,
    with_rewritten_sheets,
    write_picks,
)
from tests.flat_colours import play
from tests.lines import WAVE
from tests.strays import add_strays, contents

SCRIPT = parse_script("a cat\na dog")


@pytest.fixture
def story(tmp_path):
    return play(tmp_path / "story", SCRIPT)[0]


def names_in(path):
    with ZipFile(path) as archive:
        return sorted(archive.namelist())


def test_stray_files_break_nothing_and_stay(command, story, tmp_path):
    (script := tmp_path / "shots.txt").write_text("a cat\na dog")
    keep_inputs(story.store, {script.name: script}, [script.name])
    command("export", story.folder, "--to", tmp_path / "clean.zip", "--size", "48x32")
    strays = add_strays(story.folder)
    for suffix in FORMATS:
        assert command("export", story.folder, "--to", tmp_path / f"a.{suffix}")["turns"] == 2
    assert names_in(tmp_path / "a.zip") == names_in(tmp_path / "clean.zip")

    by_hand = shutil.make_archive(tmp_path / "by hand", "zip", tmp_path, "story")
    for number, archive in enumerate((tmp_path / "a.zip", by_hand)):
        there = command("unpack", archive, "--story", tmp_path / f"there {number}")["story"]
        assert play(Path(there), SCRIPT)[1] == []

    (story.folder / "story.json").unlink()
    assert Story.open(story.folder, "latest").head == story.head
    assert play(story.folder, SCRIPT, retake="1")[1] == [1]
    assert strays.items() <= contents(story.folder).items()


def test_an_export_of_a_story_of_release_0_1_0_carries_its_picks(command, tmp_path):
    released = Path(__file__).parents[1] / "fixtures/release-0.1.0/panel/story"
    story = Story.open(shutil.copytree(released, tmp_path / "panel"), "latest")
    sheet = command("export", story.folder, "--to", tmp_path / "a.png")["file"]
    nodes = json.loads(Image.open(sheet).text["workflow"])["nodes"]
    (values,) = (node["widgets_values"] for node in nodes if node["type"] == "AnimeGamerStory")
    assert [(pick.take.seed, pick.mismatch) for pick in parse_picks(values[5])] == [
        (turn.take.seed, "settings" if turn.shot.lock else "") for turn in story.turns()
    ]


@pytest.mark.slow
def test_an_edit_reaches_the_named_values_that_newer_pages_load(story):
    def node(kind, **named):
        return {"type": kind, "widgets_values": [*named.values()], "widgets_values_named": named}

    stats = dict.fromkeys(("stamina", "social", "entertainment"), 50)
    nodes = [
        node("AnimeGamerStory", name="mine", **stats, **{"from": "start"}, picks=""),
        node("AnimeGamerSheets", text="", file="sheets.json"),
        node("LoadImage", image="a.png"),
    ]
    workflow = with_replaced_texts({"nodes": nodes}, {"a.png": "a 2.png"})
    workflow = with_rewritten_sheets(workflow, lambda _text, _file: "{}")
    write_picks(workflow, "mine", picks_of(story.turns(), story.store))
    for before, after in zip(nodes, workflow["nodes"], strict=True):
        assert [*after["widgets_values_named"].values()] == after["widgets_values"]
        assert after["widgets_values"] != before["widgets_values"]


def test_a_zip_from_the_command_line_holds_its_script(command, tmp_path):
    (script := tmp_path / "第1話.csv").write_text(f"instruction\n{WAVE}", "utf-8")
    command("play", script, "--story", tmp_path / "here", "--quality", "draft")
    script.unlink()
    exported = command("export", tmp_path / "here", "--to", tmp_path / "a.zip")
    assert "第1話.csv" in exported["remarks"][0]
    (script,) = command("unpack", exported["file"], "--story", tmp_path / "there")["scripts"]
    played = command("play", script, "--story", tmp_path / "there", "--quality", "draft")
    assert [turn["reused"] for turn in played["turns"]] == [True]


@pytest.mark.parametrize("file", ["../../secret.csv", "run.bat", "C:a.csv"])
def test_a_story_cannot_name_an_input_outside_its_folder(command, story, tmp_path, file):
    (story.folder / "inputs.json").write_text(json.dumps({"files": {"a.csv": file}}))
    assert "can't hold" in command("export", story.folder, "--to", tmp_path / "a.zip")
    archive = shutil.make_archive(tmp_path / "by hand", "zip", story.folder)
    assert "can't hold" in command("unpack", archive, "--story", tmp_path / "there")


def test_a_zip_holds_the_words_that_other_branches_have_yet_to_get(command, story, tmp_path):
    add_card_edit(story.store, story.last_turn().shot, "dialogue", "Woof")
    command("export", story.folder, "--to", tmp_path / "a.zip")
    command("unpack", tmp_path / "a.zip", "--story", tmp_path / "there")
    assert read_card_edits(Story(tmp_path / "there").store) == read_card_edits(story.store)


@pytest.mark.parametrize(("name_count", "size"), [(1001, 1), (999, 11 * 10**6)])
def test_a_small_zip_cannot_fill_the_input_folder(command, story, tmp_path, name_count, size):
    (story.folder / "inputs").mkdir()
    (story.folder / "inputs/a.png").write_bytes(bytes(size))
    names = {f"{number}/a.png": "a.png" for number in range(name_count)}
    (story.folder / "inputs.json").write_text(json.dumps({"files": names}))
    archive = shutil.make_archive(tmp_path / "by hand", "zip", story.folder)
    assert "input files" in command("unpack", archive, "--story", tmp_path / "there")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_command_keeps_the_file_that_it_replaces(command, story, tmp_path, suffix):
    (path := tmp_path / f"out/a.{suffix}").parent.mkdir()
    path.write_bytes(b"my own edit")
    assert isinstance(command("export", story.folder, "--to", path, "--at", "start"), str)
    assert contents(path.parent) == {path: b"my own edit"}

    exported = command("export", story.folder, "--to", path)
    assert (exported["file"], f"a (earlier 1).{suffix}" in exported["remarks"][0]) == (
        str(path),
        True,
    )
    for clip in path.parent.glob("*_media/*"):
        clip.write_bytes(b"graded " + clip.name.encode())
    before = set(contents(path.parent).values())
    command("export", story.folder, "--to", path)
    assert b"my own edit" in before <= set(contents(path.parent).values())


def test_exports_at_the_same_time_get_a_file_each(story):
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(lambda _: export_numbered(story, "gif", ExportOptions())[0], range(4)))
    assert len(paths) == 4
    assert paths == set((story.folder / "exports").iterdir())
