"""Works out network sizes from the shapes of renamed tensors.

What shapes can't tell comes from a config.json beside the checkpoint, or else is as Tencent
released it.
"""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from ...errors import AnimeGamerError
from ...models import sizes
from ...models.prompt import EXTRA_TOKEN_COUNT
from .checkpoints import Tensors

Config = dict[str, Any]

_MISTRAL_HEAD_WIDTH = 128
_CLIP_HEAD_WIDTH = 64


@dataclass(frozen=True)
class CheckpointShapes:
    tensors: Tensors
    source_name: str

    def __getitem__(self, key: str) -> tuple[int, ...]:
        if key not in self.tensors:
            raise AnimeGamerError(
                f"{self.source_name} may hold another model, because it lacks the tensor {key}, "
                "which is a part of this one. Check that it is the right file."
            )
        return tuple(self.tensors[key].shape)

    def layer_count(self, prefix: str) -> int:
        """Counts the numbered layers whose keys start with `prefix`."""
        matches = (re.match(rf"{re.escape(prefix)}\.(\d+)\.", key) for key in self.tensors)
        return 1 + max((int(match[1]) for match in matches if match), default=-1)

    def head_count(self, config_heads: int | None, width: int, head_width: int) -> int:
        if not config_heads and width % head_width:
            raise AnimeGamerError(
                f"{self.source_name} is not of the size that Tencent released, so its shape can't "
                "be worked out. Get its config.json from whoever made the model, and put it in the "
                "same folder."
            )
        return config_heads or width // head_width


def predictor_size(shapes: CheckpointShapes, config: Config) -> sizes.PredictorSize:
    token_count, width = shapes["model.embed_tokens.weight"]
    heads = shapes.head_count(config.get("num_attention_heads"), width, _MISTRAL_HEAD_WIDTH)
    released_size = sizes.PredictorSize()
    return sizes.PredictorSize(
        text_vocabulary=token_count - EXTRA_TOKEN_COUNT,
        width=width,
        layers=shapes.layer_count("model.layers"),
        heads=heads,
        key_value_heads=shapes["model.layers.0.self_attn.k_proj.weight"][0] * heads // width,
        mlp_width=shapes["model.layers.0.mlp.up_proj.weight"][0],
        norm_eps=config.get("rms_norm_eps", released_size.norm_eps),
        rope_theta=config.get("rope_theta", released_size.rope_theta),
    )


def shot_size(shapes: CheckpointShapes, config: Config) -> sizes.RepresentationSize:
    width, text_features = shapes["text.0.weight"]
    config_sizes = {
        name: config[name] for name in ("text_tokens", "image_tokens") if name in config
    }
    image_features = shapes["image.0.weight"][1]
    return sizes.RepresentationSize(
        **config_sizes, width=width, text_features=text_features, image_features=image_features
    )


def denoiser_size(shapes: CheckpointShapes, config: Config) -> sizes.DenoiserSize:
    width, _, patch, _ = shapes["patch_embed.proj.weight"]
    return sizes.DenoiserSize(
        layers=shapes.layer_count("transformer_blocks"),
        heads=width // shapes["transformer_blocks.0.attn1.norm_q.weight"][0],
        time_width=shapes["time_embedding.linear_1.weight"][0],
        patch=patch,
        spatial_interpolation=config.get(
            "spatial_interpolation", sizes.DenoiserSize.spatial_interpolation
        ),
    )


def latent_shape(
    shapes: CheckpointShapes, config: Config, representation_size: sizes.RepresentationSize
) -> sizes.LatentShape:
    _, channels, patch, _ = shapes["patch_embed.proj.weight"]
    sides = ("frames", "height", "width")
    config_sizes = {side: config[f"latent_{side}"] for side in sides if f"latent_{side}" in config}
    latent = sizes.LatentShape(channels=channels, **config_sizes)
    token_count = representation_size.token_count + latent.frames * (latent.height // patch) * (
        latent.width // patch
    )
    if (position_count := shapes["patch_embed.pos_embedding"][1]) != token_count:
        example = {f"latent_{side}": getattr(latent, side) for side in sides}
        raise AnimeGamerError(
            f"{shapes.source_name} draws clips of another size than Tencent's own model does "
            f"(it has {position_count:,} positions, not {token_count:,}). Ask whoever trained it "
            "for the size of its latents. Then save a config.json in the folder that holds its "
            f"file named 'latest', written like this: {json.dumps(example)}"
        )
    return latent


def vae_size(shapes: CheckpointShapes, config: Config) -> sizes.VaeSize:
    blocks_prefix, released_size = "vae.encoder.down_blocks", sizes.VaeSize()
    levels = range(len(released_size.widths))
    return sizes.VaeSize(
        widths=tuple(
            shapes[f"{blocks_prefix}.{level}.resnets.0.conv2.conv.bias"][0] for level in levels
        ),
        layers=shapes.layer_count(f"{blocks_prefix}.0.resnets"),
        norm_groups=config.get("vae", {}).get("norm_groups", released_size.norm_groups),
        scale=config.get("scale_factor", released_size.scale),
    )


def text_encoder_size(shapes: CheckpointShapes) -> sizes.TextEncoderSize:
    vocabulary, width = shapes["t5.shared.weight"]
    first_layer = "t5.encoder.block.0.layer"
    heads = shapes[f"{first_layer}.0.SelfAttention.relative_attention_bias.weight"][1]
    return sizes.TextEncoderSize(
        vocabulary,
        width,
        layers=shapes.layer_count("t5.encoder.block"),
        heads=heads,
        head_width=shapes[f"{first_layer}.0.SelfAttention.q.weight"][0] // heads,
        mlp_width=shapes[f"{first_layer}.1.DenseReluDense.wi_0.weight"][0],
    )


def image_encoder_size(shapes: CheckpointShapes, config: Config) -> sizes.ImageEncoderSize:
    width, _, patch, _ = shapes["clip.embeddings.patch_embedding.weight"]
    patch_count = shapes["clip.embeddings.position_embedding.weight"][0] - 1
    return sizes.ImageEncoderSize(
        width,
        layers=shapes.layer_count("clip.encoder.layers"),
        heads=shapes.head_count(
            config.get("image_encoder", {}).get("heads"), width, _CLIP_HEAD_WIDTH
        ),
        mlp_width=shapes["clip.encoder.layers.0.mlp.fc1.weight"][0],
        image=patch * math.isqrt(patch_count),
        patch=patch,
    )
