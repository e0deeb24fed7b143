"""Where things live. A name from a workflow is never trusted as a path."""

import logging
import os
import shutil
import uuid
from pathlib import Path, PureWindowsPath

import folder_paths

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.story.store import story_folder
from ...animegamer_core.story.vocabulary import Lexicon
from ...animegamer_core.weights.released.catalogue import PUBLISHED, hero_of
from ...animegamer_core.weights.world import SPEC_FILE, STARTER_FOLDER, STARTER_NAME, World

FOLDER = "animegamer"
_SAMPLE_PICTURE = Path(__file__).parents[2] / "workflows" / "inputs" / "animegamer_sample.png"


def prepare() -> None:
    folder_paths.add_model_folder_path(FOLDER, str(Path(folder_paths.models_dir, FOLDER)))
    sample = Path(folder_paths.get_input_directory(), _SAMPLE_PICTURE.name)
    try:
        Path(folder_paths.models_dir, FOLDER).mkdir(parents=True, exist_ok=True)
        if not sample.exists():  # Load Image reads only from the input folder
            sample.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(_SAMPLE_PICTURE, sample)
    except OSError as error:
        logging.warning("AnimeGamer can't prepare ComfyUI's folders: %s", error)


def world_roots() -> list[Path]:
    """New worlds go in the first."""
    return [Path(root) for root in folder_paths.get_folder_paths(FOLDER)]


def worlds() -> dict[str, Path]:
    found = {STARTER_NAME: STARTER_FOLDER}
    for root in world_roots():
        for spec in sorted([*root.glob(f"*/{SPEC_FILE}"), *root.glob(f"*/*/{SPEC_FILE}")]):
            name = spec.parent.relative_to(root)
            if not any(part.startswith(".") for part in name.parts):
                found.setdefault(name.as_posix(), spec.parent)
    return found


def world_names() -> list[str]:
    return list(dict.fromkeys([*worlds(), *PUBLISHED]))


def find_world(name: str) -> Path | None:
    return worlds().get(name.replace("\\", "/"))


def world_fingerprint(name: str) -> str:
    try:
        return World.open(folder).fingerprint if (folder := find_world(name)) else "absent"
    except AnimeGamerError:  # which Load World raises for the user to see
        return "unreadable"


def lexicon(world: str) -> Lexicon:
    """A world's words, also before it is downloaded."""
    if folder := find_world(world):
        return World.open(folder).lexicon
    return Lexicon((hero_of(world),) if world in PUBLISHED else ())


def stories() -> Path:
    return Path(folder_paths.get_output_directory(), FOLDER)


def story(name: str) -> Path:
    return story_folder(stories(), name)


def input_file(name: str) -> Path:
    relative = PureWindowsPath(name.strip().strip('"'))
    path = Path(folder_paths.get_input_directory(), *relative.parts)
    if relative.anchor or ".." in relative.parts or not os.path.isfile(path):
        raise AnimeGamerError(
            f"There is no file {quoted(name)} in ComfyUI's input folder. Put it there and give "
            "just its name, or leave 'file' empty to play the text."
        )
    return path


def model_file(name: str) -> Path | None:
    """The file that a loader's widget names, whatever kind of model it is."""
    if Path(name).suffix.lower() not in {*folder_paths.supported_pt_extensions, ".gguf"}:
        return None
    kinds = folder_paths.folder_names_and_paths
    paths = (folder_paths.get_full_path(kind, name) for kind in kinds)
    return next((Path(path) for path in paths if path), None)


def scratch_clip() -> Path:
    return Path(folder_paths.get_temp_directory(), FOLDER, f"{unique_name()}.mp4")


def unique_name() -> str:
    """Also serves as a fingerprint that always changes. The usual NaN would spoil saved JSON."""
    return uuid.uuid4().hex
