"""Temporary voices: who gets which, what they say, and when."""

import csv
import json
import re
import sys
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

from animegamer_core.cli import voices as cli_voices
from animegamer_core.script.sheets import CharacterSheet, Sheets
from animegamer_core.script.shot import parse_speeches
from animegamer_core.script.spoken_words import spoken_words
from animegamer_core.story.film_settings import FilmSettings, save_film_settings
from animegamer_core.storyboard.sound import synthesis
from animegamer_core.storyboard.sound.casting import Voice, cast_voices
from animegamer_core.storyboard.sound.languages import readable_text
from animegamer_core.storyboard.sound.timing import ShotAudio, SpokenLine
from animegamer_core.weights.piper_voices import CORI, JOHN, LJSPEECH
from tests.sounds import (
    RATE,
    heard_spans,
    level,
    picture_seconds,
    read_sound,
    record_shot,
    write_tone,
)

CASES = Path(__file__).parents[1] / "cases"
LONG_LINE = "The lamp has gone out, and the boats are still at sea."


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "story"


@pytest.fixture
def export(command, folder, tmp_path):
    def run(*options):
        (film := tmp_path / "film.mp4").unlink(missing_ok=True)
        result = command("export", folder, "--to", film, "--size", "16x16", *options)
        run.said = " ".join(result["remarks"]) if film.exists() else result
        return film

    return run


def words_of(text):
    return re.findall(r"[a-z']+", text.casefold())


def pitch(sound):
    """The median of each loud moment's fundamental, in hertz."""
    moments = sound[: len(sound) // 2048 * 2048].reshape(-1, 2048)
    moments = moments[moments.std(axis=1) > 0.1]
    similarity = np.fft.irfft(abs(np.fft.rfft(moments, 4096)) ** 2)[:, 120:800]
    return np.median(RATE / (120 + similarity.argmax(axis=1)))


@pytest.mark.slow
def test_whisper_hears_the_dialogue_and_each_speech_starts_in_its_shot(command, folder, export):
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    script, sheets = CASES / "shots.csv", CASES / "sheets.json"
    command("play", script, "--story", folder, "--sheets", sheets, "--layouts")
    film = export("--voices")
    assert (picture_seconds(film), export.said) == (51.5, "")
    sound, rows = read_sound(film), list(csv.DictReader(script.open(encoding="utf-8")))
    ends = list(accumulate(float(row["Duration"]) for row in rows))
    spoken_indexes = [n for n, row in enumerate(rows) if row["Dialogue"]]
    for index, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        spans = heard_spans(sound[round(start * RATE) : round(end * RATE)])
        assert bool(spans) == (index in spoken_indexes)
        assert not spans or 0.03 < spans[0][0] < 0.4

    processor = WhisperProcessor.from_pretrained("openai/whisper-base")
    model = WhisperForConditionalGeneration.from_pretrained("openai/whisper-base")
    halves = np.split(resample_poly(sound, 1, 3), [25 * 16_000])  # Whisper hears 30 s at a time.
    features = processor(halves, sampling_rate=16_000, return_tensors="pt")
    texts = processor.batch_decode(
        model.generate(**features, language="en"), skip_special_tokens=True
    )
    written = words_of(" ".join(s.text for row in rows for s in parse_speeches(row["Dialogue"])))
    blocks = SequenceMatcher(None, written, words_of(" ".join(texts))).get_matching_blocks()
    assert sum(block.size for block in blocks) >= 0.8 * len(written), texts


@pytest.mark.slow
def test_a_shot_grows_for_its_speech_or_is_flagged_and_nothing_is_cut_off(folder, export):
    record_shot(folder, dialogue=f"BOLT: {LONG_LINE}")
    grown_seconds = picture_seconds(export("--voices"))
    ((start, end),) = heard_spans(read_sound(export("--voices")))
    assert 2.5 < end < grown_seconds < end + 0.6
    assert export.said == ""
    assert picture_seconds(export()) == 2

    record_shot(folder, duration=1, dialogue=f"BOLT (O.S.): {LONG_LINE}")
    record_shot(folder, duration=0.5, dialogue="(They wait.)")
    film = export("--voices")
    sound = read_sound(film)[round(grown_seconds * RATE) :]
    ((second_start, second_end),) = heard_spans(sound)
    assert second_start < 0.3
    assert second_end - second_start == pytest.approx(end - start, abs=0.03)
    assert picture_seconds(film) == pytest.approx(grown_seconds + second_end, abs=0.15)
    assert re.search(r"too short.*: 2 \(1 s, needs \d\.\d s\)\. ", export.said)


def test_every_line_of_a_crowded_shot_starts_within_it():
    audio = ShotAudio(lines=(SpokenLine(None, None, 2.0),) * 3)
    for end, earlier_speech_end in ((11, 0), (10.1, 0), (12, 30)):
        starts = [start for start, _ in audio.placed_lines(10, end, earlier_speech_end)]
        assert 10 <= starts[0] < starts[1] < starts[2] < end
    starts = [start for start, _ in audio.placed_lines(10, 20, 11)]
    assert np.diff([9, *starts]).min() > 2  # With room, no line is spoken over another.


@pytest.mark.slow
def test_sheets_choose_voices_that_differ_in_pitch_and_speech_is_kept(
    folder, tmp_path, export, command, monkeypatch
):
    for name in ("BOLT", "TOMO"):
        record_shot(folder, duration=4, dialogue=f"{name}: {LONG_LINE}")
    record_shot(folder, duration=1, dialogue="TOMO: This line is replaced.")
    record_shot(folder, duration=1, dialogue="TOMO: 待って、海へ行こう")
    command("add", folder, write_tone(tmp_path / "line.wav", 3000, 0.5), "--shot", 3)
    characters = [{"name": "Bolt", "pronoun": "he"}, {"name": "Tomo", "voice": "john +5"}]
    (sheets := tmp_path / "sheets.json").write_text(json.dumps({"characters": characters}))
    sound = read_sound(export("--voices", "--sheets", sheets))
    semitones = 12 * np.log2(pitch(sound[4 * RATE : 8 * RATE]) / pitch(sound[: 4 * RATE]))
    assert semitones == pytest.approx(5, abs=1.5)
    assert heard_spans(sound)[-1][1] == pytest.approx(8.5, abs=0.03)
    assert level(sound, 3000, 8, 8.5) > 0.25
    assert "Dialogue in shot 4 was not spoken" in export.said

    monkeypatch.setattr(synthesis, "find_spec", lambda name: None)
    np.testing.assert_array_equal(read_sound(export("--voices", "--sheets", sheets)), sound)
    record_shot(folder, dialogue="A new line.")
    assert not export("--voices").exists()
    assert export.said.endswith(f'"{sys.executable}" -m pip install piper-tts')
    monkeypatch.setattr(synthesis, "find_spec", lambda name: name == "onnxruntime")
    export("--voices")
    assert "--no-deps piper-tts" in export.said


def test_no_voice_is_downloaded_without_consent(folder, tmp_path, export, monkeypatch):
    story = record_shot(folder, dialogue="NAO: Hello.")
    save_film_settings(story.store, FilmSettings(voices=True))
    monkeypatch.setattr(cli_voices, "VOICES_FOLDER", tmp_path / "voices")
    assert not export().exists()
    assert "Nothing was downloaded" in export.said
    assert export("--no-voices").exists()
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda question: "n")
    assert not export("--voices").exists()
    assert not (tmp_path / "voices").exists()


def sheets_of(**pronouns):
    return Sheets(characters=tuple(CharacterSheet(n, pronoun=p) for n, p in pronouns.items()))


def test_each_speaker_keeps_a_voice_of_their_own():
    chosen, sheets = {}, sheets_of(Nao="she", Bolt="he", Mira="she/her", Ren="he")
    voices, _ = cast_voices(["Bolt", "Nao", "", "Narrator"], sheets, chosen)
    assert list(voices.values()) == [Voice(JOHN), Voice(LJSPEECH), Voice(CORI), Voice(CORI)]
    more_voices, remarks = cast_voices(["Mira", "Ren", "Old Man", "Cat", *voices], sheets, chosen)
    assert (more_voices.items() > voices.items(), remarks) == (True, [])
    assert len(set(more_voices.values())) == 7
    assert [more_voices[n].model == JOHN for n in ("Mira", "Ren", "Old Man")] == [False, True, True]
    assert cast_voices(["Bolt"], sheets_of(Bolt="she"), chosen)[0]["Bolt"].model != JOHN
    _, (remark,) = cast_voices([f"Guard {n}" for n in range(20)], Sheets(), {})
    assert "some share one" in remark


def test_a_sheets_voice_wins_and_is_given_to_nobody_else():
    characters = (
        CharacterSheet("Nao", aliases=("the courier",), pronoun="she", voice="John"),
        CharacterSheet("Bolt", pronoun="he", voice="../gravelly"),
        CharacterSheet("Uwe", voice="de_DE-thorsten-medium -2"),
    )
    speakers = ["Bolt", "Courier", "Uwe"]
    voices, (remark,) = cast_voices(speakers, Sheets(characters=characters), {"bolt": JOHN})
    assert [*voices.values()] == [Voice(JOHN, 3), Voice(JOHN), Voice("de_DE-thorsten-medium", -2)]
    assert "Bolt's voice, '../gravelly', is not a voice's name" in remark


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("(softly) Wait. [beat] Please (to Bolt (again))", "Wait. Please"),
        ("*sighs* I *never* said so.", "I never said so."),
        ("（小声で）…", ""),
    ],
)
def test_stage_directions_are_not_read_out(written, said):
    assert spoken_words(written) == said


@pytest.mark.parametrize(
    ("text", "language", "is_read"),
    [
        ("Nao! Tomo! Kenji! Wait!", "en", True),
        ("Uh, yeah, what if we don't?", "en", True),
        ("Meet me at the café at 9.", "en", True),
        ("Aaargh!", "en", True),
        ("等等我", "en", False),
        ("Подожди меня", "en", False),
        ("Подожди меня", "ru", True),
        ("Je ne sais pas quoi faire.", "en", False),
        ("Warte auf mich, bitte.", "en", False),
        ("¿Dónde estás?", "en", False),
        ("Warte auf mich, bitte.", "de", True),
    ],
)
def test_a_voice_reads_only_its_own_language(text, language, is_read):
    assert readable_text(text, language, {"nao", "tomo"}) == text * is_read


def test_a_shot_makes_room_for_a_line_that_no_voice_can_read(folder, export):
    record_shot(folder, dialogue="ミカ: まあいいけど次はちゃんと連絡してくださいね")
    assert picture_seconds(export("--voices")) == pytest.approx(21 * 0.2, abs=1 / 24)
    assert "was not spoken" in export.said
