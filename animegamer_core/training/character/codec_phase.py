"""Trains a palette codec's decoder on a character's colours and lines.

A VAE can already draw any colour, so a world with one skips this phase.
"""

from random import Random

import numpy as np
import torch
from torch import Tensor

from ...media.picture_tensors import from_signed, to_signed
from ...media.pictures import Pixels
from ...models.palette_codec import PATCH_SIDE, PaletteCodec
from ...weights.parts import CODEC
from ..adapters import LoraObjective
from ..denoising import DenoisingBatch
from ..patches import LATENT_NOISE_SCALE, PatchPool, colour_losses
from .denoiser_phases import CharacterDenoiserPhase
from .palette import palette_shift
from .training_data import CharacterTrainingData

_MAX_CLIPS = 240  # in each pool; short footage is used several times over
_SHIFT_STEP = 2  # in pixels


class CharacterCodecPhase(LoraObjective):
    part = CODEC
    network: PaletteCodec
    palette_shift: Tensor

    def __init__(
        self, training_data: CharacterTrainingData, redrawn_latents: Tensor | None = None
    ) -> None:
        """Given the denoiser's `redrawn_latents`, the codec also learns to correct its mistakes."""
        super().__init__(training_data.load(CODEC), training_data.plan.ranks[CODEC.name])
        self.training_data, self.redrawn_latents = training_data, redrawn_latents
        self.register_buffer("palette_shift", torch.zeros_like(self.network.palette))

    def trained_weights(self) -> dict[str, Tensor]:
        return super().trained_weights() | {"palette_shift": self.palette_shift}

    @torch.no_grad()
    def prepare(self) -> None:
        training_data, random = self.training_data, Random(0)
        footage = training_data.footage_frames(_MAX_CLIPS)
        clip_indices = repeated_clip_indices(len(training_data.footage.latents))
        clips = augmented_clips = footage[clip_indices]
        if training_data.shifts_clips:
            augmented_clips = np.stack([_augment_clip(clip, random) for clip in clips])
        self.batch_share_by_pool = {
            PatchPool(self._encode_clips(augmented_clips), augmented_clips, LATENT_NOISE_SCALE): 3
        }
        if self.redrawn_latents is not None:
            true_latents = training_data.footage.latents[clip_indices]
            self.batch_share_by_pool[
                PatchPool(self.redrawn_latents, clips, LATENT_NOISE_SCALE / 3, true_latents)
            ] = 3
        replay_frames = footage[:0]
        if training_data.replay:  # The world's own clips keep the LoRA from spoiling its cast.
            replay_frames = self._decode_without_lora(training_data.replay.latents)
            self.batch_share_by_pool[
                PatchPool(training_data.replay.latents, replay_frames, LATENT_NOISE_SCALE)
            ] = 1
        palette = self.network.palette
        self.palette_shift[:] = palette_shift(palette.cpu(), footage, replay_frames=replay_frames)
        self.network.palette = palette + self.palette_shift

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        patches_per_share = max(1, batch_size // sum(self.batch_share_by_pool.values()))
        samples = [
            pool.sample(share * patches_per_share)
            for pool, share in self.batch_share_by_pool.items()
        ]
        latents, pixels = map(torch.cat, zip(*samples, strict=True))
        return colour_losses(
            self.network,
            latents.to(self.training_data.device),
            pixels.to(self.training_data.device),
        )

    def _decode_without_lora(self, latents: Tensor) -> Pixels:
        base_codec = self.training_data.load(CODEC)
        clips = latents.to(self.training_data.device, torch.float32)
        return np.concatenate([from_signed(base_codec.decode(clip)) for clip in clips.split(1)])

    def _encode_clips(self, clips: Pixels) -> Tensor:
        videos = (to_signed(clip)[None].to(self.training_data.device) for clip in clips)
        return torch.cat([self.network.encode(video).cpu() for video in videos])


def repeated_clip_indices(clip_count: int) -> list[int]:
    return [number % clip_count for number in range(min(_MAX_CLIPS, 6 * clip_count))]


@torch.no_grad()
def redraw_footage(denoiser_phase: CharacterDenoiserPhase) -> Tensor:
    """Returns the latents of `repeated_clip_indices`, with the denoiser's mistakes in them."""
    training_data, footage, random = denoiser_phase.training_data, denoiser_phase.footage, Random(0)
    torch.manual_seed(0)
    redrawn_latents = []
    for chunk in torch.tensor(repeated_clip_indices(len(footage.latents))).split(20):
        clean_latents = footage.latents[chunk].to(training_data.device, torch.float32)
        representations = torch.stack(
            [denoiser_phase.sample_representation(index, random) for index in chunk.tolist()]
        )
        motion_levels = [footage.motion_level_and_changes[index][0] for index in chunk.tolist()]
        denoising = DenoisingBatch(
            denoiser_phase.network, training_data.world.spec, clean_latents, motion_levels
        )
        redrawn_latents.append(denoising.redraw(representations.to(clean_latents)).half().cpu())
    return torch.cat(redrawn_latents)


def _augment_clip(clip: Pixels, random: Random) -> Pixels:
    """Shifts and mirrors a clip at random, which is safe as the codec sees only local patches."""
    shift_down, shift_right = (random.randrange(0, PATCH_SIDE, _SHIFT_STEP) for _ in range(2))
    mirrored_clip = clip[:, :, :: random.choice((1, -1))]
    return np.roll(mirrored_clip, (shift_down * (random.random() < 0.5), shift_right), (1, 2))
