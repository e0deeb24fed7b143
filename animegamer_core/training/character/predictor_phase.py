"""Teaches the predictor a character's name, and what their shots are like."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from ...models.predictor import Predictor
from ...story.stats import MAX_HISTORY
from ...weights.parts import PREDICTOR
from ..forecasting import HISTORY_NOISE, Lesson, guess
from .adapters import Adapting
from .rehearsal import STORY_LENGTH
from .studio import Studio, Turns

_GUESSES_PER_CLIP = 3


class PredictorPhase(Adapting):
    part = PREDICTOR
    network: Predictor

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio.load(PREDICTOR), studio.plan.ranks[PREDICTOR.name])
        self.studio, self.footage, self.rehearsal = studio, studio.footage, studio.rehearsal
        if studio.plan.recompute:
            self.network.model.gradient_checkpointing_enable({"use_reentrant": False})
        self.actions: dict[int, list[tuple[Turns, int]]] = defaultdict(list)  # by size of cast
        for turns, index in self._actions():
            self.actions[len(turns.instructions[index].cast)].append((turns, index))

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        windows = [self._window(random, MAX_HISTORY + 1) for _ in range(batch)]
        return guess(self.network, windows, self.studio.device, HISTORY_NOISE).losses()

    @torch.no_grad()
    def guessed_shots(self) -> Tensor:
        """[clips, guesses, tokens, width]: what it predicts for each clip, after some histories."""
        random, count, shots = Random(0), len(self.footage.shots), []
        for index in range(count):
            self.studio.progress("Predicting shots", index, count)
            for _ in range(_GUESSES_PER_CLIP):
                past = self._window(random, random.randint(0, MAX_HISTORY))
                window = [replace(each, asked=False) for each in past]
                window.append(self._lesson(self.footage, index))
                guesses = guess(self.network, [window], self.studio.device, noise=0)
                shots.append(guesses.shots[0].half().cpu())
        return torch.unflatten(torch.stack(shots), 0, (count, -1))

    def _actions(self) -> Iterator[tuple[Turns, int]]:
        """The footage's, and the world's own at every level unless the table scores them anew."""
        studio, action = self.studio, self.studio.world.spec.action_text
        yield from ((self.footage, index) for index in range(len(self.footage.shots)))
        rows, labelled = studio.dataset.rows, studio.cast.instructions.items()
        scored = {action(said.motion) for row, said in labelled if rows[row].has_changes}
        if rehearsal := self.rehearsal:
            for index, said in enumerate(rehearsal.instructions):
                if action(said.motion) not in scored:
                    yield rehearsal, index

    def _window(self, random: Random, length: int) -> list[Lesson]:
        """The start of a rehearsed story, with the character's turns put in anywhere."""
        window: list[Lesson] = []
        if self.rehearsal and length:
            start = random.randrange(0, len(self.rehearsal.shots), STORY_LENGTH)
            stop = start + random.randrange(length)
            window += [self._lesson(self.rehearsal, index) for index in range(start, stop)]
        while len(window) < length:
            window.insert(random.randint(0, len(window)), self._recombined(random))
        return window

    def _lesson(self, turns: Turns, index: int) -> Lesson:
        text = self.studio.world.prompt_tokens(turns.instructions[index])
        return Lesson(text, turns.shots[index], turns.states[index])

    def _recombined(self, random: Random) -> Lesson:
        """A shot's action and its picture are encoded apart, so any two make a true shot."""
        world, pictured = self.studio.world, random.randrange(len(self.footage.shots))
        scene = self.footage.instructions[pictured]
        turns, acted = random.choice(self.actions[len(scene.cast)])
        split = world.spec.shot.text_tokens
        return Lesson(
            world.prompt_tokens(replace(scene, motion=turns.instructions[acted].motion)),
            torch.cat([turns.shots[acted, :split], self.footage.shots[pictured, split:]]),
            turns.states[acted],
        )
