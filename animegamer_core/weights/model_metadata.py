"""The JSON description in the metadata of a model that is one safetensors file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from ..errors import AnimeGamerError
from ..files import parse_metadata
from .tensor_files import read_metadata

Metadata = TypeVar("Metadata")


@dataclass(frozen=True)
class ModelMetadataFormat(Generic[Metadata]):
    train_command: str  # the word after 'animegamer train', such as 'motion'
    display_name: str  # what messages call the model, such as 'motion model'
    metadata_type: type[Metadata]
    newest_version: int

    @property
    def fix(self) -> str:
        """The advice that ends an error message about such a file."""
        return (
            f"Choose a file that the terminal command 'animegamer train {self.train_command}' made."
        )

    @property
    def _metadata_key(self) -> str:
        return f"animegamer_{self.train_command}"

    def read_metadata(self, path: Path) -> Metadata:
        if not path.is_file():
            raise AnimeGamerError(f"There is no file {path}. {self.fix}")
        if not (metadata_json := read_metadata(path, self.fix).get(self._metadata_key)):
            raise AnimeGamerError(f"{path} is not a {self.display_name}. {self.fix}")
        return parse_metadata(
            metadata_json, self.metadata_type, self.newest_version, path, self.fix
        )

    def file_metadata(self, metadata: Metadata) -> dict[str, str]:
        return {self._metadata_key: TypeAdapter(self.metadata_type).dump_json(metadata).decode()}

    def check_output(self, path: Path, run_id: str | None = None) -> None:
        """Refuses a path that training must not write to.

        An existing file must be of this format, and come from the run `run_id` if that is given.
        """
        if path.suffix != ".safetensors":
            raise AnimeGamerError(
                f"A {self.display_name} can't be saved as {path.name}. End it in .safetensors."
            )
        if not path.exists():
            return
        advice = "Give --out a new name, or delete it."
        if self._metadata_key not in read_metadata(path, advice):
            raise AnimeGamerError(f"{path} exists, and is not a {self.display_name}. {advice}")
        if getattr(self.read_metadata(path), "run", None) != run_id:
            raise AnimeGamerError(f"{path} holds another {self.display_name}. {advice}")
