"""A learned sampler: one small safetensors file."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import AnimeGamerError
from ..sampling.policy import Policy
from .model_file import ModelFile

SAMPLER_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class About:
    format: int = SAMPLER_FORMAT
    model: str  # what it was trained for: a motion model's run, or a world's fingerprint


SAMPLERS = ModelFile("sampler", "sampler", About, SAMPLER_FORMAT)


def save_policy(path: Path, policy: Policy, model: str) -> None:
    SAMPLERS.save(path, policy.state_dict(), About(model=model))


def load_policy(path: Path, model: str) -> Policy:
    if SAMPLERS.about(path).model != model:
        raise AnimeGamerError(f"{path.name} was trained for another model. Train one for this.")
    policy = Policy()
    policy.load_state_dict(SAMPLERS.tensors(path, policy.state_dict()))
    return policy
