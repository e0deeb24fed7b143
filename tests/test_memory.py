"""Tests playing on a GPU that is too small. The CPU stands in for it, with a budget."""

import json
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch

from animegamer_core import AnimeGamerError
from animegamer_core.models.denoiser import Denoiser
from animegamer_core.models.predictor import Predictor
from animegamer_core.models.vae import VaeCodec
from animegamer_core.play.decode import decode_latents
from animegamer_core.play.local import HEADROOM_BYTES, LocalRuntime
from animegamer_core.play.memory import assign_device
from animegamer_core.play.player import play_script
from animegamer_core.play.runtime import pick_dtype
from animegamer_core.play.settings import PlaySettings
from animegamer_core.play.weight_loader import WeightLoader
from animegamer_core.script.shot import Shot
from animegamer_core.story.story import Story
from animegamer_core.weights.parts import CODEC, DENOISER, PREDICTOR, TEXT_ENCODER
from animegamer_core.weights.spec import WorldSpec
from benchmarks.released.worlds import ShapesOnlyWorld
from tests.lines import RUN, WAVE

CPU, GPU, SECOND = map(torch.device, ("cpu", "cuda:0", "cuda:1"))


@pytest.fixture(scope="module")
def released():
    return ShapesOnlyWorld.of(WorldSpec(name="released"))


def play(world, runtime, folder, **settings):
    script, chosen = (Shot(WAVE), Shot(RUN)), PlaySettings(quality="draft", **settings)
    return [each.turn for each in play_script(world, Story(folder), script, chosen, runtime)]


@pytest.mark.parametrize(
    ("cards", "predictor", "denoiser", "codec"),
    [
        ([4], (GPU, False), (GPU, False), (GPU, False)),
        ([8], (GPU, False), (GPU, True), (GPU, False)),
        ([24], (GPU, False), (GPU, True), (GPU, True)),
        ([48], (GPU, True), (GPU, True), (GPU, True)),
        ([8, 8], (GPU, False), (GPU, True), (GPU, False)),
        ([6, 6], (SECOND, False), (GPU, True), (GPU, False)),
        ([8, 24], (SECOND, True), (GPU, True), (SECOND, True)),
        ([6, 2], (GPU, False), (GPU, True), (GPU, False)),
    ],
    ids=str,
)
def test_each_part_is_whole_only_where_it_fits(released, cards, predictor, denoiser, codec):
    capacities = {
        card: (size << 30) - HEADROOM_BYTES
        for card, size in zip((GPU, SECOND), cards, strict=False)
    }
    assignments = [
        assign_device(released, part, lambda each: each.half_dtype, capacities)
        for part in (PREDICTOR, DENOISER, CODEC)
    ]
    assert [
        (assignment.device, not assignment.is_streamed and assignment.tile_divisor == 1)
        for assignment in assignments
    ] == [
        predictor,
        denoiser,
        codec,
    ]


def test_tiles_shrink_with_the_card_and_again_after_running_out(released):
    def tile_divisor(size, low_memory):
        capacities = {GPU: (size << 30) - HEADROOM_BYTES}
        return assign_device(
            released, CODEC, lambda each: each.half_dtype, capacities, low_memory
        ).tile_divisor

    assert [tile_divisor(size, False) for size in (24, 8, 4)] == [1, 2, 3]
    assert [tile_divisor(size, True) for size in (24, 8, 4)] == [2, 3, 4]


def test_without_bfloat16_nothing_overflows_float16(released):
    parts = PREDICTOR, TEXT_ENCODER, DENOISER, CODEC
    dtypes = [
        pick_dtype(released, part, torch.device("mps"), supports_bfloat16=False) for part in parts
    ]
    assert dtypes == [torch.float32, torch.float32, torch.float16, torch.float16]


def test_a_stream_holds_one_layer_and_reads_the_next_ahead_twice_a_turn(starter):
    module, reads, holding = starter.load_mapped(PREDICTOR), [], []
    layers = module.model.layers

    class RecordingLoader(WeightLoader):
        def fetch(self, layer, device):
            reads.append((layer.name_prefix, threading.current_thread() is threading.main_thread()))
            return super().fetch(layer, device)

    RecordingLoader(PREDICTOR, module, CPU, torch.float32).load((), 0)
    for layer in layers:  # they are stored in float16
        layer.mlp.register_forward_hook(
            lambda *_: holding.append([e.mlp.up_proj.weight.dtype == torch.float32 for e in layers])
        )
    module.predict([], [5, 6], CPU)
    assert holding == 2 * np.eye(len(layers), dtype=bool).tolist()
    stacked = [read for read in reads if ".layers." in read[0]]
    assert stacked == 2 * [(f"model.layers.{number}.", False) for number in range(len(layers))]


def test_a_cancelled_stream_keeps_nothing_and_runs_again(starter):
    answers = iter([None, None, KeyboardInterrupt])

    def cancel():
        if answer := next(answers, None):
            raise answer

    module = starter.load_mapped(PREDICTOR)
    WeightLoader(PREDICTOR, module, CPU, torch.float32, cancel).load((), 0)
    with pytest.raises(KeyboardInterrupt):
        module.predict([], [5, 6], CPU)
    assert {parameter.dtype for parameter in module.parameters()} == {torch.float16}
    expected = starter.load(PREDICTOR).predict([], [5, 6], CPU).representation
    assert torch.equal(module.predict([], [5, 6], CPU).representation, expected)


def test_the_denoiser_stays_while_the_predictor_streams(released):
    card = torch.device("meta")
    runtime = LocalRuntime(byte_budgets={card: 8 << 30})
    denoiser = runtime.ready(released, DENOISER).module
    predictor = runtime.ready(released, PREDICTOR).module
    assert {parameter.device for parameter in predictor.parameters()} == {CPU}
    assert {parameter.device for parameter in denoiser.parameters()} == {card}


def test_a_retake_never_loads_the_predictor_and_a_turn_never_the_encoders(starter, tmp_path):
    class RecordingRuntime(LocalRuntime):
        def ready(self, world, part, *rest):
            loaded.add(part.name)
            return super().ready(world, part, *rest)

    loaded = set()
    first = play(starter, RecordingRuntime(CPU), tmp_path)
    assert loaded == {"predictor", "projection", "denoiser", "codec"}
    loaded = set()
    again = play(starter, RecordingRuntime(CPU), tmp_path, retake="2", final="1")
    assert loaded == {"projection", "denoiser", "codec"}
    assert [len(turn.takes) for turn in again] == [2, 2]
    assert [turn.id for turn in again] == [turn.id for turn in first]


@pytest.mark.slow
def test_tiles_are_chosen_when_memory_is_short_and_noted_in_the_take(tiny_world, runtime, tmp_path):
    short = play(tiny_world, LocalRuntime(byte_budgets={CPU: 0}), tmp_path / "short")
    roomy = play(tiny_world, runtime, tmp_path / "roomy")
    assert [turn.take.approximations for turn in (*short, *roomy)] == [("tiled VAE",)] * 2 + [
        ()
    ] * 2
    saved = json.loads((tmp_path / "short/turns" / f"{short[0].id}.json").read_text())
    assert saved["takes"][0]["approximations"] == ["tiled VAE"]


@pytest.mark.parametrize("sides", [(4, 6), (15, 22), (12, 18)])
def test_tiles_land_in_their_places(tiny_world, runtime, sides):
    latents = torch.randn(1, 1, 16, *sides, generator=torch.Generator().manual_seed(0))
    whole, tiled = (
        decode_latents(tiny_world, latents, runtime, tiled=each).frames for each in (False, True)
    )
    assert whole.shape == tiled.shape
    assert not np.array_equal(whole, tiled)
    likeness = [np.corrcoef(np.roll(whole, n, 2).ravel(), tiled.ravel())[0, 1] for n in (0, 8, -8)]
    assert likeness[0] > max(0.5, *likeness[1:])


def exhaust(monkeypatch, kind, method, times):
    """Makes a method's first `times` calls fail with a real out-of-memory error."""
    original, calls = getattr(kind, method), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) <= times:
            torch.empty(1 << 50)
        return original(*arguments)

    monkeypatch.setattr(kind, method, failing)
    return calls


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "method", "part"),
    [
        (Predictor, "forward", "predictor"),
        (Denoiser, "forward", "denoiser"),
        (VaeCodec, "decode", "codec"),
    ],
)
def test_running_out_falls_back_once_and_then_says_what_to_change(
    tiny_world, tmp_path, monkeypatch, caplog, kind, method, part
):
    exhaust(monkeypatch, kind, method, times=1)
    turns = play(tiny_world, LocalRuntime(CPU), tmp_path / "once")
    assert f"{part} ran out of memory, and is trying with less" in caplog.text
    assert [bool(turn.take.approximations) for turn in turns] == [part == "codec", False]

    calls = exhaust(monkeypatch, kind, method, times=99)
    with pytest.raises(AnimeGamerError, match=f"{part} ran out of memory.*Close other"):
        play(tiny_world, LocalRuntime(CPU), tmp_path / "twice")
    assert len(calls) == 2


def test_the_denoisers_fallback_runs_one_branch_at_a_time(tiny_world, tmp_path, monkeypatch):
    calls = exhaust(monkeypatch, Denoiser, "forward", times=1)
    script, settings = (Shot(WAVE),), replace(PlaySettings(), quality="reference")
    list(play_script(tiny_world, Story(tmp_path), script, settings, LocalRuntime(CPU)))
    assert [len(arguments[1]) for arguments in calls] == [2] + [1] * 100


def test_another_error_is_not_taken_for_lack_of_memory(tiny_world, tmp_path, monkeypatch):
    monkeypatch.setattr(Denoiser, "forward", lambda *_: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="inconsistent tensor size"):
        play(tiny_world, LocalRuntime(CPU), tmp_path)
