"""GameGen-X's InstructNet: a branch beside the frozen denoiser, for keys, events and guides."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import Attention, feed_forward, modulated, normalised
from .sizes import DenoiserSize, LatentShape, ShotSize

EVENT_TOKENS = 16

_WIDEST, _HEAD_WIDTH, _MOST_BLOCKS = 768, 48, 7


@dataclass(frozen=True)
class Signals:
    """What the branch reads, with a batch dimension. Zeros stand for whatever isn't given."""

    context: Tensor  # latents
    keys: Tensor  # one-hot, [new frames, keys]
    event: Tensor  # the text encoder's features
    guide: Tensor  # latents of a whole clip


class InstructNet(nn.Module):
    def __init__(
        self, base: DenoiserSize, shot: ShotSize, latent: LatentShape, key_features: int
    ) -> None:
        super().__init__()
        self.patch, self.shot_tokens = base.patch, shot.tokens
        heads = max(1, min(shot.width, _WIDEST) // _HEAD_WIDTH)
        width, count = heads * _HEAD_WIDTH, min(base.layers // 2 + 1, _MOST_BLOCKS)
        # How many of the base's layers come before each block.
        self.depths = [round(base.layers * n / max(count - 1, 1)) for n in range(count)]
        self.pictures = nn.Linear(2 * latent.channels * base.patch**2, width)
        self.time = nn.Linear(base.time_width, width)
        self.blocks = nn.ModuleList(
            _Block(width, heads, shot, key_features, latent.frames) for _ in range(count)
        )

    @contextmanager
    def beside(self, denoiser: nn.Module, signals: Signals, strength: float) -> Iterator[None]:
        """Within this, every call of the denoiser runs the branch too."""
        start, state = self._start(signals), torch.empty(0)

        def begin(_module: nn.Module, _inputs: object, time: Tensor) -> None:
            nonlocal state
            state = start + self.time(normalised(time.to(start)))[:, None]

        def join(
            block: nn.Module,
            _module: nn.Module,
            _inputs: object,
            output: Tensor | tuple[Tensor, ...],
        ) -> Tensor | tuple[Tensor, ...]:
            nonlocal state
            # The patch embedding gives one sequence; a layer gives the video, then the shot.
            hidden = output if isinstance(output, Tensor) else torch.cat(output[::-1], dim=1)
            state, change = block(state, hidden.to(start), signals.keys, signals.event)
            joined: Tensor = hidden + strength * change.to(hidden)
            if isinstance(output, Tensor):
                return joined
            return joined.tensor_split([self.shot_tokens], dim=1)[::-1]

        layers = denoiser.get_submodule("transformer_blocks").children()
        taps = [denoiser.get_submodule("patch_embed"), *layers]
        with ExitStack() as hooks:
            hooks.enter_context(
                denoiser.get_submodule("time_embedding").register_forward_hook(begin)
            )
            for block, depth in zip(self.blocks, self.depths, strict=True):
                hooks.enter_context(taps[depth].register_forward_hook(partial(join, block)))
            yield

    def _start(self, signals: Signals) -> Tensor:
        # Each place sees what was last there, so that keeping the scenery takes no attention.
        last = signals.context[:, -1:].expand_as(signals.guide)
        patches = rearrange(
            torch.cat([last, signals.guide], dim=2),
            "b t c (h p) (w q) -> b (t h w) (c p q)",
            p=self.patch,
            q=self.patch,
        )
        return F.pad(self.pictures(patches), (0, 0, self.shot_tokens, 0))


class _Block(nn.Module):
    def __init__(
        self, width: int, heads: int, shot: ShotSize, key_features: int, frames: int
    ) -> None:
        super().__init__()
        self.shot_tokens, self.frames = shot.tokens, frames
        self.read = nn.Linear(shot.width, width)
        # It reads the whole track, since where a figure is depends on every key before.
        self.operation_expert = feed_forward(key_features, width // 3, frames * 2 * width)
        self.attention = Attention(width, heads)
        self.instruction_expert = Attention(width, 2, shot.text_features, width // 3)
        self.feed_forward = feed_forward(width, 3 * width, width)
        self.gate = nn.Linear(width, shot.width)
        for parameter in self.gate.parameters():  # so that a new branch changes nothing
            nn.init.zeros_(parameter)

    def forward(
        self, state: Tensor, hidden: Tensor, keys: Tensor, event: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The branch's next state, and what to add to the base's."""
        by_frame = self.operation_expert(keys.flatten(1)).unflatten(1, (self.frames, -1))
        places = (state.shape[1] - self.shot_tokens) // self.frames
        operation = F.pad(by_frame.repeat_interleave(places, dim=1), (0, 0, self.shot_tokens, 0))

        state = state + self.read(normalised(hidden))
        steered = modulated(state, operation)
        state = state + self.attention(steered, steered)
        state = state + self.instruction_expert(normalised(state), event.expand(len(state), -1, -1))
        state = state + self.feed_forward(modulated(state, operation))
        # In proportion to the base's own activations, which grow with depth.
        size = hidden.detach().float().square().mean(-1, keepdim=True).sqrt()
        return state, size * self.gate(normalised(state))
