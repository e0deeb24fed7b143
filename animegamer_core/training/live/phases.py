"""A live model's three phases. Each trains by rectified flow, on estimates of the clean chunks."""

from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from ...models.live_net import LiveNet
from ...models.msdit import MsditInput
from ..objective import Objective
from .batches import BatchSampler, ClipBatch
from .own_outputs import faded_context, rollout

_OPENING_SHARE = 0.25  # chunks drawn from text alone, for each one that continues a clip
_MIN_NOISE_LEVEL = 0.3
_MAX_PREVIOUS_NOISE_SCALE = 0.3
_PURE_NOISE_SHARE = 0.6
_ROLLOUT_SHARE = 0.4  # of the steps
_SMALL_ERROR = 1e-3
_STREAMING_OPENING_WEIGHT = 0.4


class LivePhase(Objective):
    def __init__(self, network: LiveNet, batches: BatchSampler) -> None:
        super().__init__()
        self.network, self.batches = network, batches

    def errors(self, batch: ClipBatch, context: Tensor | None = None) -> Tensor:
        """Noises each new chunk to a level of its own, and returns each estimate's squared error.

        `context` stands in for `batch.previous_chunks`, as what the chunks are drawn after.
        """
        chunks, count = batch.chunks, batch.context_count
        context = batch.previous_chunks if context is None else context
        levels = 1 - (1 - _MIN_NOISE_LEVEL) * torch.rand(chunks.shape[:2]).to(chunks) ** 1.5
        if batch.controls:  # Controls settle a chunk, so play's first step can draw it whole.
            is_pure_noise = torch.rand_like(levels) < _PURE_NOISE_SHARE * batch.controls.strengths
            levels = levels.masked_fill(is_pure_noise, 1)
        noisy_chunks = chunks.lerp(torch.randn_like(chunks), levels[..., None, None, None])
        noisy_chunks[:, :count], levels[:, :count] = context[:, 1 : count + 1], 0
        noise_scales = _MAX_PREVIOUS_NOISE_SCALE * torch.rand_like(levels) ** 2
        noise_scales[:, 0] = 0
        previous = context + noise_scales[..., None, None, None] * torch.randn_like(context)
        inputs = MsditInput(noisy_chunks, levels, previous, batch.text_features, batch.corner)
        estimates: Tensor = self.network(inputs, batch.controls)[0]
        return (estimates - chunks)[:, count:].square().flatten(2).mean(2)

    def opening_errors(self, batch_size: int, random: Random) -> Tensor:
        chunk_count = max(round(_OPENING_SHARE * batch_size), 1)
        return self.errors(self.batches.openings(chunk_count, random))


class BasePhase(LivePhase):
    """Trains the MSDiT on text and video, with no keys or events."""

    def prepare(self) -> None:
        self.network.requires_grad_(False).base.requires_grad_(True)

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        batch = replace(self.batches.continuations(batch_size, random), controls=None)
        return {
            "continue": self.errors(batch).mean(),
            "open": _OPENING_SHARE * self.opening_errors(batch_size, random).mean(),
        }


class InstructPhase(LivePhase):
    """Trains the InstructNet on keys and events, with the MSDiT frozen."""

    def prepare(self) -> None:
        self.network.requires_grad_(False).instruct_net.requires_grad_(True)

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        return {"continue": self.errors(self.batches.continuations(batch_size, random)).mean()}


class StreamingPhase(LivePhase):
    """Trains both to go on from their own outputs, so that play mends its mistakes."""

    def prepare(self) -> None:
        self.network.requires_grad_(True)

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        batch = self.batches.continuations(batch_size, random)
        rolls_out = random.random() < _ROLLOUT_SHARE and batch.is_whole
        context = (rollout if rolls_out else faded_context)(self.network, batch)
        opening_errors = self.opening_errors(batch_size, random)
        return {
            "continue": _distance(self.errors(batch, context)),
            "open": _STREAMING_OPENING_WEIGHT * _distance(opening_errors),
        }


def _distance(squared_errors: Tensor) -> Tensor:
    """Unlike the squared error, this favours one future over a blend, and keeps small details."""
    return (squared_errors + _SMALL_ERROR).sqrt().mean()
