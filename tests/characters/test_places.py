import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from animegamer_core import AnimeGamerError
from animegamer_core.footage.labelling import LabelFile
from animegamer_core.footage.place_labels import read_place_labels
from animegamer_core.media.plates import same_colour
from animegamer_core.media.video import read_video
from animegamer_core.script.shot_list import parse_script
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.judge import judge
from animegamer_core.starter.lora_characters import LORA_COSTUMES
from animegamer_core.starter.lora_places import (
    harbour_backdrops,
    harbour_picture,
    write_harbour_pictures,
)
from animegamer_core.starter.lora_stills import write_stills
from animegamer_core.weights.lora.character import characters_in_cast
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from animegamer_core.weights.released.key_tables import CLIP_PREFIX, T5_PREFIX
from benchmarks.places import harbour_accuracies
from tests.weights.layout import Layout, with_encoders

HARBOUR_FILE = CHARACTERS_FOLDER / "harbour.safetensors"


def play(command, folder, lines, *options):
    (folder / "script.txt").write_text("\n".join(lines))
    return command("play", folder / "script.txt", "--story", folder / "story", *options)["turns"]


def seen(turn):
    frames = read_video(Path(turn["video"]))
    verdict = judge(frames, CAST | LORA_COSTUMES, extra_backdrops=harbour_backdrops())
    return [member.name for member in verdict.cast], verdict.action, verdict.background


def test_anyone_can_be_in_a_place_and_only_its_turns_are_drawn_again(command, tmp_path):
    lines = ["Mira waves in the meadow", "Mira runs in the harbour", "Hazel dances at night"]
    turns = play(command, tmp_path, lines, "--place", "harbour", "--character", "Hazel")
    assert [seen(turn)[2] for turn in turns] == ["day meadow", "day harbour", "night harbour"]
    assert seen(turns[2]) == (["Hazel"], "dance", "night harbour")
    weaker = play(command, tmp_path, lines[:2], "--place", "harbour:0.9")
    assert [turn["reused"] for turn in weaker] == [True, False]
    assert play(command, tmp_path, lines[:1])[0]["reused"]


@pytest.mark.slow
def test_the_place_and_the_worlds_cast_in_it_are_recognised_in_nine_turns_of_ten(starter):
    world = starter.with_character(load_character(HARBOUR_FILE, starter))
    scores = harbour_accuracies(world, list(CAST), 40)
    assert min(scores[part].share for part in ("place", "character", "action")) >= 0.9


def test_a_lora_character_stays_in_the_place_when_the_shot_continues(command, tmp_path):
    lines = ["Pip walks in the harbour", "continue"]
    turns = play(command, tmp_path, lines, "--place", "harbour", "--character", "Pip")
    first, second = (read_video(Path(turn["video"]), size=(64, 96)) for turn in turns)
    assert 0.8 < same_colour(second, first[-1]).mean() < 1


def test_a_place_can_be_renamed_and_the_longest_name_applies(starter):
    world = starter
    for name in ("harbour", "Old Harbour", "beach"):
        world = world.with_character(load_character(HARBOUR_FILE, starter, name))
    assert world.lexicon.cast == starter.lexicon.cast
    assert world.lexicon.vocabulary.places[4:] == ("harbour", "Old Harbour")
    instruction = world.resolve("Character: Mira; Motion: run; Background: old harbour, night.")
    applied = characters_in_cast(world.characters, instruction.names, instruction.background)
    assert [place.name for place in applied] == ["Old Harbour"]
    in_stand_in = starter.resolve("Character: Mira; Motion: run; Background: night meadow.")
    assert world.prompt_tokens(instruction) == starter.prompt_tokens(in_stand_in)


@pytest.mark.parametrize(
    ("names", "written", "place"),
    [
        (["harbour"], "harbor", "harbour"),
        (["Old Harbor"], "old harbour", "Old Harbor"),
        (["theatre"], "theater", "theatre"),
        (["harbour", "harbor"], "harbor", "harbor"),
        (["harbor", "harbour"], "harbor", "harbor"),
    ],
)
def test_a_place_is_found_in_british_or_american_spelling(starter, names, written, place):
    lexicon = starter.lexicon.with_places(names)
    for script in (
        f"Mira runs in the {written}",
        f"action,location\nMira runs,{written}",
        f"Character: Mira; Motion: run; Background: {written}.",
    ):
        (shot,) = parse_script(script, lexicon)
        assert shot.instruction == f"Character: Mira; Motion: run; Background: day {place}."


def test_a_misspelt_place_is_refused_with_the_nearest_name(starter):
    lexicon = starter.lexicon.with_places(["harbour"])
    with pytest.raises(AnimeGamerError, match=r"place 'harbur'.* Did you mean 'harbour'\?$"):
        parse_script("Mira runs in the harbur", lexicon)
    with pytest.raises(AnimeGamerError, match=r"place 'castle'\. It knows: .*harbour\.$"):
        parse_script("Mira runs in the castle", lexicon)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("night market=harbour", "'night' already means something else"),
        ("Mira=harbour", "'Mira' already means something else"),
        ("Hazel", "is a character, not a place"),
    ],
)
def test_a_wrong_place_is_explained(command, tmp_path, argument, message):
    (tmp_path / "script.txt").write_text("Mira runs in the town")
    assert message in command("check", tmp_path / "script.txt", "--place", argument)


def test_damaged_backdrops_are_refused(starter, tmp_path):
    tensors = load_file(HARBOUR_FILE)
    tensors["backdrops.view_by_plate"] = tensors["backdrops.view_by_plate"] + 9
    with safe_open(HARBOUR_FILE, "pt") as file:
        save_file(tensors, tmp_path / "a.safetensors", file.metadata())
    with pytest.raises(AnimeGamerError, match=r"backdrops in a\.safetensors are damaged"):
        load_character(tmp_path / "a.safetensors", starter)


def test_a_place_with_no_usable_picture_asks_for_pictures(command, tmp_path):
    (picture := tmp_path / "quay.png").write_bytes(b"not a picture")
    message = command("dataset", picture, "--place", "quay", "--out", tmp_path / "set")
    assert "Use pictures of the place" in message


def test_a_time_of_day_comes_from_a_label_or_a_file_name(command, tmp_path):
    write_harbour_pictures(tmp_path / "art")
    (tmp_path / "art/ship day.txt").write_text("the quay at midnight")
    (tmp_path / "art/ship night.txt").write_text("a caption with no time")
    made = command("dataset", tmp_path / "art", "--place", "港", "--out", tmp_path / "set")
    backgrounds = [clip["instruction"].split(": ")[-1] for clip in made["clips"]]
    assert backgrounds == ["day 港.", "night 港.", "night 港.", "night 港."]
    out = "--out", tmp_path / "a.safetensors"
    assert "animegamer train place" in command("train", "character", tmp_path / "set", *out)
    assert "not in 'bay'" in command("train", "place", tmp_path / "set", "--name", "bay", *out)


@pytest.mark.slow
def test_a_place_trains_from_daylight_pictures_and_gets_a_night(starter, command, tmp_path):
    write_harbour_pictures(tmp_path / "art", ["day"])
    command("dataset", tmp_path / "art", "--place", "bay", "--out", tmp_path / "set")
    out = tmp_path / "bay.safetensors"
    trained = command("train", "place", tmp_path / "set", "--out", out, "--steps", 3)
    assert (trained["name"], trained["place"]) == ("bay", str(out))
    place = load_character(out, starter)
    assert (place.lora.updates.keys(), place.lora.unmatched_names) == ({"denoiser", "codec"}, ())
    day, night = place.backdrops.views[:, 0]
    assert same_colour(day, harbour_picture("lighthouse", "day")).mean() > 0.98
    assert night.mean() < 0.6 * day.mean()


@pytest.mark.slow
def test_a_released_world_learns_a_place_and_a_character_from_stills(
    tiny_world, reference, command, tmp_path
):
    layout = Layout(reference, tmp_path)
    t5, clip = layout.take(T5_PREFIX), layout.take(CLIP_PREFIX)
    world = with_encoders(layout.write().run().world, t5, clip, tiny_world.spec, tmp_path)
    write_harbour_pictures(tmp_path / "place", ["day"])
    write_stills(tmp_path / "character", "Pip")
    options = "--world", world.folder
    for kind, naming in (("place", ("--place", "harbour")), ("character", ("--name", "Pip"))):
        dataset, out = tmp_path / f"{kind} set", tmp_path / f"{kind}.safetensors"
        command("dataset", tmp_path / kind, *naming, "--out", dataset, *options)
        command("train", kind, dataset, "--out", out, "--steps", 4, "--rank", 2, *options)
    lines = [
        f"Character: Pip; Motion: run; Background: {background}."
        for background in ("a hill", "the Harbour at dusk")
    ]
    options += ("--quality", "draft", "--character", tmp_path / "character.safetensors")
    clips = []
    for place in ((), ("--place", f"{tmp_path / 'place.safetensors'}:10")):
        shutil.rmtree(tmp_path / "story", ignore_errors=True)
        turns = play(command, tmp_path, lines, *options, *place)
        clips.append([read_video(Path(turn["video"])) for turn in turns])
    assert list(map(np.array_equal, *clips)) == [True, False]


@pytest.mark.parametrize("file_name", ["QuayNight2.png", "港の夜.png", "quay_evening.png"])
def test_a_file_name_tells_the_time_however_it_is_written(starter, file_name):
    (label,) = read_place_labels(LabelFile(file_name, file_name, []), "quay", starter.lexicon)
    assert label.instruction.background == "night quay"
