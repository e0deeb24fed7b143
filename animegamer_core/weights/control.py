"""A control model: one safetensors file that holds an InstructNet for one world."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import AnimeGamerError, listed, quoted
from ..files import fingerprint
from ..script.events import SCENE_EVENTS, active_events_in
from ..script.keys import Keys
from .model_metadata import ModelMetadataFormat
from .spec import WorldSpec
from .world import World

CONTROL_FORMAT_VERSION = 1
# A file of this name in a world's folder is that world's own control model.
CONTROL_FILE = "control.safetensors"


@dataclass(frozen=True, kw_only=True)
class ControlMetadata:
    format: int = CONTROL_FORMAT_VERSION
    world: str  # the name of the world that the model was trained for
    shot_space: str  # a hash that is the same for worlds whose shot representations agree
    keys: tuple[str, ...]  # the keyboard keys that the model was trained with
    # The events that the model was trained with, or None if its text encoder takes any words.
    events: tuple[str, ...] | None
    guided: bool  # whether the model was trained with guide videos
    run: str = ""  # a hash of the dataset and settings of the training run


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
        if metadata.shot_space != spec.shot_space:
            raise AnimeGamerError(
                f"{path.name} controls the world {quoted(metadata.world)}, and this is another, "
                f"{quoted(spec.name)}. Load that world, or train a control model for this one."
            )
        return cls(path, metadata, spec)

    def check_keys(self, keys: Keys) -> None:
        if unknown_keys := [key for key in keys if key not in self.metadata.keys]:
            raise AnimeGamerError(
                f"This control model was not trained on the key {quoted(unknown_keys[0])}. "
                f"It knows: {listed(self.metadata.keys) or 'none'}."
            )

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.path)

    def normalize_event(self, text: str) -> str:
        """Spells an event as the model was trained on it: 'it starts raining' may be 'rain'."""
        known_events = self.metadata.events
        if known_events is None or not text.strip():
            return " ".join(text.split())
        folded_text = text.strip(" .!").casefold()
        matches = active_events_in(folded_text, known_events) or {
            event
            for event in known_events
            if len(folded_text) > 3 and event.startswith(folded_text)
        }
        if folded_text in known_events:
            return folded_text
        if len(matches) != 1:
            raise AnimeGamerError(
                f"This control model doesn't know the event {quoted(text)}. Name one of: "
                f"{listed(known_events, 40) or 'none'}."
            )
        return matches.pop()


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
