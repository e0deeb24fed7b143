from pathlib import Path

import numpy as np
import pytest
import torch
from diffusers import CogVideoXPipeline
from hypothesis import given
from hypothesis import strategies as st
from peft import LoraConfig, get_peft_model
from transformers import MistralForCausalLM

from animegamer_core import AnimeGamerError
from animegamer_core.play.decode import draw_frames, motion_conditions
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.predict import predict_turn
from animegamer_core.script.instruction import Instruction, checked_name, parse_instruction
from animegamer_core.story.story import Story
from animegamer_core.weights.lora.character import characters_in_cast
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from animegamer_core.weights.parts import CODEC, DENOISER, PREDICTOR
from tests.characters.files import (
    RANK,
    as_diffusers,
    as_kohya,
    as_sat,
    diffusers_metadata,
    random_lora,
    saved,
)
from tests.lines import WAVE
from tests.reference.stock import stock_denoiser

HAZEL = CHARACTERS_FOLDER / "Hazel.safetensors"
PAIRS = random_lora()


def draw(world, runtime, text=WAVE):
    predicted = predict_turn(world, Story(Path("unsaved")), text, runtime)
    conditions = motion_conditions(world, predicted.representation, predicted.motion_level, runtime)
    return draw_frames(world, conditions, 0, "draft", runtime)


@pytest.fixture(scope="module")
def altered(starter, runtime, tmp_path_factory):
    path = saved(tmp_path_factory.mktemp("lora") / "plain.safetensors", as_diffusers(PAIRS))
    frames = draw(starter.with_character(load_character(path, starter, "Mira")), runtime)
    assert not np.array_equal(frames, draw(starter, runtime))
    return frames


@pytest.mark.parametrize(
    ("file", "tensors", "metadata", "kind", "scale"),
    [
        ("a.safetensors", as_diffusers(PAIRS, "", alpha=8), diffusers_metadata(8), "diffusers", 2),
        ("a.safetensors", as_diffusers(PAIRS, "base_model.model."), None, "PEFT", 1),
        ("我的 LoRA.safetensors", as_kohya(PAIRS), None, "kohya", 0.5),
        ("fun.safetensors", as_kohya(PAIRS, "lora_unet__"), None, "kohya", 0.5),
        ("a.safetensors", as_sat(PAIRS), None, "SAT", 1 / RANK),
        ("states.pt", as_sat(PAIRS) | {"frozen.weight": torch.ones(2)}, None, "SAT", 1 / RANK),
    ],
)
def test_one_update_gives_one_clip_in_every_format(
    starter, runtime, altered, tmp_path, file, tensors, metadata, kind, scale
):
    character = load_character(saved(tmp_path / file, tensors, metadata), starter, "Mira")
    lora = character.lora
    assert (lora.format, lora.scales, lora.matched_key_count) == (kind, [scale], lora.key_count)
    np.testing.assert_array_equal(draw(starter.with_character(character), runtime), altered)


def test_a_diffusers_lora_does_what_diffusers_own_loader_does(tiny_world, runtime, tmp_path):
    spec = tiny_world.spec
    pairs = {key: pair for key, pair in random_lora(spec.shot.width).items() if key[0] == 0}
    config = LoraConfig(
        r=RANK,
        lora_alpha=6,
        alpha_pattern={"to_k": 1},
        target_modules=["to_q", "to_k", "to_v", "to_out.0"],
        layers_to_transform=[0],
        layers_pattern="transformer_blocks",
    )
    CogVideoXPipeline.save_lora_weights(
        tmp_path, as_diffusers(pairs, ""), transformer_lora_adapter_metadata=config.to_dict()
    )
    theirs, file = stock_denoiser(tiny_world), tmp_path / "pytorch_lora_weights.safetensors"
    CogVideoXPipeline(None, None, None, theirs, None).load_lora_weights(str(file))

    ours = runtime.ready(tiny_world, DENOISER, (load_character(file, tiny_world, "Zed"),)).module
    latents, shots = (
        torch.randn(1, *spec.latent.dims),
        torch.randn(1, spec.shot.token_count, spec.shot.width),
    )
    inputs = latents, torch.tensor([500]), shots, torch.tensor([10.0])
    expected = theirs(latents, shots, inputs[1], ofs=inputs[3]).sample
    torch.testing.assert_close(ours(*inputs), expected, atol=1e-4, rtol=0)
    assert (ours(*inputs) - tiny_world.load(DENOISER)(*inputs)).abs().max() > 0.01


@pytest.mark.parametrize("rslora", [False, True])
def test_a_mistral_adapter_does_what_peft_does(tiny_world, runtime, tmp_path, rslora):
    base = tiny_world.load(PREDICTOR).model
    mistral = MistralForCausalLM(base.config)
    mistral.model.load_state_dict(base.state_dict())
    config = LoraConfig(
        r=RANK,
        lora_alpha=12,
        target_modules="all-linear",
        use_rslora=rslora,
        init_lora_weights=False,
    )
    adapted = get_peft_model(mistral, config)
    adapted.save_pretrained(tmp_path, save_embedding_layers=False)

    character = load_character(tmp_path / "adapter_model.safetensors", tiny_world, "Zed")
    assert character.lora.scales == [6 if rslora else 3]
    ours = runtime.ready(tiny_world, PREDICTOR, (character,)).module.model
    torch.testing.assert_close(ours.state_dict(), adapted.merge_and_unload().model.state_dict())


@pytest.mark.parametrize("streamed", [False, True])
def test_loras_apply_once_and_come_off_bit_for_bit(starter, streamed):
    runtime = LocalRuntime(byte_budgets={torch.device("cpu"): 0 if streamed else 1 << 40})
    hazel = WAVE.replace("Mira", "Hazel")
    world = starter.with_character(load_character(HAZEL, starter))
    clips = [draw(world, runtime, text) for text in (WAVE, hazel, hazel, WAVE, hazel)]
    for same in ((0, 3), (1, 2), (1, 4)):
        np.testing.assert_array_equal(*(clips[index] for index in same))
    np.testing.assert_array_equal(clips[1], draw(world, LocalRuntime(torch.device("cpu")), hazel))
    for part in () if streamed else (PREDICTOR, DENOISER, CODEC):
        found = runtime.ready(world, part).module.state_dict()
        torch.testing.assert_close(found, starter.load(part).state_dict(), atol=0, rtol=0)


def test_each_strength_reaches_only_its_own_networks(starter, runtime):
    def changed(**strengths):
        cast = (load_character(HAZEL, starter, **strengths),)
        return [
            any(
                not torch.equal(tensor, plain[key])
                for key, tensor in runtime.ready(starter, part, cast).module.state_dict().items()
            )
            for part in (PREDICTOR, DENOISER, CODEC)
            for plain in [starter.load(part).state_dict()]
        ]

    assert changed(predictor_strength=0) == [False, True, True]
    assert changed(decoder_strength=0) == [True, False, False]


def test_a_renamed_character_is_drawn_the_same(starter, runtime):
    own, renamed = (
        draw(
            starter.with_character(load_character(HAZEL, starter, name)),
            runtime,
            WAVE.replace("Mira", name),
        )
        for name in ("Hazel", "小榛")
    )
    np.testing.assert_array_equal(own, renamed)


def test_a_character_applies_where_it_is_named(starter, tmp_path):
    path = saved(tmp_path / "ink wash.safetensors", as_diffusers(PAIRS))
    loaded = [load_character(path, starter, name) for name in ("Zed", "Zed Junior", "小明")]
    loaded.append(load_character(path, starter, always=True))
    for cast, names in {
        ("zed",): ["Zed"],
        ("Zed Junior",): ["Zed Junior"],
        ("little Zed", "Mira"): ["Zed"],
        ("Zedekiah",): [],
        ("小明和小红",): ["小明"],
    }.items():
        assert [each.name for each in characters_in_cast(loaded, cast)] == [*names, "ink wash"]


def pair(layer, down="lora_down", up="lora_up"):
    return {f"{layer}.{down}.weight": torch.ones(2, 8), f"{layer}.{up}.weight": torch.ones(8, 2)}


@pytest.mark.parametrize(
    ("tensors", "metadata", "message"),
    [
        (
            as_diffusers(random_lora(3072)),
            None,
            r"3072 wide \(such as CogVideoX-5B\).* is 192 wide",
        ),
        (pair("lora_unet_input_blocks_4_1_transformer_blocks_0_attn1_to_q"), None, "SDXL"),
        (pair("unet.down_blocks.1.attentions.0.proj_in", "lora.down", "lora.up"), None, "SDXL"),
        (pair("diffusion_model.blocks.0.self_attn.q", "lora_A", "lora_B"), None, "model: Wan"),
        (pair("lora_unet_blocks_7_cross_attn_k"), None, "model: Wan"),
        (pair("something.else"), None, "0 of the 2 keys"),
        ({"weight": torch.ones(2)}, None, "0 of the 1 keys"),
        (as_kohya(PAIRS) | {"x.dora_scale": torch.ones(2)}, None, "is a DoRA"),
        (dict(list(as_diffusers(PAIRS).items())[1:]), None, "incomplete"),
        (as_diffusers(random_lora(size=float("nan"))), None, "NaN"),
        (as_diffusers(PAIRS), {"lora_adapter_metadata": "[1"}, "can't be read"),
        (as_diffusers(PAIRS), {"lora_alpha": "many"}, "lora_alpha"),
        (as_diffusers(PAIRS), {"animegamer_format": "3"}, "has format 3.*Update"),
        (as_diffusers(PAIRS), {"animegamer_shot_space": "x", "world": "qiqi"}, "world 'qiqi'"),
    ],
)
def test_a_wrong_lora_is_explained(starter, tmp_path, tensors, metadata, message):
    with pytest.raises(AnimeGamerError, match=message):
        load_character(saved(tmp_path / "a.safetensors", tensors, metadata), starter, "Zed")


def test_keys_that_match_nothing_are_counted_and_named(starter, tmp_path):
    tensors = as_diffusers(PAIRS) | pair("patch_embed.text_proj", "lora_A", "lora_B")
    path = saved(tmp_path / "a.safetensors", tensors, diffusers_metadata(RANK))
    report = load_character(path, starter, "Zed").report()
    assert report[1:] == [
        "16 of 18 keys matched (diffusers): denoiser",
        "Scale 1",
        "These parts of the file don't match this world, and were left out: "
        "'patch_embed_text_proj'",
    ]


def test_the_commands_take_characters_and_name_mistakes(command, tmp_path):
    script, lora = tmp_path / "script.txt", saved(tmp_path / "a.pt", as_sat(PAIRS))
    script.write_text("Zed waves in the town\nhazel talks with Zed")
    checked = command("check", script, "--character", f"Zed={lora}:0.5", "--character", "hazel")
    assert checked["instructions"][1].startswith("Character: Hazel and Zed;")
    (tmp_path / "cut.safetensors").write_bytes(HAZEL.read_bytes()[:-100])
    for given_as, message in {
        lora: "Give it a name",
        f"Zed={lora}:99": "Use a strength",
        f"beach={lora}": "own words",
        f"Tom and Jerry={lora}": "can't be named",
        tmp_path / "cut.safetensors": "cut short",
        "nobody": "There is no file",
    }.items():
        assert message in command("check", script, "--character", given_as)


def test_the_shipped_characters_are_small():
    sizes = {path.stem: path.stat().st_size for path in CHARACTERS_FOLDER.iterdir()}
    assert sizes.pop("harbour") < 2.5e6  # A place's LoRAs have a higher rank.
    assert max(sizes.values()) < 1.5e6


@given(
    st.text(max_size=45) | st.from_regex(r"[A-Za-z小 '-]{1,12}( and| with)?( \w+)?", fullmatch=True)
)
def test_any_name_is_refused_or_comes_back_whole_from_an_instruction(text):
    try:
        name = checked_name(text)
    except AnimeGamerError:
        return
    written = Instruction(f"{name} and Mira", "talk", "town")
    assert parse_instruction(str(written)).names == tuple(dict.fromkeys((name, "Mira")))
