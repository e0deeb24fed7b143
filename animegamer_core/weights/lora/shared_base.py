"""Checks that two worlds were trained from one base, so that their weights can be subtracted."""

from dataclasses import asdict
from statistics import median

import torch
from torch import Tensor, nn

from ...errors import AnimeGamerError, quoted
from ...files import fingerprint
from ..parts import CODEC, DENOISER, PREDICTOR, WorldPart
from ..shards import PartTensors
from ..tokenizer import PREDICTOR_TOKENIZER
from ..world import World

_SIZE_FIELDS = ("shot", "predictor", "denoiser", "latent", "codec")
_SAMPLED_MATRIX_COUNT = 9
# Fine-tuning leaves a matrix's cosine with its base near 1, and separate training leaves it near 0.
_MIN_COSINE = 0.5
_ADVICE = "Train the character for this world from clips of them instead."


def require_shared_base(world: World, home: World) -> None:
    if world.folder.samefile(home.folder):
        raise AnimeGamerError(
            f"{quoted(home.spec.name)} is this same world, so its characters can be used already. "
            "To bring in a character, choose the other world that they come from."
        )
    if reason := _other_size(world, home) or _other_base(world, home):
        raise AnimeGamerError(
            f"A character of {quoted(home.spec.name)} can't visit {quoted(world.spec.name)}, "
            f"because {reason}. {_ADVICE}"
        )


def _other_size(world: World, home: World) -> str:
    for field in _SIZE_FIELDS:
        sizes, home_sizes = (asdict(getattr(each.spec, field)) for each in (world, home))
        for name, value in sizes.items():
            if (home_value := home_sizes.get(name)) != value:
                return (
                    f"their models differ in size ({field}.{name} is {home_value} there and "
                    f"{value} here)"
                )
    return ""


def _other_base(world: World, home: World) -> str:
    if len({fingerprint(each.folder / PREDICTOR_TOKENIZER) for each in (world, home)}) > 1:
        return "the two worlds don't share a base model (their tokenizers differ)"
    codec, home_codec = PartTensors(world, CODEC), PartTensors(home, CODEC)
    if any((codec[key] != home_codec[key]).any() for key in codec if "encoder" in key.split(".")):
        return "the two worlds don't share a base model (their codecs encode a picture differently)"
    for part in (PREDICTOR, DENOISER):
        if (cosine := _typical_cosine(world, home, part)) < _MIN_COSINE:
            return (
                f"the two worlds don't share a base model (their {part.name}s' weights are "
                f"unrelated, with a cosine of {cosine:.2f})"
            )
    return ""


def _typical_cosine(world: World, home: World, part: WorldPart[nn.Module]) -> float:
    tensors, home_tensors = PartTensors(world, part), PartTensors(home, part)
    keys = [key for key in tensors if is_attention_or_mlp(key)]
    sampled_keys = keys[:: max(1, len(keys) // _SAMPLED_MATRIX_COUNT)]
    return median(_cosine(tensors[key], home_tensors[key]) for key in sampled_keys)


def _cosine(matrix: Tensor, other_matrix: Tensor) -> float:
    return float(torch.cosine_similarity(matrix.float(), other_matrix.float()).mean())


def is_attention_or_mlp(key: str) -> bool:
    """Tells whether a key names a matrix of a block's attention or MLP, as most weights do."""
    layer_names = set(key.split("."))
    return (
        key.endswith(".weight")
        and bool(layer_names & {"attn1", "ff", "self_attn", "mlp"})
        and not layer_names & {"norm_q", "norm_k"}
    )
