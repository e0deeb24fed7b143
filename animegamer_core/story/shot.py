"""The action-aware representation of one clip."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..errors import AnimeGamerError, first_line
from ..files import write_bytes


@dataclass(frozen=True, eq=False)
class Shot:
    values: Tensor  # [tokens, width], float32, on the CPU
    space: str  # of the world that made it
    world: str  # that world's name, for messages
    cast: tuple[str, ...] = ()
    guests: tuple[str, ...] = ()  # the loaded characters that it takes to draw; not saved

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.values.numpy().tobytes()).hexdigest()[:16]


def write_shot(path: Path, shot: Shot) -> None:
    metadata = {"space": shot.space, "world": shot.world, "cast": json.dumps(shot.cast)}
    write_bytes(path, save({"shot": shot.values.contiguous()}, metadata))


def read_shot(path: Path) -> Shot:
    try:
        with safe_open(path, "pt") as file:
            about = file.metadata()
            values = file.get_tensor("shot").float().clone()  # a mapped file is locked on Windows
        return Shot(values, about["space"], about["world"], tuple(json.loads(about["cast"])))
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise AnimeGamerError(
            f"Can't read the shot {path} ({first_line(error)}). Delete it if it is there, and "
            "play the script from the start to make it again."
        ) from error
