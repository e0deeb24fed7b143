"""The control model's loss. Every example continues a clip, given some of its controls."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor

from ...models.instruct_net import ControlSignals
from ...play.signals import encode_key_presses
from ...weights.control_network import new_control_network
from ...weights.parts import PROJECTION
from ...weights.world import World
from ..denoising import DenoisingBatch, frozen_denoiser
from ..objective import Objective
from .examples import ControlExample

# Noise on the context frames teaches a continuation to correct the clip before it.
_MAX_CONTEXT_NOISE_SCALE = 0.25
_REPRESENTATION_NOISE_SCALE = 0.25


@dataclass(frozen=True)
class ControlMix:
    """Which controls a training example is given, and the share of examples that get them."""

    share: float
    uses_event: bool = True
    uses_key_presses: bool = False
    uses_guide: bool = False

    def suits(self, example: ControlExample) -> bool:
        """Tells whether an example fits this mix. Hiding key presses would teach wandering."""
        if self.uses_guide:
            return bool(example.guides) and bool(example.key_presses or not self.uses_key_presses)
        return bool(example.key_presses) == self.uses_key_presses and (
            self.uses_key_presses or bool(example.event) == self.uses_event
        )


CONTROL_MIXES = (
    ControlMix(0.2, uses_event=False),
    ControlMix(0.12),
    ControlMix(0.5, uses_key_presses=True),
    ControlMix(0.13, uses_guide=True),
    ControlMix(0.05, uses_key_presses=True, uses_guide=True),
)


class ControlPhase(Objective):
    def __init__(
        self, world: World, examples: Sequence[ControlExample], device: torch.device
    ) -> None:
        super().__init__()
        self.spec, self.device = world.spec, device
        self.branch = new_control_network(world.spec)  # the control network, by its saved name
        # The tuple keeps the denoiser from being registered as a submodule.
        self.frozen_denoiser = (frozen_denoiser(world, device),)
        self.unconditional_representation = world.load(PROJECTION).unconditional(
            torch.device("cpu"), torch.float32
        )
        examples_by_mix = {mix: list(filter(mix.suits, examples)) for mix in CONTROL_MIXES}
        # Continuing with no controls is always trained.
        examples_by_mix[CONTROL_MIXES[0]] = examples_by_mix[CONTROL_MIXES[0]] or list(examples)
        self.examples_by_mix = {
            mix: mix_examples for mix, mix_examples in examples_by_mix.items() if mix_examples
        }

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        mixes = random.choices(
            list(self.examples_by_mix), [mix.share for mix in self.examples_by_mix], k=batch_size
        )
        examples = [random.choice(self.examples_by_mix[mix]) for mix in mixes]
        tensors = (self._input_tensors(*pair, random) for pair in zip(examples, mixes, strict=True))
        clean_latents, representations, key_presses, event_features, guides = (
            torch.stack(column).to(self.device) for column in zip(*tensors, strict=True)
        )
        context_latents = clean_latents[:, : self.spec.context_latent_count]
        noise_scale = _MAX_CONTEXT_NOISE_SCALE * torch.rand_like(context_latents[:, :1, :1, :1, :1])
        context_latents = context_latents + noise_scale * torch.randn_like(context_latents)
        (denoiser,) = self.frozen_denoiser
        motion_levels = [example.motion_level for example in examples]
        denoising = DenoisingBatch(
            denoiser, self.spec, clean_latents, motion_levels, context_latents=context_latents
        )
        with self.branch.attached_to(
            denoiser,
            ControlSignals(context_latents, key_presses, event_features, guides),
            strength=1,
        ):
            return {
                "denoise": denoising.loss(
                    representations, self.unconditional_representation, _REPRESENTATION_NOISE_SCALE
                )
            }

    def _input_tensors(
        self, example: ControlExample, mix: ControlMix, random: Random
    ) -> tuple[Tensor, ...]:
        return (
            example.latents.float(),
            example.representation,
            encode_key_presses(self.spec, example.key_presses if mix.uses_key_presses else ()),
            example.event_features * mix.uses_event,
            random.choice(example.guides).float()
            if mix.uses_guide
            else torch.zeros(example.latents.shape),
        )
