"""Puts a live model's own mistakes into the context that it is trained to go on from."""

from dataclasses import replace

import torch
from torch import Tensor

from ...models.live_net import LiveNet
from ...models.msdit import MsditInput
from ...play.live.stream import ChunkStream
from .batches import ClipBatch

_MAX_STRAY_QUANTILE = 0.85
_FADED_SHARE = 0.3  # of a batch's clips
_MIN_GUESS_LEVEL = 0.88


def rollout(network: LiveNet, batch: ClipBatch) -> Tensor:
    """Returns the context with its new chunks drawn one after another, as in Self Forcing."""
    context = batch.previous_chunks
    stream = ChunkStream.after(network, batch.text_features, context[:, :2])
    for index in range(1, context.shape[1] - 1):
        true_chunk = batch.chunks[:, index : index + 1]
        controls = batch.controls and batch.controls.of_chunks(index, index + 1)
        stream = stream.advance(torch.randn_like(true_chunk), controls)
        # The chunks that stray furthest chose another future than the footage, which would then
        # be a wrong answer to them. They go on from the footage instead.
        errors = (stream.last_chunk - true_chunk).square().mean((1, 2, 3, 4), keepdim=True)
        has_strayed = errors > errors.quantile(_MAX_STRAY_QUANTILE)
        stream = replace(stream, last_chunk=true_chunk.where(has_strayed, stream.last_chunk))
        context[:, index + 1 : index + 2] = stream.last_chunk
    return context


@torch.no_grad()
def faded_context(network: LiveNet, batch: ClipBatch) -> Tensor:
    """Returns the context with some clips faded towards the model's guess from their text alone.

    Long play drifts that way, since a model that is unsure draws the average of what could be: a
    faint figure, or several. A rollout is too short to get there, and so to teach the way back.
    """
    context = batch.previous_chunks
    faded = context[: round(_FADED_SHARE * len(context))]
    if count := len(faded):
        noise = torch.randn_like(faded[:, :1])
        levels = noise.new_empty(count, 1).uniform_(_MIN_GUESS_LEVEL, 1)
        texts = batch.text_features[:count]
        guesses, _ = network(MsditInput(noise, levels, 0 * noise, texts, batch.corner))
        faded.lerp_(guesses.to(faded), torch.rand_like(noise[:, :, :1, :1, :1]))
    return context
