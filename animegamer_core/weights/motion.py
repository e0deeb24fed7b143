"""A motion model: one safetensors file, with its skeleton and its licence."""

from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor

from ..errors import AnimeGamerError
from ..models.motion_net import MotionNet, MotionSize
from ..skeleton.motion import Skeleton
from .model_file import ModelFileFormat
from .world import STARTER_FOLDER

MOTION_FORMAT_VERSION = 2
BUILT_IN_MOTION_MODEL = STARTER_FOLDER.with_name("motion") / "motion.safetensors"

_PHRASES_KEY = "phrases"


@dataclass(frozen=True, kw_only=True)
class MotionMetadata:
    format: int = MOTION_FORMAT_VERSION
    skeleton: Skeleton
    size: MotionSize
    credit: str  # the licence of the training clips, and whom to thank
    actions: tuple[str, ...]
    styles: tuple[str, ...]
    # The pairs of an action and a style that the model was not trained on.
    held_out: tuple[tuple[str, str], ...]
    # Each phrase with its action or style, in the order of their embeddings.
    phrases: dict[str, str]
    run: str  # a hash of the clips and settings of the training run
    # For each action, the reach in metres below which a take stands still. Format 1 has none.
    min_reach: dict[str, float] = field(default_factory=dict)


MOTION_FILE_FORMAT = ModelFileFormat(
    "motion", "motion model", MotionMetadata, MOTION_FORMAT_VERSION
)


@dataclass(frozen=True, eq=False)
class MotionModel:
    metadata: MotionMetadata
    network: MotionNet
    phrase_embeddings: Tensor

    @classmethod
    def open(cls, path: Path) -> "MotionModel":
        if path == BUILT_IN_MOTION_MODEL and not path.is_file():
            raise AnimeGamerError(
                f"This installation has no built-in motion model. {MOTION_FILE_FORMAT.fix}"
            )
        metadata = MOTION_FILE_FORMAT.read_metadata(path)
        network = MotionNet(metadata.size)
        phrase_embeddings = network.mean.new_empty(len(metadata.phrases), metadata.size.sentence)
        tensors = MOTION_FILE_FORMAT.read_tensors(
            path, network.state_dict() | {_PHRASES_KEY: phrase_embeddings}
        )
        phrase_embeddings.copy_(tensors.pop(_PHRASES_KEY))
        network.load_state_dict(tensors)
        return cls(metadata, network.eval().requires_grad_(False), phrase_embeddings)

    def save(self, path: Path) -> None:
        tensors = self.network.state_dict() | {_PHRASES_KEY: self.phrase_embeddings}
        half_tensors = {key: tensor.half() for key, tensor in tensors.items()}
        statistics = dict(self.network.named_buffers())  # Every feature's scale rests on these.
        MOTION_FILE_FORMAT.save(path, half_tensors | statistics, self.metadata)
