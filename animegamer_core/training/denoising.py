"""The denoiser's loss on clips, given their shot representations and motion levels."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..models.denoiser import Denoiser
from ..play.runtime import has_bfloat16
from ..sampling.schedule import TIMESTEP_COUNT, training_signal
from ..weights.parts import DENOISER, SMALL_PART_BYTES
from ..weights.spec import WorldSpec
from ..weights.world import World

_SIGNAL_BY_TIMESTEP = torch.from_numpy(training_signal()).float()
_UNCONDITIONAL_SHARE = 0.03


def frozen_denoiser(world: World, device: torch.device) -> Denoiser:
    """Loads the denoiser. A large one gets half precision and gradient checkpointing."""
    is_large = world.stored_bytes(DENOISER) >= SMALL_PART_BYTES
    use_bfloat16 = is_large and device.type != "cpu" and has_bfloat16(device)
    denoiser = world.load(DENOISER, torch.bfloat16 if use_bfloat16 else torch.float32)
    denoiser.to(device)
    if is_large:
        denoiser.enable_gradient_checkpointing()
    return denoiser


@dataclass(frozen=True)
class DenoisingBatch:
    denoiser: Denoiser
    spec: WorldSpec
    clean_latents: Tensor  # on the denoiser's device
    motion_levels: list[int]
    loss_mask: Tensor | None = None  # which latents count towards the loss, if not all
    # The first latents of each clip, which are given as they are and left out of the loss.
    context_latents: Tensor | None = None

    def estimate(self, representations: Tensor, timesteps: Tensor) -> Tensor:
        """Adds noise to the clips, and returns the denoiser's estimate of the clean ones."""
        clean_latents, dtype = self.clean_latents, self.denoiser.patch_embed.proj.weight.dtype
        signal = _SIGNAL_BY_TIMESTEP[timesteps].to(clean_latents).view(-1, 1, 1, 1, 1)
        noise_level = (1 - signal**2).sqrt()
        noisy_latents = signal * clean_latents + noise_level * torch.randn_like(clean_latents)
        if self.context_latents is not None:
            noisy_latents[:, : self.context_latents.shape[1]] = self.context_latents
        flows = clean_latents.new_tensor(
            [self.spec.flow(motion_level) for motion_level in self.motion_levels]
        )
        inputs = (
            noisy_latents.to(dtype),
            timesteps.to(clean_latents.device),
            representations.to(dtype),
            flows,
        )
        output: Tensor = self.denoiser(*inputs).float()
        return (
            output
            if self.spec.denoiser.prediction == "x0"
            else signal * noisy_latents - noise_level * output
        )

    def redraw(self, representations: Tensor) -> Tensor:
        """Returns the clips with a sampler's mistakes, by noising and denoising them twice.

        The noise is light enough that they mostly keep their content.
        """
        timesteps = torch.randint(
            TIMESTEP_COUNT * 4 // 10, TIMESTEP_COUNT * 7 // 10, (len(representations),)
        )
        first_estimate = self.estimate(representations, timesteps)
        return replace(self, clean_latents=first_estimate).estimate(representations, timesteps // 3)

    def loss(
        self,
        representations: Tensor,
        unconditional_representation: Tensor,
        representation_noise_scale: float,
    ) -> Tensor:
        batch_size = len(representations)
        uniform_draws = torch.rand_like(representations[:, :1, :1])
        noise_scales = representation_noise_scale * torch.rand_like(uniform_draws)
        representations = representations + noise_scales * torch.randn_like(representations)
        representations = torch.where(
            uniform_draws < _UNCONDITIONAL_SHARE,
            unconditional_representation.to(representations),
            representations,
        )
        # The layout is settled while the noise is still heavy, so most timesteps are drawn there.
        quantiles = (torch.randperm(batch_size) + torch.rand(batch_size)) / batch_size
        timesteps = ((TIMESTEP_COUNT - 1) * (1 - quantiles**1.5)).round().long()
        loss_mask = (
            torch.ones_like(self.clean_latents)
            if self.loss_mask is None
            else self.loss_mask.to(self.clean_latents)
        )
        # At the noisiest steps, a loss on only the figure would teach faint copies of it elsewhere.
        is_masked = loss_mask.flatten(1).amin(1).cpu() == 0
        timesteps = torch.where(is_masked, timesteps * 85 // 100, timesteps)
        signal = _SIGNAL_BY_TIMESTEP[timesteps].to(self.clean_latents)
        if self.spec.denoiser.prediction == "x0":
            # Errors at the noisiest steps are mostly chance, which no training removes.
            weight = (0.2 + 4 * signal).clamp(max=1)
        else:
            # With this weight the loss equals the velocity's error, as in CogVideoX.
            weight = 1 / (1 - signal**2)
        errors = (
            loss_mask * (self.estimate(representations, timesteps) - self.clean_latents).square()
        )
        context_latent_count = 0 if self.context_latents is None else self.context_latents.shape[1]
        return (weight * errors[:, context_latent_count:].flatten(1).mean(1)).mean()
