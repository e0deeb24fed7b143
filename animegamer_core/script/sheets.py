"""Sheets: what is known of a story's characters, locations and props, and its style."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field

from ..errors import AnimeGamerError, quoted
from .families import Family, family_named
from .people import Person

SHEETS_FORMAT = 1
MAX_EXAMPLE_LINES = 20
MAX_HEIGHT = 100  # metres; a larger number is most likely in centimetres
MAX_NAME_LENGTH = 80
MAX_TEXT_LENGTH = 4000

SheetKind = Literal["characters", "locations", "props"]
SHEET_KINDS: tuple[SheetKind, ...] = ("characters", "locations", "props")

# The fields of a character that only replies use. No picture's prompt or reuse key has them.
REPLY_FIELDS = "personality", "example_lines"


def tidy_words(text: str) -> str:
    """The text on one line, without the comma or full stop that it may end with."""
    return " ".join(unicodedata.normalize("NFC", text).split()).strip(" ,.，。")


def name_key(name: str) -> str:
    """What the spellings of a name share. 'The Workshop' and 'workshop' are the same."""
    folded_name = unicodedata.normalize("NFKC", tidy_words(name)).casefold().replace("’", "'")
    return folded_name.removeprefix("the ")


def _joined_if_list(value: object) -> object:
    is_word_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return ", ".join(value) if isinstance(value, list) and is_word_list else value


def _list_if_text(value: object) -> object:
    return [value] * bool(value.strip()) if isinstance(value, str) else value


Words = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), BeforeValidator(_joined_if_list)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_list_if_text)]
Strength = Annotated[float, Field(ge=-10, le=10)]


class _StrictKeys:
    __pydantic_config__ = ConfigDict(extra="forbid")  # A misspelt key must not pass unnoticed.


@dataclass(frozen=True)
class SheetLora(_StrictKeys):
    family: str
    file: Annotated[str, Field(min_length=1)]  # its name in ComfyUI's models/loras
    strength: Strength = 1.0
    trigger: Words = ""
    clip_strength: Strength | None = None  # None means the same as `strength`

    def __post_init__(self) -> None:
        object.__setattr__(self, "family", family_named(self.family).name)

    @property
    def text_encoder_strength(self) -> float:
        return self.strength if self.clip_strength is None else self.clip_strength


@dataclass(frozen=True)
class Style(_StrictKeys):
    description: Words = ""
    tags: Words = ""
    negative: Words = ""


@dataclass(frozen=True)
class Outfit(_StrictKeys):
    """How a character looks as a whole in one outfit. It replaces their usual words."""

    description: Words = ""
    tags: Words = ""
    pictures: Texts = ()


@dataclass(frozen=True)
class Sheet(_StrictKeys):
    name: str
    aliases: Texts = ()
    description: Words = ""
    tags: Words = ""
    pictures: Texts = ()  # as the file names them, or absolute paths once they are located
    loras: tuple[SheetLora, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", _checked_name(self.name))
        aliases = (_checked_name(alias) for alias in self.aliases if alias.strip())
        object.__setattr__(self, "aliases", tuple(aliases))
        files = [(lora.family, lora.file.replace("\\", "/")) for lora in self.loras]
        if repeated := next((each for each in files if files.count(each) > 1), None):
            raise AnimeGamerError(
                f"{self.name}'s sheet has the LoRA {quoted(repeated[1])} twice, which would double "
                "its strength. Remove one of them."
            )

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.name, *self.aliases

    def loras_for(self, family: Family) -> tuple[SheetLora, ...]:
        return tuple(lora for lora in self.loras if lora.family == family.name)


@dataclass(frozen=True)
class CharacterSheet(Sheet):
    pronoun: str = ""
    height: float | None = None  # in metres
    voice: str = ""
    outfits: dict[str, Outfit] = field(default_factory=dict)
    trigger_words: Words = ""  # for every family, unlike a LoRA's own trigger
    personality: Words = ""  # how they think and speak; for replies, never for a picture
    example_lines: Annotated[Texts, Field(max_length=MAX_EXAMPLE_LINES)] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.height is not None and not 0 < self.height <= MAX_HEIGHT:
            raise AnimeGamerError(
                f"{self.name}'s height is {self.height:g}. Give it in metres, such as 1.6, above 0 "
                f"and up to {MAX_HEIGHT}."
            )
        if len(set(map(name_key, self.outfits))) < len(self.outfits):
            raise AnimeGamerError(
                f"{self.name}'s sheet has two outfits with the same name. Rename or remove one of "
                "them."
            )
        lines = tuple(filter(None, map(str.strip, self.example_lines)))
        object.__setattr__(self, "example_lines", lines)


SheetT = TypeVar("SheetT", bound=Sheet)


@dataclass(frozen=True, kw_only=True)
class Sheets(_StrictKeys):
    format: Annotated[int, Field(ge=1, le=SHEETS_FORMAT)] = SHEETS_FORMAT
    style: Style = Style()
    characters: tuple[CharacterSheet, ...] = ()
    locations: tuple[Sheet, ...] = ()
    props: tuple[Sheet, ...] = ()

    def __post_init__(self) -> None:
        for kind in SHEET_KINDS:
            _refuse_shared_names(getattr(self, kind))

    @property
    def people(self) -> tuple[Person, ...]:
        """The characters, for the reader to look for in a script."""
        return tuple(
            Person(
                sheet.name,
                sheet.description or sheet.tags,
                sheet.aliases,
                sheet.pronoun,
                sheet.personality,
                sheet.example_lines,
            )
            for sheet in self.characters
        )

    @property
    def all_sheets(self) -> tuple[Sheet, ...]:
        return *self.characters, *self.locations, *self.props

    @property
    def pictures(self) -> tuple[str, ...]:
        outfits = (outfit for sheet in self.characters for outfit in sheet.outfits.values())
        owners: list[Sheet | Outfit] = [*self.all_sheets, *outfits]
        return tuple(dict.fromkeys(picture for owner in owners for picture in owner.pictures))

    def map_pictures(self, convert: Callable[[str], str]) -> "Sheets":
        def converted(sheet: SheetT) -> SheetT:
            return replace(sheet, pictures=tuple(map(convert, sheet.pictures)))

        def converted_character(sheet: CharacterSheet) -> CharacterSheet:
            outfits = {
                name: replace(outfit, pictures=tuple(map(convert, outfit.pictures)))
                for name, outfit in sheet.outfits.items()
            }
            return replace(converted(sheet), outfits=outfits)

        return replace(
            self,
            characters=tuple(map(converted_character, self.characters)),
            locations=tuple(map(converted, self.locations)),
            props=tuple(map(converted, self.props)),
        )

    def joined(self, later: "Sheets") -> "Sheets":
        """Both sets of sheets. Each part of the later style replaces this one's, if it is given."""
        style_parts = {part: words for part, words in vars(later.style).items() if words.strip()}
        return Sheets(
            style=replace(self.style, **style_parts),
            characters=self.characters + later.characters,
            locations=self.locations + later.locations,
            props=self.props + later.props,
        )


def sheet_named(name: str, sheets: Iterable[SheetT]) -> SheetT | None:
    key = name_key(name)
    return next((sheet for sheet in sheets if key in map(name_key, sheet.spellings)), None)


def _checked_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name_key(name) or len(name) > MAX_NAME_LENGTH:
        raise AnimeGamerError(
            f"A sheet can't be named {quoted(text)}. Give it the name that the script uses, in 1 "
            f"to {MAX_NAME_LENGTH} characters."
        )
    return name


def _refuse_shared_names(sheets: Iterable[Sheet]) -> None:
    used_keys: set[str] = set()
    for sheet in sheets:
        spelling_by_key = {name_key(spelling): spelling for spelling in sheet.spellings}
        if shared_keys := sorted(used_keys & spelling_by_key.keys()):
            raise AnimeGamerError(
                f"The name {quoted(spelling_by_key[shared_keys[0]])} is on two sheets, as a name "
                "or an alias. Rename or remove one of them."
            )
        used_keys |= spelling_by_key.keys()
