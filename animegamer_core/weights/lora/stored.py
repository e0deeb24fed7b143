"""What a LoRA's file holds for a world, in NumPy arrays."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ...errors import listed
from .. import part_names

# Each part's key prefix in our files. The denoiser uses diffusers' prefix, for other tools.
KEY_PREFIXES = {
    part_names.DENOISER: "transformer",
    part_names.PREDICTOR: "predictor",
    part_names.CODEC: "codec",
    part_names.PROJECTION: "projection",
}


@dataclass(frozen=True, eq=False)
class StoredUpdate:
    down: NDArray[Any]
    up: NDArray[Any]
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class LoraWeights:
    format: str
    updates: dict[str, dict[str, StoredUpdate]]  # by a part's name, then by the key of the tensor
    matched_key_count: int
    unmatched_names: tuple[str, ...]  # layers that the world lacks, and keys of no layer
    key_count: int
    fingerprint: str
    # The value that stands in for an alpha which the file doesn't state, if any layer lacks one.
    assumed_alpha: float | None = None

    @property
    def scales(self) -> list[float]:
        return sorted({update.scale for part in self.updates.values() for update in part.values()})

    def scale_report(self) -> list[str]:
        scales = listed((f"{scale:.4g}" for scale in self.scales), 4)
        if self.assumed_alpha is None:
            return [f"Scale {scales}"]
        return [
            f"Scale {scales} is assumed, because the file doesn't state its alpha",
            "If you know the alpha that it was trained with, set the strength to "
            f"alpha / {self.assumed_alpha:g}",
        ]
