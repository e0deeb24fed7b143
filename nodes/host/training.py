"""Finds footage, datasets and new characters' files, and trains inside ComfyUI's process."""

import os
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

import folder_paths
import torch
from PIL import Image

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.files import digest
from ...animegamer_core.footage.dataset_builder import edited_table_fingerprint
from ...animegamer_core.media.pictures import Pixels, enlarge
from ...animegamer_core.media.streams import VIDEO_SUFFIXES
from ...animegamer_core.script.instruction import checked_name
from ...animegamer_core.story.store import story_folder
from ...animegamer_core.training.character.job import CharacterJob
from ...animegamer_core.training.random_state import random_state_kept
from ...animegamer_core.weights.lora.character_file import training_run_id
from ..compat import comfy_utils, model_management
from . import folders
from .reporter import ProgressReporter

if TYPE_CHECKING:
    from ...animegamer_core.training.character.run import CharacterTrainingResult

_DATASETS_FOLDER = "animegamer_datasets"
_SAVE_SECONDS = 20


def footage_names() -> list[str]:
    entries = sorted(Path(folder_paths.get_input_directory()).glob("[!.]*"))
    files = [entry.name for entry in entries if entry.suffix.lower() in (*VIDEO_SUFFIXES, ".gif")]
    return files + [entry.name for entry in entries if entry.is_dir() and entry.name != "3d"]


def footage_path(name: str) -> Path:
    subpath = PureWindowsPath(name.removesuffix(" [input]"))
    path = Path(folder_paths.get_input_directory(), *subpath.parts)
    if not subpath.parts or subpath.anchor or ".." in subpath.parts or not os.path.exists(path):
        raise AnimeGamerError(
            f"There is no footage {quoted(name)} in ComfyUI's input folder. Upload a video with "
            "the node's button, or put a folder there and press R to refresh ComfyUI's lists."
        )
    return path


def dataset_folder(character_name: str) -> Path:
    return story_folder(
        Path(folder_paths.get_output_directory(), _DATASETS_FOLDER), checked_name(character_name)
    )


def footage_fingerprint(character_name: str, footage: str) -> str:
    """Returns a hash that changes with the footage, the labels beside it, and table edits."""
    try:
        source_path = footage_path(footage)
        table_fingerprint = edited_table_fingerprint(dataset_folder(character_name))
    except AnimeGamerError:  # An input is linked, or is wrong, which the node explains.
        return folders.unique_name()
    folder_files = source_path.rglob("*") if source_path.is_dir() else ()
    sidecars = (
        entry for entry in source_path.parent.iterdir() if entry.name.startswith(source_path.stem)
    )
    file_stats = ((str(file), file.stat()) for file in (*folder_files, *sidecars) if file.is_file())
    file_versions = sorted((path, stat.st_size, stat.st_mtime_ns) for path, stat in file_stats)
    return digest(file_versions, table_fingerprint)


def train(job: CharacterJob) -> tuple[Path, "CharacterTrainingResult"]:
    # The trainer is imported on use, because it imports accelerate.
    from ...animegamer_core.training.character import run

    lora_path, device = lora_path_for(job.cast.name, job.id), model_management.get_torch_device()

    def show_preview(frames: Pixels) -> None:
        still = enlarge(frames[len(frames) // 2], job.world.spec.display_scale)
        comfy_utils.ProgressBar(1).update_absolute(0, 1, ("JPEG", Image.fromarray(still), None))

    model_management.unload_all_models()
    try:
        # Nodes run in inference mode, and training must not change other nodes' random numbers.
        with torch.inference_mode(False), random_state_kept():
            accelerator = run.make_accelerator(None, cpu=device.type == "cpu")
            work_folder = job.dataset.folder / "training"
            callbacks = run.TrainingCallbacks(ProgressReporter(), show_preview)
            return lora_path, run.train_character(
                job, lora_path, work_folder, accelerator, callbacks, _SAVE_SECONDS
            )
    finally:
        model_management.soft_empty_cache()


def lora_path_for(name: str, job_id: str) -> Path:
    """Returns the file that this job wrote before, or a new one. No character is ever replaced."""
    folder = Path(folder_paths.get_folder_paths("loras")[0], folders.PACK_SUBFOLDER)
    paths = (folder / f"{name}{f' {number}' * (number > 1)}.safetensors" for number in count(1))
    return next(path for path in paths if not path.exists() or training_run_id(path) == job_id)
