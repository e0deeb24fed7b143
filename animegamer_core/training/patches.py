"""What a palette codec's decoder learns from: patches of frames, and their latents."""

import torch
from einops import rearrange
from torch import Tensor
from torch.nn import functional as F

from ..media.pictures import Pixels
from ..models.palette_codec import PATCH_SIDE, PaletteCodec, neighbourhoods, to_patches
from ..models.sizes import PALETTE_FRAMES_PER_LATENT

LATENT_NOISE_SCALE = 0.45
_LOSS_PIXEL_COUNT = 24  # of a patch's 64, because the palette's softmax is most of a step's cost
# A larger error, in one frame or in every frame, means that the denoiser drew other content.
_MAX_FRAME_ERROR, _MAX_LASTING_ERROR = 3.0, 1.2
_SHADE_STEP = 24  # of 255, which is coarse enough that video compression makes no patch rare


class PatchPool:
    """Patches' latents, with the pixels that they should decode to."""

    def __init__(
        self,
        latents: Tensor,
        frames: Pixels,
        noise_scale: float,
        true_latents: Tensor | None = None,
    ) -> None:
        """`true_latents` are the frames' own latents, if `latents` come from a denoiser."""
        self.noise_scale = noise_scale
        self.latents = neighbourhoods(latents.half()).flatten(0, -2)
        self.pixels = to_patches(torch.from_numpy(frames).movedim(-1, -3)).flatten(0, -2)
        quarters = self.pixels.view(-1, 2, PATCH_SIDE // 2, 2, PATCH_SIDE // 2, 3)
        shades = torch.cat([chunk.float().mean((2, 4)) for chunk in quarters.split(1 << 16)])
        weights = rarity_weights((shades / _SHADE_STEP).long().flatten(1))
        if true_latents is not None:
            weights = _error_weights(weights, latents, true_latents)
        self.cumulative_weights = weights.cumsum(0)

    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        indices = weighted_indices(self.cumulative_weights, count)
        latents = self.latents[indices].float()
        latents += self.noise_scale * torch.rand(count, 1) * torch.randn_like(latents)
        return latents, self.pixels[indices].view(count, PATCH_SIDE**2, 3) / 127.5 - 1


def _error_weights(weights: Tensor, latents: Tensor, true_latents: Tensor) -> Tensor:
    """Adds weight to patches that the denoiser got wrong, so the codec learns to correct them.

    Patches where the denoiser drew other content, or omitted a moving object, get little or no
    weight, because they would teach the codec to invent details.
    """
    redrawn_patches, true_patches = (
        rearrange(tensor.float(), "b t (k c) h w -> b (t k) (h w) c", k=PALETTE_FRAMES_PER_LATENT)
        for tensor in (latents, true_latents)
    )
    errors = (redrawn_patches - true_patches).norm(dim=-1).double()
    is_omitted = (
        2 * (redrawn_patches - true_patches.median(1, keepdim=True).values).norm(dim=-1) < errors
    )
    is_other_content = errors.amin(1).amax(1) > _MAX_LASTING_ERROR
    plausibility = torch.where(
        is_other_content[:, None, None] | (errors > _MAX_FRAME_ERROR), 0.01, 1.0
    )
    validity: Tensor = (plausibility * ~is_omitted).flatten()
    squared_errors: Tensor = errors.flatten() ** 2 * validity
    return weights * validity / weights.sum() + squared_errors / squared_errors.sum()


def rarity_weights(patches: Tensor) -> Tensor:
    """Weights a patch less for each one like it, since frames mostly repeat a few patches."""
    hash_multipliers = torch.randint(
        1 << 40, patches.shape[1:], generator=torch.Generator().manual_seed(0)
    )
    hashes = torch.cat(
        [(chunk * hash_multipliers).flatten(1).sum(1) for chunk in patches.split(1 << 15)]
    )
    _, unique_indices, counts = hashes.unique(return_inverse=True, return_counts=True)
    weights: Tensor = counts[unique_indices].double() ** -0.75
    return weights


def weighted_indices(cumulative_weights: Tensor, count: int) -> Tensor:
    indices = torch.searchsorted(cumulative_weights, torch.rand(count) * cumulative_weights[-1])
    return indices.clamp(max=len(cumulative_weights) - 1)


def colour_losses(codec: PaletteCodec, latents: Tensor, pixels: Tensor) -> dict[str, Tensor]:
    features = codec.pixel_features(latents)
    loss_pixel_indices = torch.randperm(PATCH_SIDE**2)[:_LOSS_PIXEL_COUNT]
    with torch.autocast(pixels.device.type, enabled=False):
        palette = codec.palette
        palette_similarity = F.linear(
            pixels[:, loss_pixel_indices], palette, -palette.square().sum(1) / 2
        )
    logits = codec.colour_logits(features[:, loss_pixel_indices])
    return {
        "colour": F.cross_entropy(logits.flatten(0, 1), palette_similarity.argmax(-1).flatten()),
        # The RGB loss keeps similar colours close, so that an unseen costume decodes well.
        "rgb": 2 * F.mse_loss(features[..., :3].float(), pixels),
    }
