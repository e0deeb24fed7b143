"""A shot representation: the tensor that the encoder makes and the predictor predicts."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..errors import AnimeGamerError, first_line
from ..files import type_adapter, write_bytes
from ..read_errors import explained_read_errors
from ..script.shot import Shot
from .stats import Points

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class PredictorAnswer:
    """The predictor's other outputs, saved with a representation so that a retake reuses them."""

    input_key: str  # a hash of all that the predictor read
    motion_level_and_changes: tuple[int, ...]  # in the order of `StatChanges.with_motion_level`


@dataclass(frozen=True, eq=False)
class Solo:
    """One character's own prediction, in a shot whose characters are drawn apart."""

    instruction: str
    representation: "ShotRepresentation"
    motion_level: int


@dataclass(frozen=True, eq=False)
class ShotRepresentation:
    values: "Tensor"  # [tokens, width], float32, on the CPU
    space: str  # the shot space of the world that made it
    world: str  # that world's name, for messages
    cast: tuple[str, ...] = ()
    lora_names: tuple[str, ...] = ()  # the LoRA characters that drawing it needs; not saved
    answer: PredictorAnswer | None = None  # None if it was encoded from a picture
    sentence_shot: Shot | None = None  # how a plain sentence was read to make it; not saved
    background: str = ""  # its instruction's, which may name a place that has a LoRA
    home_space: str = ""  # for a visitor's shot, the space of their own world, if that differs
    solos: tuple[Solo, ...] = ()  # from left to right; `values` are then the first one's

    @property
    def fingerprint(self) -> str:
        later_solos = (solo.representation.fingerprint for solo in self.solos[1:])
        return "-".join((tensor_fingerprint(self.values), *later_solos))

    def at_motion_level(self, motion_level: int) -> "ShotRepresentation":
        """Gives every solo this level in place of its own."""
        solos = (replace(solo, motion_level=motion_level) for solo in self.solos)
        return replace(self, solos=tuple(solos))


def tensor_fingerprint(values: "Tensor") -> str:
    return hashlib.sha256(values.numpy().tobytes()).hexdigest()[:16]


# Each solo's instruction, motion level and metadata. Its tensor is named by its index.
_SavedSolos = list[tuple[str, Points, dict[str, str]]]


def write_representation(path: Path, representation: ShotRepresentation) -> None:
    tensors, metadata = (
        {"shot": representation.values.contiguous().numpy()},
        _metadata(representation),
    )
    if solos := representation.solos:
        for index, solo in enumerate(solos):
            tensors[f"solo.{index}"] = solo.representation.values.contiguous().numpy()
        metadata["solos"] = json.dumps(
            [
                (each.instruction, each.motion_level, _metadata(each.representation))
                for each in solos
            ]
        )
    write_bytes(path, save(tensors, metadata))


def _metadata(representation: ShotRepresentation) -> dict[str, str]:
    metadata = {
        "space": representation.space,
        "world": representation.world,
        "cast": json.dumps(representation.cast),
    }
    if representation.background:
        metadata["background"] = representation.background
    if representation.home_space:
        metadata["home_space"] = representation.home_space
    if representation.answer:
        metadata |= {
            "question": representation.answer.input_key,
            "states": json.dumps(representation.answer.motion_level_and_changes),
        }
    return metadata


def read_representation(path: Path) -> ShotRepresentation:
    try:
        with explained_read_errors(path), safe_open(path, "pt") as file:
            metadata = file.metadata()
            # The tensors are copied, because a mapped file is locked on Windows.
            tensors = {key: file.get_tensor(key).float().clone() for key in list(file.keys())}
        saved_solos = type_adapter(_SavedSolos).validate_json(metadata.get("solos", "[]"))
        if len(saved_solos) == 1 or any("question" not in each for *_, each in saved_solos):
            raise ValueError("its solos are incomplete")
        solos = (
            Solo(instruction, _parse(tensors[f"solo.{index}"], solo_metadata), motion_level)
            for index, (instruction, motion_level, solo_metadata) in enumerate(saved_solos)
        )
        return replace(_parse(tensors["shot"], metadata), solos=tuple(solos))
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise AnimeGamerError(
            f"Can't read {path} ({first_line(error)}). Delete it if it is there, and "
            "play the script from the start to make it again."
        ) from error


def _parse(values: "Tensor", metadata: dict[str, str]) -> ShotRepresentation:
    cast = tuple(json.loads(metadata["cast"]))
    return ShotRepresentation(
        values,
        metadata["space"],
        metadata["world"],
        cast,
        answer=_parse_answer(metadata),
        background=metadata.get("background", ""),
        home_space=metadata.get("home_space", ""),
    )


def _parse_answer(metadata: dict[str, str]) -> PredictorAnswer | None:
    if "question" not in metadata:
        return None
    motion_level_and_changes = type_adapter(tuple[Points, Points, Points, Points]).validate_json(
        metadata["states"]
    )
    return PredictorAnswer(metadata["question"], motion_level_and_changes)
