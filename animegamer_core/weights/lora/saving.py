"""Writes the file of a character, a place or a visitor."""

from pathlib import Path

import torch

from ..spec import WorldSpec
from ..tensors import save_tensors
from .backdrops import PlaceBackdrops
from .character_file import CHARACTER_FORMAT_VERSION, KIND_FORMAT_VERSION
from .updates import LoraUpdates, tensors_to_save


def save_character(
    path: Path, name: str, spec: WorldSpec, updates: LoraUpdates, run_id: str
) -> None:
    save_tensors(path, tensors_to_save(updates), _metadata(name, spec, run_id))


def save_place(
    path: Path,
    name: str,
    spec: WorldSpec,
    updates: LoraUpdates,
    run_id: str,
    stand_in: str,
    backdrops: PlaceBackdrops | None,
) -> None:
    """`stand_in` is the place that the predictor is told of, which may be the place itself."""
    metadata = _metadata(name, spec, run_id, kind="place", stand_in=stand_in)
    arrays = backdrops.arrays() if backdrops else {}
    tensors = tensors_to_save(updates) | {
        key: torch.from_numpy(each) for key, each in arrays.items()
    }
    save_tensors(path, tensors, metadata)


def save_visitor(
    path: Path, name: str, spec: WorldSpec, updates: LoraUpdates, run_id: str, home: WorldSpec
) -> None:
    home_cast = home.vocabulary.characters if home.vocabulary else ()
    partner = next((other for other in home_cast if other != name), "")
    home_fields = {"home": home.name, "home_shot_space": home.shot_space, "stand_in": partner}
    places = "\n".join(home.vocabulary.places if home.vocabulary else ())
    metadata = _metadata(name, spec, run_id, kind="visitor", home_places=places, **home_fields)
    save_tensors(path, tensors_to_save(updates), metadata)


def _metadata(name: str, spec: WorldSpec, run_id: str, **kind_fields: str) -> dict[str, str]:
    return kind_fields | {
        "animegamer_format": str(KIND_FORMAT_VERSION if kind_fields else CHARACTER_FORMAT_VERSION),
        "animegamer_shot_space": spec.shot_space,
        "animegamer_run": run_id,
        "name": name,
        "world": spec.name,
        "scale": "1",
    }
