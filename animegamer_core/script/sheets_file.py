"""Reads and writes sheets as JSON. A file may come from a stranger."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from ..errors import AnimeGamerError, first_line, quoted
from .cells import UNSAVEABLE_CHARACTER
from .character_cards import (
    MAX_CARD_BYTES,
    PNG_SIGNATURE,
    CharacterCard,
    card_in_json,
    card_in_png,
    no_card_error,
)
from .sheets import SHEETS_FORMAT, Sheet, Sheets, Style
from .text_files import check_size, decode_text, read_bytes

MAX_BYTES = 2 * 10**6

SheetPartT = TypeVar("SheetPartT", bound=Sheet | Style)

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_ADAPTER = TypeAdapter(Sheets)
_FAULT_BY_ERROR_TYPE = {
    "missing": "is missing. Add it",
    "unexpected_keyword_argument": "is not a key that sheets have. Check its spelling",
    "dataclass_type": "should be written in { }",
    "dict_type": "should be written in { }",
    "tuple_type": "should be a list in [ ]",
    "string_type": "should be text in double quotes",
    **dict.fromkeys(("float_parsing", "float_type"), "should be a plain number, such as 1.5"),
}


@dataclass(frozen=True)
class SheetsFile:
    sheets: Sheets
    card: CharacterCard | None = None  # if the file is a character card

    @property
    def remarks(self) -> tuple[str, ...]:
        return self.card.remarks if self.card else ()


def read_sheets(path: Path) -> Sheets:
    return read_sheets_file(path).sheets


def read_sheets_file(path: Path) -> SheetsFile:
    """Reads sheets or a character card, and gives the pictures as absolute paths."""
    written = read_written_sheets(path)
    return replace(written, sheets=locate_pictures(written.sheets, path.parent))


def read_written_sheets(path: Path) -> SheetsFile:
    return parse_sheets_file(read_bytes(path, MAX_CARD_BYTES), path.name)


def parse_sheets_file(content: bytes, name: str) -> SheetsFile:
    """Gives the pictures as they are written. A card's picture is the file itself."""
    check_size(content, name, MAX_CARD_BYTES)
    if not (card := card_in_png(content, name)):
        if content.startswith(PNG_SIGNATURE) or name.casefold().endswith(_PICTURE_SUFFIXES):
            raise no_card_error(name)
        if not (text := decode_text(content, name, MAX_CARD_BYTES).text).strip():
            raise AnimeGamerError(
                f"{name} is empty. Export your cast to it again, or choose another file."
            )
        if not (card := card_in_json(text, name)):
            check_size(content, name, MAX_BYTES)
            return SheetsFile(parse_sheets(text, name))
    return SheetsFile(Sheets(characters=(card.sheet,)), card)


def parse_sheets(text: str, source: str = "the Sheets node") -> Sheets:
    """Gives the pictures as they are written. Empty text holds no sheets."""
    try:
        return _validate(_parse_json(text)) if text.strip() else Sheets()
    except AnimeGamerError as error:
        raise AnimeGamerError(f"Can't read {source}. {error}") from error


def checked_sheet(sheet_type: type[SheetPartT], values: Mapping[str, object]) -> SheetPartT:
    """Makes one sheet, or a style, of the keys and values that another kind of file gives."""
    try:
        return TypeAdapter(sheet_type).validate_python(values)
    except ValidationError as error:
        raise AnimeGamerError(_explain(error.errors()[0])) from error


def sheets_text(sheets: Sheets) -> str:
    data = {"format": SHEETS_FORMAT} | _ADAPTER.dump_python(sheets, exclude_defaults=True)
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def locate_pictures(sheets: Sheets, folder: Path) -> Sheets:
    """Pictures must be in the folder, or sheets could put any file of the user's in a .zip."""
    folder = folder.absolute()

    def locate(name: str) -> str:
        relative_path = PureWindowsPath(name.strip())
        path = folder.joinpath(*relative_path.parts)
        is_inside = not relative_path.anchor and ".." not in relative_path.parts
        if not (is_inside and Path(os.path.realpath(path)).is_relative_to(folder.resolve())):
            raise AnimeGamerError(
                f"The sheets name the picture {quoted(name)}, which is outside {folder}. Copy the "
                "picture into that folder, and name it by its path inside that folder."
            )
        if not os.path.isfile(path):
            raise AnimeGamerError(
                f"The sheets name the picture {quoted(name)}, which is not in {folder}. "
                "Put it there, or take it off its sheet."
            )
        return str(path)

    return sheets.map_pictures(locate)


def _parse_json(text: str) -> object:
    if len(text) > MAX_BYTES:
        raise AnimeGamerError(
            f"The file is over {MAX_BYTES // 10**6} MB, which is too large for sheets. Split it "
            "into several files."
        )
    try:
        return json.loads(text.lstrip("\ufeff"), object_pairs_hook=_checked_object)
    except json.JSONDecodeError as error:
        is_path = "escape" in error.msg
        advice = (
            "Write / in a picture's path, in place of a backslash"
            if is_path
            else "Check the commas and quotes there"
        )
        raise AnimeGamerError(
            f"It is not JSON at line {error.lineno}, column {error.colno} ({error.msg}). {advice}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise AnimeGamerError(
            f"It is not valid JSON ({first_line(error)}). Correct it, or export the sheets again."
        ) from error


def _checked_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key whose value is null counts as left out."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise AnimeGamerError(
                f"It has {quoted(key)} twice inside one pair of curly brackets. Join the two "
                "entries, or remove one."
            )
        texts = (key, *(value if isinstance(value, list) else [value]))
        if any(isinstance(text, str) and UNSAVEABLE_CHARACTER.search(text) for text in texts):
            raise AnimeGamerError(
                f"Its {quoted(key)} has a letter or symbol that can't be saved. Type that text "
                "again."
            )
        values[key] = value
    return {key: value for key, value in values.items() if value is not None}


def _validate(data: object) -> Sheets:
    if not isinstance(data, dict):
        raise AnimeGamerError(
            "It is not a file of character sheets. It should begin with {, and list its sheets "
            'under "characters".'
        )
    if isinstance(version := data.get("format"), int) and version > SHEETS_FORMAT:
        raise AnimeGamerError(
            f"It has format {version}, and this version reads up to format {SHEETS_FORMAT}, so it "
            "was saved by a newer version of the pack. Update ComfyUI-AnimeGamer."
        )
    try:
        return _ADAPTER.validate_python(data)
    except ValidationError as error:
        raise AnimeGamerError(_explain(error.errors()[0])) from error


def _explain(error: Mapping[str, Any]) -> str:
    """Names the place as a person counts, such as 'characters 2, height'."""
    parts = (f" {key + 1}" if isinstance(key, int) else f", {key}" for key in error["loc"])
    fault = _FAULT_BY_ERROR_TYPE.get(error["type"], f"is not valid: {error['msg']}")
    return f"{quoted(''.join(parts).removeprefix(', '), 120)} {fault}."
