"""Clips with the keys, events and guides that led to them, for control and live models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..errors import AnimeGamerError
from ..media.pictures import Pixels
from ..media.video import read_video
from ..script.keys import KEYS, WAIT, Keys
from ..story.labels import ClipLabels
from ..weights.spec import WorldSpec
from ..weights.steered_metadata import SteeredMetadata
from .dataset import Dataset


@dataclass(frozen=True)
class SteeredClip:
    frames: Pixels  # the context frames, and then the frames that the controls lead to
    key_presses: Keys = ()
    event: str = ""
    guides: Sequence[Pixels] = ()


@dataclass(frozen=True)
class SteeredScene:
    """Steered clips that continue one shot."""

    first_frame: Pixels  # the picture that the shot representation is encoded from
    labels: ClipLabels
    clips: Sequence[SteeredClip]


def read_steered_scenes(dataset: Dataset) -> Iterator[SteeredScene]:
    spec = dataset.spec
    for row_index in dataset.labelled_row_indices:
        row, frames = dataset.rows[row_index], dataset.frames(row_index)
        if len(row.keys) > spec.new_frame_count:
            raise AnimeGamerError(
                f"The 'keys' cell of {row.clip} covers {len(row.keys)} frames, which is too many. "
                f"Give keyboard keys only for the {spec.new_frame_count} frames that follow the "
                f"clip's first {spec.context_frame_count}."
            )
        whole_guides = (
            read_video(dataset.folder / guide_file, spec.frame_count, spec.frame_size)
            for guide_file in row.guides
        )
        guides = [guide[min(spec.context_frame_count, len(guide) - 1) :] for guide in whole_guides]
        clip = SteeredClip(frames, row.keys, row.event, guides)
        yield SteeredScene(frames[0], dataset.labels[row_index], [clip])


class _SteeredExample(Protocol):
    @property
    def key_presses(self) -> Keys: ...

    @property
    def event(self) -> str: ...


def trained_steering(
    spec: WorldSpec, examples: Sequence[_SteeredExample], run_id: str
) -> SteeredMetadata:
    """Returns the keys and events that a model learns from these examples."""
    pressed_keys = {key for example in examples for key in example.key_presses}
    events = tuple(sorted({example.event for example in examples} - {""}))
    return SteeredMetadata(
        world=spec.name,
        shot_space=spec.shot_space,
        keys=tuple(key for key in KEYS if key in pressed_keys or (pressed_keys and key == WAIT)),
        events=events if spec.vocabulary or not events else None,
        run=run_id,
    )
