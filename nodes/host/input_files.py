"""Copies the files that a workflow names between ComfyUI's input folder and a story."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path, PureWindowsPath

import folder_paths

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.file_names import portable_name
from ...animegamer_core.new_files import copy_without_replacing
from ...animegamer_core.story.inputs import (
    input_paths,
    is_input_name,
    keep_inputs,
    read_inputs,
    write_inputs,
)
from ...animegamer_core.story.store import StoryStore
from ...animegamer_core.storyboard.workflow import with_replaced_texts, with_rewritten_sheets
from . import folders, sheet_files

_MAX_BYTES_ON_RUN = 20 * 10**6  # A larger file is copied only when a .zip is exported.
_MAX_NAME_LENGTH = 255
_INPUT_TAG, _OTHER_FOLDER_TAGS = " [input]", (" [output]", " [temp]")


def copy_to_story(
    store: StoryStore, widget_texts: Iterable[str], scripts: Collection[str], for_zip: bool = False
) -> None:
    """Keeps a copy of each file in the input folder that one of the texts names."""
    sources: dict[str, Path | None] = {}
    known_names, max_bytes = read_inputs(store).files, inf if for_zip else _MAX_BYTES_ON_RUN
    for text in widget_texts:
        if path := _find_input_file(text):
            may_copy = _is_in_input_folder(path) and path.stat().st_size <= max_bytes
            sources[text] = path if may_copy else None
        elif text in scripts or text in known_names or text.endswith(_OTHER_FOLDER_TAGS):
            sources[text] = None
    keep_inputs(store, sources, scripts, keeps_others=for_zip)


def restore_from_story(store: StoryStore) -> list[str]:
    """Gives the input folder the files that a story needs, and returns remarks for the user.

    If a file of an imported story has the name of another, its workflow is given a new name.
    """
    inputs, paths, new_names, remarks = read_inputs(store), input_paths(store), {}, []
    for name, source in paths.items():
        if not inputs.imported and _find_input_file(name):  # The user may have revised it since.
            continue
        path = copy_without_replacing(source, _restored_path(name, source))
        if path != _find_input_file(name):
            new_names[name] = path.relative_to(folder_paths.get_input_directory()).as_posix()
            remarks.append(
                f"The story's file {name} was copied to ComfyUI's input folder as "
                f"{new_names[name]}."
            )
    if new_names and (workflow := store.workflow()):
        rewrite = partial(sheet_files.text_after_renaming, new_names=new_names, copies=paths)
        workflow = with_rewritten_sheets(workflow, rewrite)
        store.save_workflow(with_replaced_texts(workflow, new_names))
    files = {new_names.get(name, name): file for name, file in inputs.files.items()}
    scripts = tuple(new_names.get(name, name) for name in inputs.scripts)
    write_inputs(store, replace(inputs, files=files, scripts=scripts, imported=False))
    return remarks


def _find_input_file(text: str) -> Path | None:
    with suppress(AnimeGamerError):
        if len(text) <= _MAX_NAME_LENGTH:
            return folders.input_file(text.removesuffix(_INPUT_TAG))
    return None


def _restored_path(name: str, source: Path) -> Path:
    """Where the workflow looks for a file if that is a safe place, or else the top folder."""
    root = Path(folder_paths.get_input_directory())
    parts = PureWindowsPath(name.removesuffix(_INPUT_TAG).strip().strip('"')).parts
    is_portable = len(name) <= _MAX_NAME_LENGTH and all(p == portable_name(p) for p in parts)
    if is_portable and parts and is_input_name(parts[-1]):
        path = root.joinpath(*parts)
        if _is_in_input_folder(path.parent) and not any(p.is_file() for p in path.parents):
            return path
    return root / source.name


def _is_in_input_folder(path: Path) -> bool:
    """Links are followed, because one may lead out of the folder."""
    return path.resolve().is_relative_to(Path(folder_paths.get_input_directory()).resolve())
