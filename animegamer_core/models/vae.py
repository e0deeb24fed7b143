"""CogVideoX's VAE, as the released worlds use it."""

from collections.abc import Callable

import torch
from einops import rearrange
from torch import Tensor, nn

from .sizes import PIXELS_PER_LATENT, LatentShape, VaeSize
from .vae_networks import PastFrames, VaeDecoder, VaeEncoder

_LATENTS_PER_PASS = 2  # Group norms span a pass, so another number would draw another video.
_TILE_OVERLAP_DIVISOR = 4  # tiles overlap by one part in this many


class VaeCodec(nn.Module):
    """Encodes video to latents, and decodes them.

    Video is [batch, frames, 3, h, w] in -1..1. Latents are [batch, frames, channels, h, w].
    """

    def __init__(self, size: VaeSize, latent_shape: LatentShape) -> None:
        super().__init__()
        self.scale, channels = size.scale, latent_shape.channels
        self.vae = nn.ModuleDict(
            {"encoder": VaeEncoder(size, channels), "decoder": VaeDecoder(size, channels)}
        )

    def encode(self, video: Tensor) -> Tensor:
        moments = self.vae["encoder"](rearrange(video, "b t c h w -> b c t h w"))
        mean: Tensor = moments.chunk(2, dim=1)[0]
        return rearrange(mean, "b c t h w -> b t c h w") * self.scale

    def decode(self, latents: Tensor) -> Tensor:
        vae_latents = rearrange(latents, "b t c h w -> b c t h w") / self.scale
        # The first pass also takes the latent that is left over.
        first_count = _LATENTS_PER_PASS + latents.shape[1] % _LATENTS_PER_PASS
        starts = list(range(first_count, latents.shape[1], _LATENTS_PER_PASS))
        past: PastFrames = {}
        pieces = [self.vae["decoder"](piece, past) for piece in vae_latents.tensor_split(starts, 2)]
        return rearrange(torch.cat(pieces, dim=2), "b c t h w -> b t c h w")

    def decode_in_tiles(self, latents: Tensor, tile_divisor: int) -> Tensor:
        """Decodes in tiles of 1 / `tile_divisor` of each side.

        The result is approximate, because each tile has its own group norms.
        """
        height, width = (tile_side(side, tile_divisor) for side in latents.shape[-2:])
        if latents.shape[-2] <= height and latents.shape[-1] <= width:
            return self.decode(latents)
        return _decode_in_strips(
            lambda row: _decode_in_strips(self.decode, row, width, -1), latents, height, -2
        )


def _decode_in_strips(
    decode: Callable[[Tensor], Tensor], latents: Tensor, side: int, axis: int
) -> Tensor:
    """Decodes overlapping strips along one axis, and fades each into the next."""
    stride = side - side // _TILE_OVERLAP_DIVISOR
    strips, overlap = [], None
    for start in range(0, latents.shape[axis], stride):
        strip_latents = latents.narrow(axis, start, min(side, latents.shape[axis] - start))
        strip = decode(strip_latents).movedim(axis, -1)
        if overlap is not None:
            count = overlap.shape[-1]
            weights = (torch.arange(count) / count).to(strip)
            strip[..., :count] = overlap.lerp(strip[..., :count], weights)
        strip, overlap = strip.tensor_split([stride * PIXELS_PER_LATENT], dim=-1)
        strips.append(strip)
    return torch.cat(strips, dim=-1).movedim(-1, axis)


def tile_side(side: int, tile_divisor: int) -> int:
    """Returns a tile's side in latents, such that its overlap is a whole number of them."""
    return max(1, round(side / tile_divisor / _TILE_OVERLAP_DIVISOR)) * _TILE_OVERLAP_DIVISOR
