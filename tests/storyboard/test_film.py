"""A story's frame size, rate and music, its captions, and cancelling an export."""

import wave
from itertools import count
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from animegamer_core.cli import export as export_command
from animegamer_core.cli.main import main
from animegamer_core.media.video import read_video, write_video
from animegamer_core.storyboard.animatic import AnimaticSettings
from animegamer_core.storyboard.export import FORMATS, ExportOptions, export, export_numbered
from animegamer_core.storyboard.overlays import shot_captions
from animegamer_core.storyboard.sequence import ShotSequence
from animegamer_core.storyboard.text_fitting import TextFitter, font
from tests.films import board, flat

CASES = Path(__file__).parents[1] / "cases"
BRIEF = {"duration": 0.25}


def size_and_rate(path):
    with av.open(path) as container:
        stream = container.streams.video[0]
        return stream.width, stream.height, stream.average_rate


@pytest.mark.slow
def test_the_shot_list_with_layouts_is_a_film_of_51_and_a_half_seconds(command, tmp_path):
    command("play", CASES / "shots.csv", "--layouts", "--story", tmp_path / "s")
    command("export", tmp_path / "s", "--to", path := tmp_path / "a.mp4", "--size", "96x54")
    frames = read_video(path)
    assert (len(frames), size_and_rate(path)) == (51.5 * 24, (96, 54, 24))
    assert frames[[0, -1]].max() < 4 < 60 < frames[[24, -25]].max((1, 2, 3)).min()


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([(512, 512), (1280, 720), (1280, 720)], (1280, 720)),
        ([(831, 1216)], (832, 1216)),
        ([(192, 128)], (768, 512)),
    ],
)
def test_the_first_film_has_the_commonest_size_of_its_takes(tmp_path, sizes, expected):
    story = board(tmp_path / "s", [(flat("red", size), {"duration": 0.04}) for size in sizes])
    export(story, tmp_path / "a.mp4", ExportOptions())
    assert size_and_rate(tmp_path / "a.mp4") == (*expected, 24)


def test_pixel_art_is_enlarged_with_hard_edges(tmp_path):
    art = np.random.default_rng(0).integers(0, 2, (128, 192), np.uint8) * 255
    story = board(tmp_path / "s", [(Image.fromarray(art), {"duration": 0.04})])
    export(story, tmp_path / "a.gif", ExportOptions())
    shown = np.asarray(Image.open(tmp_path / "a.gif").convert("L"))
    np.testing.assert_array_equal(shown, art.repeat(4, 0).repeat(4, 1))


def test_the_size_and_rate_change_only_when_asked(command, tmp_path):
    def exported(*options, folder=tmp_path / "s"):
        command("export", folder, "--to", tmp_path / "a.mp4", *options)
        return size_and_rate(tmp_path / "a.mp4")

    board(tmp_path / "s", [(flat("red", (320, 256)), BRIEF)])
    assert exported() == (320, 256, 24)
    write_video(clip := tmp_path / "clip.mp4", [np.asarray(flat("blue", (256, 400)))] * 2, 8)
    board(tmp_path / "s", [(clip, BRIEF | {"instruction": f"new {n}"}) for n in range(2)])
    assert exported() == (320, 256, 24)
    assert exported("--size", "160x90", "--fps", 12) == (160, 90, 12)
    assert exported("--aspect", "1:1") == (160, 160, 12)
    command("export", tmp_path / "s", "--to", tmp_path / "a.zip", "--fps", 8)
    command("unpack", tmp_path / "a.zip", "--story", tmp_path / "there")
    assert exported(folder=tmp_path / "there") == (160, 90, 8)
    assert exported("--size", "auto") == (256, 400, 8)


def test_the_music_stays_with_the_story_until_it_is_removed(command, tmp_path):
    def has_sound(folder, *options):
        command(
            "export", tmp_path / folder, "--to", tmp_path / "a.mp4", "--size", "32x32", *options
        )
        with av.open(tmp_path / "a.mp4") as container:
            return bool(container.streams.audio)

    with wave.open(str(music := tmp_path / "テーマ.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(range(250)) * 20)
    board(tmp_path / "s", [(flat("red"), BRIEF)])
    assert [has_sound("s", "--audio", music), has_sound("s")] == [True, False]
    assert has_sound("s", "--music", music)
    music.unlink()
    command("export", tmp_path / "s", "--to", tmp_path / "a.zip")
    command("unpack", tmp_path / "a.zip", "--story", tmp_path / "there")
    assert has_sound("there")
    (tmp_path / "there/inputs" / music.name).unlink()
    assert "is missing" in command("export", tmp_path / "there", "--to", tmp_path / "b.mp4")
    assert (
        "is missing"
        in command("export", tmp_path / "there", "--to", tmp_path / "b.zip")["remarks"][0]
    )
    assert [has_sound("there", "--no-music"), has_sound("there")] == [False, False]


def test_a_bad_setting_is_named_and_not_remembered(command, tmp_path):
    story = board(tmp_path / "s", [(flat("red"), BRIEF)])
    (tmp_path / "notes.wav").write_text("no sound")
    for options, message in [
        (("--size", "big"), "Give a width and a height"),
        (("--size", "641x360"), "Use even numbers"),
        (("--size", "99998x360"), "from 16 to 8192"),
        (("--fps", "nan"), "Use 1 to 120"),
        (("--fps", 12, "--music", tmp_path / "notes.wav"), "Use a sound file"),
    ]:
        assert message in command("export", story.folder, "--to", tmp_path / "a.mp4", *options)
    assert not (story.folder / "film.json").exists()
    (story.folder / "film.json").write_text('{"music": "../../secret.wav"}')
    assert "film.json is not valid" in command("export", story.folder, "--to", tmp_path / "a.mp4")


@pytest.mark.parametrize("size", [(1280, 720), (360, 640)])
@pytest.mark.parametrize("frame_count", [1, 240])
@pytest.mark.parametrize(
    "dialogue", ["NAO: Wait for me. " * 60, "海へ行こう！" * 40, "A: Hi.\n" * 12]
)
def test_captions_show_every_word_inside_the_frame(tmp_path, size, frame_count, dialogue):
    cells = {"instruction": "Character: Nao; Motion: run; Background: pier.", "dialogue": dialogue}
    story = board(tmp_path / "s", [(flat("red", (8, 8)), cells | {"action": "She runs."})])
    (entry,) = ShotSequence(story)
    action, speech = shot_captions(entry, "all", size, frame_count / 24, TextFitter())
    assert action.pages == [["1  She runs."]]
    pages = {id(page := speech.page_at(n, frame_count)): page for n in range(frame_count)}.values()
    lines = [line for page in pages for line in page]
    assert "".join("".join(lines).split()) == "".join(dialogue.split())
    assert max(map(font(speech.font_size).getlength, lines)) <= size[0]
    assert max(map(len, pages)) * speech.font_size * 1.45 < size[1] * 0.6
    assert speech.font_size >= 10


def test_long_dialogue_turns_its_pages_in_the_film(tmp_path):
    dialogue = "\n".join(["i"] * 4 + ["W" * 20] * 4)
    story = board(tmp_path / "s", [(flat("black"), {"duration": 4, "dialogue": dialogue})])
    export(story, tmp_path / "a.mp4", ExportOptions(AnimaticSettings(1, captions="dialogue")))
    widths = (read_video(tmp_path / "a.mp4").max((1, 3)) > 100).sum(1)
    assert widths[:2].max() < 10 < 100 < widths[2:].min()


class Cancelled(Exception):
    pass


@pytest.mark.parametrize("file_format", [*FORMATS, "stills"])
def test_an_export_cancelled_at_any_step_leaves_nothing(tmp_path, file_format):
    write_video(clip := tmp_path / "clip.mp4", [np.asarray(flat("blue", (32, 32)))] * 2, 8)
    shots = [(flat("red", (32, 32)), BRIEF), (clip, BRIEF | {"transition": "dissolve"})]
    story = board(tmp_path / "s", shots)
    options = ExportOptions(AnimaticSettings(8, size=(32, 32)))
    files_before = set(tmp_path.rglob("*"))
    for last_step in count():
        steps = count()

        def cancel(activity, done, total, steps=steps, last_step=last_step):
            if next(steps) == last_step:
                raise Cancelled

        try:
            export_numbered(story, file_format, options, cancel)
        except Cancelled:
            assert set(tmp_path.rglob("*")) == files_before
        else:
            break
    assert last_step >= 2


def test_ctrl_c_leaves_the_earlier_file_in_its_place(tmp_path, monkeypatch, capsys):
    class InterruptedBars(export_command.ProgressBars):
        def __call__(self, activity, done, total):
            super().__call__(activity, done, total)
            if done == 30:
                raise KeyboardInterrupt

    monkeypatch.setattr(export_command, "ProgressBars", InterruptedBars)
    story = board(tmp_path / "s", [(flat("red"), {"duration": 2})])
    (path := tmp_path / "a.mp4").write_text("the earlier film")
    files_before = set(tmp_path.rglob("*"))
    for target in (path, tmp_path / "new/folder/a.mp4"):
        assert main(["export", str(story.folder), "--to", str(target)]) == 130
        assert "/48" in capsys.readouterr().err
    assert (path.read_text(), set(tmp_path.rglob("*"))) == ("the earlier film", files_before)
