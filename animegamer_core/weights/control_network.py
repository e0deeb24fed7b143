"""Builds, loads and saves the InstructNet of a control model."""

from pathlib import Path
from weakref import WeakKeyDictionary

from ..models.instruct_net import InstructNet
from ..script.keys import KEYS
from .control import CONTROL_METADATA_FORMAT, ControlMetadata, ControlModel
from .model_file import ModelFileFormat
from .spec import WorldSpec

CONTROL_FILE_FORMAT: ModelFileFormat[ControlMetadata] = ModelFileFormat(
    **vars(CONTROL_METADATA_FORMAT)
)
_NETWORKS: WeakKeyDictionary[ControlModel, InstructNet] = WeakKeyDictionary()


def new_control_network(spec: WorldSpec) -> InstructNet:
    return InstructNet(spec.denoiser, spec.shot, spec.latent, spec.new_frame_count * len(KEYS))


def control_network(control: ControlModel) -> InstructNet:
    """Reads the network on first use, and keeps it for as long as the control model is held."""
    if control not in _NETWORKS:
        network = new_control_network(control.spec)
        tensors = CONTROL_FILE_FORMAT.read_tensors(control.path, network.state_dict())
        network.load_state_dict(tensors)
        _NETWORKS[control] = network.eval().requires_grad_(False)
    return _NETWORKS[control]


def save_control(path: Path, network: InstructNet, metadata: ControlMetadata) -> None:
    half_tensors = {key: tensor.half() for key, tensor in network.state_dict().items()}
    CONTROL_FILE_FORMAT.save(path, half_tensors, metadata)
