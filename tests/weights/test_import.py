"""Every layout that the released files might have, and ways that they might be broken."""

import json
import os
import shutil
from collections import namedtuple

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from animegamer_core import AnimeGamerError
from animegamer_core.play.encode import encode_shot
from animegamer_core.weights import parts
from animegamer_core.weights.released import importer
from animegamer_core.weights.released import key_tables as keys
from animegamer_core.weights.released.checkpoints import open_checkpoint
from animegamer_core.weights.released.sources import ComponentFetcher, find_release
from animegamer_core.weights.world import World
from tests.weights.layout import Layout, with_encoders


@pytest.fixture
def layout(reference, tmp_path):
    return Layout(reference, tmp_path)


def assert_same(world, expected, *compared):
    for part in compared:
        torch.testing.assert_close(world.read(part), expected.read(part), atol=1e-6, rtol=0)


def test_without_base_weights_they_come_from_mistrals_folder(layout, tiny_world):
    base = {}
    for key in list(layout.predictor):
        if ".base_layer." in key or ".original_module." in key:
            plain = (
                key.removeprefix("llm.base_model.model.")
                .replace(".base_layer", "")
                .replace(".original_module", "")
            )
            base[plain] = layout.predictor.pop(key).clone()
    base["lm_head.weight"] = torch.zeros(32000, tiny_world.spec.predictor.width)
    layout.write().refuses(r"Still missing: Mistral's base weights \(--mistral")

    (folder := layout.root / "Mistral-7B-Instruct-v0.1").mkdir()
    (folder / "config.json").write_text(json.dumps({"model_type": "mistral"}))
    for shard in (0, 1):
        save_file(
            dict(list(base.items())[shard::2]),
            folder / f"model-0000{shard + 1}-of-00002.safetensors",
        )
    assert_same(layout.run().world, tiny_world, parts.PREDICTOR)


def test_without_a_vae_inside_it_comes_from_its_own_file(layout):
    layout.take(keys.VAE_PREFIX)
    elsewhere = (layout.root / "vae/3d-vae.pt").rename(layout.root.parent / "vae.pt")
    layout.write().refuses(r"Still missing: the CogVideoX VAE \(--vae, zai-org/CogVideoX-2b\)")
    codec = layout.run(vae=elsewhere).world.read(parts.CODEC)
    original = open_checkpoint(elsewhere)
    assert torch.equal(
        codec["vae.decoder.conv_out.conv.bias"], original["decoder.conv_out.conv.bias"].float()
    )


def test_a_vae_inside_overrides_the_file(layout, tiny_world):
    inside = {
        key.removeprefix("vae."): value + 1 for key, value in tiny_world.read(parts.CODEC).items()
    }
    layout.take(keys.VAE_PREFIX)
    layout.decoder |= {keys.VAE_PREFIX + key: value for key, value in inside.items()}
    codec = layout.write().run().world.read(parts.CODEC)
    assert torch.equal(
        codec["vae.decoder.conv_out.conv.bias"], inside["decoder.conv_out.conv.bias"]
    )


def test_encoders_can_be_added_later_and_then_encode_a_shot(layout, tiny_world, runtime, tmp_path):
    t5, clip = layout.take(keys.T5_PREFIX), layout.take(keys.CLIP_PREFIX)
    world = layout.write().run().world
    with pytest.raises(AnimeGamerError, match=r"the T5 encoder .*T5's tokenizer .*OpenCLIP"):
        importer.add_encoders(world, ComponentFetcher())

    added = with_encoders(world, t5, clip, tiny_world.spec, tmp_path)
    assert added.fingerprint == world.fingerprint
    assert_same(added, tiny_world, parts.TEXT_ENCODER)
    picture = np.zeros((40, 30, 3), np.uint8)
    wave, run = (encode_shot(added, picture, action, runtime).values for action in ("wave", "run"))
    text = added.spec.shot.text_tokens
    assert torch.equal(wave[text:], run[text:])
    assert not torch.equal(wave[:text], run[:text])


def test_plain_attention_weights_need_no_lora(layout):
    layout.decoder = {
        key.replace(".original.", "."): value
        for key, value in layout.decoder.items()
        if ".matrix_" not in key
    }
    stored = layout.decoder[
        f"{keys.DIFFUSION_PREFIX}transformer.layers.0.attention.query_key_value.weight"
    ]
    made = layout.write().run().world.read(parts.DENOISER)
    assert torch.equal(made["transformer_blocks.0.attn1.to_k.weight"], stored.chunk(3)[1].float())


def test_an_unknown_tensor_is_reported(layout):
    layout.predictor["surprise"] = torch.zeros(1)
    assert layout.write().run().ignored_keys == ["predictor: surprise"]


def test_two_worlds_in_one_folder_need_a_choice(layout):
    for folder in list((layout.write().root / "AnimeGamer").iterdir()):
        shutil.copytree(folder, folder.with_name(folder.name.replace("Qiqi", "Sosuke")))
    layout.refuses("MLLM-Qiqi.*MLLM-Sosuke.*--only")
    release = find_release(layout.root, "sosuke")
    assert "Sosuke" in str(release.predictor)
    assert "Sosuke" in str(release.decoder)


@pytest.mark.parametrize("file", ["predictor_file", "decoder_file"])
def test_a_truncated_file(layout, file):
    path = getattr(layout.write(), file)
    os.truncate(path, path.stat().st_size // 2)
    layout.refuses(f"{path.name} is cut short or damaged")


def test_a_wrong_file(layout):
    shutil.copy(layout.write().predictor_file, layout.decoder_file)
    layout.refuses("Check that it is the right file")
    layout.decoder_file.write_text("version https://git-lfs.github.com/spec/v1")
    layout.refuses("cut short or damaged")


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("output_resampler.proj.0.bias", "lacks 1 tensors: shot_out.0.bias"),
        (
            "llm.base_model.model.model.layers.0.mlp.up_proj.lora_B.default.weight",
            "LoRA for the layer .*up_proj",
        ),
    ],
)
def test_a_missing_tensor_is_named(layout, lost, message):
    del layout.predictor[lost]
    layout.write().refuses(message)


def test_a_pickle_that_carries_code_is_not_run(layout, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    layout.predictor["trap"] = Trap()
    layout.write().refuses("carries code")
    assert not (tmp_path / "ran").exists()


def test_a_wrong_tokenizer(layout, starter):
    layout.write().refuses(
        "not the tokenizer.model of Mistral", tokenizer=starter.folder / "tokenizer.model"
    )


def test_free_space_is_checked_first(layout, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(10**6))
    layout.write().refuses("needs .* MB in .*, and 1.0 MB is free")


def test_a_world_is_never_written_over(layout):
    layout.write().run()
    with pytest.raises(AnimeGamerError, match="there already"):
        layout.run()


def test_a_damaged_or_newer_world(tiny_world, tmp_path):
    folder = shutil.copytree(tiny_world.folder, tmp_path / "copy")
    os.truncate(folder / "denoiser-000.safetensors", 5000)
    with pytest.raises(AnimeGamerError, match=r"denoiser-000\.safetensors is cut short"):
        World.open(folder).load(parts.DENOISER)
    (folder / "world.json").write_text('{"format": 2}')
    with pytest.raises(AnimeGamerError, match="has format 2"):
        World.open(folder)
