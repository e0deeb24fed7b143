"""Predicts a turn's shot representation and stat changes from its instruction and the story."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from ..errors import AnimeGamerError, listed, quoted
from ..files import digest
from ..models.predictor import PastTurn
from ..models.sizes import RepresentationReading
from ..script.instruction import Instruction, is_instruction
from ..script.sentences import is_continue
from ..script.shot import MOTION_LEVEL_FIELD
from ..script.single_shot import read_shot
from ..story.representation import PredictorAnswer, ShotRepresentation, Solo, tensor_fingerprint
from ..story.stats import (
    DEFAULT_CHARACTER_NAME,
    DEFAULT_MOTION_LEVEL,
    MAX_HISTORY_TURNS,
    OwnEffect,
    StatChanges,
    StatEffect,
)
from ..story.story import Story
from ..story.turn import Turn
from ..weights.lora.character import LoraCharacters, characters_affecting, characters_in_cast
from ..weights.parts import PREDICTOR
from ..weights.world import World
from .memory import retry_if_out_of_memory
from .runtime import Runtime, require_finite

_History = list[tuple[Turn, ShotRepresentation]]


@dataclass(frozen=True)
class Prediction:
    instruction: Instruction  # as the world read it
    representation: ShotRepresentation
    motion_level: int
    effect: StatEffect  # on the cast's stats


@torch.inference_mode()
def predict_turn(
    world: World,
    story: Story,
    text: str,
    runtime: Runtime,
    history_length: int = MAX_HISTORY_TURNS,
    reading: RepresentationReading = "last positions",
) -> Prediction:
    if not 0 <= history_length <= MAX_HISTORY_TURNS:
        raise AnimeGamerError(
            f"The 'history' setting is {history_length}. A world can remember 0 to "
            f"{MAX_HISTORY_TURNS} earlier turns, so use a number in that range."
        )
    if reading not in (readings := world.spec.predictor.readings):
        raise AnimeGamerError(
            f"The world {quoted(world.spec.name)} was not trained for the 'reading' setting "
            f"'{reading}'. Choose one of: {listed(readings)}."
        )
    is_sentence = text.strip() and not (is_instruction(text) or is_continue(text))
    sentence_shot = read_shot(text, world.lexicon, story.last_shot()) if is_sentence else None
    instruction = world.resolve(sentence_shot.instruction if sentence_shot else text)
    history = story.history(history_length)
    for turn, past_representation in history:
        world.check_representation(
            past_representation,
            f"Turn {turn.number} of this story",
            "Start a new story, or load the world that this story was played in.",
        )
    solo_instructions = world.solos(instruction)
    if solo_instructions:
        representation = _predict_solos(
            world, story, instruction, solo_instructions, history, reading, runtime
        )
    else:
        predictor_input = _PredictorInput.of(
            world, instruction, instruction.names, history, reading
        )
        representation = predictor_input.answered(
            story.saved_prediction(predictor_input.input_hash), runtime
        )
    motion_level, changes = _level_and_changes(representation)
    if story.current and (listed_level := story.current.shot.fields.get(MOTION_LEVEL_FIELD)):
        motion_level = int(listed_level)
        representation = representation.at_motion_level(motion_level)
    own_effects = {
        each.names[0]: OwnEffect(_level_and_changes(solo.representation)[1], each.motion)
        for each, solo in zip(solo_instructions, representation.solos, strict=True)
    }
    cast = instruction.names or (DEFAULT_CHARACTER_NAME,)
    effect = StatEffect(changes, cast, instruction.motion, own_effects)
    representation = replace(representation, sentence_shot=sentence_shot)
    return Prediction(instruction, representation, motion_level, effect)


@dataclass(frozen=True)
class _PredictorInput:
    """All that one run of the predictor reads."""

    world: World
    instruction: Instruction
    characters: LoraCharacters
    past_turns: list[PastTurn]
    reading: RepresentationReading

    @classmethod
    def of(
        cls,
        world: World,
        instruction: Instruction,
        shown_names: tuple[str, ...],
        history: _History,
        reading: RepresentationReading,
    ) -> "_PredictorInput":
        characters = characters_in_cast(world.characters, instruction.names, instruction.background)
        home_space = world.home_space(characters)
        past_turns = [
            past_turn
            for turn, representation in history
            for past_turn in _past_turns(world, turn, representation, shown_names, home_space)
        ]
        characters = characters_affecting(characters, PREDICTOR)
        return cls(world, instruction, characters, past_turns[-MAX_HISTORY_TURNS:], reading)

    @cached_property
    def input_hash(self) -> str:
        loras = [(each.lora.fingerprint, each.predictor_strength) for each in self.characters]
        history = [
            (
                turn.instruction_token_ids,
                tensor_fingerprint(turn.representation),
                turn.motion_level_and_changes,
            )
            for turn in self.past_turns
        ]
        token_ids = self.world.prompt_tokens(self.instruction)
        return digest(self.world.fingerprint, loras, history, token_ids, self.reading)

    def answered(self, saved: ShotRepresentation | None, runtime: Runtime) -> ShotRepresentation:
        """Runs the predictor, unless its answer to this input was `saved`."""
        world, instruction = self.world, self.instruction

        def run_predictor(low_memory: bool) -> ShotRepresentation:
            runtime.progress(0, 1)
            predictor = runtime.ready(world, PREDICTOR, self.characters, low_memory)
            output = predictor.module.predict(
                self.past_turns, world.prompt_tokens(instruction), predictor.device, self.reading
            )
            require_finite(output.logits, PREDICTOR, predictor.dtype)
            runtime.progress(1, 1)
            values = require_finite(output.representation, PREDICTOR, predictor.dtype)
            return replace(
                world.shot_representation(values, ()),
                answer=PredictorAnswer(self.input_hash, output.motion_level_and_changes),
            )

        output = saved or retry_if_out_of_memory(PREDICTOR, run_predictor)
        return _representation(world, instruction, output.values, output.answer)


def _predict_solos(
    world: World,
    story: Story,
    instruction: Instruction,
    solo_instructions: tuple[Instruction, ...],
    history: _History,
    reading: RepresentationReading,
    runtime: Runtime,
) -> ShotRepresentation:
    predictor_inputs = [
        _PredictorInput.of(world, each, each.names[:1], history, reading)
        for each in solo_instructions
    ]
    input_hash = digest([predictor_input.input_hash for predictor_input in predictor_inputs])
    saved = story.saved_prediction(input_hash)
    saved_solos = (solo.representation for solo in saved.solos) if saved else iter(())
    solos = []
    for predictor_input in predictor_inputs:
        answered = predictor_input.answered(next(saved_solos, None), runtime)
        solos.append(
            Solo(str(predictor_input.instruction), answered, _level_and_changes(answered)[0])
        )
    first = solos[0].representation
    assert first.answer
    answer = replace(first.answer, input_key=input_hash)
    return replace(_representation(world, instruction, first.values, answer), solos=tuple(solos))


def _representation(
    world: World, instruction: Instruction, values: Tensor, answer: PredictorAnswer | None
) -> ShotRepresentation:
    representation = world.shot_representation(values, instruction.names, instruction.background)
    return replace(representation, answer=answer)


def _level_and_changes(representation: ShotRepresentation) -> tuple[int, StatChanges]:
    assert representation.answer
    motion_level, social, entertainment, stamina = representation.answer.motion_level_and_changes
    return motion_level, StatChanges(stamina, social, entertainment)


def _past_turns(
    world: World,
    turn: Turn,
    representation: ShotRepresentation,
    shown_names: tuple[str, ...],
    home_space: str,
) -> list[PastTurn]:
    """A turn with solos is read as the solos of those who are shown now, or else as its first.

    A visitor's shots mean nothing to this world's predictor, nor its shots to theirs.
    """
    solos = [each for each in representation.solos if each.representation.home_space == home_space]
    if not representation.solos and representation.home_space == home_space:
        motion_level = DEFAULT_MOTION_LEVEL if turn.motion is None else turn.motion
        answer = (turn.changes or StatChanges()).with_motion_level(motion_level)
        return [PastTurn(_past_tokens(world, turn.instruction), representation.values, answer)]
    own_solos = [solo for solo in solos if set(solo.representation.cast[:1]) <= set(shown_names)]
    return [
        PastTurn(
            _past_tokens(world, solo.instruction),
            solo.representation.values,
            _level_and_changes(solo.representation)[1].with_motion_level(solo.motion_level),
        )
        for solo in own_solos or solos[:1]
    ]


def _past_tokens(world: World, instruction: str) -> list[int]:
    try:
        return world.prompt_tokens(world.resolve(instruction))
    except AnimeGamerError:  # The caption of an artist's own picture may not be a valid action.
        return world.tokenizer.encode_instruction(instruction)
