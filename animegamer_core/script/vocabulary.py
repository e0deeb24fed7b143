"""The words that a small world was trained on. It can draw nothing else."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from ..errors import AnimeGamerError, listed, quoted
from .english import other_spelling
from .instruction import CastMember, Instruction, character_part, motion_part, split_motions
from .people import Person

MAX_CAST_SIZE = 3  # how many figures fit side by side
_MIN_LIKENESS = 0.8  # of a misspelt word to the one that is suggested for it


@dataclass(frozen=True)
class Vocabulary:
    characters: tuple[str, ...]
    actions: dict[str, int]  # how many characters each action takes
    places: tuple[str, ...]
    outfits: tuple[str, ...] = ()
    adverbs: tuple[str, ...] = ()  # for motion levels 1 to 5
    times: tuple[str, ...] = ()  # the first is the default

    def resolve(self, instruction: Instruction) -> Instruction:
        """The instruction in the world's own spelling and word order."""
        cast = [self._resolve_member(member) for member in instruction.cast]
        adverb, action = self.split_motion(instruction.motion)
        time, place = self.split_background(instruction.background)
        if len({member.name for member in cast}) < len(cast):
            raise AnimeGamerError(
                f"{quoted(instruction.character)} names someone twice. Name each of them only once."
            )
        self._check_cast_size(len(cast), [self.action(each) for each in split_motions(action)])
        return Instruction(
            character_part(cast),
            f"{adverb} {action}".strip(),
            f"{time or next(iter(self.times), '')} {place}".strip(),
        )

    def action(self, motion: str) -> str:
        """The action without its adverb, which the motion level carries instead."""
        return self.split_motion(motion)[1]

    def split_motion(self, motion: str) -> tuple[str, str]:
        """Returns the adverb and the action. The cast's own actions keep their own adverbs."""
        motions = [
            _split_modifier(each, self.adverbs, "adverbs", self.actions, "action")
            for each in split_motions(motion)
        ]
        if len(set(motions)) == 1:
            return motions[0]
        return "", motion_part([" ".join(each).strip() for each in motions])

    def split_background(self, background: str) -> tuple[str, str]:
        return _split_modifier(background, self.times, "times", self.places, "place")

    def refuse_reserved_name(self, name: str) -> None:
        world_words = (*self.actions, *self.places, *self.adverbs, *self.times)
        if name.casefold() in map(str.casefold, world_words):
            raise AnimeGamerError(
                f"{quoted(name)} is one of this world's own words, so a sentence with it would "
                "be ambiguous. Give the character another name."
            )

    def refuse_reserved_place(self, name: str) -> None:
        """A place may take the name of one of the world's own, which it then replaces."""
        folded_name = name.casefold()
        clashes = [w for w in (*self.characters, *self.actions) if w.casefold() == folded_name]
        clashes += [w for w in (*self.times, *self.adverbs) if w.casefold() in folded_name.split()]
        if clashes:
            raise AnimeGamerError(
                f"{quoted(clashes[0])} already means something else in this world, so a sentence "
                f"with {quoted(name)} would be ambiguous. Give the place another name."
            )

    def _check_cast_size(self, cast_size: int, actions: list[str]) -> None:
        if len(actions) not in (1, cast_size):
            raise AnimeGamerError(
                f"The shot has {len(actions)} actions ({listed(actions)}) for a cast of "
                f"{cast_size}. Give one action for all of them, or one for each."
            )
        for action in actions:
            actor_count = cast_size if len(actions) == 1 else actions.count(action)
            if actor_count < (needed_count := self.actions[action]):
                example = " and ".join(self.characters[:needed_count])
                raise AnimeGamerError(
                    f"In this world {action!r} takes {needed_count} "
                    f"character{'s' * (needed_count > 1)}, not {actor_count}. "
                    f"Write, for example, 'Character: {example}'."
                )
        if cast_size > (max_size := max(MAX_CAST_SIZE, self.actions[actions[0]])):
            raise AnimeGamerError(
                f"A shot in this world has room for {max_size} characters, not {cast_size}. Split "
                "it into two shots."
            )

    def _resolve_member(self, member: CastMember) -> CastMember:
        outfit = member.outfit
        if f"with {outfit}".casefold() in map(str.casefold, self.outfits):
            outfit = f"with {outfit}"  # A cast cell leaves out the "with": "Mira (red scarf)".
        outfit = outfit and _world_spelling(outfit, self.outfits, "outfit")
        return CastMember(_world_spelling(member.name, self.characters, "character"), outfit)


@dataclass(frozen=True)
class Lexicon:
    """What reading a shot list needs to know of a world."""

    cast: tuple[str, ...]
    vocabulary: Vocabulary | None = None  # None if the world takes any words
    descriptions: dict[str, str] = field(default_factory=dict, hash=False)  # by name
    personalities: dict[str, str] = field(default_factory=dict, hash=False)
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)

    def people(self, sheets: Iterable[Person] = ()) -> tuple[Person, ...]:
        """The world's cast, as the sheets describe them, and any others that it can draw."""
        people = {
            name.casefold(): Person(
                name,
                self.descriptions.get(name, ""),
                aliases=self.aliases.get(name, ()),
                personality=self.personalities.get(name, ""),
            )
            for name in self.cast
        }
        for sheet in sheets:
            key = sheet.name.casefold()
            if world_person := people.get(key):
                description = sheet.description or world_person.description
                personality = sheet.personality or world_person.personality
                aliases = tuple(dict.fromkeys((*sheet.aliases, *world_person.aliases)))
                people[key] = replace(
                    sheet,
                    name=world_person.name,
                    description=description,
                    aliases=aliases,
                    personality=personality,
                )
            elif not self.vocabulary:
                people[key] = sheet
        return tuple(people.values())

    def cast_spelling(self, name: str) -> str:
        """The name with the capitals that the cast gives it, or nothing for a stranger's."""
        return next((each for each in self.cast if each.casefold() == name.casefold()), "")

    def with_characters(self, names: Iterable[str]) -> "Lexicon":
        cast = self.cast
        for name in names:
            if self.vocabulary:
                self.vocabulary.refuse_reserved_name(name)
            cast += () if name.casefold() in map(str.casefold, cast) else (name,)
        vocabulary = self.vocabulary and replace(self.vocabulary, characters=cast)
        return replace(self, cast=cast, vocabulary=vocabulary)

    def with_places(self, names: Iterable[str]) -> "Lexicon":
        if not (vocabulary := self.vocabulary):
            return self
        places = vocabulary.places
        for name in names:
            vocabulary.refuse_reserved_place(name)
            places += () if name.casefold() in map(str.casefold, places) else (name,)
        return replace(self, vocabulary=replace(vocabulary, places=places))


def unknown_word_error(
    category: str, phrase: str, choices: Collection[str], hint: str = ""
) -> AnimeGamerError:
    choice_by_key = {choice.casefold(): choice for choice in choices}
    if near_keys := get_close_matches(phrase.casefold()[:100], choice_by_key, 1, _MIN_LIKENESS):
        hint = f" Did you mean {quoted(choice_by_key[near_keys[0]])}?"
    return AnimeGamerError(
        f"This world doesn't know the {category} {quoted(phrase)}. "
        f"It knows: {listed(choices, 40) or 'none'}.{hint}"
    )


def _world_spelling(phrase: str, choices: Collection[str], category: str, hint: str = "") -> str:
    key = phrase.casefold()
    for spelling in (key, other_spelling(key)) if category == "place" else (key,):
        for word in choices:
            if word.casefold() == spelling:
                return word
    raise unknown_word_error(category, phrase, choices, hint)


def _split_modifier(
    phrase: str,
    modifiers: Collection[str],
    modifier_label: str,
    heads: Collection[str],
    head_label: str,
) -> tuple[str, str]:
    """Takes one optional modifier ('night') off a phrase, and spells the rest ('beach')."""
    words = phrase.casefold().replace(",", " ").split()
    modifier = next((word for word in modifiers if word.casefold() in words), "")
    if modifier:
        words.remove(modifier.casefold())
    hint = (
        f" Before it, you can put one of these {modifier_label}: {listed(modifiers)}."
        if modifiers
        else ""
    )
    return modifier, _world_spelling(" ".join(words) or phrase, heads, head_label, hint)
