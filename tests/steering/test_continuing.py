import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

from animegamer_core.errors import AnimeGamerError
from animegamer_core.evaluation.metrics import frechet_distance, motion_smoothness
from animegamer_core.media.video import read_video
from animegamer_core.models.vae import VaeCodec
from animegamer_core.play.continuation import continue_clip, make_draw_function
from animegamer_core.play.decode import choose_plan, motion_conditions
from animegamer_core.play.predict import predict_turn
from animegamer_core.play.steering import Steering
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.lora_characters import LORA_COSTUMES
from animegamer_core.starter.steered_footage import training_scene
from animegamer_core.starter.steering import FrameState, SteeredFigure, draw_frame_states
from animegamer_core.starter.tracker import (
    detect_character,
    detect_key,
    detect_setting,
    locate_figure,
)
from animegamer_core.story.story import Story
from animegamer_core.weights.control import ControlModel, bundled_control
from animegamer_core.weights.control_network import new_control_network, save_control
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from tests.lines import WAVE


def first_clip_and_continuer(world, runtime, folder, sentence=WAVE):
    turn = predict_turn(world, Story(folder), sentence, runtime)
    conditions = motion_conditions(world, turn.representation, 3, runtime)
    draw = make_draw_function(world, choose_plan(world, "draft"), runtime)
    first = draw(conditions, 0).frames
    return (
        first,
        lambda steering: continue_clip(world, first, conditions, steering, 1, draw, runtime).frames,
    )


@pytest.mark.slow
def test_the_starter_obeys_keys_events_and_guides_and_holds_up(command):
    """This uses a small sample. The docs give the scores of a larger one."""
    scores = command("evaluate", "--control", "--turns", 10)
    assert scores["keys_obeyed"] >= 0.9 > 0.3 >= scores["keys_obeyed_without_control"]
    assert scores["events_obeyed"] >= 0.9 > 0.3 >= scores["events_obeyed_without_control"]
    for kind in ("edges", "motion"):
        assert scores[f"path_error_{kind}"] <= scores["path_error_unguided"] / 2
    assert scores["guided_figures_lost"] == 0
    assert scores["long_runs_held"] >= 0.9
    assert scores["jump_at_joins"] <= 1.5
    assert 0 < scores["subject_consistency"] < 1 > scores["motion_smoothness"]
    assert scores["frechet_distance_dinov2_small"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Hazel", "Pip"])
@pytest.mark.parametrize(
    ("action", "event"), [("jumps", ""), ("jumps", "nightfall"), ("dances", ""), ("runs", "")]
)
def test_a_lora_character_goes_on_as_themselves_from_where_they_stand(
    starter, runtime, tmp_path, name, action, event
):
    character = load_character(CHARACTERS_FOLDER / f"{name}.safetensors", starter)
    first, continue_with = first_clip_and_continuer(
        starter.with_character(character), runtime, tmp_path, f"{name} {action} on the beach"
    )
    frames = first[-1], *continue_with(Steering(bundled_control(starter), event=event))
    assert detect_setting(frames[-1]).time_of_day == ("night" if event else "day")
    before, *after = (locate_figure(frame, LORA_COSTUMES[name], "") for frame in frames)
    # One of the starter's cast in their place would match under half of the pixels.
    assert min(figure.match_share for figure in after) >= 0.65
    assert abs(after[0].placement.centre_x - before.placement.centre_x) <= 8


def test_strength_0_and_a_new_branch_each_equal_no_control(starter, runtime, tmp_path):
    trained, (_, continue_with) = (
        bundled_control(starter),
        first_clip_and_continuer(starter, runtime, tmp_path),
    )
    save_control(tmp_path / "new.safetensors", new_control_network(starter.spec), trained.metadata)
    steering, plain = Steering(trained, ("up",) * 6, "rain"), continue_with(Steering())
    new = ControlModel.open(tmp_path / "new.safetensors", starter.spec)
    np.testing.assert_array_equal(continue_with(replace(steering, strength=0)), plain)
    np.testing.assert_array_equal(continue_with(replace(steering, control_model=new)), plain)
    assert not np.array_equal(continue_with(steering), plain)


def test_with_no_control_model_the_scene_still_goes_on(starter, runtime, tmp_path):
    first, continue_with = first_clip_and_continuer(starter, runtime, tmp_path)
    more = continue_with(Steering())
    before, after = (
        locate_figure(frame, CAST["Mira"], "red").placement for frame in (first[-1], more[0])
    )
    assert (after.centre_x, after.facing) == (before.centre_x, before.facing)
    assert (detect_character(more[-1], "red"), detect_setting(more[-1]).place) == ("Mira", "town")


@pytest.mark.slow
def test_a_world_with_cogvideos_vae_goes_on_from_five_frames_encoded_again(
    tiny_world, runtime, tmp_path, monkeypatch
):
    encoded, encode = [], VaeCodec.encode
    monkeypatch.setattr(VaeCodec, "encode", lambda c, x: encoded.append(x) or encode(c, x))
    first, continue_with = first_clip_and_continuer(tiny_world, runtime, tmp_path)
    assert len(continue_with(Steering())) == len(first) - 5
    np.testing.assert_allclose(
        (encoded[0][0].permute(0, 2, 3, 1) + 1) * 127.5, first[-5:], atol=0.01
    )


@pytest.mark.slow
def test_an_export_joins_a_continuation_with_no_frame_twice(command, starter, tmp_path):
    (script := tmp_path / "script.txt").write_text(f"{WAVE}\nContinue; Keys: up x3, down x3, up x3")
    story = tmp_path / "story"
    turns = command("play", script, "--story", story)["turns"]
    command("export", story, "--to", tmp_path / "film.mp4", "--fps", 8)
    film = read_video(tmp_path / "film.mp4", size=starter.spec.frame_size)
    lifts = [locate_figure(frame, CAST["Mira"], "red").placement.lift for frame in film[8:17]]
    assert (len(turns), len(film), lifts) == (2, 9 + 9, [0, 4, 8, 12, 8, 4, 0, 4, 8])


def test_a_control_model_for_another_world_or_a_broken_one_is_refused(
    command, tiny_world, starter, tmp_path
):
    (script := tmp_path / "script.txt").write_text(WAVE)
    own = shutil.copy(bundled_control(starter).path, tmp_path)
    assert "was trained for the world" in command(
        "check", script, "--world", tiny_world.folder, "--control", own
    )
    (tmp_path / "cut.safetensors").write_bytes(bundled_control(starter).path.read_bytes()[:999])
    assert "damaged" in command("check", script, "--control", tmp_path / "cut.safetensors")


@pytest.mark.parametrize("key", ["left", "right", "up", "down", "jump", "wait"])
def test_the_tracker_reads_true_footage_and_no_blur(key):
    scene = next(
        candidate
        for candidate in map(training_scene, map(Random, range(99)))
        if len(candidate.cast) == 1
    )
    start = FrameState(
        replace(scene, time_of_day="day"), 8, SteeredFigure(48, 16 * (key == "down"), 1)
    )
    frames = draw_frame_states(
        [start, *start.next_frame_states((key,) * (1 if key == "jump" else 6), "rain")]
    )
    first, *path = (locate_figure(frame, *scene.cast[0]) for frame in frames)
    assert detect_key(first, path) == key.replace("wait", "")
    assert [detect_setting(frames[n]).weather for n in (0, -1)] == ["", "rain"]
    blurred = np.mean([np.roll(frames[0], n, axis=1) for n in (-3, 0, 3)], axis=0).astype(np.uint8)
    assert detect_character(blurred, scene.cast[0][1]) == ""


@pytest.mark.parametrize(
    ("text", "event"),
    [
        ("It starts snowing!", "snow"),
        ("night", "nightfall"),
        ("it isn't raining", "clear"),
        ("heavy rain, no wind", "rain"),
        ("snow without a sound", "snow"),
        ("no wind but heavy rain", "rain"),
        ("the wind stops and it snows", "snow"),
        ("the rain stops and snow falls", "snow"),
        ("it rains, then stops", "clear"),
        ("the rain is no more", "clear"),
        ("no rain or snow", "clear"),
        ("it gets dark", "nightfall"),
        ("a storm begins", "rain"),
        ("day", "sunrise"),
        ("雨が降る", "rain"),
        ("天黑了", "nightfall"),
    ],
)
def test_an_event_is_found_in_a_sentence(starter, text, event):
    assert bundled_control(starter).metadata.normalize_event(text) == event


@pytest.mark.parametrize("text", ["a rainbow", "no sunrise", "rain and snow"])
def test_an_event_that_only_looks_known_is_refused(starter, text):
    with pytest.raises(AnimeGamerError, match="doesn't know the event"):
        bundled_control(starter).metadata.normalize_event(text)


def test_the_metrics_give_known_values():
    cloud = torch.randn(1000, 3, generator=torch.Generator().manual_seed(0))
    assert frechet_distance(cloud, cloud) == pytest.approx(0, abs=1e-6)
    assert frechet_distance(cloud, 2 * cloud + 1) == pytest.approx(3 + 3, abs=0.5)
    fade = np.arange(0, 250, 50, dtype=np.uint8).reshape(-1, 1, 1, 1)
    assert motion_smoothness([fade]) == pytest.approx(1)
    assert motion_smoothness([fade[[0, 4, 0, 4]]]) < 0.3
