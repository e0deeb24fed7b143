"""Models that are one safetensors file, with JSON about them under one key of its metadata."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter
from torch import Tensor

from ..errors import AnimeGamerError
from ..files import parse_metadata
from .tensors import check_shapes, load_tensors, read_metadata, save_tensors

About = TypeVar("About")


@dataclass(frozen=True)
class ModelFile(Generic[About]):
    kind: str  # as in 'animegamer train motion'
    noun: str
    record: type[About]
    newest_format: int

    @property
    def fix(self) -> str:
        return f"Choose a file that 'animegamer train {self.kind}' made."

    @property
    def _key(self) -> str:
        return f"animegamer_{self.kind}"

    def about(self, path: Path) -> About:
        if not path.is_file():
            raise AnimeGamerError(f"There is no file {path}. {self.fix}")
        if not (text := read_metadata(path, self.fix).get(self._key)):
            raise AnimeGamerError(f"{path.name} is not a {self.noun}. {self.fix}")
        return parse_metadata(text, self.record, self.newest_format, path, self.fix)

    def tensors(self, path: Path, like: Mapping[str, Tensor]) -> dict[str, Tensor]:
        stored = load_tensors(path, self.fix)
        check_shapes(stored, like, path.name, self.fix)
        return stored

    def save(self, path: Path, tensors: Mapping[str, Tensor], about: About) -> None:
        save_tensors(path, tensors, {self._key: TypeAdapter(self.record).dump_json(about).decode()})

    def check_output(self, path: Path, run: str | None = None) -> None:
        """Training replaces only a file of this kind, and given `run`, only that run's own."""
        if path.suffix != ".safetensors":
            raise AnimeGamerError(
                f"A {self.noun} can't be saved as {path.name}. End it in .safetensors."
            )
        if path.exists() and getattr(self.about(path), "run", None) != run:
            raise AnimeGamerError(
                f"{path} holds another {self.noun}. Choose a new name, or delete it."
            )
