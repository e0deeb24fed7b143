import csv
import json
import wave
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence
from pypdf import PdfReader

from animegamer_core.media.gif import write_gif
from animegamer_core.media.video import read_video
from animegamer_core.script.revision import revised_script
from animegamer_core.script.shot import Shot
from animegamer_core.script.shot_list import read_list
from animegamer_core.script.shot_matching import ShotMatching
from animegamer_core.script.vocabulary import Lexicon
from animegamer_core.story.story import Story
from animegamer_core.storyboard import archive
from animegamer_core.storyboard.sequence import ShotSequence
from tests.flat_colours import colour, play
from tests.lines import RUN, WAVE

WORKFLOW = {"nodes": [{"type": "AnimeGamerStory", "title": "物語"}]}
AWKWARD = r"{nb} {0} \textbf{x} C:\new **bold** <b> (a) %s"
SCRIPT = [
    Shot(WAVE, duration=0.5, dialogue="待って！海へ行こう\n等等我，我们去海边"),
    Shot(RUN, dialogue="=SUM(A1)", notes=AWKWARD, fields={"clip": "-35mm"}),
    Shot("@a cat,  (best:1.2)", duration=2.25, notes="'=x"),
]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Its second turn has another take picked, and another branch is not on show."""
    folder = tmp_path_factory.mktemp("stories") / "物語 #1"
    play(folder, [Shot("another branch")], size=(256, 384))
    play(folder, SCRIPT, size=(256, 384))
    played, _ = play(folder, SCRIPT, retake="2", size=(256, 384))
    played.store.save_workflow(WORKFLOW)
    return played


@pytest.fixture
def export(command, story, tmp_path):
    def run(suffix, *options, folder=story.folder):
        path = tmp_path / f"my film #1.{suffix}"
        run.result = command("export", folder, "--to", path, *options)
        return path

    return run


def expected_colours(story, fps=8):
    """Trimmed, as it is, and held."""
    seeds = [turn.take.seed for turn in story.turns()]
    cuts = zip(seeds, (0.5, 1, 2.25), strict=True)
    return [
        colour(seed, min(n * 8 // fps, 7)) for seed, time in cuts for n in range(round(time * fps))
    ]


def centres(frames):
    return frames[:, frames.shape[1] // 2, frames.shape[2] // 2].astype(int)


@pytest.mark.parametrize("fps", [8, 24])
def test_an_animatic_holds_or_trims_each_picked_take(export, story, fps):
    path = export("mp4", "--fps", fps, "--aspect", "1:1")
    frames = read_video(path)
    assert frames.shape[1:3] == (384, 384)
    np.testing.assert_allclose(centres(frames), expected_colours(story, fps), atol=4)
    assert frames[:, :60].max() < 8
    with av.open(path) as container:
        assert json.loads(container.metadata["workflow"]) == WORKFLOW
        assert container.duration == 3.75e6


def test_a_gif_lasts_as_long_and_shows_the_same(export, story):
    with Image.open(export("gif")) as gif:
        shown = [
            (f.convert("RGB").getpixel((9, 9)), f.info["duration"])
            for f in ImageSequence.Iterator(gif)
        ]
    assert sum(duration for _, duration in shown) == 3750
    np.testing.assert_allclose(
        [c for c, _ in shown], list(dict.fromkeys(expected_colours(story))), atol=8
    )


@pytest.mark.parametrize("fps", [1, 8, 23.976, 60, 120])
@pytest.mark.parametrize("count", [1, 24])
def test_a_gif_loops_and_keeps_its_length_at_any_frame_rate(tmp_path, fps, count):
    frames = [np.full((5, 7, 3), 10 * number, np.uint8) for number in range(count)]
    write_gif(tmp_path / "a.gif", frames, fps)
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.size, gif.info["loop"]) == ((7, 5), 0)
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert min(durations) >= 20
    assert sum(durations) == pytest.approx(1000 * count / fps, abs=15)


def test_each_frame_of_a_gif_keeps_its_own_colours(tmp_path):
    """The frames differ only in their palettes, and the first palette comes back."""
    red, blue = (np.full((8, 8, 3), each, np.uint8) for each in ((201, 7, 33), (9, 77, 250)))
    red[:2], blue[:2] = 255, 0
    write_gif(tmp_path / "a.gif", frames := [red, blue, red, blue], 8)
    with Image.open(tmp_path / "a.gif") as gif:
        shown = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    np.testing.assert_array_equal(shown, frames)


def test_captions_and_stat_bars_are_drawn_only_when_asked_for(export):
    def busy(*options):
        frame = read_video(export("mp4", "--fps", 8, *options))[0]
        return [bool(half.std(axis=(0, 1)).max() > 3) for half in np.split(frame, 2)]

    assert busy() == [False, False]
    assert busy("--captions", "dialogue") == [False, True]
    assert busy("--stat-bars") == [True, False]


@pytest.mark.parametrize(("seconds", "heard"), [(1, 1), (9, 3.75)])
def test_an_audio_track_ends_with_the_film_at_the_latest(export, tmp_path, seconds, heard):
    with wave.open(str(tmp_path / "tone.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((9000 * np.sin(np.arange(8000 * seconds) / 3)).astype(np.int16).tobytes())
    with av.open(export("mp4", "--audio", tmp_path / "tone.wav")) as container:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert len(sound) / 48_000 == pytest.approx(heard, abs=0.05)
    assert sound.std() > 0.1


def test_a_contact_sheet_shows_each_picked_take_and_carries_the_workflow(export, story):
    with Image.open(export("png")) as sheet:
        shown = [sheet.getpixel((200 + 400 * column, 190))[0] for column in range(3)]
        assert json.loads(sheet.info["workflow"]) == WORKFLOW
    np.testing.assert_allclose(shown, [colour(t.take.seed, 0)[0] for t in story.turns()], atol=4)


def test_a_storyboard_keeps_every_word_as_it_was_typed(export):
    (page,) = PdfReader(export("pdf"), strict=True).pages
    text = " ".join(page.extract_text().split())
    for words in (
        WAVE,
        AWKWARD,
        "物語 #1",
        "待って！海へ行こう",
        "等等我，我们去海边",
        "stamina 45",
        "2.25 s",
    ):
        assert words in text
    assert len(page.images) == 3
    assert export.result["remarks"] == []


def test_a_shot_list_holds_no_formula_and_reads_back_as_the_same_story(export, story):
    path = export("csv")
    cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
    assert not [cell for cell in cells if cell[:1] in tuple("=+-@")]
    reading = read_list(path).read(None)
    assert reading.remarks == ()
    assert [(shot.instruction, shot.id, shot.seed, shot.cells) for shot in reading.script] == [
        (shot.instruction, turn.shot.id, turn.seed, shot.cells | {"shot": str(turn.number)})
        for shot, turn in zip(SCRIPT, story.turns(), strict=True)
    ]


@pytest.mark.parametrize("lexicon", [None, Lexicon(())], ids=["no world", "any words"])
@pytest.mark.parametrize("name", ["shots.csv", "last_lantern.fountain", "image_prompts.csv"])
def test_an_exported_list_changes_nothing_when_it_comes_back(export, tmp_path, name, lexicon):
    script = read_list(Path(__file__).parents[1] / "cases" / name).read(lexicon).script
    old = [turn.shot for turn in play(tmp_path / "s", script)[0].turns()]
    reading = read_list(export("csv", folder=tmp_path / "s")).read(lexicon)
    new = revised_script(old, ShotMatching(old, reading.script), reading.given_cells, 0)
    assert [(shot.id, shot.instruction, shot.seed, shot.dialogue) for shot in new] == [
        (shot.id, shot.instruction, None, shot.dialogue) for shot in old
    ]


def test_a_turn_inserted_among_numbered_shots_gets_a_number_of_its_own(export, tmp_path):
    play(
        tmp_path / "s",
        [Shot("a", number="1"), Shot("b"), Shot("c", number="2")],
    )
    script = read_list(export("csv", folder=tmp_path / "s")).read(None).script
    assert [line.number for line in script] == ["1", "1A", "2"]


def test_an_export_labels_a_shot_as_its_card_does(tmp_path):
    numbers = [("1", "1A"), ("2", "1"), ("2", "2"), ("2", "")]
    shots = [
        Shot(f"a {n}", scene=scene, number=number) for n, (scene, number) in enumerate(numbers)
    ]
    story = play(tmp_path / "s", [*shots, Shot("b", scene="2", number="3")])[0]
    assert [entry.label for entry in ShotSequence(story)] == ["1A", "2-1", "2-2", "2-2A", "2-3"]


def test_a_zip_opens_elsewhere_with_every_take(export, command, story, tmp_path):
    command("unpack", export("zip", "--at", 2), "--story", tmp_path / "there")
    there = Story.open(tmp_path / "there", "latest")
    assert (there.turns(), there.store.workflow()) == (story.turns()[:2], WORKFLOW)
    assert len(list(there.folder.rglob("*.mp4"))) == 5
    assert play(there.folder, SCRIPT)[1] == []
    assert "there already" in command("unpack", export("zip"), "--story", there.folder)


@pytest.mark.parametrize(
    ("member", "content", "message"),
    [
        ("../outside.json", b"", "leads out of its folder"),
        ("turns\\..\\..\\outside.json", b"", "leads out of its folder"),
        ("/outside.json", b"", "leads out of its folder"),
        (f"turns/009-{'a' * 16}-big.mp4", bytes(2 * 10**6), "the limit is 1.0 MB"),
        (f"turns/009-{'a' * 16}.json", b"[]", "JSON object"),
    ],
    ids=range(5),
)
def test_a_zip_from_a_stranger_writes_nothing(
    export, command, tmp_path, monkeypatch, member, content, message
):
    monkeypatch.setattr(archive, "MAX_BYTES", 10**6)
    with ZipFile(path := export("zip"), "a", ZIP_DEFLATED) as file:
        file.writestr(member, content)
    assert message in command("unpack", path, "--story", tmp_path / "new")
    assert list(tmp_path.iterdir()) == [path]


def test_a_mistake_is_named_and_leaves_no_file(export, tmp_path):
    (tmp_path / "list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n")
    for arguments, message in [
        (("docx",), "End the name in one of"),
        (("mp4", "--fps", 0), "Use 1 to 120"),
        (("mp4", "--aspect", "wide"), "Choose one of: source, 16:9"),
        (("mp4", "--audio", tmp_path / "list.m3u8"), "Use a sound file"),
    ]:
        assert not export(*arguments).exists()
        assert message in export.result
    export("pdf", folder=tmp_path / "nowhere")
    assert "has no turns" in export.result
