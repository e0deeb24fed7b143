"""What a palette codec's decoder learns from: patches of frames, and their latents."""

import torch
from einops import rearrange
from torch import Tensor
from torch.nn import functional as F

from ..media.pictures import Pixels
from ..models.palette_codec import (
    FRAMES_PER_LATENT,
    PATCH,
    PaletteCodec,
    neighbourhoods,
    to_patches,
)

LATENT_NOISE = 0.45
_GRADED_PIXELS = 24  # of a patch's 64; the palette's softmax is most of a step's cost
# Past these, in one frame or in all of them, a patch shows something else and is no mistake.
_LARGEST_ERROR, _LASTING_ERROR = 3.0, 1.2
_SHADE_STEP = 24  # of 255; coarse enough that video compression makes no patch rare


class Pool:
    """Latents, and the pixels that they should give."""

    def __init__(
        self, latents: Tensor, frames: Pixels, noise: float, truth: Tensor | None = None
    ) -> None:
        """`truth` is the frames' own latents, if `latents` are a denoiser's."""
        self.noise = noise
        self.codes = neighbourhoods(latents.half()).flatten(0, -2)
        self.pixels = to_patches(torch.from_numpy(frames).movedim(-1, -3)).flatten(0, -2)
        quarters = self.pixels.view(-1, 2, PATCH // 2, 2, PATCH // 2, 3)
        shades = torch.cat([chunk.float().mean((2, 4)) for chunk in quarters.split(1 << 16)])
        weights = rarity((shades / _SHADE_STEP).long().flatten(1))
        if truth is not None:
            weights = _with_errors(weights, latents, truth)
        self.cumulative = weights.cumsum(0)

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        chosen = draw_from(self.cumulative, count)
        codes = self.codes[chosen].float()
        codes += self.noise * torch.rand(count, 1) * torch.randn_like(codes)
        return codes, self.pixels[chosen].view(count, PATCH**2, 3) / 127.5 - 1


def _with_errors(weights: Tensor, latents: Tensor, truth: Tensor) -> Tensor:
    """By error too, or a plain sky with a figure's ghost in it is drawn with specks.

    A clip that has become another take is all but left out, or the codec learns to fray clouds.
    So is a patch whose passer-by the denoiser didn't draw, or every plain sky fills with birds.
    """
    drawn, true = (
        rearrange(each.float(), "b t (k c) h w -> b (t k) (h w) c", k=FRAMES_PER_LATENT)
        for each in (latents, truth)
    )
    errors = (drawn - true).norm(dim=-1).double()
    omitted = 2 * (drawn - true.median(1, keepdim=True).values).norm(dim=-1) < errors
    moved = errors.amin(1).amax(1) > _LASTING_ERROR
    trusted = torch.where(moved[:, None, None] | (errors > _LARGEST_ERROR), 0.01, 1.0)
    trust: Tensor = (trusted * ~omitted).flatten()
    squares: Tensor = errors.flatten() ** 2 * trust
    return weights * trust / weights.sum() + squares / squares.sum()


def rarity(patches: Tensor) -> Tensor:
    """Most of any frame is the same few walls, so a patch weighs less for each one like it."""
    salt = torch.randint(1 << 40, patches.shape[1:], generator=torch.Generator().manual_seed(0))
    hashes = torch.cat([(chunk * salt).flatten(1).sum(1) for chunk in patches.split(1 << 15)])
    _, kinds, counts = hashes.unique(return_inverse=True, return_counts=True)
    weights: Tensor = counts[kinds].double() ** -0.75
    return weights


def draw_from(cumulative: Tensor, count: int) -> Tensor:
    chosen = torch.searchsorted(cumulative, torch.rand(count) * cumulative[-1])
    return chosen.clamp(max=len(cumulative) - 1)


def colour_losses(codec: PaletteCodec, codes: Tensor, pixels: Tensor) -> dict[str, Tensor]:
    features = codec.pixel_features(codes)
    graded = torch.randperm(PATCH**2)[:_GRADED_PIXELS]
    with torch.autocast(pixels.device.type, enabled=False):
        palette = codec.palette
        nearness = F.linear(pixels[:, graded], palette, -palette.square().sum(1) / 2)
    logits = codec.colour_logits(features[:, graded])
    return {
        "colour": F.cross_entropy(logits.flatten(0, 1), nearness.argmax(-1).flatten()),
        # Keeps like colours close, which is what lets an unseen costume through.
        "rgb": 2 * F.mse_loss(features[..., :3].float(), pixels),
    }
