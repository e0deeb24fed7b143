"""What a sampler for a world's own decoder is rewarded for."""

from pathlib import Path
from random import Random

import torch
from torch import Tensor

from ..play.decode import Conditions, motion_conditions
from ..play.predict import predict_turn
from ..play.runtime import Runtime
from ..sampling.policy import DenoiseEach
from ..sampling.reinforce import GROUP, Problem, Reward
from ..story.story import Story
from ..weights.parts import CODEC, DENOISER
from ..weights.world import World

REWARD = Reward(variety=0.5, step_cost=0.01)
_PROMPTS, _TOLERANCE = 2, 0.2


def unguided_denoiser(world: World, wanted: list[Conditions], runtime: Runtime) -> DenoiseEach:
    """For a world like the starter, which predicts clean latents and needs no guidance."""
    denoiser = runtime.ready(world, DENOISER)
    shots = denoiser.put(torch.stack([each.positive.shot for each in wanted]))
    flows = denoiser.put(torch.tensor([each.positive.flow for each in wanted]))

    def denoise(noisy: Tensor, timesteps: Tensor, _guidance: Tensor, rows: Tensor) -> Tensor:
        inputs = denoiser.put(noisy), timesteps.to(denoiser.device), shots[rows], flows[rows]
        clean: Tensor = denoiser.module(*inputs).float().cpu()
        return clean

    return denoise


class VideoProblems:
    """Quality is how little the latents change when they are drawn and encoded again."""

    def __init__(
        self, world: World, lines: list[str], runtime: Runtime, scratch: Path, seed: int
    ) -> None:
        self._world, self._runtime, self._random = world, runtime, Random(seed)
        turns = (predict_turn(world, Story(scratch), line, runtime) for line in lines)
        self._wanted = [motion_conditions(world, turn.shot, turn.motion, runtime) for turn in turns]

    def __call__(self) -> Problem:
        world = self._world
        wanted = [c for c in self._random.choices(self._wanted, k=_PROMPTS) for _ in range(GROUP)]

        @torch.no_grad()
        def appraise(latents: Tensor) -> tuple[Tensor, Tensor]:
            codec = self._runtime.ready(world, CODEC)
            again = codec.module.encode(codec.module.decode(codec.put(latents))).float().cpu()
            error = (again - latents).flatten(1).square().mean(1).sqrt()
            return (-error / _TOLERANCE).exp(), again.flatten(1) / again[0].numel() ** 0.5

        denoise = unguided_denoiser(world, wanted, self._runtime)
        return Problem(denoise, lambda: torch.randn(len(wanted), *world.spec.latent.dims), appraise)
