"""A world folder: world.json, tokenizers and safetensors."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import AnimeGamerError, listed, quoted
from ..files import digest, fingerprint, read_record
from ..script.instruction import CastMember, Instruction, parse_instruction
from ..script.solos import solo_instructions, with_own_actions
from ..script.vocabulary import Lexicon
from ..story.representation import ShotRepresentation
from .lora.character import (
    LoraCharacter,
    LoraCharacters,
    characters_in_cast,
    home_of,
    places_in_background,
    with_places_as_backdrops,
)
from .part_names import PLAY_PARTS, PROJECTION
from .spec import WORLD_FORMAT_VERSION, WorldSpec
from .tensor_files import open_tensors, shard_paths
from .tokenizer import ACTION_TOKENIZER, PREDICTOR_TOKENIZER, Tokenizer

if TYPE_CHECKING:  # A part builds its own network, so only a caller that has one needs torch.
    import torch
    from torch import Tensor, nn

    from .parts import ModuleT, WorldPart

SPEC_FILE = "world.json"
STARTER_NAME = "starter"
STARTER_FOLDER = Path(__file__).parents[1] / "starter" / "world"
_ERROR_ADVICE = "Copy or import the world again."


@dataclass(frozen=True)
class World:
    """A world's folder and settings. Opening one is cheap, because weights are read on use."""

    folder: Path
    spec: WorldSpec
    characters: LoraCharacters = ()

    @classmethod
    def open(cls, folder: Path) -> "World":
        if not (folder / SPEC_FILE).is_file():
            raise AnimeGamerError(
                f"{folder} is not a world: it has no {SPEC_FILE}. Choose another world, or a "
                "folder that the terminal command 'animegamer import' or 'animegamer train world' "
                "made."
            )
        return cls(
            folder, read_record(folder / SPEC_FILE, WorldSpec, WORLD_FORMAT_VERSION, _ERROR_ADVICE)
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the weights and settings that affect a turn, apart from LoRA characters.

        The encoders are left out, because they may be added later.
        """
        shards = [path for name in PLAY_PARTS for path in shard_paths(self.folder, name)]
        spec = self.spec
        sizes = [asdict(size) for size in (spec.predictor, spec.denoiser, spec.latent, spec.codec)]
        drawing_settings = spec.flow_tables, spec.guidance, spec.fps, spec.display_scale
        return digest([fingerprint(path) for path in shards], sizes, drawing_settings)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.folder / PREDICTOR_TOKENIZER)

    @cached_property
    def action_tokenizer(self) -> Tokenizer:
        return Tokenizer(self.folder / ACTION_TOKENIZER)

    @cached_property
    def lexicon(self) -> Lexicon:
        vocabulary, examples = self.spec.vocabulary, map(parse_instruction, self.spec.examples)
        example_names = (name for example in examples for name in example.names)
        cast = vocabulary.characters if vocabulary else (*dict.fromkeys(example_names),)
        base_lexicon = Lexicon(
            cast, vocabulary, self.spec.descriptions, self.spec.personalities, self.spec.aliases
        )
        return base_lexicon.with_characters(
            character.name for character in self.characters if character.is_person
        ).with_places(place.name for place in self.characters if place.is_place)

    def with_character(self, character: LoraCharacter) -> "World":
        if (vocabulary := self.lexicon.vocabulary) and character.is_place:
            vocabulary.refuse_reserved_place(character.name)
        elif vocabulary and character.is_person:
            vocabulary.refuse_reserved_name(character.name)
        identity = character.name.casefold(), character.lora.fingerprint
        same_scope_characters = (
            other for other in self.characters if other.always == character.always
        )
        if any(
            (other.name.casefold(), other.lora.fingerprint) == identity
            for other in same_scope_characters
        ):
            raise AnimeGamerError(
                f"{quoted(character.name)} is loaded twice from one file, which would double its "
                "strength. Remove one of the two, or choose another file for it."
            )
        return replace(self, characters=(*self.characters, character))

    def without_character(self, name: str) -> "World":
        other_characters = (
            character
            for character in self.characters
            if character.name.casefold() != name.casefold()
        )
        return replace(self, characters=tuple(other_characters))

    def characters_in(self, representation: ShotRepresentation) -> LoraCharacters:
        loaded_names = {character.name for character in self.characters}
        if missing_names := [
            name for name in representation.lora_names if name not in loaded_names
        ]:
            raise AnimeGamerError(
                f"This shot has {quoted(missing_names[0])} in it, but the world connected to this "
                "node doesn't. Connect the world from the last Load Character node, not from Load "
                "World."
            )
        characters = characters_in_cast(
            self.characters, representation.cast, representation.background
        )
        if representation.solos:  # The figures are put together before they are put in the place.
            return with_places_as_backdrops(characters)
        if representation.home_space != self.home_space(characters):
            raise AnimeGamerError(
                "The characters loaded from other worlds have changed since this shot of "
                f"{listed(map(quoted, representation.cast))} was predicted. Connect the world with "
                "the same characters loaded as before, or play the turn again."
            )
        return characters

    def solo_characters(self, solo: ShotRepresentation) -> LoraCharacters:
        """Returns the LoRAs that draw one figure of a shot, before its place is laid behind."""
        characters = with_places_as_backdrops(self.characters_in(solo))
        return tuple(character for character in characters if not character.is_backdrop)

    def home_space(self, characters: LoraCharacters) -> str:
        """Returns the space that these characters' shots are in, if it is not this world's."""
        home = home_of(characters)
        return home.shot_space if home and home.shot_space != self.spec.shot_space else ""

    def resolve(self, text: str) -> Instruction:
        """Returns the instruction as this world will play it."""
        instruction, vocabulary = parse_instruction(text), self.lexicon.vocabulary
        if vocabulary:
            instruction = vocabulary.resolve(instruction)
            self._check_visitors_place(
                instruction, vocabulary.split_background(instruction.background)[1]
            )
            return instruction
        return with_own_actions(instruction, self.lexicon.cast, self._has_lora)

    def _check_visitors_place(self, instruction: Instruction, place: str) -> None:
        """A shot of visitors alone has nobody whose weights could draw this world's own place."""
        homes = [home_of(self._people_in([name])) for name in instruction.names]
        stand_ins = [each.trained_as for each in places_in_background(self.characters, place)]
        home = homes[0] if homes and all(homes) else None
        if home and home.places and {place, *stand_ins}.isdisjoint(home.places):
            raise AnimeGamerError(
                f"{instruction.names[0]}'s own world has no {quoted(place)}, so they can't be "
                "drawn there alone. Add one of this world's cast to the shot, or use one of these "
                f"places: {listed(home.places)}."
            )

    def solos(self, instruction: Instruction) -> tuple[Instruction, ...]:
        """Returns each character's own instruction, if they have to be drawn apart."""
        has_visitor = any(each.home for each in self._people_in(instruction.names))
        return solo_instructions(instruction, self.lexicon.vocabulary, self._has_lora, has_visitor)

    def _has_lora(self, name: str) -> bool:
        return bool(self._people_in([name]))

    def _people_in(self, cast: Iterable[str]) -> list[LoraCharacter]:
        return [each for each in characters_in_cast(self.characters, cast) if each.is_person]

    def prompt_tokens(self, instruction: Instruction) -> list[int]:
        """Tokenises an instruction for the predictor, with each character's name as it was trained.

        In a world with a vocabulary a LoRA character is put first, where it was in training.
        """
        trained_names = {
            character.name.casefold(): character.trained_as
            for character in self.characters
            if character.trained_as and not character.is_place
        }
        cast = [
            replace(member, name=trained_names.get(member.name.casefold(), member.name))
            for member in instruction.cast
        ]
        if self.spec.vocabulary:
            cast.sort(key=lambda member: member.name not in trained_names.values())
        if (home := home_of(self._people_in(instruction.names[:1]))) and home.partner:
            cast[1:] = [CastMember(home.partner)] * len(cast[1:])  # Their world knows no other.
        if tuple(cast) != instruction.cast:
            instruction = replace(instruction, character=" and ".join(map(str, cast)))
        places = places_in_background(self.characters, instruction.background)
        if place := next((place for place in places if place.trained_as), None):
            other_words = re.split(re.escape(place.name), instruction.background, flags=re.I)
            instruction = replace(instruction, background=place.trained_as.join(other_words))
        if home and home.places and (vocabulary := self.spec.vocabulary):
            time, place_name = vocabulary.split_background(instruction.background)
            if place_name not in home.places:  # They are cut out of one that their world has.
                instruction = replace(instruction, background=f"{time} {home.places[0]}".strip())
        return self.tokenizer.encode_instruction(str(instruction))

    def shot_representation(
        self, values: "Tensor", cast: tuple[str, ...], background: str = ""
    ) -> ShotRepresentation:
        characters = characters_in_cast(self.characters, cast, background)
        return ShotRepresentation(
            values.float().cpu(),
            self.spec.shot_space,
            self.spec.name,
            cast,
            tuple(character.name for character in characters),
            background=background,
            home_space=self.home_space(characters),
        )

    def check_representation(
        self, representation: ShotRepresentation, display_name: str, fix: str
    ) -> None:
        size = self.spec.shot
        if (representation.space, representation.values.shape) != (
            self.spec.shot_space,
            (size.token_count, size.width),
        ):
            raise AnimeGamerError(
                f"{display_name} comes from another world, {quoted(representation.world)}, and "
                f"can't be used in {quoted(self.spec.name)}. {fix}"
            )
        for solo in representation.solos:
            self.check_representation(solo.representation, display_name, fix)

    def has(self, part: "WorldPart[nn.Module]") -> bool:
        return self._has_weights(part.name)

    def stored_bytes(self, part: "WorldPart[nn.Module]") -> int:
        return sum(path.stat().st_size for path in shard_paths(self.folder, part.name))

    def weight_count(self, part: "WorldPart[nn.Module]") -> int:
        return _weight_count(tuple(shard_paths(self.folder, part.name)), self.fingerprint)

    def shapes(self, part_name: str) -> dict[str, tuple[int, ...]]:
        """Returns the shape of each of a part's tensors, from the headers of its files."""
        shards = (open_tensors(path, _ERROR_ADVICE) for path in self._shards(part_name))
        return {key: tensor.shape for shard in shards for key, tensor in shard.items()}

    def read(self, part: "WorldPart[nn.Module]") -> dict[str, "Tensor"]:
        source_name = f"The {part.name} of {self.folder}"
        return part.read(self.spec, self._shards(part.name), source_name, _ERROR_ADVICE)

    def load(self, part: "WorldPart[ModuleT]", dtype: "torch.dtype | None" = None) -> "ModuleT":
        """Loads the part on the CPU, in float32 unless another dtype is given."""
        return part.build_converted(self.spec, self.read(part), dtype)

    def load_mapped(self, part: "WorldPart[ModuleT]") -> "ModuleT":
        """Loads the part with its weights left as they are stored, in their mapped files."""
        return part.build_with(self.spec, self.read(part))

    def _has_weights(self, part_name: str) -> bool:
        """Tells whether the part is complete. An import moves the first shard in last."""
        return (self.folder / f"{part_name}-000.safetensors").is_file()

    def _shards(self, part_name: str) -> list[Path]:
        if not self._has_weights(part_name):
            raise AnimeGamerError(
                f"The world in {self.folder} is incomplete: it has no {part_name} weights. "
                f"{_ERROR_ADVICE}"
            )
        return shard_paths(self.folder, part_name)


@cache
def _weight_count(shards: tuple[Path, ...], _fingerprint: str) -> int:
    return sum(
        tensor.size for path in shards for tensor in open_tensors(path, _ERROR_ADVICE).values()
    )


def shot_space(folder: Path) -> str:
    """Hashes the projection's weights, which decide what a shot representation's numbers mean."""
    return digest([fingerprint(path) for path in shard_paths(folder, PROJECTION)])
