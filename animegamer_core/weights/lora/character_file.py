"""Reads the file of a character, a place, a visitor or a style."""

from dataclasses import replace
from pathlib import Path

from ...errors import AnimeGamerError, quoted
from ...script.instruction import checked_name
from ..tensor_files import read_metadata
from ..world import World
from .backdrops import BACKDROP_KEY_PREFIX, read_backdrops
from .character import HomeWorld, LoraCharacter
from .reading import read_lora

# Format 2 adds a "kind" for places and visitors. A trained character's file is still format 1.
CHARACTER_FORMAT_VERSION, KIND_FORMAT_VERSION = 1, 2
CHARACTERS_FOLDER = Path(__file__).parents[2] / "starter" / "guests"
MAX_STRENGTH = 10.0
_ERROR_ADVICE = "Copy or download it again."


def load_character(
    path: Path,
    world: World,
    name: str = "",
    predictor_strength: float = 1.0,
    decoder_strength: float = 1.0,
    always: bool = False,
    as_place: bool = False,
) -> LoraCharacter:
    """A file that this pack trained says if it is a place. `as_place` says so for any other."""
    if not all(abs(value) <= MAX_STRENGTH for value in (predictor_strength, decoder_strength)):
        raise AnimeGamerError(
            f"The LoRA's strength is out of range. Use a strength from {-MAX_STRENGTH:g} to "
            f"{MAX_STRENGTH:g}."
        )
    metadata, spec = _read_checked_metadata(path), world.spec
    if (shot_space := metadata.get("animegamer_shot_space")) and shot_space != spec.shot_space:
        raise AnimeGamerError(
            f"{path.name} was trained for the world {quoted(metadata.get('world', ''))}, and "
            f"doesn't work in {quoted(spec.name)}. Load that world, or train it again for this "
            "one."
        )
    lora, trained_as = read_lora(path, metadata, world), _trained_name(metadata)
    name = name.strip() or trained_as
    if not (name or always):
        raise AnimeGamerError(
            f"{path.name} doesn't say which character it draws. Give it a name to use in the "
            "script. If it is a style, set it to apply always in Load Character, or load it with "
            "--style in a terminal."
        )
    is_place = (as_place or _is_place(metadata)) and not always
    name = name or path.stem if always else checked_name(name, "place" if is_place else "character")
    if as_place and trained_as and not _is_place(metadata):
        raise AnimeGamerError(f"{path.name} is a character, not a place. Load it as a character.")
    backdrops = read_backdrops(path, spec) if _is_place(metadata) else None
    if backdrops:
        lora = replace(
            lora,
            key_count=lora.key_count - len(backdrops.arrays()),
            unmatched_names=tuple(
                key for key in lora.unmatched_names if not key.startswith(BACKDROP_KEY_PREFIX)
            ),
        )
    if _is_place(metadata):
        trained_as = metadata.get("stand_in", trained_as) if is_place else ""
    if is_place and spec.vocabulary and trained_as not in spec.vocabulary.places:
        raise AnimeGamerError(
            f"{path.name} was not trained as a place of the world {quoted(spec.name)}, which draws "
            "only the places that it knows. Train the place for this world, or set the LoRA to "
            "apply always in Load Character."
        )
    strengths = predictor_strength, decoder_strength
    return LoraCharacter(
        name, lora, trained_as, *strengths, always, is_place, backdrops, _home(metadata)
    )


def stored_name(path: Path) -> str:
    """Returns the character's name without reading weights, or '' for another trainer's file."""
    return _trained_name(_read_checked_metadata(path))


def stores_place(path: Path) -> bool:
    return _is_place(_read_checked_metadata(path))


def training_run_id(path: Path) -> str:
    """Returns the id of the training run that wrote the file."""
    return _read_checked_metadata(path).get("animegamer_run", "")


def _read_checked_metadata(path: Path) -> dict[str, str]:
    if not path.is_file():
        raise AnimeGamerError(f"There is no file {path}. Check the name.")
    metadata = read_metadata(path, _ERROR_ADVICE) if path.suffix == ".safetensors" else {}
    stored_version = metadata.get("animegamer_format", str(CHARACTER_FORMAT_VERSION))
    if stored_version not in (str(CHARACTER_FORMAT_VERSION), str(KIND_FORMAT_VERSION)):
        raise AnimeGamerError(
            f"{path.name} was saved by a newer version of this pack: it has format "
            f"{stored_version[:20]}, and this version reads up to format {KIND_FORMAT_VERSION}. "
            "Update ComfyUI-AnimeGamer."
        )
    return metadata


def _is_place(metadata: dict[str, str]) -> bool:
    return "animegamer_format" in metadata and metadata.get("kind") == "place"


def _home(metadata: dict[str, str]) -> HomeWorld | None:
    if "animegamer_format" not in metadata or metadata.get("kind") != "visitor":
        return None
    keys = "home", "home_shot_space", "stand_in", "home_places"
    name, shot_space, partner, places = (metadata.get(key, "") for key in keys)
    return HomeWorld(name, shot_space, partner, tuple(places.splitlines()))


def _trained_name(metadata: dict[str, str]) -> str:
    return metadata.get("name", "") if "animegamer_format" in metadata else ""
