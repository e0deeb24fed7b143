"""What earlier releases saved must always open. Add samples here; never edit one."""

import json
import shutil
from pathlib import Path

from animegamer_core.files import read_record
from animegamer_core.footage.record import DATASET_FORMAT_VERSION, DatasetRecord
from animegamer_core.media.video import read_video
from animegamer_core.play.motion_generation import MotionGenerator, MotionRequest
from animegamer_core.story.story import Story
from animegamer_core.training.dataset import Dataset
from animegamer_core.weights.control import ControlModel
from animegamer_core.weights.control_network import control_network
from animegamer_core.weights.fast import FastLora
from animegamer_core.weights.lora.character import HomeWorld
from animegamer_core.weights.lora.character_file import load_character
from animegamer_core.weights.motion import MotionModel
from animegamer_core.weights.parts import ENCODER_PARTS, PLAY_PARTS
from animegamer_core.weights.policy import load_policy
from animegamer_core.weights.sentence_encoder import SentenceEncoder
from animegamer_core.weights.world import STARTER_FOLDER, World
from tests.lines import RUN, SLEEP, WAVE

FIXTURES = Path(__file__).parent / "fixtures"


def test_a_story_of_format_1_opens_whole():
    story = Story.open(FIXTURES / "story-1", "latest")
    branches = [Story(story.folder, head).turns() for head in story.store.index().heads]
    assert [[turn.instruction for turn in turns] for turns in branches] == [
        [WAVE, SLEEP],
        [WAVE, RUN],
    ]
    first = story.turns()[0]
    assert (first.shot.cells, first.picked, first.stats.lead) == (
        {"dialogue": "こんにちは"},
        1,
        "Mira",
    )
    assert [read_video(story.store.path(take.file)).shape for take in first.takes] == [
        (9, 64, 96, 3)
    ] * 2
    assert [shot.values.shape for _, shot in story.history(4)] == [(12, 32)] * 2


def test_a_world_of_format_1_reuses_its_story_and_plays_on(command, tmp_path):
    world = World.open(FIXTURES / "world-1")
    assert all(world.read(part) for part in (*PLAY_PARTS, *ENCODER_PARTS))
    story = shutil.copytree(FIXTURES / "story-1", tmp_path / "story")
    (tmp_path / "script.txt").write_text("\n".join([WAVE, RUN, SLEEP]))
    played = command(
        "play",
        tmp_path / "script.txt",
        "--world",
        world.folder,
        "--story",
        story,
        "--quality",
        "draft",
    )
    assert [turn["reused"] for turn in played["turns"]] == [True, True, False]


def test_a_story_that_the_released_command_played_draws_nothing(command, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "release-0.1.0/command", tmp_path / "copy"))
    branches = json.loads(Path("about.json").read_text("utf-8"))["branches"]
    for branch in (*reversed(branches), *branches):
        turns = command(*branch["arguments"][:-1])["turns"]
        assert [(turn["id"], Path(turn["video"]).name, turn["reused"]) for turn in turns] == [
            (*each, True) for each in zip(branch["turns"], branch["picked_takes"], strict=True)
        ]


def test_an_imported_world_of_format_1_keeps_its_sizes(tmp_path):
    shutil.copy(FIXTURES / "imported-world-1.json", tmp_path / "world.json")
    spec = World.open(tmp_path).spec
    assert (spec.frame_count, spec.frame_size, spec.codec.widths) == (
        17,
        (32, 48),
        (32, 64, 32, 32),
    )


def test_a_character_of_format_1_loads_whole():
    character = load_character(
        FIXTURES / "character-1.safetensors", World.open(FIXTURES / "world-1")
    )
    assert (character.name, character.lora.unmatched_names, character.lora.scales) == (
        "Hazel",
        (),
        [1],
    )
    assert character.lora.updates.keys() == {"predictor", "denoiser", "codec"}


def test_a_place_and_a_visitor_of_format_2_load_whole():
    world = World.open(STARTER_FOLDER)
    place, visitor = (
        load_character(FIXTURES / f"{kind}-2.safetensors", world) for kind in ("place", "visitor")
    )
    assert (place.name, place.is_place, place.trained_as) == ("harbour", True, "meadow")
    assert place.backdrops.views.shape == (1, 9, 64, 96, 3)
    assert visitor.home == HomeWorld("second", "0123abcd", "Basil", ("meadow", "town"))
    assert visitor.lora.updates.keys() == {"projection"}
    assert place.lora.unmatched_names == visitor.lora.unmatched_names == ()


def test_a_directed_story_with_a_continuation_opens_whole():
    first, second = Story.open(FIXTURES / "story-1-directed", "latest").turns()
    assert (first.shot.instruction, len(first.direction.moves)) == ("the boy runs", 3)
    assert (first.stats.of_lead["thirst"], first.stats.events[0].text) == (60, "Tomo eats")
    assert (second.shot.transition, second.take.read) == ("continue", (first.take.file,))


def test_a_control_model_a_motion_model_and_a_sampler_of_format_1_load():
    spec = World.open(FIXTURES / "world-1").spec
    control = ControlModel.open(FIXTURES / "control-1.safetensors", spec)
    assert (control.metadata.events, len(control_network(control).blocks)) == (("rain",), 1)
    mover = MotionGenerator(MotionModel.open(FIXTURES / "motion-1.safetensors"), SentenceEncoder())
    sampler = load_policy(FIXTURES / "sampler-1.safetensors", mover.model.metadata.run)
    assert mover.generate(MotionRequest("walk", 1), 0, sampler).positions().shape == (30, 14, 3)
    assert not sampler.is_antithetic
    assert not sampler.head.weight[4:].any()  # The actions that it lacks are constant.


def test_a_motion_model_and_a_sampler_of_format_2_load():
    mover = MotionGenerator(MotionModel.open(FIXTURES / "motion-2.safetensors"), SentenceEncoder())
    sampler = load_policy(FIXTURES / "sampler-2.safetensors", mover.model.metadata.run)
    assert (mover.model.metadata.min_reach, sampler.is_antithetic) == ({"walk": 0.1}, True)
    assert mover.generate(MotionRequest("walk", 1), 0, sampler).positions().shape == (30, 14, 3)


def test_a_fast_lora_of_format_1_loads_whole():
    fast_lora = FastLora.open(FIXTURES / "fast-1.safetensors", World.open(FIXTURES / "world-1"))
    assert (fast_lora.metadata.timesteps, fast_lora.metadata.noise_share) == ((759, 579), 0)
    assert fast_lora.style.lora.unmatched_names == ("starts",)
    assert fast_lora.starts.shape == (1, 2, *fast_lora.world.spec.latent.dims)


def test_a_dataset_of_format_1_opens_whole(starter):
    folder = FIXTURES / "dataset-1"
    dataset = Dataset(folder, starter.spec)
    record = read_record(folder / "dataset.json", DatasetRecord, DATASET_FORMAT_VERSION, "")
    said = [(str(labels.instruction), labels.motion) for labels in dataset.labels.values()]
    assert said == [(clip.instruction, clip.motion) for clip in record.clips]
    assert [dataset.frames(row).shape for row in dataset.labelled_row_indices] == [
        (9, 64, 96, 3)
    ] * 2
