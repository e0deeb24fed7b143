"""GameGen-X's Masked Spatial-Temporal Diffusion Transformer (MSDiT), made causal in time.

It works on chunks: the shortest runs of frames that the world's codec can draw.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from .layers import Attention, feed_forward, layer_norm
from .sinusoids import scalar_features
from .sizes import MsditSize

# For each pair of blocks, the keys and values of the latest chunks in its attention across time.
KeyValueCache = tuple[Tensor, ...]
# Changes the hidden states before a pair of blocks, given the pair's index.
SteerFunction = Callable[[int, Tensor], Tensor]

_LEVEL_FEATURE_COUNT = 32
_POSITION_FREQUENCY_COUNT = 8
_ROTARY_BASE = 100.0
_FULL_INPUT_SIGNAL = 0.25
_CHECKPOINTED_WIDTH = 512


@dataclass(frozen=True)
class MsditInput:
    """Latents are [batch, chunks, channels, h, w]."""

    noisy_latents: Tensor
    noise_levels: Tensor  # [batch, chunks], from 0 for a chunk of context to 1 for pure noise
    previous_latents: Tensor  # the clean chunk before each, or zeros where a clip begins
    text_features: Tensor  # [batch, tokens, features], from the world's text encoder
    corner: tuple[int, int] = (0, 0)  # the row and column of the first patch, in a cropped clip


class Msdit(nn.Module):
    def __init__(self, size: MsditSize, channel_count: int, text_feature_count: int) -> None:
        super().__init__()
        self.size, width, patch = size, size.width, size.patch
        text_width = width // 2
        self.noisy_patches = nn.Linear(channel_count * patch**2, width)
        # Each patch also reads its surroundings in the chunk before. So training needs one pass
        # over a clip, and streaming needs no pass of its own to put a clean chunk in the cache.
        self.previous_patches = nn.Linear(channel_count * (patch + 2) ** 2, width)
        # Rotary positions are only relative, and a scene drawn from text needs absolute ones.
        self.position = feed_forward(4 * _POSITION_FREQUENCY_COUNT, width, width)
        self.noise_level = feed_forward(_LEVEL_FEATURE_COUNT, text_width, width)
        self.words = feed_forward(text_feature_count, width, text_width)
        self.word_order = nn.Parameter(0.02 * torch.randn(size.text_tokens, text_width))
        self.pooled_words = nn.Linear(text_width, width)
        self.spatial_blocks, self.temporal_blocks = (
            nn.ModuleList(_Block(size, text_width) for _ in range(size.pairs)) for _ in range(2)
        )
        self.output = nn.Linear(width, channel_count * patch**2)
        nn.init.zeros_(self.output.weight)

    def forward(
        self, inputs: MsditInput, cache: KeyValueCache = (), steer: SteerFunction | None = None
    ) -> tuple[Tensor, KeyValueCache]:
        """Estimates the clean chunks. The cache that it returns serves the chunks after them."""
        size, latents = self.size, inputs.noisy_latents
        rows, columns = (side // size.patch for side in latents.shape[-2:])
        positions = torch.cartesian_prod(torch.arange(rows), torch.arange(columns))
        positions = (positions + torch.tensor(inputs.corner)).to(latents.device)
        words = layer_norm(self.words(inputs.text_features) + self.word_order)
        hidden = self._embed(inputs, positions) + self.pooled_words(words.mean(1))[:, None, None]

        past_count = cache[0].shape[-2] if cache else 0
        times = torch.arange(past_count + latents.shape[1], device=latents.device)
        ages = times[past_count:, None] - times
        causal_mask = (ages >= 0) & (ages < size.window)
        spatial_rotation, temporal_rotation = (
            _rotation(axes, size.width // size.heads).to(hidden)
            for axes in (positions, times[:, None])
        )
        next_cache = []
        pairs = zip(self.spatial_blocks, self.temporal_blocks, strict=True)
        for index, (spatial, temporal) in enumerate(pairs):
            hidden = steer(index, hidden) if steer else hidden
            hidden, _ = self._run(spatial, hidden, words, spatial_rotation)
            past = cache[index] if cache else None
            hidden, keys_and_values = self._run(
                temporal,
                hidden.transpose(1, 2).contiguous(),
                words,
                temporal_rotation,
                causal_mask,
                past,
            )
            hidden = hidden.transpose(1, 2).contiguous()
            next_cache.append(keys_and_values[..., 1 - size.window :, :])
        estimate = rearrange(
            self.output(layer_norm(hidden)),
            "b t (h w) (c p q) -> b t c (h p) (w q)",
            h=rows,
            p=size.patch,
            q=size.patch,
        )
        return estimate, tuple(next_cache)

    def _run(self, block: nn.Module, *inputs: Tensor | None) -> tuple[Tensor, Tensor]:
        """Runs a block. In training a wide one, memory is saved by computing it twice."""
        is_large = self.size.width >= _CHECKPOINTED_WIDTH and torch.is_grad_enabled()
        outputs: tuple[Tensor, Tensor] = (
            checkpoint(block, *inputs, use_reentrant=False) if is_large else block(*inputs)
        )
        return outputs

    def _embed(self, inputs: MsditInput, positions: Tensor) -> Tensor:
        """Returns [batch, chunks, patches, width]."""
        patch, levels = self.size.patch, inputs.noise_levels
        dtype = inputs.noisy_latents.dtype
        # Nearly pure noise is faded out, so that the network needn't learn to ignore it.
        gains = ((1 - levels) / _FULL_INPUT_SIGNAL).clamp(max=1)[..., None, None, None].to(dtype)
        level_features = scalar_features(100 * levels.flatten(), _LEVEL_FEATURE_COUNT)
        frequencies = math.pi * 0.6 ** torch.arange(1, _POSITION_FREQUENCY_COUNT + 1)
        angles = (positions[..., None] * frequencies.to(positions.device)).flatten(1)
        hidden: Tensor = (
            self.noisy_patches(_patches(gains * inputs.noisy_latents, patch, margin=0))
            + self.previous_patches(_patches(inputs.previous_latents, patch, margin=1))
            + self.position(2 * torch.cat([angles.cos(), angles.sin()], dim=-1).to(dtype))
            + self.noise_level(level_features.to(dtype)).view(*levels.shape, 1, -1)
        )
        return hidden


class _Block(nn.Module):
    """Attends along the last axis but one, then to the text, and ends in a feed-forward layer."""

    def __init__(self, size: MsditSize, text_width: int) -> None:
        super().__init__()
        width, self.head_count = size.width, size.heads
        self.query, self.key, self.value = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.query_norm, self.key_norm = (nn.LayerNorm(width // size.heads) for _ in range(2))
        self.out = nn.Linear(width, width)
        self.text_attention = Attention(width, size.heads // 2, text_width, text_width)
        self.feed_forward = feed_forward(width, 4 * width, width)

    def forward(
        self,
        hidden: Tensor,
        words: Tensor,
        rotation: Tensor,
        mask: Tensor | None = None,
        past: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Returns the hidden states, and the keys and values with `past` before them.

        Keys are cached before they are rotated, so positions stay small however long play lasts.
        """
        tokens = layer_norm(hidden).flatten(0, 1)
        query, key, value = (
            project(tokens).unflatten(-1, (self.head_count, -1))
            for project in (self.query, self.key, self.value)
        )
        query = self.query_norm(query).to(value).transpose(1, 2)
        keys_and_values = torch.stack([self.key_norm(key).to(value), value]).transpose(2, 3)
        if past is not None:
            keys_and_values = torch.cat([past, keys_and_values], dim=-2)
        key, value = keys_and_values
        head_outputs = F.scaled_dot_product_attention(
            _rotate(query, rotation[:, -query.shape[-2] :]), _rotate(key, rotation), value, mask
        )
        tokens = hidden.flatten(1, 2)
        tokens = tokens + self.out(head_outputs.transpose(1, 2).reshape(tokens.shape))
        tokens = tokens + self.text_attention(layer_norm(tokens), words)
        tokens = tokens + self.feed_forward(layer_norm(tokens))
        return tokens.view(hidden.shape), keys_and_values


def _patches(latents: Tensor, side: int, margin: int) -> Tensor:
    span = side + 2 * margin
    windows = F.pad(latents, (margin,) * 4).unfold(3, span, side).unfold(4, span, side)
    return rearrange(windows, "b t c h w p q -> b t (h w) (c p q)")


def _rotation(positions: Tensor, head_width: int) -> Tensor:
    """Maps [tokens, axes] to the cosines and signed sines of rotary positions."""
    count = head_width // (2 * positions.shape[1])
    frequencies = _ROTARY_BASE ** -(torch.arange(count, device=positions.device) / count)
    angles = (positions[..., None] * frequencies).flatten(1)
    return torch.stack([angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], -1)])


def _rotate(heads: Tensor, rotation: Tensor) -> Tensor:
    cosines, sines = rotation.to(heads)
    return torch.addcmul(heads * cosines, heads.roll(heads.shape[-1] // 2, -1), sines)
