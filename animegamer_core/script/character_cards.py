"""Reads a SillyTavern character card (V1, V2 or V3) as a sheet. A card comes from a stranger."""

import binascii
import json
import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from PIL import Image

from ..errors import AnimeGamerError, first_line, listed, quoted
from .character_card_looks import described_looks, image_tags, stated_height, usual_pronoun
from .character_card_text import CardText, shortened
from .sheets import MAX_NAME_LENGTH, CharacterSheet, name_key

MAX_CARD_BYTES = 50 * 10**6
MAX_PERSONALITY_LENGTH = 2000
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"

_CHUNK_NAMES = "ccv3", "chara"  # A card that has both is read from the first.
_NEWEST_VERSION = 3
# SillyTavern also reads the cards of Pygmalion's notebook, which name their fields otherwise.
_FIELD_BY_OLD_NAME = {
    "char_name": "name",
    "char_persona": "description",
    "char_greeting": "first_mes",
    "example_dialogue": "mes_example",
    "world_scenario": "scenario",
}
_TELLING_KEYS = {"spec", "personality", "scenario", "first_mes", "mes_example", *_FIELD_BY_OLD_NAME}
_UNUSED_PARTS = {
    "system_prompt": "system prompt",
    "post_history_instructions": "post-history instructions",
    "depth_prompt": "character's note",
    "scenario": "scenario",
    "first_mes": "greetings",
    "alternate_greetings": "greetings",
    "group_only_greetings": "greetings",
    "character_book": "lorebook",
    "creator_notes": "creator's notes",
    "assets": "assets",
    "regex_scripts": "scripts",
    "extensions": "extensions",
}
_SILLY_TAVERN_SETTINGS = {"talkativeness", "fav", "world", "sd_character_prompt"}


@dataclass(frozen=True)
class CharacterCard:
    sheet: CharacterSheet
    remarks: tuple[str, ...]  # what was left out of the sheet


def card_in_png(content: bytes, name: str) -> CharacterCard | None:
    """None if the file is no PNG, or has no card. Its `name` becomes the sheet's picture."""
    if not content.startswith(PNG_SIGNATURE):
        return None
    try:
        with Image.open(BytesIO(content), formats=["PNG"]) as image:
            chunks = {key.casefold(): text for key, text in getattr(image, "text", {}).items()}
    except Exception as error:  # Pillow's readers raise nearly anything for a damaged file
        raise _damaged_error(name, first_line(error)) from error
    if not (encoded := next(filter(None, map(chunks.get, _CHUNK_NAMES)), None)):
        return None
    try:
        # Some editors leave out base64's padding, or use its alphabet for addresses.
        text = b64decode(f"{encoded}==", b"-_").decode("utf-8-sig", "replace")
        data = json.loads(text, strict=False)
    except (binascii.Error, ValueError, RecursionError) as error:
        raise _damaged_error(
            name, "its character card is damaged, and is not JSON in base64"
        ) from error
    return _read_card(data, name, (name,))


def card_in_json(text: str, name: str) -> CharacterCard | None:
    """None if the text is no card. It may then be sheets, whose reader explains broken JSON."""
    try:
        data = json.loads(text.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        return None
    if not isinstance(data, dict) or "characters" in data:
        return None
    return _read_card(data, name, ()) if _TELLING_KEYS & {*data, *_object(data, "data")} else None


def no_card_error(name: str) -> AnimeGamerError:
    return AnimeGamerError(
        f"{quoted(name)} has no character card in it. Chat apps and picture editors remove a card "
        "from its picture, so export it again from SillyTavern, as PNG or JSON. To use only the "
        "picture, drop it on a name on the Cast page."
    )


def _damaged_error(name: str, reason: str) -> AnimeGamerError:
    return AnimeGamerError(f"Can't read {quoted(name)}: {reason}. Export or download it again.")


def _read_card(data: object, file_name: str, pictures: tuple[str, ...]) -> CharacterCard:
    if not isinstance(data, dict):
        raise _damaged_error(file_name, "its character card has no fields")
    # V2 and V3 keep their fields under "data", and may repeat them outside it for older programs.
    fields = {_FIELD_BY_OLD_NAME.get(key, str(key)): value for key, value in data.items()}
    fields |= {key: value for key, value in _object(data, "data").items() if value is not None}

    def text_of(key: str, owner: Mapping[str, Any] = fields) -> str:
        value = owner.get(key) or ""
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            return ", ".join(value)
        if not isinstance(value, str):
            raise _damaged_error(file_name, f"its {key} is not text")
        return value

    name, nickname = (_tidy_name(text_of(key)) for key in ("name", "nickname"))
    if not name:
        raise AnimeGamerError(
            f"The card in {quoted(file_name)} has no name. Name it in SillyTavern, and export it "
            "again."
        )
    reader = CardText(name, nickname)
    persona = reader.prose(text_of("personality")), reader.prose(text_of("description"))
    whole_personality = "\n".join(filter(None, persona))
    tags = text_of("positive", _object(_object(fields, "extensions"), "sd_character_prompt"))
    sheet = CharacterSheet(
        name,
        aliases=(nickname,) * (name_key(nickname) != name_key(name)),
        description=described_looks(whole_personality, (name, nickname or name)),
        tags=image_tags(reader.prose(tags)),
        pictures=pictures,
        pronoun=usual_pronoun(whole_personality),
        height=stated_height(whole_personality),
        personality=shortened(whole_personality, MAX_PERSONALITY_LENGTH),
        example_lines=reader.example_lines(
            text_of("mes_example"), text_of("description"), greeting=text_of("first_mes")
        ),
    )
    remarks = []
    if left_out := list(dict.fromkeys([*_unused_parts(fields), *reader.left_out])):
        remarks.append(f"These parts of {name}'s card were left out: {listed(left_out, 20)}.")
    if sheet.personality != whole_personality:
        remarks.append(f"{name}'s personality was cut to {MAX_PERSONALITY_LENGTH:,} characters.")
    if (version := re.match(r"\d{1,3}(\.\d)?", str(data.get("spec_version")))) and (
        float(version[0]) > _NEWEST_VERSION
    ):
        remarks.append(
            f"The card is of version {version[0]}, which is newer than this pack knows. It was "
            f"read as version {_NEWEST_VERSION}, so check the sheet."
        )
    if not (sheet.description or sheet.tags):
        remarks.append(
            f"The card doesn't say how {name} looks in words that a picture model can use. Add a "
            "description or tags on the Cast page."
        )
    return CharacterCard(sheet, tuple(remarks))


def _tidy_name(text: str) -> str:
    name = shortened(" ".join(CardText("", "").cleaned(text).split()), MAX_NAME_LENGTH)
    return name if name_key(name) else ""


def _object(owner: Mapping[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := owner.get(key), dict) else {}


def _unused_parts(fields: Mapping[str, Any]) -> Iterator[str]:
    extensions, assets = _object(fields, "extensions"), fields.get("assets")
    if isinstance(assets, list):  # "ccdefault:" is the card's own picture.
        assets = [a for a in assets if not isinstance(a, dict) or a.get("uri") != "ccdefault:"]
    other_keys = extensions.keys() - _SILLY_TAVERN_SETTINGS - {"depth_prompt", "regex_scripts"}
    parts = {
        **fields,
        "assets": assets,
        "depth_prompt": _object(extensions, "depth_prompt").get("prompt"),
        "regex_scripts": extensions.get("regex_scripts"),
        "extensions": any(extensions[key] for key in other_keys),
    }
    return (label for key, label in _UNUSED_PARTS.items() if parts.get(key))
