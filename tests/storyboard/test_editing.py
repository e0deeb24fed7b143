"""Reads back what an editor is given: timelines with their media, subtitles and stills."""

import re
import sys
import wave
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image

from animegamer_core.errors import AnimeGamerError
from animegamer_core.file_names import is_portable_name
from animegamer_core.media.transcoding import transcode
from animegamer_core.media.video import read_video
from animegamer_core.script.shot import Shot
from animegamer_core.story.film_settings import FilmSettings
from animegamer_core.story.sounds import add_sound
from animegamer_core.storyboard.animatic import AnimaticSettings
from animegamer_core.storyboard.editing.timeline import write_timeline
from animegamer_core.storyboard.export import STILLS, ExportOptions, export, export_numbered
from animegamer_core.storyboard.listed_shots import played_shots
from animegamer_core.storyboard.sequence import ShotSequence
from animegamer_core.storyboard.sound.timing import SpokenLine, Voices
from tests.clip_files import write_clip_with_tone, write_flat_clip
from tests.storyboard.boards import Cancelled, cancel_at, story_of, write_picture

each_format = pytest.mark.parametrize("suffix", ["otio", "xml"])


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    """Red tells them apart. The clips last a second, and green counts their frames."""
    folder = tmp_path_factory.mktemp("takes")

    def clip(red, fps, standard="bt709"):
        colours = [(red, 20 + 200 * n // fps, 90) for n in range(fps)]
        return write_flat_clip(folder / f"{red}.mp4", colours, standard, fps=fps)

    stills = [write_picture(folder / f"{red}.png", (48, 32), (red, 0, 0)) for red in (30, 230)]
    return [stills[0], clip(80, 16), clip(130, 30, "untagged"), clip(180, 8), stills[1]]


@pytest.fixture(scope="module")
def story(tmp_path_factory, takes):
    shots = [
        Shot("a", scene="1", number="1", duration=1.3, notes="<b> & \x07", camera="push in"),
        Shot("held", scene="1", number="2", duration=2.1, dialogue="NAO: Not tonight."),
        Shot("trimmed", scene="第2場", number="a/b:c?", duration=0.55),
        Shot("whole", scene="第2場", number="A\\B*C|"),
        Shot("e", number="CON", duration=0.77),
    ]
    return story_of(tmp_path_factory.mktemp("stories") / "物語 v1.2", shots, takes)


def exported(story, path, fps=24, **options):
    export(story, path, ExportOptions(AnimaticSettings(fps, size=(48, 32)), **options))
    return path


def read_timeline(path):
    return otio.adapters.read_from_string(
        path.read_text("utf-8"), "fcp_xml" if path.suffix == ".xml" else "otio_json"
    )


def media_of(path, clip):
    url = clip.media_reference.target_url
    return Path(url2pathname(urlparse(url).path)) if path.suffix == ".xml" else path.parent / url


def span(item, fps=24):
    times = item.range_in_parent()
    return [
        round(t.value_rescaled_to(fps), 3) for t in (times.start_time, times.end_time_exclusive())
    ]


def shot_starts(track, fps=24):
    return [span(item, fps)[0] for item in track if getattr(item, "markers", None)]


def write_silence(path, seconds):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * round(8000 * seconds)))
    return path


@each_format
@pytest.mark.parametrize("fps", [8, 23.976])
def test_a_timeline_has_the_animatics_cuts_and_the_takes_themselves(
    story, takes, tmp_path, suffix, fps
):
    reds = read_video(exported(story, tmp_path / "a.mp4", fps))[:, 16, 24, 0].astype(int)
    cuts = [0, *(np.flatnonzero(abs(np.diff(reds)) > 25) + 1)]
    timeline = read_timeline(path := exported(story, tmp_path / f"my film #1.{suffix}", fps))
    (track,), rate = timeline.video_tracks(), 8 if fps == 8 else 24000 / 1001
    assert (shot_starts(track, rate), span(track[-1], rate)[1]) == (cuts, len(reds))
    still, played, hold, *others = track
    for clip, take in zip([still, played, *others], takes, strict=True):
        assert media_of(path, clip).read_bytes() == take.read_bytes()
        assert clip.source_range.end_time_exclusive() <= clip.available_range().end_time_exclusive()
    if suffix == "otio":
        assert media_of(path, hold) == media_of(path, played)
        assert [type(each) for each in hold.effects] == [otio.schema.FreezeFrame]
        assert hold.source_range.start_time.to_seconds() == 15 / 16
    else:
        np.testing.assert_array_equal(Image.open(media_of(path, hold)), read_video(takes[1])[-1])


def test_media_are_named_by_shot_and_safe_in_any_editor(story, tmp_path):
    exported(story, tmp_path / "a.otio")
    names = sorted(each.name for each in (tmp_path / "a_media").iterdir())
    labels = ["1-1", "1-2", "CON", "第2場-A_B_C_", "第2場-a_b_c_"]
    assert [name.partition("_take_")[0] for name in names] == labels
    assert all(is_portable_name(name) and re.fullmatch(r"[\w-]+[a-z]\.\w+", name) for name in names)
    assert len({re.sub(r"\d", "", name.casefold()) for name in names}) == len(names)


@each_format
def test_markers_name_the_scenes_and_describe_the_shots(story, tmp_path, suffix):
    timeline = read_timeline(exported(story, tmp_path / f"a.{suffix}"))
    scenes = {each.name: each.marked_range.start_time.value for each in timeline.tracks.markers}
    assert scenes == {"Scene 1": 0, "第2場": 82, "No scene": 119}
    (marker,) = timeline.video_tracks()[0][0].markers
    comment = marker.comment or marker.metadata["fcp_xml"]["comment"]
    assert (marker.name, "Camera: push in\nNotes: <b> &" in comment) == ("Shot 1-1", True)
    if suffix == "xml":
        picture = ElementTree.parse(tmp_path / "a.xml").find(".//format/samplecharacteristics")
        assert [picture.findtext(side) for side in ("width", "height")] == ["48", "32"]


@each_format
def test_transitions_move_no_cut(takes, tmp_path, suffix):
    cells = ["fade in", "dissolve", "fade out", "fade in", "dissolve", "dissolve", "fade out"]
    shots = [Shot(f"shot {n}", transition=cell, duration=3) for n, cell in enumerate(cells)]
    story = story_of(tmp_path / "s", shots, [*takes[:2], *takes[3:], None, takes[0], takes[4]])
    (track,) = read_timeline(exported(story, tmp_path / f"a.{suffix}")).video_tracks()
    assert (shot_starts(track), track.duration().value) == (list(range(0, 504, 72)), 504)
    transitions = [span(each) for each in track if isinstance(each, otio.schema.Transition)]
    assert transitions == [
        [0, 24],
        [60, 84],
        [192, 216],
        [216, 240],
        [276, 300],
        [348, 372],
        [480, 504],
    ]
    if suffix == "otio":
        assert not any(
            a.schema_name() == b.schema_name() == "Transition" for a, b in pairwise(track)
        )


@each_format
def test_each_sound_has_a_track_and_overlapping_speech_another(takes, tmp_path, suffix):
    transcode(write_clip_with_tone(tmp_path / "tone.mkv"), tone := tmp_path / "tone.mp4")
    shots = [
        Shot("a", duration=3),
        Shot("b", duration=1, dialogue="NAO: A long speech."),
        Shot("c", duration=1, dialogue="BOLT: No."),
        Shot("d", duration=3),
    ]
    story = story_of(tmp_path / "s", shots, [tone, *[takes[0]] * 3])
    sound, music = write_silence(tmp_path / "s.wav", 1.5), write_silence(tmp_path / "m.wav", 9)
    add_sound(story.store, played_shots(story)[3].key, sound, "door.wav")
    speech = write_silence(tmp_path / "speech.wav", 2.51)
    lines = {each: SpokenLine(each, speech, 2.51) for shot in shots for each in shot.speeches}
    sequence, path = ShotSequence(story, voices=Voices(lines)), tmp_path / f"a.{suffix}"
    write_timeline(sequence, path, FilmSettings(48, 32), music, lambda *_: None)

    timeline = read_timeline(path)
    tracks = {track.name: track.find_clips() for track in timeline.audio_tracks()}
    sources = {
        "Takes": tone,
        "Shot sound": sound,
        "Speech": speech,
        "Speech 2": speech,
        "Music": music,
    }
    assert list(tracks) == list(sources)
    for name, (clip,) in tracks.items():
        assert media_of(path, clip).read_bytes() == sources[name].read_bytes()
    take, door, first, second, score = (span(clip) for (clip,) in tracks.values())
    assert (take, door, score) == ([0, 48], [120, 156], [0, 192])
    assert 72 <= first[0] < 96 <= second[0] < 120
    assert first[1] - first[0] == second[1] - second[0] == 61
    assert len(list((tmp_path / "a_media").glob("*.mp4"))) == 1


def test_subtitles_are_timed_within_their_shots_two_lines_at_a_time(takes, tmp_path):
    speech = "The lamp has burned every night for a hundred years, and I will not let it go out."
    shots = [
        Shot("a", duration=61),
        Shot("b", duration=8, dialogue=f"NAO: {speech} Not <i>tonight</i>."),
        Shot("c", duration=3, dialogue="ボルト：ちょっと待って、最後の芯はここにあるんだ。"),
    ]
    path = exported(story_of(tmp_path / "s", shots, takes), tmp_path / "a.srt")
    blocks = [block.splitlines() for block in path.read_text("utf-8").split("\n\n") if block]
    assert [block[0] for block in blocks] == ["1", "2", "3"]
    times = [time for block in blocks for time in block[1].split(" --> ")]
    assert (times[0], times[4], sorted(times)) == ("00:01:01,000", "00:01:09,000", times)
    assert times[-1] <= "00:01:12,000"
    assert all(len(block) <= 4 and max(map(len, block[2:])) <= 42 for block in blocks)
    words = " ".join(blocks[0][2:] + blocks[1][2:])
    assert ("<i>" in words, words.replace("\u2060", "")) == (False, f"{speech} Not <i>tonight</i>.")
    assert blocks[2][2:] == ["ちょっと待って、最後の芯はここに", "あるんだ。"]


def test_stills_are_numbered_and_replace_nothing(command, story, takes, tmp_path):
    folder = Path(command("export", story.folder, "--to", tmp_path / "board")["file"])
    stills = sorted(folder.iterdir())
    assert [each.name for each in stills[:2] + stills[4:]] == [
        "001_1-1.png",
        "002_1-2.png",
        "005_CON.png",
    ]
    assert stills[0].read_bytes() == takes[0].read_bytes()
    np.testing.assert_array_equal(Image.open(stills[1]), read_video(takes[1])[0])
    stills[0].write_bytes(b"retouched")
    assert command("export", story.folder, "--to", folder)["file"] == str(folder / "stills")
    assert "is a file" in command("export", story.folder, "--to", write_silence(tmp_path / "x", 1))
    assert (stills[0].read_bytes(), len(list(folder.glob("stills/*")))) == (b"retouched", 5)
    numbered = [export_numbered(story, STILLS, ExportOptions())[0] for _ in range(2)]
    assert [each.name for each in numbered] == ["物語 v1.2 001 stills", "物語 v1.2 002 stills"]


@pytest.mark.parametrize("kind", ["otio", "xml", "srt", STILLS])
def test_a_cancelled_or_failed_export_leaves_nothing(takes, tmp_path, kind):
    story = story_of(tmp_path / "s", [Shot(name) for name in "abcde"], takes)
    path = tmp_path / "new" / ("a" if kind == STILLS else f"a.{kind}")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(Cancelled):
        export(story, path, ExportOptions(), cancel_at("Writing", 3))
    with pytest.raises(Cancelled):
        export_numbered(story, kind, ExportOptions(), cancel_at("Writing", 3))
    story.store.path(story.last_turn().take.file).write_bytes(b"damaged")
    with pytest.raises(AnimeGamerError, match="Can't read the take"):
        export(story, path, ExportOptions())
    assert set(tmp_path.rglob("*")) == before


def test_what_a_timeline_cannot_do_is_named(story, tmp_path, monkeypatch):
    with pytest.raises(AnimeGamerError, match=r"can't hold a frame rate of 12\.5"):
        exported(story, tmp_path / "a.xml", 12.5)
    with pytest.raises(AnimeGamerError, match=r"Can't read test_editing\.py"):
        exported(story, tmp_path / "a.otio", audio=Path(__file__))
    monkeypatch.setitem(sys.modules, "otio_fcp_adapter", None)
    with pytest.raises(AnimeGamerError, match="pip install otio-fcp-adapter"):
        exported(story, tmp_path / "a.xml")
    assert not list(tmp_path.iterdir())
