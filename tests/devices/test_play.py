"""Plays on pretend accelerators. Each test also checks that the work was done on one."""

import numpy as np
import pytest
import torch

from animegamer_core.director.causal_model import CausalLanguageModel
from animegamer_core.director.director import Director
from animegamer_core.director.language_model import FewShotPrompt
from animegamer_core.director.memory import scene_context
from animegamer_core.media.video import read_video
from animegamer_core.play import decode
from animegamer_core.play.continuation import continue_clip, make_draw_function
from animegamer_core.play.decode import choose_plan, motion_conditions
from animegamer_core.play.encode import encode_shot
from animegamer_core.play.live.opening import LiveOpening
from animegamer_core.play.live.sources import LiveSettings, open_frame_source
from animegamer_core.play.local import HEADROOM_BYTES, LocalRuntime
from animegamer_core.play.memory import memory_need
from animegamer_core.play.player import play_script
from animegamer_core.play.predict import predict_turn
from animegamer_core.play.settings import PlaySettings
from animegamer_core.play.steering import Steering
from animegamer_core.sampling.qualities import SamplerOverrides
from animegamer_core.script.shot import Shot
from animegamer_core.story.story import Story
from animegamer_core.weights.control import bundled_control
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from animegamer_core.weights.parts import DENOISER, PREDICTOR
from tests.devices.pretend_accelerator import pretend_accelerator
from tests.lines import WAVE

TWO_STEPS = SamplerOverrides((999, 400), 2)  # with guidance, which the starter would leave out
SETTINGS = PlaySettings(overrides=TWO_STEPS)


def play(world, folder, runtime, *lines):
    turns = play_script(world, Story(folder), tuple(map(Shot, lines)), SETTINGS, runtime)
    return np.stack([read_video(turn.video) for turn in turns])


@pytest.fixture(scope="module")
def cast_world(starter):
    for name in ("Hazel", "Pip"):
        path = CHARACTERS_FOLDER / f"{name}.safetensors"
        starter = starter.with_character(load_character(path, starter))
    return starter


CAST_LINES = (
    "Character: Hazel; Motion: wave; Background: day town.",
    "Character: Hazel and Pip; Motion: talk; Background: day town.",
)


@pytest.fixture(scope="module")
def cast_clips(cast_world, runtime, tmp_path_factory):
    return play(cast_world, tmp_path_factory.mktemp("story"), runtime, *CAST_LINES)


@pytest.mark.parametrize(
    ("kind", "byte_count"), [("mps", 8 << 30), ("mps", 0), ("cuda", 0)], ids=str
)
def test_characters_play_as_on_a_cpu(cast_world, cast_clips, tmp_path, kind, byte_count):
    """With no memory to spare, the weights are streamed."""
    with pretend_accelerator(kind, byte_count=byte_count) as accelerator:
        clips = play(cast_world, tmp_path, LocalRuntime(), *CAST_LINES)
    assert accelerator.calls["scaled_dot_product_attention"]
    np.testing.assert_array_equal(clips, cast_clips)


def test_a_turn_is_shared_between_two_gpus(cast_world, cast_clips, tmp_path):
    main_bytes = HEADROOM_BYTES + memory_need(cast_world, DENOISER, torch.float32).total_bytes
    with pretend_accelerator("cuda", count=2) as accelerator:
        budgets = dict(zip(accelerator.devices, (main_bytes, 8 << 30), strict=True))
        runtime = LocalRuntime(byte_budgets=budgets)
        clips = play(cast_world, tmp_path, runtime, *CAST_LINES)
        devices = [runtime.ready(cast_world, part).device for part in (DENOISER, PREDICTOR)]
    assert devices == accelerator.devices
    np.testing.assert_array_equal(clips, cast_clips)


@pytest.mark.slow
def test_the_released_networks_play_in_half_precision(tiny_world, tmp_path):
    """A CPU takes minutes over the VAE in float16, so bfloat16 stands for both."""
    spec = tiny_world.spec
    with pretend_accelerator("mps") as accelerator:
        runtime = LocalRuntime(dtype=torch.bfloat16)
        first, _ = play(tiny_world, tmp_path, runtime, WAVE, WAVE)
        shot = predict_turn(tiny_world, Story(tmp_path), WAVE, runtime).representation
        conditions = decode.motion_conditions(tiny_world, shot, 3, runtime)
        draw = make_draw_function(tiny_world, decode.choose_plan(tiny_world, "draft"), runtime)
        continued = continue_clip(tiny_world, first, conditions, Steering(), 0, draw, runtime)
        latents = torch.randn(1, *spec.latent.dims)
        tiled = decode.decode_latents(tiny_world, latents, runtime, tiled=True)
    assert accelerator.calls["conv3d"]
    assert (len(continued.frames), len(tiled.frames)) == (spec.new_frame_count, spec.frame_count)


@pytest.mark.parametrize("byte_count", [8 << 30, 0])
def test_a_picture_is_encoded_as_on_a_cpu(starter, runtime, cast_clips, byte_count):
    expected = encode_shot(starter, cast_clips[0, 0], "wave", runtime)
    with pretend_accelerator("mps", byte_count=byte_count) as accelerator:
        encoded = encode_shot(starter, cast_clips[0, 0], "wave", LocalRuntime())
        torch.testing.assert_close(encoded.values, expected.values)
    assert accelerator.calls["embedding"]


def test_a_clip_is_steered_by_a_guide(cast_world, tmp_path):
    world = cast_world
    with pretend_accelerator("mps") as accelerator:
        runtime = LocalRuntime()
        (played,) = play_script(world, Story(tmp_path), (Shot(CAST_LINES[0]),), SETTINGS, runtime)
        frames = read_video(played.video, size=world.spec.frame_size)
        turn = predict_turn(world, Story(tmp_path), CAST_LINES[0], runtime)
        conditions = motion_conditions(world, turn.representation, 3, runtime)
        steering = Steering(bundled_control(world), ("left",) * 6, "rain", frames[:6])
        draw = make_draw_function(world, choose_plan(world, "fast"), runtime)
        accelerator.calls.clear()
        clip = continue_clip(world, frames, conditions, steering, 0, draw, runtime)
    assert accelerator.calls["scaled_dot_product_attention"]
    assert len(clip.frames) == 6


@pytest.mark.parametrize(
    ("sentence", "frame_count"), [("Mira runs in town", 1), (CAST_LINES[0], 3)]
)
def test_a_scene_is_played_live(cast_world, tmp_path, sentence, frame_count):
    with pretend_accelerator("mps") as accelerator:
        runtime = LocalRuntime()
        opening = LiveOpening.from_sentence(cast_world, Story(tmp_path), sentence, runtime)
        source = open_frame_source(cast_world, opening, LiveSettings(), 0, runtime)
        accelerator.calls.clear()
        source.begin_event("rain", opening.instruction)
        frames, _ = source.next_frames("left")
    assert accelerator.calls["scaled_dot_product_attention"]
    assert len(frames) == frame_count


def test_a_director_chooses_writes_and_replies(starter, random_model, tmp_path):
    with pretend_accelerator("mps") as accelerator:
        model = CausalLanguageModel(str(random_model), accelerator.device)
        prompt = FewShotPrompt("Sky: blue\n", "Grass:")
        assert model.choose(prompt, ("green", "green tea", "red")) in ("green", "green tea", "red")
        assert model.write(prompt, 3)
        director = Director(scene_context(starter), model)
        direction = director.direct_turn(Story(tmp_path), "Mira frolics", on_words=lambda _: None)
    assert accelerator.calls["embedding"]
    assert starter.resolve(direction.instruction).names == ("Mira",)
