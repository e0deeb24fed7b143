"""A live model: one safetensors file that holds an MSDiT and its InstructNet for one world."""

from dataclasses import dataclass
from pathlib import Path

import torch

from ..models.live_net import LiveNet
from ..models.sizes import MsditSize
from ..script.keys import KEYS
from .model_file import ModelFileFormat
from .spec import WorldSpec
from .steered_metadata import SteeredMetadata
from .world import World

LIVE_FORMAT_VERSION = 1
# A file of this name in a world's folder is that world's own live model.
LIVE_FILE = "live.safetensors"


@dataclass(frozen=True, kw_only=True)
class LiveMetadata(SteeredMetadata):
    format: int = LIVE_FORMAT_VERSION
    size: MsditSize


LIVE_FILE_FORMAT = ModelFileFormat("live", "live model", LiveMetadata, LIVE_FORMAT_VERSION)


def new_live_network(spec: WorldSpec, size: MsditSize) -> LiveNet:
    return LiveNet(
        size, spec.chunk_shape[0], spec.shot.text_features, spec.frames_per_chunk * len(KEYS)
    )


@dataclass(frozen=True, eq=False)
class LiveModel:
    path: Path
    metadata: LiveMetadata
    spec: WorldSpec

    @classmethod
    def open(cls, path: Path, spec: WorldSpec) -> "LiveModel":
        metadata = LIVE_FILE_FORMAT.read_metadata(path)
        metadata.check_world(path, spec)
        return cls(path, metadata, spec)

    def load_network(self) -> LiveNet:
        # The sizes come from the file, so nothing is allocated until its tensors prove them.
        with torch.device("meta"):
            network = new_live_network(self.spec, self.metadata.size)
        tensors = LIVE_FILE_FORMAT.read_tensors(self.path, network.state_dict())
        network.load_state_dict({key: value.float() for key, value in tensors.items()}, assign=True)
        return network.eval().requires_grad_(False)


def bundled_live_model(world: World) -> LiveModel | None:
    path = world.folder / LIVE_FILE
    return LiveModel.open(path, world.spec) if path.is_file() else None


def save_live_model(path: Path, network: LiveNet, metadata: LiveMetadata) -> None:
    half_tensors = {key: tensor.half() for key, tensor in network.state_dict().items()}
    LIVE_FILE_FORMAT.save(path, half_tensors, metadata)
