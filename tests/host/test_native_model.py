import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from animegamer_core.starter.judge import judge
from tests.host.graphs import changed, loop, node, one_turn, patched, through_ksampler
from tests.lines import RUN, WAVE


def write_lora(host, file, size):
    generator, layer = (
        torch.Generator().manual_seed(0),
        "diffusion_model.transformer_blocks.0.attn1.to_v",
    )
    down, up = (size * torch.randn(shape, generator=generator) for shape in ((4, 192), (192, 4)))
    (host.base / "models/loras").mkdir(exist_ok=True)
    save_file(
        {f"{layer}.lora_A.weight": down, f"{layer}.lora_B.weight": up},
        host.base / "models/loras" / file,
    )


def with_lora(graph, file):
    return patched(graph, "LoraLoaderModelOnly", lora_name=file, strength_model=1.0)


def test_ksampler_draws_the_shot(host, name):
    seen = judge(host.recorded_frames(through_ksampler(one_turn(name, RUN))))
    assert (seen.cast[0].name, seen.action, seen.motion) == ("Mira", "run", 4)


def test_the_vae_reads_back_its_own_frames(host, name):
    graph = through_ksampler(one_turn(name, RUN)) | {
        "back": node("VAEEncode", pixels=["frames", 0], vae=["models", 1]),
        "again": node("VAEDecode", samples=["back", 0], vae=["models", 1]),
    }
    assert (
        judge(host.recorded_frames(changed(graph, "decode", images=["again", 0]))).action == "run"
    )


def test_a_lora_applies_once_and_comes_off_exactly(host, name):
    write_lora(host, "noise.safetensors", 0.3)
    plain = one_turn(name, WAVE)
    before = host.recorded_frames(plain)
    altered = host.recorded_frames(with_lora(plain, "noise.safetensors"))
    assert not np.array_equal(altered, before)
    for graph, expected in ((with_lora(plain, "noise.safetensors"), altered), (plain, before)):
        host.recorded_frames(changed(graph, "decode", seed=1))
        # The same turn in other words, so that ComfyUI's cache can't answer.
        np.testing.assert_array_equal(
            host.recorded_frames(changed(graph, "predict", instruction=WAVE.lower())), expected
        )


def test_a_loop_notices_a_lora_replaced_under_the_same_name(host, name):
    played = []
    for size in (0.1, 0.1, 0.2):
        write_lora(host, "same.safetensors", size)
        played.append(host.run(with_lora(loop(name, [WAVE]), "same.safetensors")).story["played"])
    assert played == [1, 0, 1]


@pytest.mark.parametrize(
    "sampler", [lambda graph: graph, through_ksampler], ids=["decode", "ksampler"]
)
def test_nan_is_an_error_and_not_a_black_clip(host, name, sampler):
    write_lora(host, "nan.safetensors", float("nan"))
    graph = sampler(with_lora(one_turn(name, WAVE), "nan.safetensors"))
    if "sample" in graph:
        graph = changed(graph, "sample", model=["patch", 0])
    assert "gave NaN in float32" in host.run(graph).error


def test_the_hosts_cache_skips_steps_in_decode_shot(host, name):
    settings = {"reuse_threshold": 3.0, "start_percent": 0.5, "end_percent": 1.0, "verbose": False}
    host.recorded_frames(patched(one_turn(name, WAVE, quality="balanced"), "EasyCache", **settings))
    report = (host.base / "log.txt").read_text("utf-8").rpartition("EasyCache - skipped ")[2]
    assert int(report.partition("/20")[0]) > 0


def test_a_patch_that_would_do_nothing_is_refused(host, name):
    graph = patched(one_turn(name, WAVE), "RescaleCFG", multiplier=0.7)
    assert "would do nothing: sampler_cfg_function" in host.run(graph).error


def test_torch_compile_draws_the_same_clip(host, name):
    plain = one_turn(name, WAVE, "测试 worlds/tiny")
    compiled = patched(plain, "TorchCompileModel", backend="cudagraphs")  # which needs no compiler
    difference = host.recorded_frames(compiled).astype(int) - host.recorded_frames(plain)
    assert np.abs(difference).mean() < 1
    assert "skipping cudagraphs" in (host.base / "log.txt").read_text("utf-8")
