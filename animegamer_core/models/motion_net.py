"""A diffusion transformer over a few seconds of skeletal motion. It predicts the clean motion."""

import math
from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import Attention, adaptive_layer_norm, feed_forward, layer_norm

EXACT_HINT_WEIGHT, ROUGH_HINT_WEIGHT = 1.0, 0.4  # how closely the network should follow a hint
_FREQUENCY_COUNT = 16


@dataclass(frozen=True)
class MotionSize:
    features: Annotated[int, Field(ge=1, le=4000)]  # how many numbers describe a frame
    sentence: Annotated[int, Field(ge=1, le=4096)] = 384  # a sentence embedding's width
    frames: Annotated[int, Field(ge=1, le=600)] = 63  # how many frames are generated at once
    patch: Annotated[int, Field(ge=1, le=16)] = 3  # frames in a token
    width: Annotated[int, Field(ge=8, le=1024)] = 192
    layers: Annotated[int, Field(ge=1, le=24)] = 6
    heads: Annotated[int, Field(ge=1, le=32)] = 4


@dataclass(frozen=True)
class MotionCondition:
    """The conditioning of a batch of motions. Zeros stand for anything that isn't asked for."""

    action_embedding: Tensor  # from a sentence encoder
    style_embedding: Tensor
    speed: Tensor  # [batch, 1], in metres a second; -1 allows any speed
    hint: Tensor  # [batch, frames, features]: a starting pose, a rough motion, or both
    hint_weight: Tensor  # [batch, frames, 1]

    def __getitem__(self, batch_indices: Tensor) -> "MotionCondition":
        return MotionCondition(*(tensor[batch_indices] for tensor in vars(self).values()))

    @staticmethod
    def concatenated(conditions: list["MotionCondition"]) -> "MotionCondition":
        return MotionCondition(
            *map(
                torch.cat, zip(*(vars(condition).values() for condition in conditions), strict=True)
            )
        )


class MotionNet(nn.Module):
    mean: Tensor  # each feature's mean
    spread: Tensor  # each feature's standard deviation
    sentence_mean: Tensor  # the mean embedding of the training sentences

    def __init__(self, size: MotionSize) -> None:
        super().__init__()
        self.size, width = size, size.width
        self.register_buffer("mean", torch.zeros(size.features))
        self.register_buffer("spread", torch.ones(size.features))
        self.register_buffer("sentence_mean", torch.zeros(size.sentence))
        # `noisy` and `hint` embed the noisy motion and the hint as tokens.
        self.noisy = nn.Linear(size.patch * size.features, width)
        self.hint = nn.Linear(size.patch * (size.features + 1), width, bias=False)
        self.positions = nn.Parameter(
            _sinusoidal_embedding(torch.arange(size.frames // size.patch) / 8, width) / 2
        )
        self.text = feed_forward(size.sentence, width, width)
        self.style = feed_forward(size.sentence, width, width)
        # `numbers` embeds the timestep and the speed.
        self.numbers = feed_forward(4 * _FREQUENCY_COUNT + 2, width, width)
        self.blocks = nn.ModuleList(_MotionBlock(width, size.heads) for _ in range(size.layers))
        self.out = nn.Linear(width, size.patch * size.features)

    def standardised(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    def unstandardised(self, standardised_features: Tensor) -> Tensor:
        return standardised_features * self.spread + self.mean

    def centred(self, embeddings: Tensor) -> Tensor:
        """Subtracts the mean embedding, because sentences about motion are all much alike."""
        return F.normalize(embeddings - self.sentence_mean, dim=-1) * math.sqrt(self.size.sentence)

    def forward(
        self,
        noisy_motion: Tensor,
        timesteps: Tensor,
        condition: MotionCondition,
        is_valid_frame: Tensor | None = None,
    ) -> Tensor:
        """Predicts the clean motion. `is_valid_frame` is [batch, frames], and false on padding."""
        batch_size, frames_per_token = len(noisy_motion), self.size.patch
        hint = torch.cat(
            [condition.hint * (condition.hint_weight > 0), condition.hint_weight], dim=-1
        )
        tokens = (
            self.noisy(noisy_motion.reshape(batch_size, len(self.positions), -1)) + self.positions
        )
        tokens = tokens + self.hint(hint.reshape(batch_size, len(self.positions), -1))
        has_speed = condition.speed >= 0
        speed_embedding = (
            torch.cat(
                [
                    _sinusoidal_embedding(condition.speed[:, 0] / 12, 2 * _FREQUENCY_COUNT),
                    condition.speed,
                    has_speed,
                ],
                1,
            )
            * has_speed
        )
        scalar_embedding = self.numbers(
            torch.cat(
                [_sinusoidal_embedding(timesteps / 1000, 2 * _FREQUENCY_COUNT), speed_embedding],
                dim=1,
            )
        )
        conditioning = (
            scalar_embedding
            + self.text(condition.action_embedding)
            + self.style(condition.style_embedding)
        )[:, None]
        mask = (
            None
            if is_valid_frame is None
            else is_valid_frame.unflatten(1, (-1, frames_per_token)).any(-1)[:, None, None]
        )
        tokens = tokens + conditioning
        for block in self.blocks:
            tokens = block(tokens, F.silu(conditioning), mask)
        clean_motion: Tensor = self.out(layer_norm(tokens)).reshape(noisy_motion.shape)
        return clean_motion


class _MotionBlock(nn.Module):
    def __init__(self, width: int, head_count: int) -> None:
        super().__init__()
        self.modulation = nn.Linear(width, 4 * width)
        nn.init.zeros_(self.modulation.weight)
        self.attention = Attention(width, head_count)
        self.feed_forward = feed_forward(width, 3 * width, width)

    def forward(self, tokens: Tensor, conditioning: Tensor, mask: Tensor | None) -> Tensor:
        attention_modulation, mlp_modulation = self.modulation(conditioning).chunk(2, dim=-1)
        attention_input = adaptive_layer_norm(tokens, attention_modulation)
        tokens = tokens + self.attention(attention_input, attention_input, mask)
        output: Tensor = tokens + self.feed_forward(adaptive_layer_norm(tokens, mlp_modulation))
        return output


def _sinusoidal_embedding(values: Tensor, width: int) -> Tensor:
    angles = values[:, None] * torch.logspace(0, math.log10(24), width // 2, device=values.device)
    return torch.cat([angles.sin(), angles.cos()], dim=1)
