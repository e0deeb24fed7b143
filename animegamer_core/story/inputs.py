"""A story's copies of the files that it was played from, such as its script and its pictures."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

from ..file_names import portable_name
from ..files import read_record, write_bytes, write_record
from ..media.streams import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_picture
from ..new_files import copy_without_replacing
from ..script.sheets import Sheets
from ..script.sheets_edits import with_renamed_pictures
from ..script.sheets_file import sheets_text
from ..script.shot_list import SUFFIXES as SCRIPT_SUFFIXES
from ..script.sound_cells import SOUND_SUFFIXES
from .store import StoryStore
from .turn import STORY_FORMAT

INPUTS_FILE, INPUTS_FOLDER = "inputs.json", "inputs"
SHEETS_FILE = "sheets.json"  # in the inputs folder, beside its pictures
SCENARIO_FILE = "scenario.ini"  # in the inputs folder, where no other file has its suffix

# A stranger's story puts its inputs in ComfyUI's input folder, so programs and links are left out.
_SUFFIXES = frozenset(
    (
        *SCRIPT_SUFFIXES,
        *VIDEO_SUFFIXES,
        *PICTURE_SUFFIXES,
        ".jfif",
        *SOUND_SUFFIXES,
        *(".bvh", ".json", ".latent"),
    )
)
_MAX_NAME_BYTES = 200


@dataclass(frozen=True, kw_only=True)
class StoryInputs:
    format: int = STORY_FORMAT
    # Each copy's name in the inputs folder, by the name that the workflow or the command gave.
    files: dict[str, str] = field(default_factory=dict)
    scripts: tuple[str, ...] = ()  # the given names of the files that are scripts
    left_out: tuple[str, ...] = ()  # the given names of the files that have no copy
    imported: bool = False  # true until the files of an unpacked story have been given to ComfyUI

    def __post_init__(self) -> None:
        if not all(map(is_input_name, self.files.values())):
            raise ValueError("it names a file that a story can't hold")


def is_input_name(name: str) -> bool:
    is_portable = name == portable_name(name) and len(name.encode()) <= _MAX_NAME_BYTES + 20
    return is_portable and PureWindowsPath(name).suffix.casefold() in _SUFFIXES


def read_inputs(store: StoryStore) -> StoryInputs:
    if not (path := store.folder / INPUTS_FILE).exists():
        return StoryInputs()
    return read_record(
        path,
        StoryInputs,
        STORY_FORMAT,
        "Delete it, and it will be saved again the next time that you press Run.",
    )


def write_inputs(store: StoryStore, inputs: StoryInputs) -> None:
    if inputs != read_inputs(store):
        with store.write_lock():
            write_record(store.folder / INPUTS_FILE, inputs)


def input_paths(store: StoryStore) -> dict[str, Path]:
    """The copies that are there, by their given names."""
    files = read_inputs(store).files
    paths = {name: store.folder / INPUTS_FOLDER / file for name, file in files.items()}
    return {name: path for name, path in paths.items() if path.is_file() and not path.is_symlink()}


def keep_inputs(
    store: StoryStore,
    sources: Mapping[str, Path | None],
    scripts: Collection[str],
    keeps_others: bool = False,
) -> None:
    """Copies files into the story. A source of None keeps the copy that its name has, if any."""
    old_inputs = read_inputs(store)
    inputs = old_inputs if keeps_others else StoryInputs()
    files, left_out = dict(inputs.files), list(inputs.left_out)
    for name, source in sources.items():
        if source and (file_name := _copy_name(source, is_script=name in scripts)):
            target = store.folder / INPUTS_FOLDER / file_name
            files[name] = copy_without_replacing(source, target).name
        elif name in old_inputs.files:
            files[name] = old_inputs.files[name]
        else:
            left_out.append(name)
    new_inputs = replace(
        inputs,
        files=files,
        scripts=tuple(dict.fromkeys((*inputs.scripts, *scripts))),
        left_out=tuple(name for name in dict.fromkeys(left_out) if name not in files),
    )
    write_inputs(store, new_inputs)


def kept_sheets_path(store: StoryStore) -> Path | None:
    path = store.folder / INPUTS_FOLDER / SHEETS_FILE
    return path if path.is_file() and not path.is_symlink() else None


def keep_sheets(store: StoryStore, sheets: Sheets) -> None:
    """Saves the sheets that a story is played with, and copies of their pictures, for its .zip.

    The pictures are absolute paths. Any that is not a picture file is left out.
    """
    folder, kept_path = store.folder / INPUTS_FOLDER, kept_sheets_path(store)
    if not kept_path and sheets == Sheets():
        return
    copy_names = {
        picture: copy_without_replacing(Path(picture), folder / file_name).name
        for picture in sheets.pictures
        if (file_name := picture_copy_name(Path(picture)))
    }
    content = sheets_text(with_renamed_pictures(sheets, copy_names)).encode()
    if not kept_path or kept_path.read_bytes() != content:
        write_bytes(folder / SHEETS_FILE, content)


def kept_scenario_path(store: StoryStore) -> Path | None:
    path = store.folder / INPUTS_FOLDER / SCENARIO_FILE
    return path if path.is_file() and not path.is_symlink() else None


def keep_scenario(store: StoryStore, text: str) -> None:
    """Saves the text of the scenario that a story is played with, for its exports."""
    kept_path, content = kept_scenario_path(store), text.encode()
    if not kept_path or kept_path.read_bytes() != content:
        write_bytes(store.folder / INPUTS_FOLDER / SCENARIO_FILE, content)


def picture_copy_name(path: Path) -> str | None:
    """A portable name for a copy of a picture. Sheets may name any file, and others get none."""
    if not (path.is_absolute() and is_picture(path)):
        return None
    has_suffix = path.suffix.casefold() in PICTURE_SUFFIXES
    return _copy_name(path if has_suffix else path.with_suffix(".png"), is_script=False)


def _copy_name(source: Path, is_script: bool) -> str | None:
    suffix = source.suffix
    if suffix.casefold() not in _SUFFIXES:
        if not is_script:
            return None
        suffix = ".txt"  # a script with any other suffix is read as text
    stem = portable_name(source.stem).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    return f"{stem} 2{suffix}" if (stem + suffix).casefold() == SHEETS_FILE else stem + suffix
