"""A fast LoRA: one safetensors file that lets a world's denoiser draw in a few steps."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any

from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from ..errors import AnimeGamerError, quoted
from ..files import digest, fingerprint
from ..sampling.qualities import FAST_QUALITY
from ..sampling.schedule import TIMESTEP_COUNT
from .lora.character import LoraCharacter
from .lora.reading import read_lora
from .model_metadata import ModelMetadataFormat
from .part_names import DENOISER
from .tensor_files import open_tensors, shard_paths
from .world import SPEC_FILE, World

FAST_FORMAT_VERSION = 1
FAST_FILE = "fast.safetensors"  # A world draws its fast quality with this file in its folder.
MAX_FAST_STEPS = 4
STARTS_KEY = "starts"
_REMAKE_ADVICE = (
    "Delete it, and make a new one with the terminal command 'animegamer train fast' (see "
    "docs/training.md in the pack's folder)."
)


def _falling(timesteps: tuple[int, ...]) -> tuple[int, ...]:
    if list(timesteps) != sorted(set(timesteps), reverse=True):
        raise ValueError("each timestep must be lower than the one before")
    return timesteps


@dataclass(frozen=True, kw_only=True)
class FastMetadata:
    format: int = FAST_FORMAT_VERSION
    world: str  # the name of the world that was distilled
    denoiser: str  # a hash of that world's denoiser
    timesteps: Annotated[
        tuple[Annotated[int, Field(ge=0, lt=TIMESTEP_COUNT)], ...],
        Field(min_length=1, max_length=MAX_FAST_STEPS),
        AfterValidator(_falling),
    ]
    noise_share: Annotated[float, Field(ge=0, le=1)]  # see `DistilledPlan`
    run: str = ""  # a hash of the instructions and settings of the training run


class _FastMetadataFormat(ModelMetadataFormat[FastMetadata]):
    @property
    def fix(self) -> str:
        return _REMAKE_ADVICE


FAST_METADATA_FORMAT = _FastMetadataFormat("fast", "fast LoRA", FastMetadata, FAST_FORMAT_VERSION)


@dataclass(frozen=True, eq=False)
class FastLora:
    path: Path
    world: World
    metadata: FastMetadata

    @classmethod
    def open(cls, path: Path, world: World) -> "FastLora":
        metadata = FAST_METADATA_FORMAT.read_metadata(path)
        if metadata.denoiser != denoiser_fingerprint(world):
            raise AnimeGamerError(
                f"{path} was made for another world, {quoted(metadata.world)}, or for an earlier "
                f"training of this one. {_REMAKE_ADVICE}"
            )
        return cls(path, world, metadata)

    @cached_property
    def style(self) -> LoraCharacter:
        """The weights, which a runtime adds after those of the shot's characters."""
        return LoraCharacter("fast", read_lora(self.path, {}, self.world), always=True)

    @cached_property
    def starts(self) -> NDArray[Any] | None:
        """The learnt latents that sampling starts from, if it doesn't start from noise."""
        if not (stored := open_tensors(self.path, _REMAKE_ADVICE).get(STARTS_KEY)):
            return None
        if not stored.size or stored.shape[1:] != (2, *self.world.spec.latent.dims):
            raise AnimeGamerError(
                f"{self.path} is damaged, so the 'fast' quality can't use it: its starting latents "
                f"have the wrong shape. {_REMAKE_ADVICE}"
            )
        return stored.read()


def denoiser_fingerprint(world: World) -> str:
    return digest([fingerprint(path) for path in shard_paths(world.folder, DENOISER)])


def fast_fingerprint(world_folder: Path) -> str:
    """Hashes a world's fast LoRA. The result is empty if it has none."""
    path = world_folder / FAST_FILE
    return fingerprint(path) if path.is_file() else ""


def open_fast_lora(world: World) -> FastLora:
    if not (file_hash := fast_fingerprint(world.folder)):
        is_default = world.spec.default_quality == FAST_QUALITY
        choice = f"default_quality in its {SPEC_FILE}" if is_default else "quality"
        raise AnimeGamerError(
            f"The world {quoted(world.spec.name)} has no fast quality, because its folder has no "
            f"{FAST_FILE}. Choose another {choice}, or make the file, which needs no footage, by "
            "typing this in a terminal (see docs/commands.md in the pack's folder): "
            f'animegamer train fast --world "{world.folder}"'
        )
    return _open_cached(world.folder, file_hash, world.fingerprint)


# A runtime patches its weights again for each new object, so a file has only one.
@lru_cache(maxsize=2)
def _open_cached(world_folder: Path, _file_hash: str, _world_hash: str) -> FastLora:
    return FastLora.open(world_folder / FAST_FILE, World.open(world_folder))
