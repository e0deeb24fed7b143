"""Rules that rename each published checkpoint's keys to ours. Every rule is applied, in order."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

TensorT = TypeVar("TensorT")

DROP = None
RenameRules = tuple[tuple[str, str | Callable[[re.Match[str]], str] | None], ...]

# The prefixes of the networks in the decoder's checkpoint.
DIFFUSION_PREFIX = "model.diffusion_model."
VAE_PREFIX = "first_stage_model."
T5_PREFIX = "conditioner.embedders.0.transformer."
CLIP_PREFIX = "clip_img_encoder.model."

PREDICTOR: RenameRules = (
    (r"\.original_module\.|\.inv_freq$", DROP),  # the norms as they were before training
    (r"^llm\.(base_model\.model\.)?", ""),
    (r"\.base_layer|\.modules_to_save\.default", ""),
    (r"\.lora_([AB])\.default\.weight", r".\1"),
    (r"^input_resampler\.proj", "shot_in"),
    (r"^output_resampler\.proj", "shot_out"),
)

_SHOT_PROJECTION = r"^mixins\.patch_embed\.(?!proj\.)"

PROJECTION: RenameRules = (
    (rf"^(?!{_SHOT_PROJECTION})", DROP),
    (r"\.output_mix_layer_norm\.", DROP),  # stored, but never applied
    (_SHOT_PROJECTION, ""),
    (r"^text_proj", "text"),
    (r"^ip_proj", "image"),
    (r"^txt_mix_layer_norm", "text_norm"),
    (r"^ip_mix_layer_norm", "image_norm"),
)

DENOISER: RenameRules = (
    (_SHOT_PROJECTION, DROP),
    (r"^mixins\.(pos|patch)_embed", "patch_embed"),
    (r"^time_embed\.", "time_embedding."),
    (r"^flow_embed\.", "ofs_embedding."),
    (r"_embedding\.0\.", "_embedding.linear_1."),
    (r"_embedding\.2\.", "_embedding.linear_2."),
    (r"^mixins\.adaln_layer\.adaLN_modulations\.(\d+)\.1", r"transformer_blocks.\1.modulation"),
    (
        r"^mixins\.adaln_layer\.(q|k)\w+_layernorm_list\.(\d+)",
        r"transformer_blocks.\2.attn1.norm_\1",
    ),
    (r"^transformer\.layers", "transformer_blocks"),
    (r"\.input_layernorm", ".norm1.norm"),
    (r"\.post_attention_layernorm", ".norm2.norm"),
    (r"\.original\.", "."),
    (
        r"query_key_value\.matrix_([AB])\.([012])",
        lambda match: f"to_{'qkv'[int(match[2])]}.{match[1]}",
    ),
    (r"dense\.matrix_([AB])\.0", r"dense.\1"),
    (r"\.attention\.dense", ".attention.to_out.0"),
    (r"\.attention\.", ".attn1."),
    (r"\.mlp\.dense_h_to_4h", ".ff.net.0.proj"),
    (r"\.mlp\.dense_4h_to_h", ".ff.net.2"),
    (r"^transformer\.final_layernorm", "norm_final"),
    (r"^mixins\.final_layer\.norm_final", "norm_out.norm"),
    (r"^mixins\.final_layer\.adaLN_modulation\.1", "norm_out.linear"),
    (r"^mixins\.final_layer\.linear", "proj_out"),
)

# Keys that already have diffusers' names only gain the prefix.
VAE: RenameRules = (
    (r"^loss", DROP),
    (r"\.down\.", ".down_blocks."),
    (r"\.up\.(\d)", lambda match: f".up_blocks.{3 - int(match[1])}"),
    (r"\.mid\.block_(\d)", lambda match: f".mid_block.resnets.{int(match[1]) - 1}"),
    (r"\.block\.", ".resnets."),
    (r"\.(down|up)sample\.", r".\1samplers.0."),
    (r"\.nin_shortcut\.", ".conv_shortcut."),
    (r"^", "vae."),
)

T5: RenameRules = (
    (r"^(decoder|lm_head)\.", DROP),
    (r"^encoder\.embed_tokens\.", "shared."),
    (r"^", "t5."),
)

OPEN_CLIP: RenameRules = (
    (r"^(?!visual\.)|^visual\.proj$", DROP),
    (r"^visual\.", ""),
    (r"^conv1", "embeddings.patch_embedding"),
    (r"^class_embedding", "embeddings.class_embedding"),
    (r"^positional_embedding", "embeddings.position_embedding.weight"),
    (r"^ln_pre", "pre_layrnorm"),
    (r"^ln_post", "post_layernorm"),
    (r"^transformer\.resblocks", "encoder.layers"),
    (r"\.ln_(\d)", r".layer_norm\1"),
    (r"\.attn\.", ".self_attn."),
    (r"\.in_proj_", ".in_proj."),
    (r"\.c_fc", ".fc1"),
    (r"\.c_proj", ".fc2"),
    (r"^", "clip."),
)


def rename_keys(
    tensors: Mapping[str, TensorT], rules: RenameRules, prefix: str = ""
) -> dict[str, TensorT]:
    """Returns the tensors under `prefix` that the rules keep, by their new names."""
    prefixed_keys = (key for key in tensors if key.startswith(prefix))
    new_keys = {key: _new_key(key.removeprefix(prefix), rules) for key in prefixed_keys}
    return {new_key: tensors[key] for key, new_key in new_keys.items() if new_key}


def _new_key(key: str, rules: RenameRules) -> str | None:
    for pattern, replacement in rules:
        if replacement is not None:
            key = re.sub(pattern, replacement, key, count=1)
        elif re.search(pattern, key):
            return None
    return key
