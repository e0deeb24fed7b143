"""Encodes frames, key presses and events, which continue a clip in both play and training."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..media.picture_tensors import to_signed
from ..media.pictures import Pixels, resize, to_rgb
from ..models.instruct_net import EVENT_TOKEN_COUNT
from ..script.keys import KEYS, WAIT, Keys
from ..weights.parts import CODEC, TEXT_ENCODER
from ..weights.spec import WorldSpec
from ..weights.world import World
from .memory import retry_if_out_of_memory
from .runtime import Runtime, require_finite


def at_native_size(spec: WorldSpec, frames: Pixels) -> Pixels:
    if frames.shape[1:] == (*spec.frame_size, 3):
        return frames
    return np.stack([resize(to_rgb(frame), *spec.frame_size) for frame in frames])


def last_frames(frames: Pixels, count: int) -> Pixels:
    """Returns the last `count` frames. The first is repeated if there are too few."""
    return frames.take(range(len(frames) - count, len(frames)), axis=0, mode="clip")


@torch.no_grad()
def encode_frames(world: World, frames: Pixels, runtime: Runtime) -> Tensor:
    """Encodes frames as latents on the CPU, [latent frames, channels, h, w]."""

    def encode(low_memory: bool) -> Tensor:
        codec = runtime.ready(world, CODEC, low_memory=low_memory)
        latents = codec.module.encode(codec.to_input(to_signed(frames))[None])
        return require_finite(latents, CODEC, codec.dtype)[0].cpu()

    return retry_if_out_of_memory(CODEC, encode)


def encode_guide(world: World, guide: Pixels, runtime: Runtime) -> Tensor:
    """Encodes a guide video for a continuation's new frames. A short guide holds its last frame."""
    spec = world.spec
    frames = guide.take(range(-spec.context_frame_count, spec.new_frame_count), axis=0, mode="clip")
    return encode_frames(world, frames, runtime)


def encode_event(world: World, event: str, runtime: Runtime) -> Tensor:
    if not event:
        return torch.zeros(EVENT_TOKEN_COUNT, world.spec.shot.text_features)
    return encode_text(world, event, EVENT_TOKEN_COUNT, runtime)


@torch.no_grad()
def encode_text(world: World, text: str, token_count: int, runtime: Runtime) -> Tensor:
    """Returns the text encoder's normalised features on the CPU, [tokens, features]."""
    token_ids = torch.tensor([world.action_tokenizer.encode_action(text, token_count)])

    def encode(low_memory: bool) -> Tensor:
        text_encoder = runtime.ready(world, TEXT_ENCODER, low_memory=low_memory)
        return require_finite(
            text_encoder.module(token_ids.to(text_encoder.device)), TEXT_ENCODER, text_encoder.dtype
        )[0].cpu()

    features = retry_if_out_of_memory(TEXT_ENCODER, encode)
    return F.layer_norm(features, features.shape[-1:])


def encode_key_presses(spec: WorldSpec, key_presses: Keys) -> Tensor:
    """Returns a one-hot key for each new frame, padded with WAIT. With none, it is all zeros."""
    key_by_frame = (*key_presses, *[WAIT] * spec.new_frame_count)[: spec.new_frame_count]
    key_indexes = torch.tensor(list(map(KEYS.index, key_by_frame)))
    return F.one_hot(key_indexes, len(KEYS)).float() * bool(key_presses)
