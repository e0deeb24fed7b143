import errno
import itertools
import json
import multiprocessing
import os
import time
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core import AnimeGamerError
from animegamer_core.story.representation import ShotRepresentation
from animegamer_core.story.stats import StatChanges, StatEffect
from animegamer_core.story.store import story_folder
from animegamer_core.story.story import Story

needs_fork = pytest.mark.skipif(os.name == "nt", reason="Windows can't fork")


def play(story, text, take="take"):
    clip = story.folder.parent / f"{os.getpid()}-{take}-{len(text)}.mp4"
    clip.write_text(take)
    shot = ShotRepresentation(torch.full((2, 3), float(len(text))), "space", "world", ("Mira",))
    return story.record(
        text,
        video=clip,
        representation=shot,
        motion=2,
        effect=StatEffect(StatChanges(1), ("Mira",)),
    )


def whole(story):
    """Reads every file of a branch, and gives its instructions."""
    turns = story.turns()
    assert [shot.values[0, 0] for _, shot in story.history(len(turns))] == [
        len(t.instruction) for t in turns
    ]
    assert all(story.store.path(take.file).read_text() for turn in turns for take in turn.takes)
    return [turn.instruction for turn in turns]


@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.sampled_from(["a", "<b> 東京"]), st.sampled_from("xy")),
        min_size=1,
        max_size=8,
    )
)
def test_any_edits_leave_every_branch_whole(tmp_path_factory, edits):
    folder = tmp_path_factory.mktemp("stories") / "物語 1"
    known, takes = [(Story(folder), ())], {}
    for parent, text, take in edits:
        before, path = known[parent % len(known)]
        known.append((play(before, text, take), (*path, text)))
        takes.setdefault(known[-1][1], set()).add(take)
    for story, path in known[1:]:
        assert whole(story) == list(path)
        assert len(story.last_turn().takes) == len(takes[path])
    leaves = {story.head for story, path in known if not any(other[:-1] == path for other in takes)}
    assert set(story.store.index().heads) == leaves
    assert Story.open(folder, "latest").head == story.head
    (folder / "story.json").unlink()
    assert set(story.store.index().heads) == leaves


@given(st.text(st.sampled_from("./\\: a東\0") | st.characters(), max_size=8))
def test_no_name_leaves_the_stories_folder(tmp_path_factory, name):
    root = tmp_path_factory.getbasetemp().resolve()
    try:
        folder = story_folder(root, name)
    except AnimeGamerError:
        folder = story_folder(root, "my story 第一話")
    assert folder.resolve().parent == root


def test_history_skips_turns_with_no_shot(tmp_path):
    story = play(play(play(Story(tmp_path / "s"), "a"), "b").record("a still"), "c")
    assert [turn.instruction for turn, _ in story.history(2)] == ["b", "c"]
    assert story.turns()[2].stats == story.turns()[1].stats


@pytest.mark.parametrize("failing", range(4))
def test_a_full_disk_loses_nothing(tmp_path, monkeypatch, failing):
    story, writes = play(Story(tmp_path / "s"), "a"), itertools.count()

    def fill_up(descriptor):
        if next(writes) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        with pytest.raises(AnimeGamerError, match="disk is full"):
            play(story, "bb")
    assert whole(Story.open(story.folder, "latest")) == ["a"]
    assert not list(story.folder.rglob("*.part"))
    play(story, "bb")
    assert whole(Story.open(story.folder, "latest")) == ["a", "bb"]


def test_a_file_that_windows_holds_is_waited_for(tmp_path, monkeypatch):
    replace, attempts = os.replace, itertools.count()

    def sometimes(source, target):
        if next(attempts) % 3 < 2:
            raise PermissionError(errno.EACCES, "in use")
        replace(source, target)

    monkeypatch.setattr(os, "replace", sometimes)
    assert whole(play(Story(tmp_path / "s"), "a")) == ["a"]


def play_on(folder, text, count, finished):
    story = Story.open(folder, "latest" if count is None else "start")
    for _ in itertools.islice(itertools.count(), count):
        story = play(story, text)
        finished.value = story.last_turn().number


@pytest.mark.slow
@needs_fork
def test_after_a_kill_at_any_moment_every_finished_turn_is_there(tmp_path):
    fork, random = multiprocessing.get_context("fork"), Random(0)
    finished = fork.RawValue("i", 0)
    for _ in range(30):
        before = finished.value
        player = fork.Process(target=play_on, args=(tmp_path / "s", "a", None, finished))
        player.start()
        while finished.value == before:
            assert player.is_alive()
            time.sleep(0.001)
        time.sleep(random.random() / 50)
        player.kill()
        player.join()
        assert len(whole(Story.open(tmp_path / "s", "latest"))) >= finished.value


@needs_fork
def test_two_writers_lose_no_turn(tmp_path):
    fork = multiprocessing.get_context("fork")
    players = [
        fork.Process(target=play_on, args=(tmp_path / "s", text, 20, fork.RawValue("i", 0)))
        for text in "ab"
    ]
    for step in ("start", "join"):
        for player in players:
            getattr(player, step)()
    heads = Story(tmp_path / "s").store.index().heads
    assert sorted(whole(Story(tmp_path / "s", head)) for head in heads) == [["a"] * 20, ["b"] * 20]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "has format 3"),
        ({"representation": "../../secret.safetensors"}, "representation: String should match"),
        ({"takes": [{"file": "/etc/passwd"}]}, "file: String should match"),
        ({"parent": "001-0000000000000000"}, "doesn't follow"),
        ({"picked": 3}, "picks a take"),
    ],
)
def test_a_turn_from_the_future_or_a_stranger_is_refused(tmp_path, change, message):
    story = play(Story(tmp_path / "s"), "a")
    path = story.store.path(f"{story.head}.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(AnimeGamerError, match=message):
        story.turns()
