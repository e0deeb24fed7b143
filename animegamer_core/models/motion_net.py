"""A diffusion transformer over a few seconds of skeletal motion. It predicts the clean motion."""

import math
from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import Attention, feed_forward, modulated, normalised

EXACT, ROUGH = 1.0, 0.4  # how far a hint is to be trusted
_WAVES = 16


@dataclass(frozen=True)
class MotionSize:
    features: Annotated[int, Field(ge=1, le=4000)]
    sentence: Annotated[int, Field(ge=1, le=4096)] = 384
    frames: Annotated[int, Field(ge=1, le=600)] = 63
    patch: Annotated[int, Field(ge=1, le=16)] = 3  # frames in a token
    width: Annotated[int, Field(ge=8, le=1024)] = 192
    layers: Annotated[int, Field(ge=1, le=24)] = 6
    heads: Annotated[int, Field(ge=1, le=32)] = 4


@dataclass(frozen=True)
class Wish:
    """What a motion should be, with a batch dimension. Zeros stand for whatever isn't asked."""

    text: Tensor  # a sentence's embedding
    style: Tensor  # likewise
    speed: Tensor  # [batch, 1], in metres a second; -1 for any
    hint: Tensor  # [batch, frames, features]: a starting pose, a rough motion, or both
    trust: Tensor  # [batch, frames, 1]

    @staticmethod
    def joined(wishes: list["Wish"]) -> "Wish":
        return Wish(*map(torch.cat, zip(*(vars(wish).values() for wish in wishes), strict=True)))


class MotionNet(nn.Module):
    mean: Tensor
    spread: Tensor
    sentence_mean: Tensor

    def __init__(self, size: MotionSize) -> None:
        super().__init__()
        self.size, width = size, size.width
        self.register_buffer("mean", torch.zeros(size.features))
        self.register_buffer("spread", torch.ones(size.features))
        self.register_buffer("sentence_mean", torch.zeros(size.sentence))
        self.noisy = nn.Linear(size.patch * size.features, width)
        self.hint = nn.Linear(size.patch * (size.features + 1), width, bias=False)
        self.positions = nn.Parameter(
            _waves(torch.arange(size.frames // size.patch) / 8, width) / 2
        )
        self.text = feed_forward(size.sentence, width, width)
        self.style = feed_forward(size.sentence, width, width)
        self.numbers = feed_forward(4 * _WAVES + 2, width, width)
        self.blocks = nn.ModuleList(_Block(width, size.heads) for _ in range(size.layers))
        self.out = nn.Linear(width, size.patch * size.features)

    def standardised(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    def restored(self, standard: Tensor) -> Tensor:
        return standard * self.spread + self.mean

    def centred(self, sentences: Tensor) -> Tensor:
        """Sentences about motion are all much alike, and it is their differences that tell."""
        return F.normalize(sentences - self.sentence_mean, dim=-1) * math.sqrt(self.size.sentence)

    def forward(
        self, noisy: Tensor, timesteps: Tensor, wish: Wish, real: Tensor | None = None
    ) -> Tensor:
        """`real` is [batch, frames]: false where a short clip has run out."""
        count, patch = len(noisy), self.size.patch
        hint = torch.cat([wish.hint * (wish.trust > 0), wish.trust], dim=-1)
        tokens = self.noisy(noisy.reshape(count, len(self.positions), -1)) + self.positions
        tokens = tokens + self.hint(hint.reshape(count, len(self.positions), -1))
        paced = wish.speed >= 0
        speed = torch.cat([_waves(wish.speed[:, 0] / 12, 2 * _WAVES), wish.speed, paced], 1) * paced
        numbers = self.numbers(torch.cat([_waves(timesteps / 1000, 2 * _WAVES), speed], dim=1))
        about = (numbers + self.text(wish.text) + self.style(wish.style))[:, None]
        visible = None if real is None else real.unflatten(1, (-1, patch)).any(-1)[:, None, None]
        tokens = tokens + about
        for block in self.blocks:
            tokens = block(tokens, F.silu(about), visible)
        clean: Tensor = self.out(normalised(tokens)).reshape(noisy.shape)
        return clean


class _Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.modulation = nn.Linear(width, 4 * width)
        nn.init.zeros_(self.modulation.weight)
        self.attention = Attention(width, heads)
        self.feed_forward = feed_forward(width, 3 * width, width)

    def forward(self, tokens: Tensor, about: Tensor, visible: Tensor | None) -> Tensor:
        first, second = self.modulation(about).chunk(2, dim=-1)
        seen = modulated(tokens, first)
        tokens = tokens + self.attention(seen, seen, visible)
        output: Tensor = tokens + self.feed_forward(modulated(tokens, second))
        return output


def _waves(values: Tensor, count: int) -> Tensor:
    angles = values[:, None] * torch.logspace(0, math.log10(24), count // 2, device=values.device)
    return torch.cat([angles.sin(), angles.cos()], dim=1)
