"""Trains the palette codec: first on footage, and last on what the denoiser makes of it."""

from random import Random

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..media.pictures import to_signed
from ..models.palette_codec import PATCH
from .decoder_phases import denoising, travel_weights
from .patches import LATENT_NOISE, Pool, colour_losses, draw_from, rarity
from .workshop import STILLS_PER_CLIP, Workshop, WorldPhase

_MAX_STILLS = 24_000
_POLISH_CLIPS = 4000
_GENERATED_SHARE = 0.75


class Patches:
    """Draws patches with their neighbours, for an encoder that is still learning."""

    def __init__(self, frames: Tensor) -> None:
        """`frames` is uint8 [count, h, w, 3]."""
        self.grid = frames.unfold(1, PATCH, PATCH).unfold(2, PATCH, PATCH).movedim(3, -1)
        self.cumulative = rarity(self.grid.flatten(0, 2)).cumsum(0)

    def draw(self, count: int) -> tuple[Tensor, ...]:
        """The frame, row and column of each."""
        return tuple(torch.unravel_index(draw_from(self.cumulative, count), self.grid.shape[:3]))

    def pixels(self, frame: Tensor, row: Tensor, column: Tensor) -> Tensor:
        return self.grid[frame, row, column].flatten(-3, -2) / 127.5 - 1

    def around(self, frame: Tensor, row: Tensor, column: Tensor) -> tuple[Tensor, ...]:
        """Indices [count, 9] of each patch's neighbourhood."""
        offsets = torch.tensor([-1, 0, 1])
        rows = (row[:, None] + offsets.repeat_interleave(3)).clamp(0, self.grid.shape[1] - 1)
        columns = (column[:, None] + offsets.repeat(3)).clamp(0, self.grid.shape[2] - 1)
        return frame[:, None], rows, columns


class CodecPhase(WorldPhase):
    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.codec = shop.codec

    def initialise(self) -> None:
        palette = self.codec.palette
        found = _palette(self._some_stills(), len(palette))
        palette[:] = found[-1]
        palette[: len(found)] = found

    def prepare(self) -> None:
        self.patches = Patches(self._some_stills())

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        return colour_losses(self.codec, *self._encoded_patches(batch))

    def _some_stills(self) -> Tensor:
        stills = self.shop.stills.flatten(0, 1)
        stride = -(-len(stills) // _MAX_STILLS)
        return stills[:: stride + (stride % STILLS_PER_CLIP == 0)]

    def _encoded_patches(self, count: int) -> tuple[Tensor, Tensor]:
        drawn = self.patches.draw(count)
        around = self.patches.pixels(*self.patches.around(*drawn)).to(self.shop.device)
        # A little noise, as video compression leaves on a clip that is encoded again.
        seen = around.flatten(0, 1).flatten(1)
        codes = self.codec.encoder(seen + 0.02 * torch.randn_like(seen)).view(count, -1)
        noise = LATENT_NOISE * torch.rand_like(codes[:, :1]) * torch.randn_like(codes)
        return codes + noise, around[:, 4]


class SharpenPhase(CodecPhase):
    """The codec's decoder trains on. Its encoder must not move: the denoiser learns its codes."""

    def initialise(self) -> None:
        """Starts from the codec as it is."""

    def prepare(self) -> None:
        super().prepare()
        self.codec.encoder.requires_grad_(False)

    def _encoded_patches(self, count: int) -> tuple[Tensor, Tensor]:
        self.codec.encoder.eval()
        return super()._encoded_patches(count)


class PolishPhase(SharpenPhase):
    """The codec's decoder learns the denoiser's mistakes."""

    @torch.no_grad()
    def prepare(self) -> None:
        super().prepare()
        shop, weights = self.shop, travel_weights(self.shop)
        count = min(_POLISH_CLIPS, len(weights))
        rows = Random(0).choices(list(weights), list(weights.values()), k=count)
        torch.manual_seed(0)
        chunks = (rows[start : start + 50] for start in range(0, count, 50))
        redrawn = [denoising(shop, some).redrawn(shop.shots(some, some)).cpu() for some in chunks]
        clips = np.concatenate([shop.dataset.frames(row)[None] for row in rows])
        self.pool = Pool(torch.cat(redrawn), clips, LATENT_NOISE / 3, shop.latents[rows])

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        generated = int(batch * _GENERATED_SHARE)
        drawn = self._encoded_patches(batch - generated), self.pool.draw(generated)
        codes, pixels = (
            torch.cat([true, made.to(true)]) for true, made in zip(*drawn, strict=True)
        )
        return colour_losses(self.codec, codes, pixels)


def _palette(stills: Tensor, size: int) -> Tensor:
    """[colours, 3] in -1..1: the footage's own if they fit, or else its median cut."""
    sample = stills[:: -(-len(stills) // 6000)].flatten(0, 1)
    image = Image.fromarray(sample.numpy())
    if image.getcolors(size) is None:
        image = image.quantize(size).convert("RGB")
    colours = sorted(colour for _, colour in image.getcolors(size) or ())
    return to_signed(torch.tensor([colours]))[:, 0].T
