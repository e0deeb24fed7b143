"""A control model: one safetensors file that holds an InstructNet for one world."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..files import fingerprint
from ..script.events import SCENE_EVENTS
from .model_metadata import ModelMetadataFormat
from .spec import WorldSpec
from .steered_metadata import SteeredMetadata
from .world import World

CONTROL_FORMAT_VERSION = 1
# A file of this name in a world's folder is that world's own control model.
CONTROL_FILE = "control.safetensors"


@dataclass(frozen=True, kw_only=True)
class ControlMetadata(SteeredMetadata):
    format: int = CONTROL_FORMAT_VERSION
    guided: bool  # whether the model was trained with guide videos


CONTROL_METADATA_FORMAT = ModelMetadataFormat(
    "control", "control model", ControlMetadata, CONTROL_FORMAT_VERSION
)


@dataclass(frozen=True, eq=False)
class ControlModel:
    path: Path
    metadata: ControlMetadata
    spec: WorldSpec

    @classmethod
    def open(cls, path: Path, spec: WorldSpec) -> "ControlModel":
        metadata = CONTROL_METADATA_FORMAT.read_metadata(path)
        metadata.check_world(path, spec)
        return cls(path, metadata, spec)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.path)


def bundled_control(world: World) -> ControlModel | None:
    path = world.folder / CONTROL_FILE
    return _open_cached(path, fingerprint(path), world.folder) if path.is_file() else None


def drawable_events(world: World) -> tuple[str, ...]:
    """The changes of weather and light that the world's own control model can draw."""
    known_events = control.metadata.events if (control := bundled_control(world)) else ()
    return tuple(e for e in SCENE_EVENTS if known_events is None or e in known_events)


@lru_cache(maxsize=1)
def _open_cached(path: Path, _fingerprint: str, world_folder: Path) -> ControlModel:
    return ControlModel.open(path, World.open(world_folder).spec)
