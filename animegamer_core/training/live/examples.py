"""A live model's training examples: clips with their captions, keys and events, encoded once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from torch import Tensor

from ...play.live.chunks import caption, encode_chunks
from ...play.runtime import Runtime
from ...play.signals import encode_event, encode_text
from ...script.keys import Keys
from ...weights.world import World
from ..steered_clips import SteeredScene


@dataclass(frozen=True)
class LiveExample:
    chunks: Tensor  # the context, and then the chunks that the controls lead to
    text_features: Tensor
    key_presses: Keys
    event: str
    event_features: Tensor


def encode_examples(
    world: World, scenes: Iterable[SteeredScene], text_token_count: int, runtime: Runtime
) -> list[LiveExample]:
    text_features = cache(lambda text: encode_text(world, text, text_token_count, runtime))
    event_features = cache(lambda event: encode_event(world, event, runtime))
    examples = []
    for scene in scenes:
        instruction = scene.labels.instruction
        if scene.labels.memory:  # A caption has to name the outfits that earlier turns set.
            instruction = replace(instruction, character=" and ".join(map(str, scene.labels.cast)))
        examples += [
            LiveExample(
                encode_chunks(world, clip.frames, runtime).half(),
                text_features(caption(world.spec, instruction)),
                clip.key_presses,
                clip.event,
                event_features(clip.event),
            )
            for clip in scene.clips
        ]
    return examples
