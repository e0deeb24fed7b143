"""Several characters in one shot, each with their own LoRA and their own action."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from animegamer_core import AnimeGamerError
from animegamer_core.director.director import Director
from animegamer_core.director.memory import StoryMemory, scene_context
from animegamer_core.director.plain_replies import plain_reply
from animegamer_core.director.recap import Recap
from animegamer_core.media import compositing
from animegamer_core.media.restaging import Restaging
from animegamer_core.media.video import read_video
from animegamer_core.play.continuation import continue_clip, make_draw_function
from animegamer_core.play.decode import choose_plan, draw, motion_conditions
from animegamer_core.play.predict import predict_turn
from animegamer_core.play.steering import Steering
from animegamer_core.script.shot_list import parse_script
from animegamer_core.starter.judge import judge_group
from animegamer_core.starter.lora_characters import ALL_COSTUMES, LORA_COSTUMES
from animegamer_core.starter.lora_places import harbour_backdrops
from animegamer_core.story.representation import read_representation, write_representation
from animegamer_core.story.stats import initial_stats
from animegamer_core.story.story import Story
from animegamer_core.weights.control import bundled_control
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from tests.characters.files import as_diffusers, random_lora, saved

GUESTS = "--character", "Hazel", "--character", "Pip"


@pytest.fixture(scope="module")
def world(starter):
    files = (CHARACTERS_FOLDER / f"{name}.safetensors" for name in LORA_COSTUMES)
    return replace(starter, characters=tuple(load_character(f, starter) for f in files))


def play(command, folder, lines, *options):
    (folder / "script.txt").write_text("\n".join(lines))
    return command("play", folder / "script.txt", "--story", folder / "story", *options)["turns"]


def seen(frames):
    verdict = judge_group(frames, ALL_COSTUMES, harbour_backdrops())
    figures = (f"{figure.member.name} {figure.action}" for figure in verdict.figures)
    return ", ".join([*figures, verdict.background])


@pytest.mark.parametrize(
    ("sentence", "cast", "motion"),
    [
        ("Hazel and Pip wave", "Hazel and Pip", "wave"),
        ("Pip, Mira and Hazel dance quickly", "Pip and Mira and Hazel", "quickly dance"),
        ("Hazel runs quickly and Pip sleeps", "Hazel and Pip", "quickly run / sleep"),
        ("Pip eats while Mira and Hazel talk", "Pip and Mira and Hazel", "eat / talk / talk"),
        ("Hazel runs. Pip sleeps", "Hazel and Pip", "run / sleep"),
        ("Hazel jumps! Pip and Mira talk", "Hazel and Pip and Mira", "jump / talk / talk"),
        ("Hazel watches Pip run", "Pip", "run"),
        ("Hazel dances with Pip and Mira", "Hazel and Pip and Mira", "dance"),
        ("Hazel dances with Pip watching", "Hazel", "dance"),
        ("Hazel tells Pip and Mira to jump", "Pip and Mira", "jump"),
        ("Hazel sees Pip and runs", "Hazel", "run"),
        ("Mira with a red scarf and Pip dance", "Mira with red scarf and Pip", "dance"),
        ("Hazel, Mira & Pip wave", "Hazel and Mira and Pip", "wave"),
        ("Hazel waves, Pip waves", "Hazel and Pip", "wave"),
    ],
)
def test_a_sentence_gives_each_character_their_action(world, sentence, cast, motion):
    (shot,) = parse_script(f"{sentence} in the town", world.lexicon)
    instruction = world.resolve(shot.instruction)
    assert (instruction.character, instruction.motion) == (cast, motion)


@pytest.mark.parametrize(
    ("cast", "motion", "message"),
    [
        ("Hazel and Pip", "run / eat / fly", "3 actions .* for a cast of 2"),
        ("Hazel and Pip", "talk / eat", "'talk' takes 2 characters, not 1"),
        ("Hazel and Pip and Mira and Tomo", "wave", "room for 3 characters, not 4"),
    ],
)
def test_a_group_that_cannot_be_drawn_is_explained(world, cast, motion, message):
    with pytest.raises(AnimeGamerError, match=message):
        world.resolve(f"Character: {cast}; Motion: {motion}; Background: town.")


@pytest.mark.parametrize(
    ("cast", "action", "drawn", "motion", "ignored"),
    [
        ("Hazel & Pip", "Pip jumps", "Pip", "jump", ("Hazel",)),
        ("Hazel & Pip", "Pip waves at Hazel", "Pip", "wave", ("Hazel",)),
        ("Hazel & Pip", "runs quickly / sleeps", "Hazel and Pip", "quickly run / sleep", ()),
    ],
)
def test_a_cast_cell_is_drawn_or_reported(world, cast, action, drawn, motion, ignored):
    (shot,) = parse_script(f"cast,action,location\n{cast},{action},town", world.lexicon)
    instruction = world.resolve(shot.instruction)
    assert (instruction.character, instruction.motion) == (drawn, motion)
    assert shot.ignored_words == ignored


def test_two_sentences_on_a_line_are_one_shot_unless_one_character_does_both(world):
    _, shot = parse_script("Hazel waves in the town\nHazel runs. Pip sleeps.", world.lexicon)
    assert (
        shot.instruction == "Character: Hazel and Pip; Motion: run / sleep; Background: day town."
    )
    with pytest.raises(AnimeGamerError, match=r"more than one action .* a line of its own"):
        parse_script("Hazel runs in the town. Hazel sleeps.", world.lexicon)


def test_a_motion_level_is_compared_with_each_characters_own_adverb(world):
    line = "Hazel runs quickly and Pip jumps in the town; Motion level: "
    (shot,) = parse_script(f"{line}4", world.lexicon)
    assert world.resolve(shot.instruction).motions == ("quickly run", "quickly jump")
    with pytest.raises(AnimeGamerError, match="says 'quickly', but motion level 2"):
        parse_script(f"{line}2", world.lexicon)


@pytest.mark.parametrize(
    ("cast", "is_drawn_apart"),
    [("Mira and Tomo", False), ("Pip and Mira", False), ("Mira and Pip", True)],
)
def test_a_talk_that_the_world_was_trained_on_is_drawn_whole(world, cast, is_drawn_apart):
    instruction = world.resolve(f"Character: {cast}; Motion: talk; Background: town.")
    assert bool(world.solos(instruction)) == is_drawn_apart


@pytest.mark.parametrize(
    ("commands", "narration"),
    [
        (["Hazel and Pip stroll"], "Hazel and Pip walk"),
        (["Hazel, Pip and Mira wave", "again"], "Hazel and Pip and Mira wave"),
        (["Hazel runs quickly while Pip sleeps"], "Hazel runs quickly and Pip sleeps"),
        (["Hazel runs while Pip sleeps", "again"], "Hazel runs and Pip sleeps"),
        (["Hazel runs while Pip sleeps", "Pip again"], "Pip sleeps"),
        (["Hazel and Pip talk", "they dance"], "Hazel and Pip dance"),
        (["Hazel waves at Pip"], "Hazel waves"),
        (["Hazel and Tomo run"], "Tomo is too exhausted to run. Hazel runs and Tomo walks"),
        (["Hazel runs and Tomo sleeps"], "Hazel runs and Tomo sleeps"),
    ],
)
def test_the_director_plays_a_group(world, commands, narration):
    director = Director(scene_context(world))
    memory = StoryMemory(stats={"Tomo": initial_stats(stamina=5)})
    for each in commands:
        scene, _ = director.play(memory, each, 0, Recap())
        memory = scene.memory
    assert plain_reply(scene).narration == f"{narration} in the meadow by day."
    assert world.resolve(str(scene.turn.instruction())).names == scene.turn.names


@pytest.mark.slow
def test_each_stays_themselves_in_cast_order_with_their_own_action(command, tmp_path):
    lines = {
        "Hazel and Pip wave in the town": "Hazel wave, Pip wave, day town",
        "Mira and Pip talk on the beach": "Mira talk, Pip talk, day beach",
        "Pip sleeps while Hazel jumps": "Pip sleep, Hazel jump, day beach",
        "Pip, Kiko and Hazel eat at night": "Pip eat, Kiko eat, Hazel eat, night beach",
        "Tomo and Hazel dance in the harbour": "Tomo dance, Hazel dance, night harbour",
    }
    options = *GUESTS, "--place", "harbour"
    turns = play(command, tmp_path, lines, *options)
    assert [seen(read_video(Path(turn["video"]))) for turn in turns] == list(lines.values())
    before, after = (turn["stats_by_character"] for turn in turns[1:3])
    assert after["Pip"]["stamina"] > before["Pip"]["stamina"]
    assert after["Hazel"]["stamina"] < before["Hazel"]["stamina"]
    assert all(turn["reused"] for turn in play(command, tmp_path, lines, *options))


@pytest.mark.slow
def test_both_are_still_there_when_the_shot_continues(command, tmp_path):
    _, turn = play(command, tmp_path, ["Pip waves and Hazel eats in the town", "continue"], *GUESTS)
    last_frame = read_video(Path(turn["video"]), size=(64, 96))[-1].astype(int)
    for name, half in zip(("Pip", "Hazel"), np.split(last_frame, 2, axis=1), strict=True):
        assert (np.abs(half - ALL_COSTUMES[name].hair[0]).max(-1) < 24).sum() > 20


def continued(world, runtime, folder, line, seed):
    prediction = predict_turn(world, Story(folder), line, runtime)
    conditions = motion_conditions(
        world, prediction.representation, prediction.motion_level, runtime
    )
    draw_clip = make_draw_function(world, choose_plan(world, "auto"), runtime)
    frames, steering = draw_clip(conditions, seed).frames, Steering(bundled_control(world))
    clip = continue_clip(world, frames, conditions, steering, seed + 100, draw_clip, runtime)
    return np.concatenate([frames, clip.frames])[-len(frames) :]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Hazel and Pip wave in the meadow", "Hazel wave, Pip wave, day meadow"),
        ("Hazel and Pip talk on the beach", "Hazel talk, Pip talk, day beach"),
        ("Pip, Kiko and Hazel eat in the town", "Pip eat, Kiko eat, Hazel eat, day town"),
    ],
)
def test_a_continued_group_keeps_its_looks_and_actions(world, runtime, tmp_path, line, expected):
    assert seen(continued(world, runtime, tmp_path, line, seed=2)) == expected


def test_a_group_is_saved_whole_and_a_damaged_one_is_refused(world, runtime, tmp_path):
    line, path = "Hazel runs and Pip sleeps in the town", tmp_path / "shot.safetensors"
    representation = predict_turn(world, Story(tmp_path), line, runtime).representation
    write_representation(path, representation)
    read_back = read_representation(path)
    assert read_back.fingerprint == representation.fingerprint
    assert [solo.representation.cast for solo in read_back.solos] == [("Hazel",), ("Pip",)]
    with safe_open(path, "pt") as file:
        tensors, metadata = {"shot": load_file(path)["shot"].clone()}, file.metadata()
    save_file(tensors, damaged := tmp_path / "damaged.safetensors", metadata)
    with pytest.raises(AnimeGamerError, match="Can't read"):
        read_representation(damaged)


def test_a_released_world_runs_one_lora_at_a_time(tiny_world, runtime, tmp_path):
    world = tiny_world
    for name, size in (("Ann", 0.5), ("Zed", 0.4)):
        tensors = as_diffusers(random_lora(world.spec.shot.width, size))
        file = saved(tmp_path / f"{name}.safetensors", tensors)
        world = world.with_character(load_character(file, world, name))
    line = "Character: Zed; Motion: waves and Ann jumps; Background: a hill."
    prediction = predict_turn(world, Story(tmp_path), line, runtime)
    assert prediction.instruction.motions == ("waves", "jumps")
    conditions = motion_conditions(world, prediction.representation, 3, runtime)
    assert [[c.name for c in solo.characters] for solo in conditions.solos] == [["Zed"], ["Ann"]]
    clip = draw(world, conditions, 0, choose_plan(world, "draft"), runtime)
    assert clip.frames.shape == (world.spec.frame_count, *world.spec.frame_size, 3)


def test_a_figure_is_cut_out_beside_two_that_touch():
    backdrop, frames = np.zeros((64, 96, 3), np.uint8), np.zeros((1, 64, 96, 3), np.uint8)
    frames[:, 24:62, 2:20] = frames[:, 24:62, 46:94] = frames[:, 2:8, 30:45] = 255
    matte = compositing.cut_out(frames, backdrop, figure_count=3).matte[0]
    assert (matte[45, 12], matte[45, 70], matte[5, 37]) == (True, True, False)


@pytest.mark.parametrize(("left", "faces_left"), [(0, False), (48, True)])
def test_a_talker_is_continued_a_third_across_the_frame_and_put_back(left, faces_left):
    scenery, frames = np.zeros((1, 64, 96, 3), np.uint8), np.zeros((1, 64, 96, 3), np.uint8)
    frames[:, 30:60, 16:32] = frames[:, 30:60, 64:80] = 255
    group = compositing.cut_out(frames, scenery[0], figure_count=2)
    restaging = Restaging.as_left_of_pair(group, left, left + 48, faces_left, 8)
    pair = restaging.applied(group, scenery)
    assert np.flatnonzero(pair[0, 45, :, 0]).tolist() == [*range(24, 40), *range(56, 72)]
    own_column = group.between(left, left + 48).matte[0, 45]
    assert (restaging.undone(pair, scenery[0])[0, 45, :, 0] > 0).tolist() == own_column.tolist()


@pytest.mark.parametrize("faces_left", [False, True])
def test_no_strip_of_a_larger_stand_in_is_left_beside_a_slim_talker(faces_left):
    matte = np.zeros((1, 64, 96), bool)
    matte[:, 30:60, 26:38] = matte[:, 28:60, 51:78] = True
    pair = compositing.CutOut(np.zeros((*matte.shape, 3), np.uint8), matte)
    talker = compositing.facing_partner(pair, int(faces_left), 2, faces_left, 8)
    assert talker.matte.sum() == matte[:, :, :48].sum()


def test_clips_with_different_scenery_become_a_split_screen():
    clips = [np.full((3, 32, 48, 3), level, np.uint8) for level in (0, 200)]
    assert compositing.cut_out_all(clips, [clips[0][0]] * 2) == []
    frames = compositing.split_screen(clips)
    assert (frames[:, :, :24].max(), frames[:, :, 24:].min()) == (0, 200)


@pytest.mark.parametrize("column", [0, 2])
def test_a_figure_that_is_wider_than_its_column_stays_whole(column):
    matte = np.zeros((2, 64, 96), bool)
    matte[:, 40:, 26:70] = True
    sleeper = compositing.CutOut(np.zeros((*matte.shape, 3), np.uint8), matte)
    assert compositing.in_column(sleeper, column, 3, 8).matte.sum() == matte.sum()
