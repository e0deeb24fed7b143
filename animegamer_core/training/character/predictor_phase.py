"""Trains the predictor on a character's name, and on their shot representations."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from ...models.predictor import Predictor
from ...story.stats import MAX_HISTORY_TURNS
from ...weights.parts import PREDICTOR
from ..adapters import LoraObjective
from ..predicted_turns import TURNS_PER_STORY
from ..predictor_loss import HISTORY_NOISE_SCALE, PredictorExample, predict_windows
from .training_data import CharacterTrainingData, EncodedTurns

_PREDICTIONS_PER_CLIP = 3


class CharacterPredictorPhase(LoraObjective):
    part = PREDICTOR
    network: Predictor

    def __init__(self, training_data: CharacterTrainingData) -> None:
        super().__init__(training_data.load(PREDICTOR), training_data.plan.ranks[PREDICTOR.name])
        self.training_data = training_data
        self.footage = training_data.footage
        self.replay = training_data.replay
        if training_data.plan.gradient_checkpointing:
            self.network.model.gradient_checkpointing_enable({"use_reentrant": False})
        self.actions_by_cast_size: dict[int, list[tuple[EncodedTurns, int]]] = defaultdict(list)
        for turns, index in self._action_turns():
            self.actions_by_cast_size[len(turns.instructions[index].cast)].append((turns, index))

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        windows = [self._sample_window(random, MAX_HISTORY_TURNS + 1) for _ in range(batch_size)]
        return predict_windows(
            self.network, windows, self.training_data.device, HISTORY_NOISE_SCALE
        ).losses()

    @torch.no_grad()
    def predicted_representations(self) -> Tensor:
        """Predicts each clip after random histories: [clips, predictions, tokens, width]."""
        random, clip_count, representations = Random(0), len(self.footage.representations), []
        for index in range(clip_count):
            self.training_data.progress("Predicting shots", index, clip_count)
            for _ in range(_PREDICTIONS_PER_CLIP):
                history = self._sample_window(random, random.randint(0, MAX_HISTORY_TURNS))
                window = [replace(example, is_target=False) for example in history]
                window.append(self._turn_example(self.footage, index))
                predictions = predict_windows(
                    self.network, [window], self.training_data.device, history_noise_scale=0
                )
                representations.append(predictions.representations[0].half().cpu())
        return torch.unflatten(torch.stack(representations), 0, (clip_count, -1))

    def _action_turns(self) -> Iterator[tuple[EncodedTurns, int]]:
        """Yields the footage's turns, and the world's own for actions with no labelled changes."""
        training_data, action_text = self.training_data, self.training_data.world.spec.action_text
        yield from ((self.footage, index) for index in range(len(self.footage.representations)))
        rows, row_instructions = training_data.dataset.rows, training_data.cast.instructions.items()
        actions_with_changes = {
            action_text(instruction.motion)
            for row_index, instruction in row_instructions
            if rows[row_index].has_changes
        }
        if replay := self.replay:
            for index, instruction in enumerate(replay.instructions):
                if action_text(instruction.motion) not in actions_with_changes:
                    yield replay, index

    def _sample_window(self, random: Random, turn_count: int) -> list[PredictorExample]:
        """Returns the start of a story of the world's cast, with the character's turns inserted."""
        window: list[PredictorExample] = []
        if self.replay and turn_count:
            start = random.randrange(0, len(self.replay.representations), TURNS_PER_STORY)
            stop = start + random.randrange(turn_count)
            window += [self._turn_example(self.replay, index) for index in range(start, stop)]
        while len(window) < turn_count:
            window.insert(random.randint(0, len(window)), self._recombined_example(random))
        return window

    def _turn_example(self, turns: EncodedTurns, index: int) -> PredictorExample:
        prompt_tokens = self.training_data.world.prompt_tokens(turns.instructions[index])
        return PredictorExample(
            prompt_tokens, turns.representations[index], turns.motion_level_and_changes[index]
        )

    def _recombined_example(self, random: Random) -> PredictorExample:
        """Joins one turn's action tokens to another's picture tokens, which are independent."""
        world = self.training_data.world
        picture_index = random.randrange(len(self.footage.representations))
        picture_instruction = self.footage.instructions[picture_index]
        turns, action_index = random.choice(
            self.actions_by_cast_size[len(picture_instruction.cast)]
        )
        text_token_count = world.spec.shot.text_tokens
        return PredictorExample(
            world.prompt_tokens(
                replace(picture_instruction, motion=turns.instructions[action_index].motion)
            ),
            torch.cat(
                [
                    turns.representations[action_index, :text_token_count],
                    self.footage.representations[picture_index, text_token_count:],
                ]
            ),
            turns.motion_level_and_changes[action_index],
        )
