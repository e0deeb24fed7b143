"""LoRA files whose keys went through wrappers, and files that don't state their scale."""

import json

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from peft import LoraConfig, get_peft_model
from torch import nn
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
from torch.distributed.fsdp._common_utils import FSDP_WRAPPED_MODULE

from animegamer_core import AnimeGamerError
from animegamer_core.cli.main import main
from animegamer_core.weights.lora import keys
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from animegamer_core.weights.lora.updates import LoraUpdate
from animegamer_core.weights.parts import CODEC, DENOISER, PREDICTOR
from animegamer_core.weights.spec import WorldSpec
from animegamer_core.weights.tensor_files import StoredTensor
from tests.characters.files import (
    RANK,
    as_diffusers,
    as_kohya,
    as_sat,
    diffusers_metadata,
    random_lora,
    saved,
)

PAIRS = random_lora()
WRAPPERS = [
    *("module", "_orig_mod", "_forward_module", "_checkpoint_wrapped_module"),
    FSDP_WRAPPED_MODULE,
]
FORMATS = {
    "diffusers": as_diffusers(PAIRS),
    "PEFT": as_diffusers(PAIRS, "base_model.model."),
    "kohya": as_kohya(PAIRS),
    "SAT": as_sat(PAIRS),
}


def grouped(tensors):
    stored = {key: StoredTensor(tuple(each.shape), each.numpy) for key, each in tensors.items()}
    layers = keys.group_by_layer(stored, "a.safetensors")
    ids = {
        (layer, role): id(tensor.read.__self__)
        for layer, by_role in layers.tensors_by_layer.items()
        for role, tensor in by_role.items()
    }
    return layers.format, layers.other_keys, ids


@settings(max_examples=200)
@given(
    st.sampled_from(list(FORMATS)),
    st.lists(st.tuples(st.integers(0, 8), st.sampled_from(WRAPPERS)), max_size=4),
)
def test_wrappers_may_stand_anywhere_in_a_key_and_in_any_order(lora_format, insertions):
    def wrapped(key):
        *names, last = key.split(".")
        for place, wrapper in insertions:
            names.insert(place, wrapper)
        return ".".join([*names, last])

    tensors = FORMATS[lora_format]
    assert grouped({wrapped(key): value for key, value in tensors.items()}) == grouped(tensors)


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("after", ["lora_unet", "transformer_blocks_0", "to_q"])
def test_kohya_joins_a_wrapper_to_the_name_with_underscores(wrapper, after):
    tensors = FORMATS["kohya"]
    wrapped = {key.replace(after, f"{after}_{wrapper}"): value for key, value in tensors.items()}
    assert grouped(wrapped) == grouped(tensors)


@pytest.mark.parametrize(
    ("part", "blocks", "target", "adapter"),
    [
        (DENOISER, "transformer_blocks", "to_q", "小榛 v2"),
        (PREDICTOR, "model.layers", "q_proj", "a-b"),
    ],
)
def test_a_lora_saved_through_real_wrappers_is_what_peft_merges(
    starter, tmp_path, part, blocks, target, adapter
):
    network = starter.load(part)
    config = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=[target], init_lora_weights=False)
    adapted, stack = get_peft_model(network, config, adapter), network.get_submodule(blocks)
    plain_blocks = list(stack)
    for index, block in enumerate(plain_blocks):
        stack[index] = checkpoint_wrapper(torch.compile(block, backend="eager"))
    trainer = nn.ModuleDict({"model": nn.DataParallel(torch.compile(adapted, backend="eager"))})
    tensors = {key: value.data for key, value in trainer.named_parameters() if value.requires_grad}
    path = saved(tmp_path / "a.safetensors", tensors)
    lora = load_character(path, starter, "Zed").lora
    assert (lora.format, lora.matched_key_count) == ("PEFT", 2 * len(stack))

    for index, block in enumerate(plain_blocks):
        stack[index] = block
    merged, stored = adapted.merge_and_unload().state_dict(), starter.load(part).state_dict()
    for key, update in lora.updates[part.name].items():
        torch.testing.assert_close(LoraUpdate.of(update).added_to(stored[key], 1), merged[key])


def test_no_two_weights_of_a_world_get_one_name(starter):
    for spec in (starter.spec, WorldSpec(name="released")):
        names = [
            keys.normalised_layer_name(f"{prefix}{key}")
            for part, prefix in ((DENOISER, "transformer."), (PREDICTOR, ""), (CODEC, "codec."))
            for key in part.build_empty(spec).state_dict()
        ]
        assert len(set(names)) == len(names)


def test_a_wrapped_lora_for_another_model_is_still_named(starter, tmp_path):
    key = "module.pipe.dit._orig_mod.blocks.0.self_attn.q.lora_A.default.weight"
    with pytest.raises(AnimeGamerError, match="another model: Wan"):
        load_character(saved(tmp_path / "a.pt", {key: torch.ones(2, 8)}), starter, "Zed")


def test_two_adapters_in_one_file_are_refused_but_one_listed_twice_is_read():
    def named(adapter, pairs):
        return {
            k.replace(".weight", f".{adapter}.weight"): v for k, v in as_diffusers(pairs).items()
        }

    assert len(grouped(named("a", PAIRS) | named("b", PAIRS))[2]) == 2 * len(PAIRS)
    with pytest.raises(AnimeGamerError, match="more than one LoRA"):
        grouped(named("a", PAIRS) | named("b", random_lora(size=0.2)))


@pytest.mark.parametrize(
    ("tensors", "metadata", "assumed_alpha"),
    [
        (FORMATS["diffusers"], None, RANK),
        (FORMATS["diffusers"], {"lora_config": json.dumps({"r": RANK})}, RANK),
        (FORMATS["diffusers"], {"lora_config": json.dumps({"alpha_pattern": {"to_q": 1}})}, RANK),
        (FORMATS["diffusers"], diffusers_metadata(RANK), None),
        (FORMATS["kohya"], None, None),
        ({key: value for key, value in FORMATS["kohya"].items() if value.ndim}, None, RANK),
        (FORMATS["SAT"], None, 1),
    ],
)
def test_a_scale_is_called_assumed_only_if_it_is(
    starter, tmp_path, tensors, metadata, assumed_alpha
):
    path = saved(tmp_path / "a.safetensors", tensors, metadata)
    report = ". ".join(load_character(path, starter, "Zed").report())
    assert ("is assumed" in report) == (assumed_alpha is not None)
    assert report.endswith(f"strength to alpha / {assumed_alpha}") == (assumed_alpha is not None)


def test_a_command_says_which_scale_is_assumed(tmp_path, capsys):
    (script := tmp_path / "script.txt").write_text("Zed waves in the town")
    lora = saved(tmp_path / "a.safetensors", FORMATS["PEFT"])
    cast = "--character", f"Zed={lora}", "--character", str(CHARACTERS_FOLDER / "Hazel.safetensors")
    assert main(["check", str(script), *cast]) == 0
    zed, hazel = capsys.readouterr().err.splitlines()
    assert "Scale 1 is assumed" in zed
    assert hazel.endswith("Scale 1")
