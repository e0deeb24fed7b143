"""Finds worlds, models, stories and inputs. A name from a workflow is never trusted as a path."""

import logging
import os
import shutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import folder_paths

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.files import fingerprint
from ...animegamer_core.script.vocabulary import Lexicon
from ...animegamer_core.story.store import story_folder
from ...animegamer_core.weights.lora.character_file import (
    CHARACTERS_FOLDER,
    stored_name,
    stores_place,
)
from ...animegamer_core.weights.released.catalogue import PUBLISHED_WORLDS, main_character_name
from ...animegamer_core.weights.world import SPEC_FILE, STARTER_FOLDER, STARTER_NAME, World

PACK_SUBFOLDER = "animegamer"  # inside ComfyUI's models, loras, output and temp folders
BUNDLED_CONTROL_CHOICE = "the world's own"  # the first choice in Load Control's list
_SAMPLE_INPUTS_FOLDER = Path(__file__).parents[2] / "workflows" / "inputs"


def prepare_folders() -> None:
    folder_paths.add_model_folder_path(
        PACK_SUBFOLDER, str(Path(folder_paths.models_dir, PACK_SUBFOLDER))
    )
    input_folder = Path(folder_paths.get_input_directory())
    try:
        Path(folder_paths.models_dir, PACK_SUBFOLDER).mkdir(parents=True, exist_ok=True)
        input_folder.mkdir(parents=True, exist_ok=True)
        for sample in _SAMPLE_INPUTS_FOLDER.iterdir():  # loaders read only from the input folder
            if not (input_folder / sample.name).exists():
                shutil.copyfile(sample, input_folder / sample.name)
    except OSError as error:
        logging.warning(
            "AnimeGamer can't make its models folder or copy its sample files (%s). Check that "
            "ComfyUI's models and input folders can be written to, and restart ComfyUI.",
            error,
        )


def world_roots() -> list[Path]:
    """The folders that hold worlds. A new world goes in the first."""
    return [Path(root) for root in folder_paths.get_folder_paths(PACK_SUBFOLDER)]


def _world_folders_by_name() -> dict[str, Path]:
    world_folders = {STARTER_NAME: STARTER_FOLDER}
    for root in world_roots():
        for spec_path in sorted([*root.glob(f"*/{SPEC_FILE}"), *root.glob(f"*/*/{SPEC_FILE}")]):
            relative_path = spec_path.parent.relative_to(root)
            if not any(part.startswith(".") for part in relative_path.parts):
                world_folders.setdefault(relative_path.as_posix(), spec_path.parent)
    return world_folders


def world_names() -> list[str]:
    return list(dict.fromkeys([*_world_folders_by_name(), *PUBLISHED_WORLDS]))


def find_world(name: str) -> Path | None:
    return _world_folders_by_name().get(name.replace("\\", "/"))


def world_fingerprint(name: str) -> str:
    try:
        return World.open(folder).fingerprint if (folder := find_world(name)) else "absent"
    except AnimeGamerError:  # Load World shows the error when it runs
        return "unreadable"


def model_files(subfolder: str) -> dict[str, Path]:
    """The safetensors files in one subfolder of each folder that holds worlds, by name."""
    folders = (root / subfolder for root in reversed(world_roots()))
    return {path.name: path for folder in folders for path in sorted(folder.glob("*.safetensors"))}


def model_file(subfolder: str, name: str) -> Path:
    if not (path := model_files(subfolder).get(name)):
        raise AnimeGamerError(
            f"There is no {quoted(name)} in models/{PACK_SUBFOLDER}/{subfolder}. Put the file "
            "there and press R to refresh ComfyUI's lists, or choose another file."
        )
    return path


def model_fingerprint(subfolder: str, name: str | None) -> str:
    return fingerprint(path) if (path := model_files(subfolder).get(name or "")) else ""


def _built_in_characters() -> dict[str, Path]:
    return {f"{STARTER_NAME}/{path.name}": path for path in sorted(CHARACTERS_FOLDER.glob("*"))}


def character_names() -> list[str]:
    return [*_built_in_characters(), *folder_paths.get_filename_list("loras")]


def character_file(name: str) -> Path:
    return _built_in_characters().get(PureWindowsPath(name).as_posix()) or lora_file(name)


def lora_file(name: str) -> Path:
    relative_path = PureWindowsPath(name)
    stays_inside = not relative_path.anchor and ".." not in relative_path.parts
    if not (path := stays_inside and folder_paths.get_full_path("loras", relative_path.as_posix())):
        raise AnimeGamerError(
            f"There is no LoRA {quoted(name)}. Put it in models/loras and press R to refresh "
            "ComfyUI's lists, or choose another file."
        )
    return Path(path)


@dataclass(frozen=True)
class CharacterWidgets:
    """The widgets of a node that adds a LoRA character or place to a world."""

    file: str = ""
    name: str = ""
    says_place: bool = False  # whether the node itself says that it adds a place
    home: str = ""  # the world that a visitor comes from, which decides how their name is spelt

    @property
    def is_place(self) -> bool:
        try:
            return self.says_place or stores_place(character_file(self.file))
        except AnimeGamerError:  # The node has no file, or explains what is wrong with it.
            return False

    @property
    def character_name(self) -> str:
        name = " ".join(self.name.split())
        if self.home:
            return lexicon(self.home).cast_spelling(name) or name
        return name or stored_name(character_file(self.file))


def lexicon(world_name: str, characters: Iterable[CharacterWidgets] = ()) -> Lexicon:
    """The words that a world knows. A published one has them before it is downloaded."""
    published_names = (main_character_name(world_name),) if world_name in PUBLISHED_WORLDS else ()
    world_lexicon = Lexicon(published_names)
    if folder := find_world(world_name):
        world_lexicon = World.open(folder).lexicon
    for widgets in characters:
        add_names = world_lexicon.with_places if widgets.is_place else world_lexicon.with_characters
        world_lexicon = add_names(filter(None, [widgets.character_name]))
    return world_lexicon


def stories_root() -> Path:
    return Path(folder_paths.get_output_directory(), PACK_SUBFOLDER)


def story_path(name: str) -> Path:
    return story_folder(stories_root(), name)


def input_names(suffix: str) -> list[str]:
    root = Path(folder_paths.get_input_directory())
    paths = (path for path in (*root.glob("*"), *root.glob("*/*")) if path.suffix.lower() == suffix)
    return sorted(path.relative_to(root).as_posix() for path in paths)


def input_file(name: str, other_advice: str = "") -> Path:
    relative_path = PureWindowsPath(name.strip().strip('"'))
    path = Path(folder_paths.get_input_directory(), *relative_path.parts)
    if relative_path.anchor or ".." in relative_path.parts or not os.path.isfile(path):
        raise AnimeGamerError(
            f"There is no file {quoted(name)} in ComfyUI's input folder. Put it there and give "
            f"just its name{other_advice}."
        )
    return path


def model_paths(name: str) -> list[Path]:
    """The files that a loader's widget may mean by that name, whatever kind of model it loads."""
    if PureWindowsPath(name).suffix.lower() not in {*folder_paths.supported_pt_extensions, ".gguf"}:
        return []
    relative_path = name.replace("\\", "/")
    folder_names = folder_paths.folder_names_and_paths
    paths = (folder_paths.get_full_path(folder_name, relative_path) for folder_name in folder_names)
    return [Path(path) for path in dict.fromkeys(paths) if path]


def model_file_fingerprints(name: str) -> list[str]:
    return list(map(fingerprint, model_paths(name)))


def upload_file_fingerprints(name: str) -> list[str]:
    """The fingerprint of a file in the input folder, if there is one of that name."""
    try:
        path = input_file(name)
    except AnimeGamerError:
        return []
    return [fingerprint(path)]


def temporary_clip_path() -> Path:
    return Path(folder_paths.get_temp_directory(), PACK_SUBFOLDER, f"{unique_name()}.mp4")


def unique_name() -> str:
    """A random name. It is also an ever-changing fingerprint, where NaN would spoil saved JSON."""
    return uuid.uuid4().hex
