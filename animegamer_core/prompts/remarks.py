"""Tells the artist what a script asks for and its sheets don't have."""

from collections.abc import Iterator

from ..errors import listed, quoted
from ..script.families import Family
from ..script.sheets import Sheets, sheet_named
from ..script.shot import Script
from .subjects import outfit_named, subjects_of


def sheet_remarks(script: Script, sheets: Sheets, family: Family | None) -> Iterator[str]:
    members = dict.fromkeys(member for shot in script for member in shot.cast)
    sheet_by_member = {member: sheet_named(member.name, sheets.characters) for member in members}
    if names := dict.fromkeys(m.name for m, sheet in sheet_by_member.items() if not sheet):
        yield (
            "These characters have no sheet, so the model is told only their names: "
            f"{listed(names)}. Describe them on the Cast page to keep their look the same in every "
            "shot."
        )
    for member, sheet in sheet_by_member.items():
        if sheet and sheet.outfits and member.outfit and not outfit_named(member.outfit, sheet):
            yield (
                f"{sheet.name} has no outfit {quoted(member.outfit)}, so those words are added to "
                f"their usual look. The outfits on their sheet are: {listed(sheet.outfits)}."
            )
    subjects = (subject for shot in script for subject in subjects_of(shot, sheets).all)
    if family and (
        names := dict.fromkeys(s.name for s in subjects if s.loras and not s.loras_for(family))
    ):
        yield (
            f"These sheets have LoRAs, but none for {family.name}, so they are drawn without one: "
            f"{listed(names)}."
        )
