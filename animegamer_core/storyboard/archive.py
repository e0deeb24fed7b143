"""Packs a story, its workflow and its inputs into a .zip, and unpacks one as an untrusted file."""

import json
import re
import shutil
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from ..errors import AnimeGamerError, first_line, listed, quoted
from ..files import (
    atomic_path,
    explained_write_errors,
    format_size,
    replace_with_retries,
    require_space,
)
from ..script.cells import TURN_ID
from ..script.sheets_edits import with_renamed_pictures
from ..script.sheets_file import MAX_BYTES as MAX_SHEETS_BYTES
from ..script.sheets_file import parse_sheets, read_sheets, sheets_text
from ..script.text_files import read_text
from ..story.card_edits import CARD_EDITS_FILE, read_card_edits
from ..story.film_settings import FILM_FILE, music_path, read_film_settings
from ..story.inputs import (
    INPUTS_FILE,
    INPUTS_FOLDER,
    SCENARIO_FILE,
    SHEETS_FILE,
    input_paths,
    is_input_name,
    kept_scenario_path,
    kept_sheets_path,
    read_inputs,
)
from ..story.scenario_file import read_scenario
from ..story.shot_takes import TakeIndex
from ..story.sounds import SOUNDS_FILE, read_sounds
from ..story.store import (
    INDEX_FILE,
    SCRIPTS_FILE,
    SHOTS_FILE,
    TAKES_FILE,
    WORKFLOW_FILE,
    StoryStore,
)
from ..story.story import Story
from ..story.turn import TURN_FILE, is_turn_id
from .sequence import ExportProgress

MAX_BYTES = 10 * 10**9  # This limits the unpacked size.
MAX_FILES = 100_000
_MAX_INPUT_FILES = 1_000
_UNZIP_ADVICE = (
    "If you trust it, unzip it yourself into a new folder in ComfyUI/output/animegamer. The Play "
    "panel then lists it among your stories."
)
_MAX_JSON_BYTES = {
    INDEX_FILE: 10**6,
    WORKFLOW_FILE: 50 * 10**6,
    SCRIPTS_FILE: 50 * 10**6,
    SHOTS_FILE: 50 * 10**6,
    TAKES_FILE: 50 * 10**6,
    CARD_EDITS_FILE: 50 * 10**6,
    INPUTS_FILE: 10**6,
    FILM_FILE: 10**6,
    SOUNDS_FILE: 50 * 10**6,
}
_MAX_TURN_JSON_BYTES = 10**6
# A sync tool's copy of a turn's file may differ from it only by a suffix such as '-laptop'.
_TURN_FILE_STEM = re.compile(f"{TURN_ID}(?:-[0-9a-f]{{8}}|-predicted)?")


def write_archive(
    story: Story, path: Path, workflow: dict[str, Any] | None, progress: ExportProgress
) -> list[str]:
    """Packs every branch and take, to open at `story`'s branch. Returns remarks for the user."""
    index = story.store.index()
    index = replace(index, latest=story.head or index.latest)
    turns_folder = story.store.path("")
    with (
        atomic_path(path) as temporary_path,
        ZipFile(temporary_path, "w", strict_timestamps=False) as archive,
    ):
        archive.writestr(INDEX_FILE, json.dumps(asdict(index), indent=2))
        if workflow:
            archive.writestr(WORKFLOW_FILE, json.dumps(workflow), ZIP_DEFLATED)
        if scripts := story.store.scripts():
            archive.writestr(SCRIPTS_FILE, json.dumps(scripts), ZIP_DEFLATED)
        for name in (SHOTS_FILE, TAKES_FILE, CARD_EDITS_FILE, FILM_FILE, SOUNDS_FILE):
            if (story.folder / name).is_file():
                archive.write(story.folder / name, name, ZIP_DEFLATED)
        for done, file in enumerate(files := list(turns_folder.iterdir())):
            progress(done, len(files))
            is_own_file = _is_turn_file(file.name) and _TURN_FILE_STEM.fullmatch(file.stem)
            if is_own_file and file.is_file() and not file.is_symlink():
                archive.write(file, f"{turns_folder.name}/{file.name}")
        for file in {sound.path(story.store) for sound in read_sounds(story.store).all_sounds}:
            if file.is_file() and not file.is_symlink():
                archive.write(file, f"{INPUTS_FOLDER}/{file.name}")
        if scenario_path := kept_scenario_path(story.store):
            archive.write(scenario_path, f"{INPUTS_FOLDER}/{SCENARIO_FILE}", ZIP_DEFLATED)
        remarks = _pack_sheets(story.store, archive) + _pack_inputs(story.store, archive)
        return remarks + _pack_music(story.store, archive)


def _pack_music(store: StoryStore, archive: ZipFile) -> list[str]:
    settings = read_film_settings(store)
    try:
        music = music_path(store, settings)
    except AnimeGamerError as error:  # The takes are still worth packing.
        return [str(error)]
    if music and (name := f"{INPUTS_FOLDER}/{music.name}") not in archive.namelist():
        archive.write(music, name)
    return []


def _pack_sheets(store: StoryStore, archive: ZipFile) -> list[str]:
    if not (sheets_path := kept_sheets_path(store)):
        return []
    sheets = parse_sheets(read_text(sheets_path, MAX_SHEETS_BYTES).text, str(sheets_path))
    paths = (sheets_path.with_name(name) for name in sheets.pictures if is_input_name(name))
    paths_by_name = {path.name: path for path in paths if path.is_file() and not path.is_symlink()}
    for name, path in paths_by_name.items():
        archive.write(path, f"{INPUTS_FOLDER}/{name}")
    text = sheets_text(with_renamed_pictures(sheets, {name: name for name in paths_by_name}))
    archive.writestr(f"{INPUTS_FOLDER}/{SHEETS_FILE}", text, ZIP_DEFLATED)
    lost_names = listed(quoted(name) for name in sheets.pictures if name not in paths_by_name)
    if not lost_names:
        return []
    return [
        f"The .zip lacks these pictures of the cast's sheets: {lost_names}. Play the story again, "
        "and then export it again."
    ]


def _pack_inputs(store: StoryStore, archive: ZipFile) -> list[str]:
    """Packs the files that the story was played from. `keep_inputs` adds a file to those."""
    inputs, paths, remarks = read_inputs(store), input_paths(store), []
    packed_names = set(archive.namelist())  # The sheets' pictures are there already.
    for path in dict.fromkeys(paths.values()):
        if (name := f"{INPUTS_FOLDER}/{path.name}") not in packed_names:
            archive.write(path, name)
    if paths:
        archive.writestr(INPUTS_FILE, json.dumps(asdict(replace(inputs, imported=True)), indent=2))
        remarks.append(
            "The .zip also holds these files that the workflow uses: "
            f"{listed(map(quoted, paths), 100)}."
        )
    if left_out := [name for name in (*inputs.files, *inputs.left_out) if name not in paths]:
        remarks.append(
            "The .zip lacks these files that the workflow uses, so send them with it: "
            f"{listed(map(quoted, left_out), 100)}. Only scripts, pictures, clips and sounds in "
            "ComfyUI's input folder are packed."
        )
    return remarks


def _is_turn_file(name: str) -> bool:
    stem, _, suffix = name.partition(".")
    return bool(re.fullmatch(TURN_FILE, name)) and (suffix != "json" or is_turn_id(stem))


def _is_story_file(path: str) -> bool:
    folder, _, name = path.partition("/")
    if folder == INPUTS_FOLDER:
        return is_input_name(name) or name == SCENARIO_FILE
    return _is_turn_file(name) if folder == "turns" else path in _MAX_JSON_BYTES


def unpack_archive(zip_path: Path, folder: Path, display_name: str) -> None:
    """Unpacks into a new folder, which appears only if the story in the .zip is complete."""
    if folder.exists():
        raise AnimeGamerError(f"{folder} is there already. Choose a new folder for the story.")
    with explained_write_errors(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder.parent) as temporary_folder:
            store = StoryStore(Path(temporary_folder, "story"))
            try:
                _extract(zip_path, store)
                _check_story_is_complete(store)
            except AnimeGamerError as error:
                reason = str(error).replace(str(store.folder), "").partition(" Delete it")[0]
                raise AnimeGamerError(f"Can't open {quoted(display_name)}. {reason}") from error
            replace_with_retries(store.folder, folder)


def _extract(zip_path: Path, store: StoryStore) -> None:
    try:
        with ZipFile(zip_path) as archive:
            members = _story_members(archive.infolist())
            size = sum(member.file_size for member in members.values())
            if size > MAX_BYTES:
                raise AnimeGamerError(
                    f"The .zip unpacks to {format_size(size)}, and the limit is "
                    f"{format_size(MAX_BYTES)}. {_UNZIP_ADVICE}"
                )
            require_space(store.folder, size, "The story")
            store.path("").mkdir(parents=True)
            for path, member in members.items():
                (store.folder / path).parent.mkdir(exist_ok=True)
                # zipfile stops at the size that a member declares, whatever its data holds.
                with archive.open(member) as member_file, (store.folder / path).open("wb") as file:
                    shutil.copyfileobj(member_file, file)
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, FileNotFoundError) as error:
        raise AnimeGamerError(
            f"It is not a whole .zip ({first_line(error)}). Export or download it again."
        ) from error


def _story_members(all_members: list[ZipInfo]) -> dict[str, ZipInfo]:
    """Returns the members that are a story's own files, by their paths in the story's folder."""
    if len(all_members) > MAX_FILES:
        raise AnimeGamerError(f"The .zip has over {MAX_FILES:,} files. {_UNZIP_ADVICE}")
    by_path = {member.filename.replace("\\", "/"): member for member in all_members}
    for path in by_path:
        if re.search(r"^/|^\w:|(^|/)\.\.(/|$)", path):
            raise AnimeGamerError(
                f"The file {quoted(path)} in it leads out of its folder, which is not safe. Ask "
                "for the story to be exported again."
            )
    # Someone may have unzipped the story, and zipped its folder again.
    index_path = min(
        (path for path in by_path if Path(path).name == INDEX_FILE), key=len, default=None
    )
    if index_path is None:
        raise AnimeGamerError(
            f"It has no {INDEX_FILE}, so it is not a story. Use a .zip that this pack's Export "
            "made."
        )
    root = index_path.removesuffix(INDEX_FILE)
    under_root = {
        path.removeprefix(root): member for path, member in by_path.items() if path.startswith(root)
    }
    members = {path: member for path, member in under_root.items() if _is_story_file(path)}
    for path, member in members.items():
        max_bytes = _MAX_JSON_BYTES.get(path, _MAX_TURN_JSON_BYTES)
        is_record = path.endswith(".json") and not path.startswith(f"{INPUTS_FOLDER}/")
        if is_record and member.file_size > max_bytes:
            raise AnimeGamerError(
                f"The file {path} in it is far too large to be part of a story. Ask for the story "
                "to be exported again."
            )
        if member.compress_type > ZIP_DEFLATED:  # Other methods unpack with no bound on memory.
            raise AnimeGamerError(
                "The .zip is compressed in an unusual way. Unzip it, and zip it again with the "
                "standard method (Deflate)."
            )
    return members


def _check_story_is_complete(store: StoryStore) -> None:
    index = store.index()
    store.workflow()
    store.scripts()
    read_card_edits(store)
    read_film_settings(store)
    if sheets_path := kept_sheets_path(store):
        read_sheets(sheets_path)
    if scenario_path := kept_scenario_path(store):
        read_scenario(scenario_path)
    TakeIndex(store)
    read_sounds(store)
    # Each name gets a copy in the input folder, and any number of names may share one file.
    input_bytes = sum(path.stat().st_size for path in input_paths(store).values())
    if input_bytes > MAX_BYTES or len(read_inputs(store).files) > _MAX_INPUT_FILES:
        raise AnimeGamerError(
            "The story in the .zip uses too many input files, such as its pictures, to "
            f"unpack: over {_MAX_INPUT_FILES:,} files, or over {format_size(MAX_BYTES)} in all. If "
            "you trust it, unzip it yourself."
        )
    required_ids = {index.latest, *index.heads}
    for file in store.path("").glob("*.json"):
        required_ids.add(store.turn(file.stem).parent)
    if missing_ids := sorted(turn for turn in required_ids if turn and not store.has(turn)):
        raise AnimeGamerError(f"The turn {missing_ids[0]} is missing from it. Export it again.")
