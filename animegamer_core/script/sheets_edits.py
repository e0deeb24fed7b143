"""Applies the Cast page's edits to sheets. Each result is checked by reading it back."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..errors import AnimeGamerError, listed, quoted
from .sheets import SHEET_KINDS, CharacterSheet, SheetKind, Sheets, name_key, sheet_named
from .sheets_file import parse_sheets, sheets_text

Json = dict[str, Any]
SheetAction = Literal[
    "add", "set", "remove", "set_picture", "add_pictures", "remove_picture",
    "add_lora", "set_lora", "remove_lora",
]  # fmt: skip

_CARD_KEYS = "description", "tags", "pronoun", "height", "personality", "example_lines"
_NUMBER_EXAMPLES = {"height": "1.6, in metres", "strength": "0.8"}


@dataclass(frozen=True)
class SheetEdit:
    """One change to a sheet, an outfit or the style. A sheet that isn't there yet is made."""

    action: SheetAction
    kind: SheetKind | Literal["style"]
    name: str = ""
    outfit: str = ""
    index: int = 0  # which of the sheet's pictures or LoRAs
    values: dict[str, str] = field(default_factory=dict)  # as they were typed, by their keys


def edited_sheets(sheets: Sheets, edit: SheetEdit, new_pictures: Sequence[str] = ()) -> Sheets:
    data = json.loads(sheets_text(sheets))
    container, key = _find_or_add(data, sheets, edit)
    target, values = container[key], {n: _parse_value(n, text) for n, text in edit.values.items()}
    pictures, loras = target.get("pictures", []), target.get("loras", [])
    indexed_list = pictures if edit.action == "remove_picture" else loras
    is_indexed = edit.action in ("remove_picture", "set_lora", "remove_lora")
    if is_indexed and edit.index not in range(len(indexed_list)):
        raise AnimeGamerError(
            "That sheet has changed meanwhile, so your edit was not saved. Make the edit again."
        )
    match edit.action:
        case "set":
            target |= values
        case "remove":
            del container[key]
        case "set_picture":
            target["pictures"] = list(dict.fromkeys([*new_pictures, *pictures[1:]]))
        case "add_pictures":
            target["pictures"] = list(dict.fromkeys([*pictures, *new_pictures]))
        case "add_lora":
            target["loras"] = [*loras, values]
        case "set_lora":
            loras[edit.index] |= values
        case "remove_picture" | "remove_lora":
            del indexed_list[edit.index]
    try:
        return parse_sheets(json.dumps(data, ensure_ascii=False))
    except AnimeGamerError as error:
        raise AnimeGamerError(str(error.__cause__)) from error  # without "Can't read"


def with_imported_sheets(sheets: Sheets, imported: Sheets) -> Sheets:
    """An imported sheet takes the place of any that shares a name with it. The others stay."""
    return without_names_of(imported, sheets).joined(imported)


def with_character(sheets: Sheets, new: CharacterSheet) -> tuple[Sheets, list[str]]:
    """Adds a card's character, with remarks. A sheet of that name only gains what it lacks."""
    old = sheet_named(new.name, sheets.characters)
    free_aliases = tuple(each for each in new.aliases if not sheet_named(each, sheets.characters))
    sheet, remarks = replace(new, aliases=free_aliases), []
    if old:
        # Either kind of words takes the other's place in a prompt, so they are kept together.
        own_keys = {"description", "tags"} if old.description or old.tags else set()
        own_keys |= {key for key, value in vars(old).items() if value}
        sheet = replace(
            old,
            aliases=old.aliases + free_aliases,
            pictures=tuple(dict.fromkeys(old.pictures + new.pictures)),
            **{key: getattr(new, key) for key in _CARD_KEYS if key not in own_keys},
        )
        if kept := [
            k for k in _CARD_KEYS if getattr(new, k) and getattr(new, k) != getattr(sheet, k)
        ]:
            kept_text = listed(key.replace("_", " ") for key in kept)
            remarks.append(f"{old.name}'s sheet keeps its own {kept_text}, and not the card's.")
    characters = (sheet if each is old else each for each in sheets.characters)
    return replace(sheets, characters=(*characters, *[sheet] * (not old))), remarks


def without_names_of(other_sheets: Sheets, sheets: Sheets) -> Sheets:
    kept_sheets: dict[str, Any] = {
        kind: tuple(
            sheet
            for sheet in getattr(sheets, kind)
            if not any(sheet_named(name, getattr(other_sheets, kind)) for name in sheet.spellings)
        )
        for kind in SHEET_KINDS
    }
    return replace(sheets, **kept_sheets)


def with_renamed_pictures(sheets: Sheets, new_names: Mapping[str, str]) -> Sheets:
    """A picture that is given no new name is taken off its sheet."""

    def rename_in(owner: Json) -> Json:
        if isinstance(pictures := owner.get("pictures"), list):
            owner["pictures"] = [new_names[name] for name in pictures if name in new_names]
        return owner

    data = json.loads(sheets_text(sheets), object_hook=rename_in)
    return parse_sheets(json.dumps(data, ensure_ascii=False))


def _find_or_add(data: Json, sheets: Sheets, edit: SheetEdit) -> tuple[Any, int | str]:
    """The list or object that holds what the edit is about, and its index or key there."""
    if edit.kind == "style":
        data.setdefault("style", {})
        return data, "style"
    old_sheets, sheet_list = getattr(sheets, edit.kind), data.setdefault(edit.kind, [])
    if not (old_sheet := sheet_named(edit.name, old_sheets)):
        sheet_list.append({"name": edit.name})
    elif edit.action == "add":
        raise AnimeGamerError(f"{quoted(edit.name)} has a sheet already. Open that one to edit it.")
    index = old_sheets.index(old_sheet) if old_sheet else -1
    if not edit.outfit:
        return sheet_list, index
    outfits = sheet_list[index].setdefault("outfits", {})
    outfit_name = next((n for n in outfits if name_key(n) == name_key(edit.outfit)), edit.outfit)
    outfits.setdefault(outfit_name, {})
    return outfits, outfit_name


def _parse_value(key: str, text: str) -> object:
    if key == "aliases":
        return re.split(r"[,;，、；\n]", text)
    if key == "example_lines":
        return text.splitlines()
    if key not in _NUMBER_EXAMPLES:
        return text.strip()
    if not (number := unicodedata.normalize("NFKC", text).strip().replace(",", ".")):
        return None
    if not (match := re.fullmatch(r"(-?(?:\d+\.?\d*|\.\d+)) ?(c?m)?", number)):
        raise AnimeGamerError(
            f"The {key} is {quoted(text)}. Give a number such as {_NUMBER_EXAMPLES[key]}."
        )
    return float(match[1]) / (100 if match[2] == "cm" else 1)
