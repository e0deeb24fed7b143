"""Teaches a palette codec's decoder a character's colours and lines.

A VAE draws anything, and needs none of this.
"""

from random import Random

import numpy as np
import torch
from torch import Tensor

from ...media.pictures import Pixels, from_signed, to_signed
from ...models.palette_codec import PATCH, PaletteCodec
from ...weights.parts import CODEC
from ..denoising import Denoising
from ..patches import LATENT_NOISE, Pool, colour_losses
from .adapters import Adapting
from .decoder_phases import DecoderPhase
from .palette import palette_shift
from .studio import Studio

_CLIPS = 240  # of each kind; short footage is used several times over
_SHIFT_STEP = 2  # pixels


class ColoursPhase(Adapting):
    part = CODEC
    network: PaletteCodec
    palette_shift: Tensor

    def __init__(self, studio: Studio, redrawn: Tensor | None = None) -> None:
        """With `redrawn`, the denoiser's own latents of the footage, this is the polish phase."""
        super().__init__(studio.load(CODEC), studio.plan.ranks[CODEC.name])
        self.studio, self.redrawn = studio, redrawn
        self.register_buffer("palette_shift", torch.zeros_like(self.network.palette))

    def learnt(self) -> dict[str, Tensor]:
        return super().learnt() | {"palette_shift": self.palette_shift}

    @torch.no_grad()
    def prepare(self) -> None:
        studio, random = self.studio, Random(0)
        rows = list(studio.cast.instructions)
        footage = np.stack([studio.dataset.frames(row) for row in rows[:_CLIPS]])
        clips = footage[clip_order(len(rows))]
        moved = np.stack([_moved(clip, random) for clip in clips])
        self.shares = {Pool(self._encoded(moved), moved, LATENT_NOISE): 3}  # of a batch
        if self.redrawn is not None:
            truth = studio.footage.latents[clip_order(len(rows))]
            self.shares[Pool(self.redrawn, clips, LATENT_NOISE / 3, truth)] = 3
        rehearsed = footage[:0]
        if studio.rehearsal:
            rehearsed = self._as_the_world_draws(studio.rehearsal.latents)
            self.shares[Pool(studio.rehearsal.latents, rehearsed, LATENT_NOISE)] = 1
        palette = self.network.palette
        self.palette_shift[:] = palette_shift(palette.cpu(), footage, kept=rehearsed)
        self.network.palette = palette + self.palette_shift

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        unit = max(1, batch // sum(self.shares.values()))
        drawn = [pool.draw(share * unit) for pool, share in self.shares.items()]
        codes, pixels = map(torch.cat, zip(*drawn, strict=True))
        return colour_losses(
            self.network, codes.to(self.studio.device), pixels.to(self.studio.device)
        )

    def _as_the_world_draws(self, latents: Tensor) -> Pixels:
        plain, clips = self.studio.load(CODEC), latents.to(self.studio.device, torch.float32)
        return np.concatenate([from_signed(plain.decode(clip)) for clip in clips.split(1)])

    def _encoded(self, clips: Pixels) -> Tensor:
        videos = (to_signed(clip)[None].to(self.studio.device) for clip in clips)
        return torch.cat([self.network.encode(video).cpu() for video in videos])


def clip_order(count: int) -> list[int]:
    return [number % count for number in range(min(_CLIPS, 6 * count))]


@torch.no_grad()
def redraw(decoder: DecoderPhase) -> Tensor:
    """The clips of `clip_order`, with the denoiser's mistakes."""
    studio, footage, random = decoder.studio, decoder.footage, Random(0)
    torch.manual_seed(0)
    redrawn = []
    for chunk in torch.tensor(clip_order(len(footage.latents))).split(20):
        clean = footage.latents[chunk].to(studio.device, torch.float32)
        shots = torch.stack([decoder.shot_for(index, random) for index in chunk.tolist()])
        levels = [footage.states[index][0] for index in chunk.tolist()]
        task = Denoising(decoder.network, studio.world.spec, clean, levels)
        redrawn.append(task.redrawn(shots.to(clean)).half().cpu())
    return torch.cat(redrawn)


def _moved(clip: Pixels, random: Random) -> Pixels:
    """The codec sees only a few patches at once, so any shift or mirror image is as true."""
    down, right = (random.randrange(0, PATCH, _SHIFT_STEP) for _ in range(2))
    mirrored = clip[:, :, :: random.choice((1, -1))]
    return np.roll(mirrored, (down * (random.random() < 0.5), right), (1, 2))
