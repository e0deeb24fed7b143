"""A codec for pixel art. It picks each pixel from a palette, so edges stay crisp."""

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F

from .sizes import PALETTE_FRAMES_PER_LATENT, LatentShape, PaletteCodecSize

PATCH_SIDE = 8


class PaletteCodec(nn.Module):
    """Encodes video to latents, and decodes them.

    Video is [batch, frames, 3, h, w] in -1..1. Latents are [batch, frames, channels, h, w].
    """

    palette: Tensor

    def __init__(self, size: PaletteCodecSize, latent_shape: LatentShape) -> None:
        super().__init__()
        channel_count, width = latent_shape.channels // PALETTE_FRAMES_PER_LATENT, size.width
        self.encoder = nn.Sequential(
            nn.Linear(3 * PATCH_SIDE**2, width // 2),
            nn.GELU(),
            nn.Linear(width // 2, width // 2),
            nn.GELU(),
            nn.Linear(width // 2, channel_count),
            nn.BatchNorm1d(channel_count, affine=False, momentum=0.02),
        )
        # `gather` mixes a 3 x 3 neighbourhood's latents; `spread` gives each pixel's features.
        self.gather = nn.Linear(9 * channel_count, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
            )
            for _ in range(size.layers)
        )
        self.spread = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, PATCH_SIDE**2 * size.pixel_width)
        )
        self.colour_logits = nn.Linear(size.pixel_width, size.colours)
        self.register_buffer("palette", torch.zeros(size.colours, 3))

    def encode(self, video: Tensor) -> Tensor:
        if padding_frame_count := -video.shape[1] % PALETTE_FRAMES_PER_LATENT:
            video = torch.cat(
                [video, video[:, -1:].expand(-1, padding_frame_count, -1, -1, -1)], dim=1
            )
        patches = to_patches(video)
        frame_latents: Tensor = self.encoder(patches.flatten(0, -2)).unflatten(
            0, patches.shape[:-1]
        )
        return rearrange(
            frame_latents, "b (t k) h w c -> b t (k c) h w", k=PALETTE_FRAMES_PER_LATENT
        )

    def decode(self, latents: Tensor) -> Tensor:
        return self.decode_frames(split_frames(latents))

    def decode_frames(self, latents: Tensor) -> Tensor:
        """Decodes latents that `split_frames` has split."""
        palette_indices = [
            self._palette_indices(frame) for frame in _frame_neighbourhoods(latents).unbind(1)
        ]
        colours = self.palette.to(latents)[torch.stack(palette_indices, dim=1)]
        return rearrange(colours, "b t h w (p q) c -> b t c (h p) (w q)", p=PATCH_SIDE)

    @torch.no_grad()
    def _palette_indices(self, frame: Tensor) -> Tensor:
        features = self.pixel_features(frame)
        weight, bias = (each.to(features) for each in self.colour_logits.parameters())
        # One row of patches at a time, because a whole frame's logits overflow a CPU's cache.
        # The rows share a buffer, since fresh memory for each costs more than the arithmetic.
        rows = features.flatten(0, 1).flatten(1, 2)
        logits = rows.new_empty(rows.shape[1], len(bias))
        indices = [_argmax(torch.addmm(bias, row, weight.T, out=logits)) for row in rows]
        return torch.stack(indices).view(features.shape[:-1])

    def pixel_features(self, neighbourhood: Tensor) -> Tensor:
        """Maps the latents of a 3 x 3 patch neighbourhood to features, [..., pixels, features]."""
        hidden = self.gather(neighbourhood)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        features: Tensor = self.spread(hidden)
        return torch.unflatten(features, -1, (PATCH_SIDE**2, -1))


def _argmax(logits: Tensor) -> Tensor:
    """On a CPU, NumPy's is seven times as fast as torch's, which is not vectorised."""
    if logits.device.type != "cpu":
        return logits.argmax(-1)
    return torch.from_numpy(logits.detach().float().numpy().argmax(-1))


def to_patches(pictures: Tensor) -> Tensor:
    return rearrange(pictures, "... c (h p) (w q) -> ... h w (p q c)", p=PATCH_SIDE, q=PATCH_SIDE)


def split_frames(latents: Tensor) -> Tensor:
    """Gives each video frame its own latent. The codec encodes frames apart, and packs them."""
    return rearrange(latents, "... t (k c) h w -> ... (t k) c h w", k=PALETTE_FRAMES_PER_LATENT)


def neighbourhoods(latents: Tensor) -> Tensor:
    """Gathers the latents of each patch's 3 x 3 neighbourhood, repeating the border.

    The result is [batch, video frames, h, w, 9 * channels].
    """
    return _frame_neighbourhoods(split_frames(latents))


def _frame_neighbourhoods(frame_latents: Tensor) -> Tensor:
    padded_grid = F.pad(frame_latents, (1, 1, 1, 1, 0, 0), mode="replicate")
    return rearrange(
        padded_grid.unfold(3, 3, 1).unfold(4, 3, 1), "b t c h w i j -> b t h w (i j c)"
    )
