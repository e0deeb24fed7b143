"""Whom a dataset is of, and its instructions as the world will read them."""

from collections import Counter
from dataclasses import dataclass, replace

from ...errors import AnimeGamerError, listed, quoted
from ...story.instruction import Instruction, checked_name
from ...story.table import TABLE_FILE
from ...story.vocabulary import Lexicon
from ..dataset import Dataset


@dataclass(frozen=True)
class Cast:
    name: str
    regulars: tuple[str, ...]  # the world's own
    instructions: dict[int, Instruction]  # by row; with the level's adverb, if the world has them

    @classmethod
    def of(cls, dataset: Dataset, lexicon: Lexicon, name: str) -> "Cast":
        counts = Counter(n for each in dataset.labels.values() for n in each.instruction.names)
        known = set(map(str.casefold, lexicon.cast))
        newcomers = [each for each, _ in counts.most_common() if each.casefold() not in known]
        if not (name := name.strip() or next(iter(newcomers), "")):
            raise AnimeGamerError(f"{TABLE_FILE} names nobody new. Give the character's name.")
        name = checked_name(name)
        if not any(name.casefold() in each.casefold() for each in counts):
            raise AnimeGamerError(
                f"No instruction in {TABLE_FILE} names {quoted(name)}. It has: "
                f"{listed(map(quoted, counts), 5)}. Use one of those, or correct the table."
            )
        words = lexicon.with_guests([name, *newcomers]).vocabulary
        instructions = {}
        for row, labels in dataset.labels.items():
            try:
                said = words.resolve(labels.instruction) if words else labels.instruction
            except AnimeGamerError as error:
                raise AnimeGamerError(f"{TABLE_FILE}, {dataset.rows[row].clip}: {error}") from error
            if words and words.adverbs:
                adverb = words.adverbs[labels.motion - 1]
                said = replace(said, motion=f"{adverb} {words.action(said.motion)}")
            instructions[row] = said
        return cls(name, lexicon.cast, instructions)

    def with_stand_in(self, row: int) -> Instruction:
        """With one of the world's own in the character's part."""
        said = self.instructions[row]
        free = next((each for each in self.regulars if each not in said.names), self.name)
        return replace(said, character=said.character.replace(self.name, free))
