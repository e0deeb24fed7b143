"""CogVideoX's VAE, as the released worlds use it."""

from einops import rearrange
from torch import Tensor, nn

from .sizes import LatentShape, VaeSize

PIXELS_PER_LATENT = 8
FRAMES_PER_LATENT = 4  # after the first latent, which holds one
_TILE_UNIT = 4  # tiles overlap by one part in this many


class VaeCodec(nn.Module):
    """Video is [batch, frames, 3, h, w] in -1..1; latents are [batch, frames, channels, h, w]."""

    def __init__(self, size: VaeSize, latent: LatentShape) -> None:
        from diffusers import AutoencoderKLCogVideoX  # which would slow ComfyUI's start

        super().__init__()
        self.scale = size.scale
        self.vae = AutoencoderKLCogVideoX(
            block_out_channels=size.widths,
            layers_per_block=size.layers,
            norm_num_groups=size.norm_groups,
            latent_channels=latent.channels,
        )

    def encode(self, video: Tensor) -> Tensor:
        # All frames in one pass. The stock `encode` cuts them up, which moves the group norms.
        moments, _ = self.vae.encoder(rearrange(video, "b t c h w -> b c t h w"))
        mean: Tensor = moments.chunk(2, dim=1)[0]
        return rearrange(mean, "b c t h w -> b t c h w") * self.scale

    def decode(self, latents: Tensor) -> Tensor:
        scaled = rearrange(latents, "b t c h w -> b c t h w") / self.scale
        video: Tensor = self.vae.decode(scaled).sample
        return rearrange(video, "b c t h w -> b t c h w")

    def decode_in_tiles(self, latents: Tensor, split: int) -> Tensor:
        """Tiles are 1 / `split` of each side. Approximate, since each has its own norms."""
        tile = [tile_side(side, split) * PIXELS_PER_LATENT for side in latents.shape[-2:]]
        self.vae.enable_tiling(*tile, 1 / _TILE_UNIT, 1 / _TILE_UNIT)
        try:
            return self.decode(latents)
        finally:
            self.vae.disable_tiling()


def tile_side(side: int, split: int) -> int:
    """In latents. diffusers misplaces tiles unless they overlap by a whole number."""
    return max(1, round(side / split / _TILE_UNIT)) * _TILE_UNIT
