"""Trains the palette codec: first on footage, and last on latents that the denoiser redrew."""

from random import Random

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..media.picture_tensors import to_signed
from ..models.palette_codec import PATCH_SIDE
from .denoiser_phases import denoising_batch, weights_by_movement
from .patches import LATENT_NOISE_SCALE, PatchPool, colour_losses, rarity_weights, weighted_indices
from .workspace import STILLS_PER_CLIP, WorldPhase, WorldWorkspace

_MAX_STILLS = 24_000
_MAX_REDRAWN_CLIPS = 4000
_REDRAWN_SHARE = 0.75


class PatchSampler:
    """Samples patches of frames with their neighbours, to train the codec's encoder."""

    def __init__(self, frames: Tensor) -> None:
        """`frames` is uint8 [count, h, w, 3]."""
        self.patch_grid = (
            frames.unfold(1, PATCH_SIDE, PATCH_SIDE)
            .unfold(2, PATCH_SIDE, PATCH_SIDE)
            .movedim(3, -1)
        )
        self.cumulative_weights = rarity_weights(self.patch_grid.flatten(0, 2)).cumsum(0)

    def sample(self, count: int) -> tuple[Tensor, ...]:
        """Returns the frame, row and column of `count` random patches."""
        return tuple(
            torch.unravel_index(
                weighted_indices(self.cumulative_weights, count), self.patch_grid.shape[:3]
            )
        )

    def pixels(self, frame_index: Tensor, patch_row: Tensor, patch_column: Tensor) -> Tensor:
        return self.patch_grid[frame_index, patch_row, patch_column].flatten(-3, -2) / 127.5 - 1

    def neighbourhood_indices(
        self, frame_index: Tensor, patch_row: Tensor, patch_column: Tensor
    ) -> tuple[Tensor, ...]:
        """Returns the indices, [count, 9], of each patch's neighbourhood."""
        offsets = torch.tensor([-1, 0, 1])
        patch_rows = (patch_row[:, None] + offsets.repeat_interleave(3)).clamp(
            0, self.patch_grid.shape[1] - 1
        )
        patch_columns = (patch_column[:, None] + offsets.repeat(3)).clamp(
            0, self.patch_grid.shape[2] - 1
        )
        return frame_index[:, None], patch_rows, patch_columns


class CodecPhase(WorldPhase):
    """Trains the codec's encoder and decoder together, on patches of the footage."""

    def __init__(self, workspace: WorldWorkspace) -> None:
        super().__init__(workspace)
        self.codec = workspace.codec

    def initialise(self) -> None:
        palette = self.codec.palette
        colours = _footage_colours(self._subsampled_stills(), len(palette))
        palette[:] = colours[-1]
        palette[: len(colours)] = colours

    def prepare(self) -> None:
        self.patch_sampler = PatchSampler(self._subsampled_stills())

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        return colour_losses(self.codec, *self._sample_encoded_patches(batch_size))

    def _subsampled_stills(self) -> Tensor:
        stills = self.workspace.stills.flatten(0, 1)
        stride = -(-len(stills) // _MAX_STILLS)
        return stills[:: stride + (stride % STILLS_PER_CLIP == 0)]

    def _sample_encoded_patches(self, count: int) -> tuple[Tensor, Tensor]:
        patch_indices = self.patch_sampler.sample(count)
        neighbourhoods = self.patch_sampler.pixels(
            *self.patch_sampler.neighbourhood_indices(*patch_indices)
        ).to(self.workspace.device)
        # The noise stands for what video compression leaves on a clip that is encoded again.
        flat_pixels = neighbourhoods.flatten(0, 1).flatten(1)
        latents = self.codec.encoder(flat_pixels + 0.02 * torch.randn_like(flat_pixels)).view(
            count, -1
        )
        noise = LATENT_NOISE_SCALE * torch.rand_like(latents[:, :1]) * torch.randn_like(latents)
        return latents + noise, neighbourhoods[:, 4]


class SharpenPhase(CodecPhase):
    """Trains only the codec's decoder, because the denoiser depends on the encoder's latents."""

    def initialise(self) -> None:
        """Keeps the codec's weights and palette as they are."""

    def prepare(self) -> None:
        super().prepare()
        self.codec.encoder.requires_grad_(False)

    def _sample_encoded_patches(self, count: int) -> tuple[Tensor, Tensor]:
        self.codec.encoder.eval()
        return super()._sample_encoded_patches(count)


class PolishPhase(SharpenPhase):
    """Trains the codec's decoder to correct the denoiser's mistakes."""

    @torch.no_grad()
    def prepare(self) -> None:
        super().prepare()
        workspace, weight_by_row_index = self.workspace, weights_by_movement(self.workspace)
        count = min(_MAX_REDRAWN_CLIPS, len(weight_by_row_index))
        row_indices = Random(0).choices(
            list(weight_by_row_index), list(weight_by_row_index.values()), k=count
        )
        torch.manual_seed(0)
        chunks = (row_indices[start : start + 50] for start in range(0, count, 50))
        redrawn_latents = [
            denoising_batch(workspace, chunk).redraw(workspace.representations(chunk, chunk)).cpu()
            for chunk in chunks
        ]
        clips = np.concatenate(
            [workspace.dataset.frames(row_index)[None] for row_index in row_indices]
        )
        self.redrawn_patches = PatchPool(
            torch.cat(redrawn_latents),
            clips,
            LATENT_NOISE_SCALE / 3,
            workspace.latents[row_indices],
        )

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        redrawn_count = int(batch_size * _REDRAWN_SHARE)
        samples = (
            self._sample_encoded_patches(batch_size - redrawn_count),
            self.redrawn_patches.sample(redrawn_count),
        )
        latents, pixels = (
            torch.cat([real_part, redrawn_part.to(real_part)])
            for real_part, redrawn_part in zip(*samples, strict=True)
        )
        return colour_losses(self.codec, latents, pixels)


def _footage_colours(stills: Tensor, max_colours: int) -> Tensor:
    """Returns [colours, 3] in -1..1, reduced by median cut if there are too many."""
    stacked_stills = stills[:: -(-len(stills) // 6000)].flatten(0, 1)
    image = Image.fromarray(stacked_stills.numpy())
    if image.getcolors(max_colours) is None:
        image = image.quantize(max_colours).convert("RGB")
    colours = sorted(colour for _, colour in image.getcolors(max_colours) or ())
    return to_signed(torch.tensor([colours]))[:, 0].T
