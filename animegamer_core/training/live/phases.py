"""A live model's three phases. Each minimises the loss of rectified flow."""

from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from ...models.live_net import LiveNet
from ...models.msdit import MsditInput
from ...play.live.stream import ChunkStream
from ..objective import Objective
from .batches import BatchSampler, ClipBatch

_OPENING_SHARE = 0.25  # of a step's chunks
_MIN_NOISE_LEVEL = 0.3
_MAX_PREVIOUS_NOISE_SCALE = 0.3
_PURE_NOISE_SHARE = 0.6
_ROLLOUT_SHARE = 0.4  # of the steps
_MAX_STRAY_QUANTILE = 0.85


class LivePhase(Objective):
    def __init__(self, network: LiveNet, batches: BatchSampler) -> None:
        super().__init__()
        self.network, self.batches = network, batches

    def loss(self, batch: ClipBatch, context_chunks: Tensor | None = None) -> Tensor:
        """Noises each new chunk to a level of its own, and scores the estimates of them.

        Each is drawn after the one before it in `context_chunks`, which is the footage by default.
        """
        chunks = batch.chunks
        context_chunks = chunks if context_chunks is None else context_chunks
        levels = 1 - (1 - _MIN_NOISE_LEVEL) * torch.rand(chunks.shape[:2]).to(chunks) ** 1.5
        if batch.controls:  # Controls settle a chunk, so play's first step can draw it whole.
            is_pure_noise = torch.rand_like(levels) < _PURE_NOISE_SHARE * batch.controls.strengths
            levels = levels.masked_fill(is_pure_noise, 1)
        levels[:, : batch.context_count] = 0
        previous = torch.cat([batch.preceding_chunk, context_chunks[:, :-1]], dim=1)
        noise_scales = _MAX_PREVIOUS_NOISE_SCALE * torch.rand_like(levels) ** 2
        noise_scales[:, 0] = 0
        inputs = MsditInput(
            chunks.lerp(torch.randn_like(chunks), levels[..., None, None, None]),
            levels,
            previous + noise_scales[..., None, None, None] * torch.randn_like(previous),
            batch.text_features,
            batch.corner,
        )
        estimates: Tensor = self.network(inputs, batch.controls)[0]
        return (estimates - chunks)[:, batch.context_count :].square().mean()

    def opening_loss(self, chunk_count: int, random: Random) -> Tensor:
        batch = self.batches.openings(max(round(_OPENING_SHARE * chunk_count), 1), random)
        return _OPENING_SHARE * self.loss(batch)


class BasePhase(LivePhase):
    """Trains the MSDiT on text and video, with no keys or events."""

    def prepare(self) -> None:
        self.network.requires_grad_(False).base.requires_grad_(True)

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        batch = replace(self.batches.continuations(batch_size, random), controls=None)
        return {"continue": self.loss(batch), "open": self.opening_loss(batch_size, random)}


class InstructPhase(LivePhase):
    """Trains the InstructNet on keys and events, with the MSDiT frozen."""

    def prepare(self) -> None:
        self.network.requires_grad_(False).instruct_net.requires_grad_(True)

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        return {"continue": self.loss(self.batches.continuations(batch_size, random))}


class StreamingPhase(LivePhase):
    """Trains both to go on from their own outputs, so that play mends its mistakes."""

    def prepare(self) -> None:
        self.network.requires_grad_(True)

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        batch = self.batches.continuations(batch_size, random)
        rolls_out = random.random() < _ROLLOUT_SHARE and batch.is_whole
        return {
            "continue": self.loss(batch, self._rollout(batch) if rolls_out else None),
            "open": self.opening_loss(batch_size, random),
        }

    def _rollout(self, batch: ClipBatch) -> Tensor:
        """Returns the clips as play would draw them, all but the last chunk, which none follows."""
        context = torch.cat([batch.preceding_chunk, batch.chunks[:, :1]], dim=1)
        stream = ChunkStream.after(self.network, batch.text_features, context)
        drawn_chunks = batch.chunks.clone()
        for index in range(1, drawn_chunks.shape[1] - 1):
            true_chunk = batch.chunks[:, index : index + 1]
            controls = batch.controls and batch.controls.of_chunks(index, index + 1)
            stream = stream.advance(torch.randn_like(true_chunk), controls)
            # The chunks that stray furthest chose another future than the footage, which would
            # then be a wrong answer to them. They go on from the footage instead.
            errors = (stream.last_chunk - true_chunk).square().mean((1, 2, 3, 4), keepdim=True)
            has_strayed = errors > errors.quantile(_MAX_STRAY_QUANTILE)
            stream = replace(stream, last_chunk=true_chunk.where(has_strayed, stream.last_chunk))
            drawn_chunks[:, index : index + 1] = stream.last_chunk
        return drawn_chunks
