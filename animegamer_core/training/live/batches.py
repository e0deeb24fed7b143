"""Cuts a live model's examples into batches of several lengths and sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ...models.live_net import ChunkControls
from ...play.signals import encode_key_presses
from ...weights.spec import WorldSpec
from .examples import LiveExample

_MIN_UNSTEERED_SHARE = 0.1


@dataclass(frozen=True)
class Bucket:
    share: float  # of the batches
    length: float  # as a share of the chunks that follow a clip's context
    side: float = 1.0  # as a share of a frame's height and width


CONTINUATION_BUCKETS = (Bucket(0.65, 0.5), Bucket(0.27, 1.0), Bucket(0.08, 0.5, side=0.75))
OPENING_BUCKETS = (Bucket(0.75, 0.0), Bucket(0.25, 0.35))


@dataclass(frozen=True)
class ClipBatch:
    chunks: Tensor  # [clips, chunks, channels, h, w]
    preceding_chunk: Tensor  # the one before `chunks`, or zeros where text alone opens the clip
    context_count: int  # how many of `chunks` are context
    text_features: Tensor
    controls: ChunkControls | None = None
    corner: tuple[int, int] = (0, 0)  # the row and column of the first patch
    is_whole: bool = True  # False if the frames are cropped

    @property
    def previous_chunks(self) -> Tensor:
        """A new tensor of the chunk before each of `chunks`."""
        return torch.cat([self.preceding_chunk, self.chunks[:, :-1]], dim=1)


class BatchSampler:
    def __init__(
        self, spec: WorldSpec, patch: int, examples: Sequence[LiveExample], device: torch.device
    ) -> None:
        self._spec, self._patch, self._examples, self._device = spec, patch, examples, device
        self._new_count = spec.new_frame_count // spec.frames_per_chunk
        # A clip with keys shows what the player did, which its caption may not say.
        unsteered = [example for example in examples if not (example.key_presses or example.event)]
        is_enough = len(unsteered) >= _MIN_UNSTEERED_SHARE * len(examples)
        self._opening_examples = unsteered if is_enough else examples

    def openings(self, chunk_budget: int, random: Random) -> ClipBatch:
        """Returns clips to draw from text alone, with about `chunk_budget` chunks in all."""
        length = self._length(_choose(OPENING_BUCKETS, random))
        examples = random.choices(self._opening_examples, k=-(-chunk_budget // length))
        starts = [random.randrange(len(example.chunks) - length + 1) for example in examples]
        chunks = self._stack(
            [each.chunks[start:][:length] for each, start in zip(examples, starts, strict=True)]
        )
        text_features = self._stack([example.text_features for example in examples])
        return ClipBatch(chunks, torch.zeros_like(chunks[:, :1]), 0, text_features)

    def continuations(self, chunk_budget: int, random: Random) -> ClipBatch:
        """Returns clips that go on from a chunk of context, for about `chunk_budget` in all."""
        bucket = _choose(CONTINUATION_BUCKETS, random)
        length = self._length(bucket)
        examples = random.choices(self._examples, k=-(-chunk_budget // length))
        columns = zip(*(self._cut(example, length, random) for example in examples), strict=True)
        chunks, text_features, key_presses, event_features, strengths = map(self._stack, columns)
        (row, rows), (column, columns_kept) = (
            self._crop(side, bucket.side, random) for side in chunks.shape[-2:]
        )
        chunks = chunks[..., rows, columns_kept]
        controls = ChunkControls(key_presses, event_features, strengths)
        return ClipBatch(
            chunks[:, 1:],
            chunks[:, :1],
            1,
            text_features,
            controls,
            (row, column),
            bucket.side == 1,
        )

    def _cut(self, example: LiveExample, length: int, random: Random) -> tuple[Tensor, ...]:
        offset = random.randrange(self._new_count - length + 1)
        first_new = len(example.chunks) - self._new_count + offset
        key_presses = encode_key_presses(self._spec, example.key_presses).view(self._new_count, -1)
        strength = float(bool(example.key_presses or example.event))
        return (
            example.chunks[first_new - 2 : first_new + length],
            example.text_features,
            F.pad(key_presses[offset:][:length], (0, 0, 1, 0)),
            example.event_features,
            torch.tensor([0.0] + [strength] * length),
        )

    def _length(self, bucket: Bucket) -> int:
        return max(round(bucket.length * self._new_count), 1)

    def _crop(self, side: int, share: float, random: Random) -> tuple[int, slice]:
        """Returns the first patch of a random crop, and its latents."""
        patch_count = side // self._patch
        kept_count = max(int(share * patch_count), 1)
        first = random.randrange(patch_count - kept_count + 1)
        return first, slice(first * self._patch, (first + kept_count) * self._patch)

    def _stack(self, tensors: Sequence[Tensor]) -> Tensor:
        return torch.stack(list(tensors)).to(self._device, torch.float32)


def _choose(buckets: Sequence[Bucket], random: Random) -> Bucket:
    return random.choices(buckets, [bucket.share for bucket in buckets])[0]
