"""The control model's loss. Every sample is a continuation, under one of five mixes of control."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ...models.denoiser import Denoiser
from ...models.instruct_net import Signals
from ...play.runtime import has_bfloat16
from ...play.signals import encode_keys
from ...weights.control import new_network
from ...weights.parts import DENOISER, PROJECTION, SMALL_BYTES
from ...weights.world import World
from ..denoising import Denoising
from ..objective import Objective
from .lessons import Lesson

_CONTEXT_NOISE = 0.25  # at most, so that a continuation learns to mend the one before
_SHOT_NOISE = 0.25


@dataclass(frozen=True)
class Mix:
    share: float
    text: bool = True
    keys: bool = False
    guide: bool = False

    def explains(self, lesson: Lesson) -> bool:
        """A clip whose keys were hidden would teach a figure to wander off by itself."""
        if self.guide:
            return bool(lesson.guides) and bool(lesson.keys or not self.keys)
        return bool(lesson.keys) == self.keys and (self.keys or bool(lesson.event) == self.text)


MIXES = (
    Mix(0.2, text=False),
    Mix(0.12),
    Mix(0.5, keys=True),
    Mix(0.13, guide=True),
    Mix(0.05, keys=True, guide=True),
)


def _frozen_denoiser(world: World, device: torch.device) -> Denoiser:
    """A large one is kept in half precision, and works its layers out again for the gradient."""
    is_large = world.stored_bytes(DENOISER) >= SMALL_BYTES
    halved = is_large and device.type != "cpu" and has_bfloat16(device)
    denoiser = world.load(DENOISER, torch.bfloat16 if halved else torch.float32)
    denoiser.to(device)
    # Not diffusers' own switch, which would run the branch's hooks a second time.
    for layer in denoiser.transformer_blocks if is_large else ():
        layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
    return denoiser


class ControlPhase(Objective):
    def __init__(self, world: World, lessons: Sequence[Lesson], device: torch.device) -> None:
        super().__init__()
        self.spec, self.device = world.spec, device
        self.branch = new_network(world.spec)
        self.frozen = (_frozen_denoiser(world, device),)  # in a tuple, so it is no submodule
        self.nothing = world.load(PROJECTION).unconditional(torch.device("cpu"), torch.float32)
        pools = {mix: list(filter(mix.explains, lessons)) for mix in MIXES}
        pools[MIXES[0]] = pools[MIXES[0]] or list(lessons)  # going on unsteered is always taught
        self.pools = {mix: pool for mix, pool in pools.items() if pool}

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        mixes = random.choices(list(self.pools), [mix.share for mix in self.pools], k=batch)
        lessons = [random.choice(self.pools[mix]) for mix in mixes]
        drawn = (self._tensors(*each, random) for each in zip(lessons, mixes, strict=True))
        clean, shots, keys, events, guides = (
            torch.stack(each).to(self.device) for each in zip(*drawn, strict=True)
        )
        context = clean[:, : self.spec.context_latents]
        spread = _CONTEXT_NOISE * torch.rand_like(context[:, :1, :1, :1, :1])
        context = context + spread * torch.randn_like(context)
        (denoiser,), levels = self.frozen, [lesson.level for lesson in lessons]
        task = Denoising(denoiser, self.spec, clean, levels, context=context)
        with self.branch.beside(denoiser, Signals(context, keys, events, guides), strength=1):
            return {"denoise": task.loss(shots, self.nothing, _SHOT_NOISE)}

    def _tensors(self, lesson: Lesson, mix: Mix, random: Random) -> tuple[Tensor, ...]:
        return (
            lesson.latents.float(),
            lesson.shot,
            encode_keys(self.spec, lesson.keys if mix.keys else ()),
            lesson.event_features * mix.text,
            random.choice(lesson.guides).float()
            if mix.guide
            else torch.zeros(lesson.latents.shape),
        )
