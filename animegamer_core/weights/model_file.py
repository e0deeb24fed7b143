"""Models that are one safetensors file, with a JSON description in the file's metadata."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from .model_metadata import Metadata, ModelMetadataFormat
from .tensors import check_shapes, load_tensors, save_tensors


@dataclass(frozen=True)
class ModelFileFormat(ModelMetadataFormat[Metadata]):
    def read_tensors(self, path: Path, expected_tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        tensors = load_tensors(path, self.fix)
        check_shapes(tensors, expected_tensors, path.name, self.fix)
        return tensors

    def save(self, path: Path, tensors: Mapping[str, Tensor], metadata: Metadata) -> None:
        save_tensors(path, tensors, self.file_metadata(metadata))
