"""A control model's training examples: clips with their keys, events and guides, encoded once."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from ...play.encode import encode_shot
from ...play.runtime import Runtime
from ...play.signals import encode_event, encode_frames, encode_guide
from ...script.keys import Keys
from ...weights.world import World
from ..steered_clips import SteeredScene


@dataclass(frozen=True)
class ControlExample:
    latents: Tensor
    representation: Tensor
    motion_level: int
    key_presses: Keys
    event: str
    event_features: Tensor
    guides: tuple[Tensor, ...]


def encode_examples(
    world: World, scenes: Iterable[SteeredScene], runtime: Runtime
) -> list[ControlExample]:
    spec, examples = world.spec, []
    event_features: dict[str, Tensor] = {}
    for scene in scenes:
        action = spec.action_text(scene.labels.instruction.motion)
        representation = encode_shot(world, scene.first_frame, action, runtime).values.clone()
        for clip in scene.clips:
            if clip.event not in event_features:
                event_features[clip.event] = encode_event(world, clip.event, runtime)
            # The context is encoded by itself, as it will be in play.
            context_latents = encode_frames(world, clip.frames[: spec.context_frame_count], runtime)
            new_latents = encode_frames(world, clip.frames, runtime)[len(context_latents) :]
            latents = torch.cat([context_latents, new_latents]).half()
            guides = tuple(encode_guide(world, guide, runtime).half() for guide in clip.guides)
            features = event_features[clip.event]
            examples.append(
                ControlExample(
                    latents,
                    representation,
                    scene.labels.motion,
                    clip.key_presses,
                    clip.event,
                    features,
                    guides,
                )
            )
    return examples
