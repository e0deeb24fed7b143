"""Packs a sheets.json with its pictures, and finds them again among files from a stranger."""

import zlib
from collections.abc import Mapping
from io import BytesIO
from itertools import takewhile
from pathlib import Path, PurePath, PureWindowsPath
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from ..errors import AnimeGamerError, first_line, listed, quoted
from ..files import atomic_path, format_size
from ..new_files import numbered_paths
from ..script.character_cards import CharacterCard
from ..script.sheets import Sheets
from ..script.sheets_edits import with_renamed_pictures
from ..script.sheets_file import MAX_BYTES, parse_sheets, parse_sheets_file, sheets_text
from ..script.text_files import decode_text
from ..story.inputs import SHEETS_FILE, picture_copy_name

_MAX_PICTURE_BYTES = 500 * 10**6  # for all the pictures of one import together


def write_sheets_archive(sheets: Sheets, path: Path) -> list[str]:
    """The sheets' pictures are absolute paths. Returns the names of those that are no pictures."""
    names_by_picture: dict[str, str] = {}
    with (
        atomic_path(path) as temporary_path,
        ZipFile(temporary_path, "w", strict_timestamps=False) as archive,
    ):
        for picture in sheets.pictures:
            if copy_name := picture_copy_name(Path(picture)):
                used_names = set(map(str.casefold, archive.namelist()))
                names = (each.name for each in numbered_paths(Path(copy_name)))
                names_by_picture[picture] = next(n for n in names if n.casefold() not in used_names)
                archive.write(picture, names_by_picture[picture])
        text = sheets_text(with_renamed_pictures(sheets, names_by_picture))
        archive.writestr(SHEETS_FILE, text, ZIP_DEFLATED)
    return [Path(picture).name for picture in sheets.pictures if picture not in names_by_picture]


def imported_cards(files: Mapping[str, bytes]) -> list[CharacterCard]:
    """Reads each file as a character card, unless they are sheets with their pictures."""
    suffixes = {name: PurePath(name).suffix.casefold() for name in files}
    if not set(suffixes.values()).isdisjoint((".zip", ".charx")):
        return []
    json_first = sorted(files, key=lambda name: suffixes[name] != ".json")
    cards = (parse_sheets_file(files[name], name).card for name in json_first)
    found_cards = list(takewhile(bool, cards))
    return list(filter(None, found_cards)) if len(found_cards) == len(files) else []


def read_imported_files(files: Mapping[str, bytes]) -> tuple[Sheets, dict[str, bytes]]:
    """Reads a .zip, or a .json among loose pictures. Also gives the pictures that came with it."""
    names = [name for name in files if PurePath(name).suffix.casefold() in (".zip", ".json")]
    if len(names) != 1:
        raise AnimeGamerError(
            f"Can't import {listed(map(quoted, files))}. Choose one {SHEETS_FILE} together with "
            "its pictures, one .zip of them, or character cards as PNG or JSON."
        )
    (name,) = names
    if name.casefold().endswith(".zip"):
        return _read_archive(BytesIO(files[name]), name)
    sheets = _parse(files[name], name)
    # A browser tells no folders, so two pictures of one name can't be told apart.
    file_names = {picture: PureWindowsPath(picture).name.casefold() for picture in sheets.pictures}
    contents = {name.casefold(): content for name, content in files.items()}
    return sheets, {
        picture: contents[file_name]
        for picture, file_name in file_names.items()
        if file_name in contents and list(file_names.values()).count(file_name) == 1
    }


def _read_archive(file: BinaryIO, name: str) -> tuple[Sheets, dict[str, bytes]]:
    """Nothing is unpacked to disk, so no path in the .zip can lead anywhere."""
    try:
        with ZipFile(file) as archive:
            members = {
                PureWindowsPath(member.filename): member
                for member in archive.infolist()
                if member.compress_type <= ZIP_DEFLATED  # Others unpack with no bound on memory.
            }
            paths = (path for path in members if path.name.casefold() == SHEETS_FILE)
            if not (sheets_path := min(paths, key=lambda path: len(path.parts), default=None)):
                raise AnimeGamerError(
                    f"{quoted(name)} has no {SHEETS_FILE}, so it holds no cast. Use a .zip that "
                    "this pack's Export made."
                )
            with archive.open(members[sheets_path]) as sheets_file:
                sheets = _parse(sheets_file.read(MAX_BYTES + 1), f"{SHEETS_FILE} in {name}")
            picture_members = {
                picture: member
                for picture in sheets.pictures
                if (member := members.get(sheets_path.parent / picture.strip()))
            }
            if sum(member.file_size for member in picture_members.values()) > _MAX_PICTURE_BYTES:
                raise AnimeGamerError(
                    f"The pictures in {quoted(name)} are over {format_size(_MAX_PICTURE_BYTES)}. "
                    "If you trust it, unzip it in ComfyUI's input folder, and name its "
                    f"{SHEETS_FILE} in the Sheets node."
                )
            # Given a size, zipfile unpacks no more than that, whatever a member's data holds.
            return sheets, {
                picture: archive.open(member).read(member.file_size)
                for picture, member in picture_members.items()
            }
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise AnimeGamerError(
            f"{quoted(name)} is not a whole .zip ({first_line(error)}). Download it again."
        ) from error


def _parse(content: bytes, name: str) -> Sheets:
    return parse_sheets(decode_text(content, name, MAX_BYTES).text, name)
