"""Trains the denoiser on a character, with encoded and then predicted shot representations."""

from collections import defaultdict
from random import Random

import torch
from torch import Tensor

from ...models.denoiser import Denoiser
from ...weights.parts import DENOISER
from ..adapters import LoraObjective
from ..denoising import DenoisingBatch
from .training_data import CharacterTrainingData

_REPLAY_SHARE = 0.25  # of examples that show the world's own cast, so that it isn't forgotten
_MIRRORED_SHARE = 0.25
_PREDICTED_SHARE = 0.6


class CharacterDenoiserPhase(LoraObjective):
    part = DENOISER
    network: Denoiser

    def __init__(
        self, training_data: CharacterTrainingData, predicted_representations: Tensor | None = None
    ) -> None:
        """Given `predicted_representations` for each clip, it trains on those as well."""
        super().__init__(training_data.load(DENOISER), training_data.plan.ranks[DENOISER.name])
        self.training_data = training_data
        self.predicted_representations = predicted_representations
        self.footage, self.replay = training_data.footage, training_data.replay
        if training_data.plan.gradient_checkpointing:
            self.network.enable_gradient_checkpointing()
        clips_by_scene = defaultdict(list)
        for clip_index, instruction in enumerate(self.footage.instructions):
            # Clips are grouped only in a world with a vocabulary, where equal words look alike.
            clips_by_scene[
                (instruction.character, instruction.background) if self.replay else clip_index
            ].append(clip_index)
        self.scene_clips_by_clip = {
            clip_index: scene_clips
            for scene_clips in clips_by_scene.values()
            for clip_index in scene_clips
        }

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        training_data = self.training_data
        examples = (self._sample_example(random) for _ in range(batch_size))
        latents, loss_masks, representations, motion_levels = zip(*examples, strict=True)
        clean_latents = torch.stack(latents).to(training_data.device, torch.float32)
        denoising = DenoisingBatch(
            self.network,
            training_data.world.spec,
            clean_latents,
            list(motion_levels),
            torch.stack(loss_masks),
        )
        noise_scale = training_data.plan.representation_noise_scale
        return {
            "denoise": denoising.loss(
                torch.stack(representations).to(clean_latents),
                training_data.unconditional_representation,
                noise_scale,
            )
        }

    def sample_representation(self, clip_index: int, random: Random) -> Tensor:
        if self.predicted_representations is not None and random.random() < _PREDICTED_SHARE:
            return self.predicted_representations[
                clip_index, random.randrange(self.predicted_representations.shape[1])
            ].float()
        # The picture comes from another clip, or the LoRA would recognise and memorise each clip.
        representations = self.footage.representations
        text_token_count = self.training_data.world.spec.shot.text_tokens
        picture_clip_index = random.choice(self.scene_clips_by_clip[clip_index])
        return torch.cat(
            [
                representations[clip_index, :text_token_count],
                representations[picture_clip_index, text_token_count:],
            ]
        )

    def _sample_example(self, random: Random) -> tuple[Tensor, Tensor, Tensor, int]:
        """Picks a clip, and returns its latents, loss mask, representation and motion level."""
        chance = random.random()
        full_mask = torch.ones_like(self.footage.latents[0], dtype=torch.bool)
        if (replay := self.replay) and chance < _REPLAY_SHARE:
            clip_index = random.randrange(len(replay.latents))
            return (
                replay.latents[clip_index],
                full_mask,
                replay.representations[clip_index],
                replay.motion_level_and_changes[clip_index][0],
            )
        if (mirrored_clips := self.training_data.mirrored_clips) and chance > 1 - _MIRRORED_SHARE:
            clip_index = mirrored_clips.choose(random)
            latents = mirrored_clips.latents[clip_index]
            loss_mask = mirrored_clips.loss_masks[clip_index]
        else:
            clip_index = random.randrange(len(self.footage.latents))
            latents, loss_mask = self.footage.latents[clip_index], full_mask
        return (
            latents,
            loss_mask,
            self.sample_representation(clip_index, random),
            self.footage.motion_level_and_changes[clip_index][0],
        )
