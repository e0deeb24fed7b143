"""A place's backdrops, which go behind characters whose LoRAs would clash with the place's own."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import AnimeGamerError
from ...media.pictures import Pixels
from ...media.plates import figure_masks, laid_over, nearest_plate_index
from ..spec import WorldSpec
from ..tensor_files import open_tensors

BACKDROP_KEY_PREFIX = "backdrops."
_ERROR_ADVICE = "Copy or download it again."


@dataclass(frozen=True, eq=False)
class PlaceBackdrops:
    """The place with nobody in it, and its stand-in, which is one of the world's own places."""

    views: Pixels  # [views, frames, h, w, 3]
    stand_in_plates: Pixels  # [plates, h, w, 3]
    view_by_plate: NDArray[np.int64]  # the view that replaces each plate, at its time of day

    def into_place(self, frames: Pixels) -> Pixels:
        """Moves the figures of a clip from the stand-in into the place."""
        if frames.shape[1:] != self.views.shape[2:]:
            raise AnimeGamerError(
                "A shot with both a trained place and a LoRA character can only be drawn at the "
                "world's own size. Connect the latent from Motion Conditioning."
            )
        plate_index = nearest_plate_index(frames, self.stand_in_plates)
        view = self.views[self.view_by_plate[plate_index]]
        masks = figure_masks(frames, self.stand_in_plates[plate_index])
        return laid_over(frames, masks, view.take(range(len(frames)), axis=0, mode="wrap"))

    def into_stand_in(self, frames: Pixels) -> Pixels:
        """Undoes `into_place`, for the last frames of a clip that is to be continued."""
        view_ends = self.views[self.view_by_plate, -len(frames) :]
        plate_index = nearest_plate_index(frames, view_ends)
        masks = figure_masks(frames, view_ends[plate_index])
        return laid_over(frames, masks, self.stand_in_plates[plate_index])

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Returns the arrays under the keys that a file holds them by."""
        return {BACKDROP_KEY_PREFIX + name: array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "PlaceBackdrops":
        return cls(*(arrays[BACKDROP_KEY_PREFIX + each.name] for each in fields(cls)))


def read_backdrops(path: Path, spec: WorldSpec) -> PlaceBackdrops | None:
    arrays = {
        key: tensor.read()
        for key, tensor in open_tensors(path, _ERROR_ADVICE).items()
        if key.startswith(BACKDROP_KEY_PREFIX)
    }
    if not arrays:
        return None
    try:
        backdrops = PlaceBackdrops.from_arrays(arrays)
    except KeyError:
        backdrops = None
    if not (backdrops and _fits(backdrops, spec)):
        raise AnimeGamerError(
            f"The backdrops in {path.name} are damaged, so that LoRA can't draw its place. "
            f"{_ERROR_ADVICE}"
        )
    return backdrops


def _fits(backdrops: PlaceBackdrops, spec: WorldSpec) -> bool:
    views, plates, view_by_plate = vars(backdrops).values()
    return bool(
        (views.dtype, plates.dtype, view_by_plate.dtype) == (np.uint8, np.uint8, np.int64)
        and views.shape[1:] == (spec.frame_count, *spec.frame_size, 3)
        and plates.shape[1:] == (*spec.frame_size, 3)
        and view_by_plate.shape == (len(plates),)
        and len(plates)
        and np.isin(view_by_plate, range(len(views))).all()
    )
