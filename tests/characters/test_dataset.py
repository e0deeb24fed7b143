import csv
from fractions import Fraction
from random import Random
from unittest.mock import Mock

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from animegamer_core import AnimeGamerError
from animegamer_core.footage.label_text import FootageLabel, assign_labels, parse_labels
from animegamer_core.footage.levels import motion_level
from animegamer_core.media.flow import flow_profile
from animegamer_core.media.pictures import enlarge
from animegamer_core.media.video import read_video, write_video
from animegamer_core.starter.clips import draw_clip
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.footage import scene_for
from animegamer_core.starter.judge import judge
from animegamer_core.starter.lora_characters import LORA_COSTUMES, footage_turns
from animegamer_core.starter.stories import StoryBuilder, training_story
from animegamer_core.story.clip_table import read_table

SHOTS = [("run", "town"), ("dance", "beach"), ("fly", "meadow")]


def drawn(turns):
    random = Random(0)
    return [draw_clip(scene_for(labels, random, CAST | LORA_COSTUMES)) for labels in turns]


@pytest.fixture(scope="module")
def three():
    builder = StoryBuilder(Random(3))
    return drawn([builder.add_turn("Pip", *shot, ["", ""]) for shot in SHOTS])


def film(path, clips, fps=8):
    write_video(path, (enlarge(frame, 2) for clip in clips for frame in clip), fps)
    return path


def encode(path, timed, codec="libx264", rotation=0, aspect=None):
    """Writes a video from `timed`, which lists pairs of a time in milliseconds and a picture."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 30, {"crf": "10", "bf": "0"})
        stream.height, stream.width = timed[0][1].shape[:2]
        stream.pix_fmt, stream.codec_context.time_base = "yuv444p", Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        for time, picture in timed:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def seen_in(report, out):
    sightings = (judge(read_video(out / c["clip"]), CAST | LORA_COSTUMES) for c in report["clips"])
    return [
        (each.action, each.background.split()[-1:][0] if each.background else "")
        for each in sightings
    ]


@pytest.fixture
def make(command, tmp_path):
    return lambda footage, *options: command(
        "dataset", footage, "--out", tmp_path / "数据 set", *options
    )


@pytest.mark.slow
def test_cuts_are_found_to_the_frame_and_levels_without_labels(make, tmp_path):
    random = Random(5)
    turns = [labels for _ in range(6) for labels in training_story(random, list(LORA_COSTUMES))]
    # Scenes of uneven length, so that cutting every nine frames would fail.
    clips = [clip[[*range(9), *[8] * (number % 4)]] for number, clip in enumerate(drawn(turns))]
    report = make(film(tmp_path / "joined.mp4", clips))
    starts = np.cumsum([0, *map(len, clips)])[:-1] / 8
    assert report["cuts"]["joined.mp4"] == pytest.approx(starts[1:], abs=1 / 8)
    assert [clip["start"] for clip in report["clips"]] == pytest.approx(starts, abs=1 / 8)
    assert (
        np.mean([c["motion"] == t.motion for c, t in zip(report["clips"], turns, strict=True)])
        >= 0.8
    )
    assert {clip["instruction"] for clip in report["clips"]} == {""}
    assert Image.open(report["sheet"]).width > 1000


def test_a_known_action_gives_its_level(starter):
    turns = footage_turns("Hazel", 1) + footage_turns("Pip", 1)
    actions = (starter.spec.action_text(labels.instruction.motion) for labels in turns)
    levels = [
        motion_level(flow_profile(clip), starter.spec, action)
        for clip, action in zip(drawn(turns), actions, strict=True)
    ]
    assert np.mean([level == t.motion for level, t in zip(levels, turns, strict=True)]) >= 0.8


def test_a_released_world_takes_levels_from_its_flow_table(tiny_world):
    noise = np.random.default_rng(0).integers(0, 256, (60, 90, 3), np.uint8)
    scenery = np.asarray(Image.fromarray(noise).resize((720, 480), Image.Resampling.BICUBIC))
    for speed, level in ((0, 1), (3, 2), (9, 3), (16, 4), (40, 5)):
        pan = np.stack([np.roll(scenery, speed * frame, 1) for frame in range(3)])
        assert motion_level(flow_profile(pan), tiny_world.spec) == level


def at_24_fps(folder, frames):
    return film(folder / "a.mp4", [frames.repeat(3, 0)], 24)


def variable_rate(folder, frames):
    offsets = [(0,), (0, 20, 45), (0, 90)]
    timed = [(125 * n + at, enlarge(f, 2)) for n, f in enumerate(frames) for at in offsets[n % 3]]
    encode(folder / "a.mkv", timed)
    return folder / "a.mkv"


def rotated(folder, frames):
    timed = [(125 * n, np.rot90(enlarge(f, 2), -1)) for n, f in enumerate(frames)]
    encode(folder / "a.MOV", timed, rotation=90)
    return folder / "a.MOV"


def anamorphic(folder, frames):
    timed = [(125 * n, enlarge(f, 6)[:, ::2]) for n, f in enumerate(frames)]
    encode(folder / "a.mp4", timed, aspect=Fraction(2))
    return folder / "a.mp4"


def odd_sized_webm(folder, frames):
    wide = np.pad(enlarge(frames, 3), ((0, 0), (0, 0), (20, 21), (0, 0)))
    encode(folder / "a.webm", [(125 * n, f) for n, f in enumerate(wide)], "libvpx-vp9")
    return folder / "a.webm"


def gif(folder, frames):
    first, *rest = map(Image.fromarray, frames)
    durations = [120 + 10 * (number % 2) for number in range(len(frames))]
    first.save(folder / "a.gif", save_all=True, append_images=rest, duration=durations)
    return folder / "a.gif"


def numbered_stills(folder, frames):
    (folder / "in/帧").mkdir(parents=True)
    for number, frame in enumerate(frames):
        Image.fromarray(frame).convert("RGBA").save(folder / f"in/帧/frame {number}.png")
    return folder / "in"


@pytest.mark.slow
@pytest.mark.parametrize(
    "save", [at_24_fps, variable_rate, rotated, anamorphic, odd_sized_webm, gif, numbered_stills]
)
def test_any_footage_gives_the_same_clips(make, three, tmp_path, save):
    report = make(save(tmp_path, np.concatenate(three)))
    assert seen_in(report, tmp_path / "数据 set") == SHOTS
    assert [clip["start"] for clip in report["clips"]] == pytest.approx([0, 1.125, 2.25], abs=0.02)


def test_useless_clips_are_dropped_and_broken_files_are_named(make, three, tmp_path):
    run, dance, fly = three
    folder = tmp_path / "footage"
    whole = film(folder / "a.mp4", [run, 0 * run, dance[[0] * 9], fly[:3], run, dance])
    (folder / "cut.mp4").write_bytes(whole.read_bytes()[:2000])
    (folder / "empty.png").touch()
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    report = make(folder)
    assert seen_in(report, tmp_path / "数据 set") == SHOTS[:2]
    assert [each["reason"] for each in report["dropped"]] == [
        "short",
        "black",
        "still",
        "duplicate",
    ]
    assert sorted(remark.split()[0] for remark in report["remarks"]) == [
        "cut.mp4",
        "empty.png",
        "list.mp4",
    ]


def test_captioned_pictures_are_still_clips(make, three, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for number, caption in enumerate(["Pip runs in the town", "1girl, solo, smile"]):
        Image.fromarray(three[number][0][:, 30:70]).convert("L").save(folder / f"{number}.jpg")
        (folder / f"{number}.txt").write_text(caption)
    report = make(folder, "--name", "Pip", "--fit", "pad")
    assert [(c["instruction"], c["motion"]) for c in report["clips"]] == [
        ("Character: Pip; Motion: run; Background: day town.", 1),
        ("", 1),
    ]
    assert report["remarks"][0].startswith("A file of labels was not used. 1.txt")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.txt", "Pip runs in the town\r\n\r\nShe dances on the beach\r\nShe flies in the meadow"),
        (
            "a.csv",
            "Start;Caption\n0:02,25;Pip flies over the meadow\n"
            "0;Pip runs in town\n1,1;Pip dances on the beach",
        ),
        (
            "labels.csv",
            "file_name,Character,Action,Place\n"
            + "".join(f"A.mp4,Pip,{a},{p}\n" for a, p in SHOTS),
        ),
    ],
)
def test_labels_come_from_the_users_file(make, three, tmp_path, file, text):
    film(tmp_path / "in/a.mp4", three)
    (tmp_path / "in" / file).write_text(text, "utf-16")
    make(tmp_path / "in", "--name", "Pip")
    rows = read_table(tmp_path / "数据 set/clips.csv")
    assert [str(row.labels.instruction) for row in rows] == [
        f"Character: Pip; Motion: {action}; Background: day {place}." for action, place in SHOTS
    ]
    assert not any(row.has_changes for row in rows)


def test_a_level_and_changes_that_are_given_stand(make, three, tmp_path):
    footage = film(tmp_path / "=a.mp4", three)
    (tmp_path / "given.csv").write_text(
        "instruction,motion,stamina\nPip barely runs in town,,-2\n"
        "Pip dances on the beach,2,\n,,\n,5,"
    )
    report = make(footage, "--name", "Pip", "--labels", tmp_path / "given.csv")
    assert [(c["motion"], c["changes"] and c["changes"]["stamina"]) for c in report["clips"]] == [
        (1, -2),
        (2, None),
        (5, None),
    ]
    assert "'=a.mp4" in (tmp_path / "数据 set/clips.csv").read_text("utf-8")


def test_labels_that_do_not_line_up_are_not_guessed_at(make, three, tmp_path):
    (tmp_path / "a.txt").write_text("Mira runs in town\nMira dances")
    report = make(film(tmp_path / "a.mp4", three))
    assert "2 labels for 3 clips" in report["remarks"][0]
    assert not any(clip["instruction"] for clip in report["clips"])


@pytest.mark.slow
def test_a_corrected_table_is_never_replaced(make, three, tmp_path):
    footage, table = film(tmp_path / "a.mp4", three), tmp_path / "数据 set/clips.csv"
    make(footage)
    (tmp_path / "a.txt").write_text("Mira runs in town")
    assert all(clip["instruction"] for clip in make(footage)["clips"])
    table.write_bytes(corrected := table.read_bytes().replace(b"town", b"beach"))
    assert len(make(footage)["clips"]) == 3
    assert "has been edited" in make(film(footage, three[:2]))
    assert table.read_bytes() == corrected
    assert len(list(table.parent.glob("clips/*"))) == 3


def test_mistakes_are_named_and_leave_nothing(make, command, three, tmp_path):
    footage = film(tmp_path / "a.mp4", three)
    (tmp_path / "labels.txt").write_text("Zed runs in the town")
    (tmp_path / "empty").mkdir()
    assert "There is no file" in make(tmp_path / "b.mp4")
    assert "holds no footage" in make(tmp_path / "empty")
    assert "No clip is left to train on. Some of it was dropped as 'black'" in make(
        film(tmp_path / "dark.mp4", [0 * three[0]])
    )
    assert "give their name" in make(footage, "--labels", tmp_path / "labels.txt")
    assert "Can't load" in make(footage, "--labeller", tmp_path / "empty")
    assert "already holds" in command("dataset", footage, "--out", tmp_path)
    assert not (tmp_path / "数据 set").exists()


@pytest.mark.slow
def test_a_vision_model_labels_only_what_has_no_label(make, three, tiny_world, tmp_path):
    model = "--labeller", "HuggingFaceTB/SmolVLM-256M-Instruct", "--name", "Pip"
    (tmp_path / "a.csv").write_text("start,end,instruction\n0,1,Pip runs in the town")
    make(film(tmp_path / "a.mp4", three[:2]), *model)
    with (tmp_path / "数据 set/clips.csv").open(encoding="utf-8-sig") as file:
        own, guessed = csv.DictReader(file)
    assert (own["labels"], guessed["labels"]) == ("user", "model-labelled")
    assert guessed["instruction"].startswith("Character: Pip;")
    assert guessed["instruction"].endswith("beach.")
    assert guessed["stamina"] in ("2", "-2")


CELLS = st.sampled_from(["", "0:01", "1,5", "x", "Mira runs in town", "3", '"', "Pip", "=1", "run"])
TITLES = st.sampled_from(
    ["start", "end", "prompt", "motion", "character", "action", "stamina", "?"]
)


@given(
    st.lists(TITLES, max_size=4),
    st.lists(st.lists(CELLS | st.text(max_size=8), max_size=4), max_size=3),
)
def test_any_labels_are_read_or_refused_in_one_line(starter, header, rows):
    try:
        notes = parse_labels("\n".join(map(",".join, [header, *rows])), starter.lexicon)
    except AnimeGamerError as error:
        notes, message = [], str(error)
        assert "\n" not in message
    assert all(
        note.motion_level in (None, 1, 2, 3, 4, 5) and (note.start or 0) >= 0 for note in notes
    )


def test_a_row_with_no_start_never_shifts_the_others(starter):
    table = "start,instruction\n0,Mira waves in the town\n,\n2,Mira sleeps in the town\n"
    assert [note.start for note in parse_labels(table, starter.lexicon)] == [0, 2]
    with pytest.raises(AnimeGamerError, match="Line 5: This row has no start time"):
        parse_labels(table + ",Mira runs in the town\n", starter.lexicon)


def test_one_labels_night_does_not_last_into_the_next(starter):
    notes = parse_labels(
        "Mira jumps in the town at night\nMira walks on the beach", starter.lexicon
    )
    assert [note.instruction.background for note in notes] == ["night town", "day beach"]


def test_a_label_for_each_clip_on_the_sheet_will_do():
    spans = [Mock(scene=number) for number in range(3)]
    assert assign_labels(
        notes := [FootageLabel(None, 1), FootageLabel(None, 5)], spans, spans[::2]
    ) == [
        notes[0],
        None,
        notes[1],
    ]
