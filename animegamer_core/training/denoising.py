"""The denoiser's loss, for a world and for a character."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..models.denoiser import Denoiser
from ..sampling.schedule import TIMESTEPS, training_signal
from ..weights.spec import WorldSpec

_SIGNAL = torch.from_numpy(training_signal()).float()
_UNCONDITIONAL_SHARE = 0.03


@dataclass(frozen=True)
class Denoising:
    denoiser: Denoiser
    spec: WorldSpec
    clean: Tensor  # latents, on the denoiser's device
    levels: list[int]
    graded: Tensor | None = None  # which latents count, if not all
    context: Tensor | None = None  # the first latents, given as they are and left out of the loss

    def estimate(self, shots: Tensor, timesteps: Tensor) -> Tensor:
        """Noises the clips, and gives what the denoiser makes of them."""
        clean, dtype = self.clean, self.denoiser.patch_embed.proj.weight.dtype
        signal = _SIGNAL[timesteps].to(clean).view(-1, 1, 1, 1, 1)
        spread = (1 - signal**2).sqrt()
        noisy = signal * clean + spread * torch.randn_like(clean)
        if self.context is not None:
            noisy[:, : self.context.shape[1]] = self.context
        flows = clean.new_tensor([self.spec.flow(level) for level in self.levels])
        inputs = noisy.to(dtype), timesteps.to(clean.device), shots.to(dtype), flows
        output: Tensor = self.denoiser(*inputs).float()
        return output if self.spec.denoiser.prediction == "x0" else signal * noisy - spread * output

    def redrawn(self, shots: Tensor) -> Tensor:
        """The clips with a sampler's mistakes: drawn again, mostly without becoming other takes."""
        timesteps = torch.randint(TIMESTEPS * 4 // 10, TIMESTEPS * 7 // 10, (len(shots),))
        rough = self.estimate(shots, timesteps)
        return replace(self, clean=rough).estimate(shots, timesteps // 3)

    def loss(self, shots: Tensor, unconditional: Tensor, shot_noise: float) -> Tensor:
        count, chance = len(shots), torch.rand_like(shots[:, :1, :1])
        shots = shots + shot_noise * torch.rand_like(chance) * torch.randn_like(shots)
        shots = torch.where(chance < _UNCONDITIONAL_SHARE, unconditional.to(shots), shots)
        # Who stands where is settled while the noise is still heavy, so most samples are there.
        evenly = (torch.randperm(count) + torch.rand(count)) / count
        timesteps = ((TIMESTEPS - 1) * (1 - evenly**1.5)).round().long()
        graded = torch.ones_like(self.clean) if self.graded is None else self.graded.to(self.clean)
        # At the noisiest steps, a clip graded only where its figure is would teach ghosts.
        in_part = graded.flatten(1).amin(1).cpu() == 0
        timesteps = torch.where(in_part, timesteps * 85 // 100, timesteps)
        signal = _SIGNAL[timesteps].to(self.clean)
        if self.spec.denoiser.prediction == "x0":
            # Errors at the noisiest steps are mostly chance, which no training removes.
            weight = (0.2 + 4 * signal).clamp(max=1)
        else:
            weight = 1 / (1 - signal**2)  # which makes it the velocity's error, as in CogVideoX
        errors = graded * (self.estimate(shots, timesteps) - self.clean).square()
        given = 0 if self.context is None else self.context.shape[1]
        return (weight * errors[:, given:].flatten(1).mean(1)).mean()
