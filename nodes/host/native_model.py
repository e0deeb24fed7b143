"""The denoiser as a MODEL that KSampler, LoRA loaders, caches and compilers understand.

Import this on use, since it extends ComfyUI's classes.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...animegamer_core.errors import AnimeGamerError, listed, quoted
from ...animegamer_core.play.memory import denoiser_working_bytes
from ...animegamer_core.play.runtime import require_finite
from ...animegamer_core.sampling.schedule import training_signal
from ...animegamer_core.story.representation import ShotRepresentation
from ...animegamer_core.weights.parts import DENOISER
from ...animegamer_core.weights.world import World
from ..compat import conds, latent_formats, model_base, model_sampling, supported_models_base
from . import conditioning, patches

_BaseModel: Any = model_base.BaseModel
_DiscreteSampling: Any = model_sampling.ModelSamplingDiscrete
_X0Prediction: Any = model_sampling.X0


class _X0Sampling(_DiscreteSampling, _X0Prediction):
    pass


class NativeModel(_BaseModel):
    def __init__(self, world: World, denoiser: nn.Module, storage: str) -> None:
        config = supported_models_base.BASE({"disable_unet_model_creation": True})
        config.latent_format = _latent_format(world)
        super().__init__(config, model_base.ModelType.V_PREDICTION)
        if world.spec.denoiser.prediction == "x0":
            self.model_sampling = _X0Sampling(config)
        self.model_sampling.set_sigmas(timestep_sigmas())
        self.world, self.diffusion_model, self.storage = world, denoiser, storage

    def extra_conds(self, **extras: Any) -> dict[str, object]:
        conditioning.check_latent_shape(self.world, extras["noise"])
        shot_conditioning = [(extras["cross_attn"], extras)]
        conditioning.refuse_steering(shot_conditioning)
        self._check_lora_characters(conditioning.representation_of(self.world, shot_conditioning))
        branch = conditioning.unpack(self.world, shot_conditioning)
        return {
            "c_crossattn": conds.CONDRegular(branch.representation[None]),
            "flow": conds.CONDRegular(torch.tensor([[branch.flow]])),
        }

    def _check_lora_characters(self, representation: ShotRepresentation) -> None:
        if representation.solos:
            raise AnimeGamerError(
                f"The characters of this shot ({listed(representation.cast)}) are drawn one at a "
                "time, which KSampler can't do. Use Decode Shot, which also takes a patched model."
            )
        applied_names = [each.name for each in patches.applied_characters(self.current_patcher)]
        if missing_names := [
            name for name in representation.lora_names if name not in applied_names
        ]:
            raise AnimeGamerError(
                f"This model can't draw {quoted(missing_names[0])}, because it doesn't have their "
                "LoRA. Connect the shot, and the world from the last Load Character, to World "
                "Models."
            )

    def apply_model(self, *arguments: Any, **keywords: Any) -> Tensor:
        return require_finite(
            super().apply_model(*arguments, **keywords), DENOISER, self.get_dtype()
        )

    def memory_required(self, input_shape: list[int], cond_shapes: object = None) -> int:
        # ComfyUI counts on splitting a guided step, but Decode Shot runs both branches at once.
        batch_size = max(input_shape[0], 2)
        return denoiser_working_bytes(self.world.spec, batch_size, self.get_dtype())


def timestep_sigmas() -> Tensor:
    """Returns each timestep's sigma. The last has no signal, so it gets a finite stand-in."""
    signal = training_signal()
    signal[-1] = signal[-2] / 2
    return torch.from_numpy(np.sqrt(1 - signal**2) / signal).float()


def _latent_format(world: World) -> object:
    latent_format = latent_formats.LatentFormat()
    latent_format.latent_channels, latent_format.latent_dimensions = world.spec.latent.channels, 3
    if world.spec.preview:
        *latent_format.latent_rgb_factors, latent_format.latent_rgb_factors_bias = (
            world.spec.preview
        )
    return latent_format
