"""A live model's network: an MSDiT, and the InstructNet that steers it by keys and events."""

from dataclasses import dataclass

from torch import Tensor, nn

from .instruct_net import InstructBlock
from .msdit import KeyValueCache, Msdit, MsditInput
from .sizes import MsditSize, RepresentationSize


@dataclass(frozen=True)
class ChunkControls:
    key_presses: Tensor  # one-hot, [batch, chunks, a chunk's frames * keyboard keys]
    event_features: Tensor  # [batch, tokens, features], from the text encoder
    strengths: Tensor  # [batch, chunks]; the base draws a chunk by itself where this is 0

    def of_chunks(self, start: int, stop: int) -> "ChunkControls":
        return ChunkControls(
            self.key_presses[:, start:stop], self.event_features, self.strengths[:, start:stop]
        )


class LiveNet(nn.Module):
    def __init__(
        self, size: MsditSize, channel_count: int, text_feature_count: int, key_feature_count: int
    ) -> None:
        super().__init__()
        self.size = size
        self.base = Msdit(size, channel_count, text_feature_count)
        steered_size = RepresentationSize(0, 0, size.width, text_feature_count)
        self.instruct_net = nn.ModuleList(
            InstructBlock(size.width // 2, size.heads // 2, steered_size, key_feature_count, 1)
            for _ in range(size.pairs)
        )

    def forward(
        self, inputs: MsditInput, controls: ChunkControls | None = None, cache: KeyValueCache = ()
    ) -> tuple[Tensor, KeyValueCache]:
        """Estimates the clean chunks. The cache that it returns serves the chunks after them."""
        if controls is None:
            return self.base.forward(inputs, cache)
        # The InstructNet takes each chunk as a sample of its own, which keeps it causal.
        key_presses = controls.key_presses.flatten(0, 1)
        event_features = controls.event_features.repeat_interleave(controls.strengths.shape[1], 0)
        control_hidden = key_presses.new_zeros(1, 1, self.size.width // 2)

        def steer(index: int, hidden: Tensor) -> Tensor:
            nonlocal control_hidden
            chunk_hidden = hidden.flatten(0, 1)
            control_hidden, residual = self.instruct_net[index](
                control_hidden.expand(*chunk_hidden.shape[:2], -1),
                chunk_hidden,
                key_presses,
                event_features,
            )
            return hidden.addcmul(controls.strengths[..., None, None], residual.view(hidden.shape))

        return self.base.forward(inputs, cache, steer)
