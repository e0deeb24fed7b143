"""A learned sampler: one small safetensors file."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..errors import AnimeGamerError
from ..files import parse_metadata
from ..sampling.policy import Policy
from .tensors import check_shapes, load_tensors, read_metadata, save_tensors

SAMPLER_FORMAT = 1

_KEY = "animegamer_sampler"
_FIX = "Choose a file that 'animegamer train sampler' made."


@dataclass(frozen=True, kw_only=True)
class About:
    format: int = SAMPLER_FORMAT
    model: str  # what it was trained for: a motion model's run, or a world's fingerprint


def save_policy(path: Path, policy: Policy, model: str) -> None:
    save_tensors(path, policy.state_dict(), {_KEY: json.dumps(vars(About(model=model)))})


def read_about(path: Path) -> About:
    if not (path.is_file() and (text := read_metadata(path, _FIX).get(_KEY))):
        raise AnimeGamerError(f"{path} is not a sampler. {_FIX}")
    return parse_metadata(text, About, SAMPLER_FORMAT, path, _FIX)


def load_policy(path: Path, model: str) -> Policy:
    if read_about(path).model != model:
        raise AnimeGamerError(f"{path.name} was trained for another model. Train one for this.")
    policy, stored = Policy(), load_tensors(path, _FIX)
    check_shapes(stored, policy.state_dict(), path.name, _FIX)
    policy.load_state_dict(stored)
    return policy
