"""Teaches the denoiser a character: on encoded shots, and then on the predictor's own."""

from collections import defaultdict
from random import Random

import torch
from torch import Tensor

from ...models.denoiser import Denoiser
from ...weights.parts import DENOISER
from ..denoising import Denoising
from .adapters import Adapting
from .studio import Studio

_REHEARSED_SHARE = 0.25
_MIRRORED_SHARE = 0.25
_PREDICTED_SHARE = 0.6


class DecoderPhase(Adapting):
    part = DENOISER
    network: Denoiser

    def __init__(self, studio: Studio, guessed: Tensor | None = None) -> None:
        """With `guessed`, the predictor's shots for each clip, this is the adapt phase."""
        super().__init__(studio.load(DENOISER), studio.plan.ranks[DENOISER.name])
        self.studio, self.guessed = studio, guessed
        self.footage, self.rehearsal = studio.footage, studio.rehearsal
        if studio.plan.recompute:
            self.network.enable_gradient_checkpointing()
        scenes = defaultdict(list)
        for index, said in enumerate(self.footage.instructions):
            # Only with a vocabulary do the same words mean the same picture.
            scenes[(said.character, said.background) if self.rehearsal else index].append(index)
        self.same_scene = {index: scene for scene in scenes.values() for index in scene}

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        studio = self.studio
        drawn = (self._draw(random) for _ in range(batch))
        latents, graded, shots, levels = zip(*drawn, strict=True)
        clean = torch.stack(latents).to(studio.device, torch.float32)
        task = Denoising(self.network, studio.world.spec, clean, list(levels), torch.stack(graded))
        noise = studio.plan.shot_noise
        return {"denoise": task.loss(torch.stack(shots).to(clean), studio.unconditional, noise)}

    def shot_for(self, index: int, random: Random) -> Tensor:
        if self.guessed is not None and random.random() < _PREDICTED_SHARE:
            return self.guessed[index, random.randrange(self.guessed.shape[1])].float()
        # Another clip's picture, or the LoRA would learn each take by heart from its shot.
        shots, split = self.footage.shots, self.studio.world.spec.shot.text_tokens
        pictured = random.choice(self.same_scene[index])
        return torch.cat([shots[index, :split], shots[pictured, split:]])

    def _draw(self, random: Random) -> tuple[Tensor, Tensor, Tensor, int]:
        """A clip's latents, which of them are graded, its shot and its level."""
        chance, whole = random.random(), torch.ones_like(self.footage.latents[0], dtype=torch.bool)
        if (turns := self.rehearsal) and chance < _REHEARSED_SHARE:
            index = random.randrange(len(turns.latents))
            return turns.latents[index], whole, turns.shots[index], turns.states[index][0]
        if (mirrored := self.studio.mirrored) and chance > 1 - _MIRRORED_SHARE:
            index = mirrored.choose(random)
            latents, graded = mirrored.latents[index], mirrored.graded[index]
        else:
            index = random.randrange(len(self.footage.latents))
            latents, graded = self.footage.latents[index], whole
        return latents, graded, self.shot_for(index, random), self.footage.states[index][0]
