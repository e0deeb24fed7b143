"""A motion model: one safetensors file, with its skeleton and its licence."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter
from torch import Tensor

from ..errors import AnimeGamerError
from ..files import parse_metadata
from ..models.motion_net import MotionNet, MotionSize
from ..skeleton.motion import Skeleton
from .tensors import check_shapes, load_tensors, read_metadata, save_tensors
from .world import STARTER_FOLDER

MOTION_FORMAT = 1
BUILT_IN = STARTER_FOLDER.with_name("motion") / "motion.safetensors"

_KEY, _PHRASES = "animegamer_motion", "phrases"
_FIX = "Choose a file that 'animegamer train motion' made."


@dataclass(frozen=True, kw_only=True)
class About:
    format: int = MOTION_FORMAT
    skeleton: Skeleton
    size: MotionSize
    credit: str  # the licence of its clips, and whom to thank
    actions: tuple[str, ...]
    styles: tuple[str, ...]
    held_out: tuple[tuple[str, str], ...]  # pairs of those that it never saw
    phrases: dict[str, str]  # each wording with its label, in the order of their embeddings
    run: str  # names the clips and settings that made it


@dataclass(frozen=True, eq=False)
class MotionModel:
    about: About
    network: MotionNet
    phrases: Tensor

    @classmethod
    def open(cls, path: Path) -> "MotionModel":
        about, stored = read_about(path), load_tensors(path, _FIX)
        network = MotionNet(about.size)
        phrases = network.mean.new_empty(len(about.phrases), about.size.sentence)
        check_shapes(stored, network.state_dict() | {_PHRASES: phrases}, path.name, _FIX)
        phrases.copy_(stored.pop(_PHRASES))
        network.load_state_dict(stored)
        return cls(about, network.eval().requires_grad_(False), phrases)

    def save(self, path: Path) -> None:
        tensors = self.network.state_dict() | {_PHRASES: self.phrases}
        small = {key: each.half() if each.dim() > 1 else each for key, each in tensors.items()}
        save_tensors(path, small, {_KEY: TypeAdapter(About).dump_json(self.about).decode()})


def read_about(path: Path) -> About:
    if not path.is_file():
        what = (
            "The built-in motion model was left out" if path == BUILT_IN else f"There is no {path}"
        )
        raise AnimeGamerError(f"{what}. {_FIX}")
    if not (text := read_metadata(path, _FIX).get(_KEY)):
        raise AnimeGamerError(f"{path.name} is not a motion model. {_FIX}")
    return parse_metadata(text, About, MOTION_FORMAT, path, _FIX)
