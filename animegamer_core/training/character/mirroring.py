"""Mirror images of the footage, which double the positions that a travelling figure is seen in.

Backgrounds aren't symmetrical, so the loss covers only what moves in a mirrored clip.
"""

from itertools import accumulate
from random import Random

from einops import rearrange, repeat
from torch import Tensor

from ...models.sizes import PALETTE_FRAMES_PER_LATENT
from ...script.instruction import Instruction

_MIN_MOVING_DISTANCE = 0.7  # how far a patch's latent is from its median over the clip


class MirroredClips:
    def __init__(self, latents: Tensor, instructions: list[Instruction]) -> None:
        self.latents = latents
        patches = rearrange(
            latents.float(), "b t (k c) h w -> b (t k) c h w", k=PALETTE_FRAMES_PER_LATENT
        )
        distances = (patches - patches.median(1, keepdim=True).values).norm(dim=2)
        is_moving = distances > _MIN_MOVING_DISTANCE
        self.loss_masks = repeat(
            is_moving,
            "b (t k) h w -> b t (k c) h w",
            k=PALETTE_FRAMES_PER_LATENT,
            c=patches.shape[2],
        )
        # Clips of two characters are left out, because a mirror would swap their places.
        solo_flags = (len(instruction.cast) == 1 for instruction in instructions)
        moving_shares: list[float] = is_moving.flatten(1).float().mean(1).tolist()
        self._cumulative_weights = list(
            accumulate(
                share**2 * is_solo for share, is_solo in zip(moving_shares, solo_flags, strict=True)
            )
        )

    def __bool__(self) -> bool:
        return self._cumulative_weights[-1] > 0

    def choose(self, random: Random) -> int:
        return random.choices(
            range(len(self._cumulative_weights)), cum_weights=self._cumulative_weights
        )[0]
