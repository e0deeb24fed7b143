"""A motion model: one safetensors file, with its skeleton and its licence."""

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from ..errors import AnimeGamerError
from ..models.motion_net import MotionNet, MotionSize
from ..skeleton.motion import Skeleton
from .model_file import ModelFile
from .world import STARTER_FOLDER

MOTION_FORMAT = 1
BUILT_IN = STARTER_FOLDER.with_name("motion") / "motion.safetensors"

_PHRASES = "phrases"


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


MOTION_MODELS = ModelFile("motion", "motion model", About, MOTION_FORMAT)


@dataclass(frozen=True, eq=False)
class MotionModel:
    about: About
    network: MotionNet
    phrases: Tensor

    @classmethod
    def open(cls, path: Path) -> "MotionModel":
        if path == BUILT_IN and not path.is_file():
            raise AnimeGamerError(f"The built-in motion model was left out. {MOTION_MODELS.fix}")
        about = MOTION_MODELS.about(path)
        network = MotionNet(about.size)
        phrases = network.mean.new_empty(len(about.phrases), about.size.sentence)
        stored = MOTION_MODELS.tensors(path, network.state_dict() | {_PHRASES: phrases})
        phrases.copy_(stored.pop(_PHRASES))
        network.load_state_dict(stored)
        return cls(about, network.eval().requires_grad_(False), phrases)

    def save(self, path: Path) -> None:
        tensors = self.network.state_dict() | {_PHRASES: self.phrases}
        small = {key: each.half() if each.dim() > 1 else each for key, each in tensors.items()}
        MOTION_MODELS.save(path, small, self.about)
