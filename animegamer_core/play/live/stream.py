"""Draws chunk after chunk with a live model, by rectified flow. Play and training both use it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ...models.live_net import ChunkControls, LiveNet
from ...models.msdit import KeyValueCache, MsditInput

# The noise levels of the steps that draw a chunk which has one before it.
CHUNK_LEVELS = (1.0, 0.65)
# A key settles where the figure goes, so the first step's estimate is already the chunk.
KEYED_CHUNK_LEVELS = (1.0,)
# A first chunk needs more steps, since nothing but noise says where things stand in it.
OPENING_LEVELS = tuple(1 - 0.7 * (step / 19) ** 1.5 for step in range(20))


@dataclass(frozen=True)
class ChunkStream:
    """All that the next chunk depends on. Its size doesn't grow with the length of play."""

    network: LiveNet
    text_features: Tensor
    last_chunk: Tensor  # [batch, 1, channels, h, w]; zeros before a scene's first chunk
    cache: KeyValueCache = ()

    @classmethod
    @torch.no_grad()
    def after(cls, network: LiveNet, text_features: Tensor, context: Tensor) -> "ChunkStream":
        """Returns a stream that goes on from the last two chunks of `context`."""
        previous, last = context[:, -2:-1], context[:, -1:]
        inputs = MsditInput(last, last.new_zeros(len(last), 1), previous, text_features)
        return cls(network, text_features, last, network(inputs)[1])

    @torch.no_grad()
    def advance(
        self,
        noise: Tensor,
        controls: ChunkControls | None = None,
        levels: Sequence[float] = CHUNK_LEVELS,
    ) -> "ChunkStream":
        """Returns the stream one chunk later, drawn by an Euler step from each level."""
        latents = noise
        for level, next_level in zip(levels, [*levels[1:], 0.0], strict=True):
            noise_levels = noise.new_full((len(noise), 1), level)
            inputs = MsditInput(latents, noise_levels, self.last_chunk, self.text_features)
            estimate, cache = self.network(inputs, controls, self.cache)
            latents = estimate.to(latents).lerp(latents, next_level / level)
        return ChunkStream(self.network, self.text_features, latents, cache)
