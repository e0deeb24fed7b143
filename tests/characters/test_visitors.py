import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from animegamer_core.errors import AnimeGamerError
from animegamer_core.media.video import read_video
from animegamer_core.play.decode import motion_conditions
from animegamer_core.play.encode import encode_shot
from animegamer_core.play.predict import predict_turn
from animegamer_core.script.vocabulary import Vocabulary
from animegamer_core.story.story import Story
from animegamer_core.weights.lora.character_file import load_character
from animegamer_core.weights.lora.difference import low_rank_difference, whole_difference
from animegamer_core.weights.lora.extraction import (
    DEFAULT_RANK,
    ExtractionJob,
    extract_character,
    subtract_worlds,
)
from animegamer_core.weights.lora.updates import LoraUpdate
from animegamer_core.weights.parts import CODEC, DENOISER, PLAY_PARTS, PREDICTOR
from animegamer_core.weights.tokenizer import PREDICTOR_TOKENIZER
from tests.characters.related_worlds import changed_world, fine_tuning

ZED, ANN, BOTH = (
    f"Character: {cast}; Motion: run; Background: day beach."
    for cast in ("Zed", "Ann", "Ann and Zed")
)


def quietly(*_):
    pass


@pytest.fixture(scope="module")
def worlds(tiny_world, tmp_path_factory):
    """Two worlds that were trained apart from one base, as Tencent's were."""
    folder = tmp_path_factory.mktemp("related")
    return [
        changed_world(tiny_world, folder / name, fine_tuning(seed, lora_rank=2))
        for seed, name in enumerate(("here", "自分の home"))
    ]


@pytest.fixture(scope="module")
def zed_file(worlds):
    path = worlds[0].folder.with_name("Zed.safetensors")
    extract_character(ExtractionJob.checked(*worlds, "Zed", DEFAULT_RANK), path, quietly)
    return path


@pytest.fixture(scope="module")
def visited(worlds, zed_file):
    return worlds[0].with_character(load_character(zed_file, worlds[0]))


def predictions(world, lines, folder, runtime):
    story, representations = Story(folder), []
    for line in lines:
        prediction = predict_turn(world, story, line, runtime)
        representations.append(prediction.representation)
        story = story.record(
            line,
            representation=prediction.representation,
            motion=prediction.motion_level,
            effect=prediction.effect,
        )
    return representations


def assert_near(actual, expected, other):
    """`actual` is a hundred times nearer to `expected` than `other` is."""
    assert (actual - expected).norm() < (other - expected).norm() / 100


def test_a_visitors_file_turns_every_tensor_into_their_home_worlds(worlds, visited):
    (here, home), (zed,) = worlds, visited.characters
    assert (zed.name, zed.lora.unmatched_names, zed.updates(CODEC)) == ("Zed", (), {})
    for part in PLAY_PARTS[:-1]:
        weights, targets = here.read(part), home.read(part)
        assert zed.updates(part).keys() == {k for k in weights if (weights[k] != targets[k]).any()}
        for key, update in zed.updates(part).items():
            assert_near(LoraUpdate.of(update).added_to(weights[key], 1), targets[key], weights[key])
    assert len(zed.updates(DENOISER)["transformer_blocks.0.attn1.to_q.weight"].down) == 4


def test_a_low_rank_keeps_the_strongest_directions_and_says_how_much():
    torch.manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(side, 60)).Q for side in (90, 70))
    weight, strengths = torch.randn(90, 70), 0.8 ** torch.arange(60)
    random_state = torch.get_rng_state()
    difference = low_rank_difference(weight, weight + (left * strengths) @ right.T, 5)
    best = weight + (left * strengths)[:, :5] @ right.T[:5]
    assert_near(difference.update.added_to(weight, 1), best, weight)
    kept_share = difference.kept_squared_norm / difference.squared_norm
    assert kept_share == pytest.approx(1 - 0.8**10, abs=1e-3)
    assert torch.equal(torch.get_rng_state(), random_state)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_the_rounding_of_merged_loras_is_not_kept(dtype):
    torch.manual_seed(0)
    base = 0.01 * torch.randn(512, 256)
    weights = [(base + 1e-4 * torch.randn(512, 8) @ torch.randn(8, 256)).to(dtype) for _ in "ab"]
    assert len(low_rank_difference(*weights, DEFAULT_RANK).update.down) == 16


def test_an_embedding_table_keeps_only_its_changed_rows():
    table, target = torch.zeros(100, 16), torch.zeros(100, 16)
    target[[3, 70]] = torch.arange(32.0).view(2, 16)
    update = whole_difference(table, target)
    assert len(update.down) == 2
    assert torch.equal(update.added_to(table, 1), target)


def test_a_full_fine_tuning_is_cut_to_the_rank(tiny_world, tmp_path):
    home = changed_world(tiny_world, tmp_path / "home", fine_tuning(0))
    low, high = (subtract_worlds(tiny_world, home, rank, quietly) for rank in (2, 1024))
    for name in (PREDICTOR.name, DENOISER.name):
        assert 0 < low.kept_shares[name] < 0.5
        assert high.kept_shares[name] == pytest.approx(1, abs=1e-3)


def test_each_world_reads_only_the_turns_in_its_own_shot_space(worlds, visited, runtime, tmp_path):
    here, home = worlds
    *_, ann, zed = predictions(visited, [ZED, ANN, ANN, ZED], tmp_path / "both", runtime)
    assert torch.equal(ann.values, predictions(here, [ANN] * 2, tmp_path / "a", runtime)[1].values)
    without_history, at_home = predictions(home, [ZED] * 2, tmp_path / "zed", runtime)
    assert_near(zed.values, at_home.values, without_history.values)
    # The story goes on after the visitor's Load Character is taken away.
    predict_turn(here, Story.open(tmp_path / "both", "latest"), ANN, runtime)
    with pytest.raises(AnimeGamerError, match="'Zed'"):
        motion_conditions(here, replace(zed, lora_names=()), 3, runtime)


def test_a_visitor_is_guided_and_encoded_as_at_home(worlds, visited, starter, runtime, tmp_path):
    def negative(world):
        (representation,) = predictions(world, [ZED], tmp_path / str(id(world)), runtime)
        return motion_conditions(world, representation, 3, runtime).negative.representation

    assert_near(negative(visited), negative(worlds[1]), negative(worlds[0]))

    home = changed_world(starter, tmp_path / "home", fine_tuning(0), PLAY_PARTS[:1])
    path = tmp_path / "Mira.safetensors"
    extract_character(ExtractionJob.checked(starter, home, "mira", 1), path, quietly)
    picture, line = np.zeros((64, 96, 3), np.uint8), ZED.replace("Zed", "Mira")
    with_mira = starter.with_character(load_character(path, starter))
    assert_near(
        *(encode_shot(w, picture, line, runtime).values for w in (with_mira, home, starter))
    )


def test_a_visitor_is_drawn_apart_from_the_worlds_own_cast(worlds, visited, runtime, tmp_path):
    (both,) = predictions(visited, [BOTH], tmp_path / "both", runtime)
    conditions = motion_conditions(visited, both, 3, runtime)
    ann, zed = conditions.solos
    assert (ann.characters, zed.characters) == ((), visited.characters)
    (at_home,) = predictions(worlds[1], [ZED], tmp_path / "home", runtime)
    assert_near(zed.positive.representation, at_home.values, ann.positive.representation)
    home_negative = motion_conditions(worlds[1], at_home, 3, runtime).negative.representation
    assert_near(zed.unconditional, home_negative, conditions.negative.representation)


def test_a_visitor_needs_a_resident_in_a_place_that_their_world_lacks(starter, tmp_path):
    vocabulary = replace(starter.spec.vocabulary, characters=("Zed", "Ann"), places=("town",))
    home = changed_world(
        starter, tmp_path / "home", fine_tuning(0), [DENOISER], vocabulary=vocabulary
    )
    path = tmp_path / "Zed.safetensors"
    extract_character(ExtractionJob.checked(starter, home, "Zed", 1), path, quietly)
    world = starter.with_character(load_character(path, starter))
    with pytest.raises(AnimeGamerError, match="Zed's own world has no 'beach'"):
        world.resolve(ZED)
    talk = world.resolve("Character: Zed and Mira; Motion: talk; Background: day beach.")
    at_home = home.resolve("Character: Zed and Ann; Motion: talk; Background: day town.")
    assert world.prompt_tokens(world.solos(talk)[0]) == home.prompt_tokens(at_home)


@pytest.mark.slow
def test_the_command_writes_a_character_for_play(worlds, zed_file, command, tmp_path):
    (here, home), out = worlds, tmp_path / "Zed.safetensors"
    arguments = "--from", home.folder, "--world", here.folder, "--out", out
    made = command("extract", "Zed", *arguments)
    assert made["kept"] == pytest.approx({"predictor": 1, "denoiser": 1}, abs=1e-3)
    assert command("extract", "Zed", *arguments) == made | {"kept": None}
    assert "holds another character" in command("extract", "Ann", *arguments)

    def clips(world, *options):
        (tmp_path / "script.txt").write_text(f"{ANN}\n{ZED}")
        options += "--story", tmp_path / world.spec.name, "--quality", "draft", "--history", 0
        turns = command("play", tmp_path / "script.txt", "--world", world.folder, *options)["turns"]
        return [t["reused"] for t in turns], read_video(tmp_path / turns[1]["video"]).astype(float)

    (_, alone), (_, at_home), (reused, visiting) = (
        clips(here),
        clips(home),
        clips(here, "--character", out),
    )
    assert reused == [True, False]
    assert np.abs(visiting - at_home).mean() < np.abs(alone - at_home).mean() / 4


def unrelated(key, tensor):
    return tensor.flatten().flip(0).view_as(tensor)


@pytest.mark.parametrize(
    ("change", "parts", "fields", "message"),
    [
        (
            unrelated,
            [DENOISER],
            {},
            "don't share a base model (their denoisers' weights are unrelated",
        ),
        (unrelated, [PREDICTOR], {}, "their predictors' weights are unrelated"),
        (fine_tuning(0), [CODEC], {}, "their codecs encode a picture differently"),
        (None, [], {}, "has the same weights"),
        (lambda key, x: x / (key != "proj_out.bias"), [DENOISER], {}, "NaN in proj_out.bias"),
        (lambda key, x: x[:1], [DENOISER], {}, "Copy or import the world again"),
        (None, [], {"vocabulary": Vocabulary(("Ann",), {}, ())}, "no character 'Zed'. Use one of"),
    ],
)
def test_a_wrong_home_is_explained(tiny_world, command, tmp_path, change, parts, fields, message):
    home = changed_world(tiny_world, tmp_path / "home", change, parts, **fields)
    arguments = "--from", home.folder, "--world", tiny_world.folder
    assert message in command("extract", "Zed", *arguments, "--out", tmp_path / "z.safetensors")
    assert list(tmp_path.iterdir()) == [home.folder]


def test_other_sizes_tokenizers_and_files_are_explained(worlds, zed_file, command, tmp_path):
    def error(home, world, out="z.safetensors"):
        return command("extract", "Zed", "--from", home, "--world", world, "--out", tmp_path / out)

    here, home = (world.folder for world in worlds)
    assert "differ in size (shot.text_tokens is 30 there and 3 here" in error(home, "starter")
    assert "is this same world" in error(here, here)
    assert "is not a world" in error(tmp_path, here)
    assert "End it in .safetensors" in error(home, here, "z.pt")
    (shutil.copytree(home, tmp_path / "copy") / PREDICTOR_TOKENIZER).write_bytes(b"other")
    assert "tokenizers differ" in error(tmp_path / "copy", here)
    with pytest.raises(AnimeGamerError, match="for the world 'here'"):
        load_character(zed_file, worlds[1])
