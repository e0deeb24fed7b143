"""CogVideoX's VAE, as the released worlds use it."""

from diffusers import AutoencoderKLCogVideoX
from einops import rearrange
from torch import Tensor, nn

from .sizes import LatentShape, VaeSize

PIXELS_PER_LATENT = 8
FRAMES_PER_LATENT = 4  # after the first latent, which holds one


class VaeCodec(nn.Module):
    """Video is [batch, frames, 3, h, w] in -1..1; latents are [batch, frames, channels, h, w]."""

    def __init__(self, size: VaeSize, latent: LatentShape) -> None:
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
