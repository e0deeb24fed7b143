"""GameGen-X's InstructNet: steers the frozen denoiser by key presses, events and guide videos."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import Attention, adaptive_layer_norm, feed_forward, layer_norm
from .sizes import DenoiserSize, LatentShape, RepresentationSize

EVENT_TOKEN_COUNT = 16

_MAX_WIDTH, _HEAD_WIDTH, _MAX_BLOCKS = 768, 48, 7


@dataclass(frozen=True)
class ControlSignals:
    """The control network's batched inputs. Zeros stand for any input that isn't given."""

    context_latents: Tensor  # of the frames that the clip continues from
    key_presses: Tensor  # one-hot, [new frames, keyboard keys]
    event_features: Tensor  # from the text encoder, for the words of an event such as "rain"
    guide_latents: Tensor  # of the whole guide video


class InstructNet(nn.Module):
    def __init__(
        self,
        denoiser_size: DenoiserSize,
        representation_size: RepresentationSize,
        latent_shape: LatentShape,
        key_feature_count: int,
    ) -> None:
        super().__init__()
        self.patch_size = denoiser_size.patch
        self.representation_token_count = representation_size.token_count
        head_count = max(1, min(representation_size.width, _MAX_WIDTH) // _HEAD_WIDTH)
        width = head_count * _HEAD_WIDTH
        block_count = min(denoiser_size.layers // 2 + 1, _MAX_BLOCKS)
        # A block's depth is the number of the denoiser's layers that come before it.
        self.depths = [
            round(denoiser_size.layers * index / max(block_count - 1, 1))
            for index in range(block_count)
        ]
        # `pictures` embeds each patch of the last context frame together with the guide's.
        self.pictures = nn.Linear(2 * latent_shape.channels * denoiser_size.patch**2, width)
        self.time = nn.Linear(denoiser_size.time_width, width)
        self.blocks = nn.ModuleList(
            InstructBlock(
                width, head_count, representation_size, key_feature_count, latent_shape.frames
            )
            for _ in range(block_count)
        )

    @contextmanager
    def attached_to(
        self, denoiser: nn.Module, signals: ControlSignals, strength: float
    ) -> Iterator[None]:
        """Hooks this network into the denoiser, to run with every call inside the block."""
        initial_hidden, control_hidden = self._initial_hidden(signals), torch.empty(0)

        def reset_hidden(_module: nn.Module, _inputs: object, time_embedding: Tensor) -> None:
            nonlocal control_hidden
            control_hidden = (
                initial_hidden + self.time(layer_norm(time_embedding.to(initial_hidden)))[:, None]
            )

        def run_block(
            block: nn.Module,
            _module: nn.Module,
            _inputs: object,
            output: Tensor | tuple[Tensor, ...],
        ) -> Tensor | tuple[Tensor, ...]:
            nonlocal control_hidden
            # The patch embedding gives one sequence. A layer gives video, then representation.
            denoiser_hidden = (
                output if isinstance(output, Tensor) else torch.cat(output[::-1], dim=1)
            )
            control_hidden, residual = block(
                control_hidden,
                denoiser_hidden.to(initial_hidden),
                signals.key_presses,
                signals.event_features,
            )
            steered_hidden: Tensor = denoiser_hidden + strength * residual.to(denoiser_hidden)
            if isinstance(output, Tensor):
                return steered_hidden
            return steered_hidden.tensor_split([self.representation_token_count], dim=1)[::-1]

        layers = denoiser.get_submodule("transformer_blocks").children()
        hooked_modules = [denoiser.get_submodule("patch_embed"), *layers]
        with ExitStack() as hooks:
            hooks.enter_context(
                denoiser.get_submodule("time_embedding").register_forward_hook(reset_hidden)
            )
            for block, depth in zip(self.blocks, self.depths, strict=True):
                hooks.enter_context(
                    hooked_modules[depth].register_forward_hook(partial(run_block, block))
                )
            yield

    def _initial_hidden(self, signals: ControlSignals) -> Tensor:
        # Each patch starts from the last context frame at its position, so that the scenery is kept
        # without any attention.
        last_context = signals.context_latents[:, -1:].expand_as(signals.guide_latents)
        patches = rearrange(
            torch.cat([last_context, signals.guide_latents], dim=2),
            "b t c (h p) (w q) -> b (t h w) (c p q)",
            p=self.patch_size,
            q=self.patch_size,
        )
        return F.pad(self.pictures(patches), (0, 0, self.representation_token_count, 0))


class InstructBlock(nn.Module):
    def __init__(
        self,
        width: int,
        head_count: int,
        representation_size: RepresentationSize,
        key_feature_count: int,
        frame_count: int,
    ) -> None:
        super().__init__()
        self.representation_token_count = representation_size.token_count
        self.frame_count = frame_count
        # This layer projects the denoiser's hidden states.
        self.read = nn.Linear(representation_size.width, width)
        # This layer reads every frame's key press, as a position depends on all earlier ones.
        self.operation_expert = feed_forward(key_feature_count, width // 3, frame_count * 2 * width)
        self.attention = Attention(width, head_count)
        # This layer attends to the event's words.
        self.instruction_expert = Attention(width, 2, representation_size.text_features, width // 3)
        self.feed_forward = feed_forward(width, 3 * width, width)
        self.gate = nn.Linear(width, representation_size.width)
        # A zero gate makes an untrained network change nothing.
        for parameter in self.gate.parameters():
            nn.init.zeros_(parameter)

    def forward(
        self,
        control_hidden: Tensor,
        denoiser_hidden: Tensor,
        key_presses: Tensor,
        event_features: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Returns the next `control_hidden`, and the residual to add to `denoiser_hidden`."""
        modulation_by_frame = self.operation_expert(key_presses.flatten(1)).unflatten(
            1, (self.frame_count, -1)
        )
        tokens_per_frame = (
            control_hidden.shape[1] - self.representation_token_count
        ) // self.frame_count
        key_modulation = F.pad(
            modulation_by_frame.repeat_interleave(tokens_per_frame, dim=1),
            (0, 0, self.representation_token_count, 0),
        )

        control_hidden = control_hidden + self.read(layer_norm(denoiser_hidden))
        attention_input = adaptive_layer_norm(control_hidden, key_modulation)
        control_hidden = control_hidden + self.attention(attention_input, attention_input)
        control_hidden = control_hidden + self.instruction_expert(
            layer_norm(control_hidden), event_features.expand(len(control_hidden), -1, -1)
        )
        control_hidden = control_hidden + self.feed_forward(
            adaptive_layer_norm(control_hidden, key_modulation)
        )
        # The residual is scaled to the denoiser's activations, which grow with depth.
        activation_rms = denoiser_hidden.detach().float().square().mean(-1, keepdim=True).sqrt()
        return control_hidden, activation_rms * self.gate(layer_norm(control_hidden))
