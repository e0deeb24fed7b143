"""Finds the character or place that a dataset shows, and resolves its instructions."""

from collections import Counter
from dataclasses import dataclass, replace

from ...errors import AnimeGamerError, listed, quoted
from ...script.english import HOUR_BY_TIME
from ...script.instruction import Instruction, checked_name
from ...script.vocabulary import Lexicon
from ...story.clip_table import TABLE_FILE
from ...weights.lora.character import contains_name
from ..dataset import Dataset


@dataclass(frozen=True)
class DatasetCast:
    name: str  # the new character's or place's
    world_cast: tuple[str, ...]  # the names of the characters that the world already has
    # Each row's instruction by row index, with the motion level's adverb if the world has adverbs.
    instructions: dict[int, Instruction]

    @classmethod
    def of(cls, dataset: Dataset, lexicon: Lexicon, name: str) -> "DatasetCast":
        name_counts = Counter(
            cast_name
            for labels in dataset.labels.values()
            for cast_name in labels.instruction.names
        )
        if not name_counts:
            raise AnimeGamerError(
                f"No label in the dataset's {TABLE_FILE} names a character, so there is no "
                "character to train. If the clips show a place, train it with the Train Place "
                "node, or the terminal command 'animegamer train place'."
            )
        known_names = set(map(str.casefold, lexicon.cast))
        new_names = [
            cast_name
            for cast_name, _ in name_counts.most_common()
            if cast_name.casefold() not in known_names
        ]
        if not (name := name.strip() or next(iter(new_names), "")):
            raise AnimeGamerError(
                f"{TABLE_FILE} names no character who is new to this world. Give the name of the "
                "one to train."
            )
        name = checked_name(name)
        mention_count = sum(
            count
            for cast_name, count in name_counts.items()
            if contains_name(cast_name.casefold(), name)
        )
        if 2 * mention_count < len(dataset.labels):
            subject = (
                f"Only {mention_count} of the instructions" if mention_count else "No instruction"
            )
            raise AnimeGamerError(
                f"{subject} in {TABLE_FILE} name{'s' * (mention_count < 2)} {quoted(name)}. The "
                f"names in that table are: {listed(map(quoted, name_counts), 5)}. Use the name "
                "that most of the clips have, or correct the table."
            )
        vocabulary = lexicon.with_characters([name, *new_names]).vocabulary
        instructions = {}
        for row_index, labels in dataset.labels.items():
            try:
                instruction = (
                    vocabulary.resolve(labels.instruction) if vocabulary else labels.instruction
                )
            except AnimeGamerError as error:
                raise AnimeGamerError(
                    f"{TABLE_FILE}, {dataset.rows[row_index].clip}: {error}"
                ) from error
            if vocabulary and vocabulary.adverbs:
                adverb, written_adverb = (
                    vocabulary.adverbs[labels.motion - 1],
                    vocabulary.split_motion(instruction.motion)[0],
                )
                if written_adverb not in ("", adverb):
                    raise AnimeGamerError(
                        f"{TABLE_FILE}, {dataset.rows[row_index].clip}: the word "
                        f"{written_adverb!r} means motion level "
                        f"{vocabulary.adverbs.index(written_adverb) + 1}, but the 'motion' cell is "
                        f"{labels.motion}. Make them agree, or delete that word."
                    )
                instruction = replace(
                    instruction, motion=f"{adverb} {vocabulary.action(instruction.motion)}"
                )
            instructions[row_index] = instruction
        return cls(name, lexicon.cast, instructions)

    @classmethod
    def of_place(cls, dataset: Dataset, lexicon: Lexicon, name: str) -> "DatasetCast":
        instructions = {index: labels.instruction for index, labels in dataset.labels.items()}
        times = lexicon.vocabulary.times if lexicon.vocabulary else HOUR_BY_TIME
        place_counts = Counter(
            " ".join(word for word in each.background.split() if word.casefold() not in times)
            for each in instructions.values()
        )
        name = checked_name(name.strip() or place_counts.most_common(1)[0][0], "place")
        vocabulary = lexicon.with_places([name]).vocabulary
        for row_index, instruction in instructions.items():
            row_title = f"{TABLE_FILE}, {dataset.rows[row_index].clip}"
            if vocabulary and instruction.cast:
                raise AnimeGamerError(
                    f"{row_title} shows {quoted(instruction.character)}, and this world learns a "
                    "place from pictures with nobody in them. Make the dataset again from such "
                    "pictures, and choose a place as its subject."
                )
            if not contains_name(instruction.background.casefold(), name):
                raise AnimeGamerError(
                    f"{row_title}: this clip is set in {quoted(instruction.background)}, not in "
                    f"{quoted(name)}, the place that you are training. Use the name that the "
                    "dataset was made with, or correct the table."
                )
            if vocabulary:
                try:
                    time = vocabulary.split_background(instruction.background)[0]
                except AnimeGamerError as error:
                    raise AnimeGamerError(f"{row_title}: {error}") from error
                background = f"{time or next(iter(vocabulary.times), '')} {name}".strip()
                instructions[row_index] = replace(instruction, background=background)
        return cls(name, lexicon.cast, instructions)

    def with_stand_in(self, row_index: int) -> Instruction:
        """Returns a row's instruction with an existing character in place of the new one."""
        instruction = self.instructions[row_index]
        stand_in = next(
            (known_name for known_name in self.world_cast if known_name not in instruction.names),
            self.name,
        )
        return replace(instruction, character=instruction.character.replace(self.name, stand_in))
