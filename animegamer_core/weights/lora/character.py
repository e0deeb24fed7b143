"""A character is a named LoRA, which applies to the shots that have that name in their cast.

A place is the same, but applies to the shots that have its name in their background. A visitor is
a character from another world, whose LoRA is the difference between the two worlds' weights.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...errors import listed, quoted
from ...files import digest
from ..part_names import PREDICTOR
from .backdrops import PlaceBackdrops
from .stored import LoraWeights, StoredUpdate

if TYPE_CHECKING:
    from torch import nn

    from ..parts import WorldPart

# A letter of a writing system that puts spaces between words.
_SPACED_SCRIPT_LETTER = r"[^\W\u3040-\u9fff\uac00-\ud7af]"


@dataclass(frozen=True)
class HomeWorld:
    """The world that a visitor comes from."""

    name: str
    shot_space: str
    partner: str  # another of its cast, who stands in for the second figure of a talk
    places: tuple[str, ...]  # empty if it takes any words


@dataclass(frozen=True, eq=False)
class LoraCharacter:
    name: str
    lora: LoraWeights
    trained_as: str = ""  # what the predictor knows it by; for a place, that may be a stand-in
    predictor_strength: float = 1.0
    decoder_strength: float = 1.0
    always: bool = False  # True for a style, which applies to every shot.
    is_place: bool = False
    backdrops: PlaceBackdrops | None = None
    home: HomeWorld | None = None
    is_backdrop: bool = False  # True for a place that is laid behind the figures, with no LoRA.

    @property
    def is_person(self) -> bool:
        return not (self.always or self.is_place)

    @cached_property
    def as_backdrop(self) -> "LoraCharacter":
        return replace(self, predictor_strength=0.0, decoder_strength=0.0, is_backdrop=True)

    @property
    def signature(self) -> str:
        return digest(self.lora.fingerprint, self.predictor_strength, self.decoder_strength)

    def strength(self, part: "WorldPart[nn.Module]") -> float:
        return self.predictor_strength if part.name == PREDICTOR else self.decoder_strength

    def updates(self, part: "WorldPart[nn.Module]") -> dict[str, StoredUpdate]:
        return self.lora.updates.get(part.name, {}) if self.strength(part) else {}

    def report(self) -> list[str]:
        lora = self.lora
        applies_to = "used in every shot" if self.always else "used in the shots that name them"
        applies_to = "used in the shots that are set in this place" if self.is_place else applies_to
        lines = [
            f"{self.name}: {applies_to}",
            f"{lora.matched_key_count} of {lora.key_count} keys matched ({lora.format}): "
            f"{listed(lora.updates)}",
            *lora.scale_report(),
        ]
        if self.home:
            lines.append(f"A visitor from {quoted(self.home.name)}")
        if lora.unmatched_names:
            lines.append(
                "These parts of the file don't match this world, and were left out: "
                f"{listed(map(quoted, lora.unmatched_names), 3)}"
            )
        return lines


LoraCharacters = tuple[LoraCharacter, ...]


def characters_in_cast(
    characters: Sequence[LoraCharacter], cast: Iterable[str], background: str = ""
) -> LoraCharacters:
    """Returns the characters that apply to a shot with this cast, and then its place.

    'little Zed' counts as Zed, unless it is another character's whole name.
    """
    places = places_in_background(characters, background)
    characters = [character for character in characters if not character.is_place]
    cast_characters: set[LoraCharacter] = set()
    for cast_name in map(str.casefold, cast):
        exact_matches = [
            character for character in characters if character.name.casefold() == cast_name
        ]
        cast_characters.update(
            exact_matches
            or (character for character in characters if contains_name(cast_name, character.name))
        )
    if any(character.decoder_strength for character in cast_characters):
        # In a small world, the sum of a place's LoRA and a character's garbles both.
        places = with_places_as_backdrops(places)
    return (*(each for each in characters if each.always or each in cast_characters), *places)


def with_places_as_backdrops(characters: LoraCharacters) -> LoraCharacters:
    return tuple(
        each.as_backdrop if each.backdrops and each.decoder_strength else each
        for each in characters
    )


def home_of(characters: Sequence[LoraCharacter]) -> HomeWorld | None:
    """Returns the world whose weights draw these characters, if one of them is a visitor."""
    return next((character.home for character in characters if character.home), None)


def places_in_background(characters: Sequence[LoraCharacter], background: str) -> LoraCharacters:
    """Returns the LoRAs of a background's place. 'old harbour' is not 'harbour' too."""
    places = [
        place
        for place in characters
        if place.is_place and contains_name(background.casefold(), place.name)
    ]
    longest_name = max((place.name.casefold() for place in places), key=len, default="")
    return tuple(place for place in places if place.name.casefold() == longest_name)


def backdrops_to_lay(characters: Sequence[LoraCharacter]) -> PlaceBackdrops | None:
    """Returns the backdrops of a shot's place, if it is drawn with those instead of its LoRA."""
    return next((place.backdrops for place in characters if place.is_backdrop), None)


def characters_affecting(
    characters: LoraCharacters, part: "WorldPart[nn.Module]"
) -> LoraCharacters:
    return tuple(character for character in characters if character.updates(part))


def contains_name(cast_name: str, name: str) -> bool:
    name_pattern = re.escape(name.casefold())
    return (
        re.search(
            f"(?<!{_SPACED_SCRIPT_LETTER}){name_pattern}(?!{_SPACED_SCRIPT_LETTER})", cast_name
        )
        is not None
    )
