"""What a motion model's sampler is rewarded for."""

from random import Random

import torch
from torch import Tensor

from ...models.motion_net import Wish
from ...play.moving import Mover
from ...sampling.reinforce import GROUP, Problem, Reward
from .critics import Critic, looped
from .library import Library
from .windows import Windows

REWARD = Reward(variety=2.0, step_cost=0.01)
_PROMPTS, _REAL_EXAMPLES = 6, 1000


class MotionProblems:
    """Quality is the critic's belief in the action, less for lying far from every real clip."""

    def __init__(self, mover: Mover, library: Library, windows: Windows, seed: int) -> None:
        self._mover, self._library, self._random = mover, library, Random(seed)
        self._critic = Critic(library, windows, reads_positions=False)
        real = torch.stack([looped(windows.draw(self._random)) for _ in range(_REAL_EXAMPLES)])
        self._real = self._critic(real).looks
        self._unit = torch.pdist(self._real).mean()
        self._pairs = sorted({(c.action, c.style) for c in library.split(held_out=False)})

    def __call__(self) -> Problem:
        mover, size = self._mover, self._mover.model.about.size
        pairs = [p for p in self._random.choices(self._pairs, k=_PROMPTS) for _ in range(GROUP)]
        actions = [self._library.actions.index(action) for action, _ in pairs]

        def appraise(samples: Tensor) -> tuple[Tensor, Tensor]:
            verdict = self._critic(mover.model.network.restored(samples))
            astray = torch.cdist(verdict.looks, self._real).amin(1) / self._unit
            belief = verdict.actions[range(len(pairs)), actions].exp()
            # The critic can't tell takes apart that differ in timing, so variety is of the frames.
            return belief * (-astray).exp(), samples.flatten(1) / samples[0].numel() ** 0.5

        denoise = mover.denoiser(Wish.joined([mover.wish(*pair) for pair in pairs]))
        return Problem(
            denoise, lambda: torch.randn(len(pairs), size.frames, size.features), appraise
        )
