"""The codec as a VAE for ComfyUI's own nodes. Decoded frames are enlarged for display."""

from typing import NoReturn

import numpy as np
import torch
from torch import Tensor

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.media.picture_tensors import to_signed
from ...animegamer_core.media.pictures import enlarge, resize, to_rgb
from ...animegamer_core.models.sizes import PIXELS_PER_LATENT
from ...animegamer_core.play.decode import decode_latents
from ...animegamer_core.play.memory import retry_if_out_of_memory
from ...animegamer_core.play.runtime import require_finite
from ...animegamer_core.weights.lora.character import LoraCharacters
from ...animegamer_core.weights.parts import CODEC
from .runtime import HostedWorld
from .videos import to_pixels


class NativeVae:
    latent_dim = 3

    def __init__(self, hosted_world: HostedWorld, characters: LoraCharacters) -> None:
        self._hosted_world, self._characters = hosted_world, characters
        self._spec = hosted_world.world.spec
        self.latent_channels = self._spec.latent.channels
        self.downscale_ratio = self.upscale_ratio = PIXELS_PER_LATENT * self._spec.display_scale

    def decode(self, latents: Tensor, tiled: bool = False) -> Tensor:
        """Decodes [batch, channels, frames, h, w] to [batch, frames, height, width, 3] in 0..1."""
        if latents.ndim != 5 or latents.shape[1] != self.latent_channels:
            raise AnimeGamerError(
                "This latent is from another model, so the world's VAE can't decode it. Decode it "
                "with that model's own VAE."
            )
        world, runtime = self._hosted_world.world, self._hosted_world
        clips = [
            decode_latents(
                world, clip.transpose(0, 1)[None], runtime, self._characters, tiled
            ).frames
            for clip in latents
        ]
        return torch.from_numpy(enlarge(np.stack(clips), self._spec.display_scale)) / 255

    def encode(self, images: Tensor) -> Tensor:
        """Encodes frames at the world's size and length. A short clip holds its last frame."""
        frame_indices = np.minimum(np.arange(self._spec.frame_count), len(images) - 1)
        frames = [
            resize(to_rgb(to_pixels(images[index])), *self._spec.frame_size)
            for index in frame_indices
        ]

        def encode(low_memory: bool) -> Tensor:
            codec = self._hosted_world.ready(self._hosted_world.world, CODEC, low_memory=low_memory)
            latents = codec.module.encode(codec.to_input(to_signed(np.stack(frames))[None]))
            return require_finite(latents, CODEC, codec.dtype).transpose(1, 2).cpu()

        return retry_if_out_of_memory(CODEC, encode)

    def decode_tiled(self, latents: Tensor, **_sizes: object) -> Tensor:
        """Decodes in tiles of the codec's own size, and ignores the sizes that ComfyUI asks for."""
        return self.decode(latents, tiled=True)

    def encode_tiled(self, *arguments: object, **_sizes: object) -> NoReturn:
        raise AnimeGamerError(
            "A world's VAE doesn't encode in tiles. Use VAE Encode in place of VAE Encode (Tiled)."
        )

    def spacial_compression_decode(self) -> int:
        return self.upscale_ratio

    spacial_compression_encode = spacial_compression_decode

    def temporal_compression_decode(self) -> int:
        return round(self._spec.frame_count / self._spec.latent.frames)
