"""What each sheet node makes of its inputs. The loop's forecast calls these too."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import folder_paths

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.script.character_cards import no_card_error
from ...animegamer_core.script.sheets import (
    SHEET_KINDS,
    CharacterSheet,
    Outfit,
    Sheet,
    SheetLora,
    Sheets,
    Style,
    sheet_named,
    tidy_words,
)
from ...animegamer_core.script.sheets_edits import with_character
from ...animegamer_core.script.sheets_file import (
    locate_pictures,
    parse_sheets,
    read_sheets_file,
    read_written_sheets,
)
from ..sockets import NONE_CHOICE
from . import folders
from .scenarios import SCENARIO_NODE, add_scenario_sheets

SHEETS_NODE = "AnimeGamerSheets"
CHARACTER_CARD_NODE = "AnimeGamerCharacterCard"
_NO_SHEETS = Sheets()


def written_sheets(text: str, file: str = "") -> tuple[Sheets, Path]:
    """A Sheets node's own sheets, and the folder that their pictures are named from."""
    if not file.strip():
        return parse_sheets(text), Path(folder_paths.get_input_directory())
    path = folders.input_file(file, ", or leave 'file' empty to use the Cast page's sheets")
    return read_written_sheets(path).sheets, path.parent


def add_written_sheets(text: str = "", file: str = "", cast: Sheets = _NO_SHEETS) -> Sheets:
    return cast.joined(locate_pictures(*written_sheets(text, file)))


def with_character_card(file: str, cast: Sheets) -> tuple[Sheets, list[str]]:
    """Also gives lines for the user, of which the first is the character's name."""
    if not (card_file := read_sheets_file(path := folders.input_file(file))).card:
        raise no_card_error(path.name)
    (sheet,) = card_file.sheets.characters
    sheets, remarks = with_character(cast, sheet)
    return sheets, [sheet.name, *card_file.remarks, *remarks]


def add_character_card(file: str = "", cast: Sheets = _NO_SHEETS) -> Sheets:
    return with_character_card(file, cast)[0]


def add_character(
    name: str = "",
    description: str = "",
    trigger_words: str = "",
    cast: Sheets = _NO_SHEETS,
    pictures: tuple[str, ...] = (),
    tags: str = "",
    aliases: str = "",
    pronoun: str = "",
    height: float = 0,
) -> Sheets:
    sheet = CharacterSheet(
        name,
        _split_aliases(aliases),
        tidy_words(description),
        tidy_words(tags),
        pictures,
        pronoun=pronoun,
        height=height or None,
        trigger_words=tidy_words(trigger_words),
    )
    return cast.joined(Sheets(characters=(sheet,)))


def add_outfit(
    cast: Sheets = _NO_SHEETS,
    name: str = "",
    description: str = "",
    tags: str = "",
    pictures: tuple[str, ...] = (),
) -> Sheets:
    *other_sheets, sheet = cast.characters or [_refuse_no_character("Outfit Sheet")]
    if not (name := tidy_words(name)) or name in sheet.outfits:
        raise AnimeGamerError(
            f"{sheet.name}'s outfit can't be named {quoted(name)}. Give each outfit a name of its "
            "own, as the script writes it."
        )
    outfits = sheet.outfits | {name: Outfit(description, tags, pictures)}
    return replace(cast, characters=(*other_sheets, replace(sheet, outfits=outfits)))


def _scenery_builder(kind: str) -> Callable[..., Sheets]:
    def add_scenery(
        name: str = "",
        description: str = "",
        tags: str = "",
        aliases: str = "",
        cast: Sheets = _NO_SHEETS,
        pictures: tuple[str, ...] = (),
    ) -> Sheets:
        sheets = (Sheet(name, _split_aliases(aliases), description, tags, pictures),)
        return cast.joined(
            Sheets(locations=sheets) if kind == "locations" else Sheets(props=sheets)
        )

    return add_scenery


def add_style(
    description: str = "", tags: str = "", negative: str = "", cast: Sheets = _NO_SHEETS
) -> Sheets:
    return cast.joined(Sheets(style=Style(description, tags, negative)))


def add_lora(
    cast: Sheets = _NO_SHEETS,
    file: str = NONE_CHOICE,
    family: str = "",
    model_strength: float = 1,
    clip_strength: float = 1,
    trigger: str = "",
    sheet: str = "",
) -> Sheets:
    """Gives the LoRA to the sheet of that name, or else to the character who was added last."""
    if file == NONE_CHOICE:
        return cast
    if not sheet.strip():
        owner: Sheet = cast.characters[-1] if cast.characters else _refuse_no_character("Cast LoRA")
    elif named_sheet := sheet_named(sheet, cast.all_sheets):
        owner = named_sheet
    else:
        raise AnimeGamerError(
            f"Cast LoRA's 'sheet' is {quoted(sheet)}, but no sheet connected to it has that name. "
            "Correct the name, or leave it empty to give the LoRA to the last character."
        )
    lora = SheetLora(family, file, model_strength, trigger, clip_strength)
    new_owner = replace(owner, loras=(*owner.loras, lora))
    sheets_by_kind = {
        kind: tuple(new_owner if each is owner else each for each in getattr(cast, kind))
        for kind in SHEET_KINDS
    }
    return replace(cast, **sheets_by_kind)  # type: ignore[arg-type]


def _split_aliases(text: str) -> tuple[str, ...]:
    return tuple(re.split(r"[,，、\n]", text))


def _refuse_no_character(title: str) -> CharacterSheet:
    raise AnimeGamerError(
        f"{title} adds to a character's sheet, but no character is connected to it. Connect it "
        "after a Cast Sheet node."
    )


# By the node's id. A builder takes its node's inputs, with `pictures` for its picture and mask.
SHEET_BUILDERS: dict[str, Callable[..., Sheets]] = {
    SHEETS_NODE: add_written_sheets,
    SCENARIO_NODE: add_scenario_sheets,
    "AnimeGamerCastSheet": add_character,
    CHARACTER_CARD_NODE: add_character_card,
    "AnimeGamerOutfitSheet": add_outfit,
    "AnimeGamerLocationSheet": _scenery_builder("locations"),
    "AnimeGamerPropSheet": _scenery_builder("props"),
    "AnimeGamerStyleSheet": add_style,
    "AnimeGamerCastLora": add_lora,
}
