"""A learned sampler: one small safetensors file."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from ..errors import AnimeGamerError
from ..sampling.policy import SamplerPolicy
from .model_file import ModelFileFormat
from .motion import BUILT_IN_MOTION_MODEL

SAMPLER_FORMAT_VERSION = 2
BUILT_IN_SAMPLER = BUILT_IN_MOTION_MODEL.with_name("sampler.safetensors")

_FORMAT_1_ACTION_COUNT = 4
_NEUTRAL_LATER_ACTIONS = (10.0, 0.0, 0.0)  # guidance at every step, no condition noise or repulsion


@dataclass(frozen=True, kw_only=True)
class SamplerMetadata:
    format: int = SAMPLER_FORMAT_VERSION
    model: str  # the run id of the motion model that the sampler was trained for


SAMPLER_FILE_FORMAT = ModelFileFormat("sampler", "sampler", SamplerMetadata, SAMPLER_FORMAT_VERSION)


def save_policy(path: Path, policy: SamplerPolicy, model_id: str) -> None:
    SAMPLER_FILE_FORMAT.save(path, policy.state_dict(), SamplerMetadata(model=model_id))


def load_policy(path: Path, model_id: str) -> SamplerPolicy:
    metadata = SAMPLER_FILE_FORMAT.read_metadata(path)
    if metadata.model != model_id:
        raise AnimeGamerError(
            f"The sampler {path.name} was trained for another motion model. Leave it out, or train "
            "one for this model with the terminal command 'animegamer train sampler' (see "
            "docs/training.md in the pack's folder)."
        )
    policy = SamplerPolicy(is_antithetic=metadata.format > 1)
    weights = policy.state_dict()
    if metadata.format == 1:
        _read_format_1(path, weights)
    else:
        policy.load_state_dict(SAMPLER_FILE_FORMAT.read_tensors(path, weights))
    return policy


def built_in_policy(model_id: str) -> SamplerPolicy | None:
    """Returns the sampler that ships with the pack, if this is the model that it was made for."""
    if BUILT_IN_SAMPLER.is_file() and (
        SAMPLER_FILE_FORMAT.read_metadata(BUILT_IN_SAMPLER).model == model_id
    ):
        return load_policy(BUILT_IN_SAMPLER, model_id)
    return None


def _read_format_1(path: Path, weights: dict[str, Tensor]) -> None:
    """Fills a new policy's weights. The actions that format 1 lacks are set to do nothing."""
    weights["head.bias"][_FORMAT_1_ACTION_COUNT:] = torch.tensor(_NEUTRAL_LATER_ACTIONS)
    views = {
        name: tensor[:_FORMAT_1_ACTION_COUNT] if name.startswith("head.") else tensor
        for name, tensor in weights.items()
    }
    # `log_spread` set how far training explored, and sampling never read it.
    tensors = SAMPLER_FILE_FORMAT.read_tensors(path, views | {"log_spread": views["head.bias"]})
    for name, view in views.items():
        view.copy_(tensors[name])
