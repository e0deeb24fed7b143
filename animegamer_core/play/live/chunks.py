"""Encodes what a live model reads, in both play and training, and decodes the chunks it draws."""

import torch
from torch import Tensor

from ...media.picture_tensors import from_signed
from ...media.pictures import Pixels
from ...models.palette_codec import PaletteCodec, split_frames
from ...models.sizes import PaletteCodecSize
from ...script.instruction import Instruction
from ...weights.parts import CODEC, Codec
from ...weights.spec import WorldSpec
from ...weights.world import World
from ..runtime import LoadedModule, Runtime, require_finite
from ..signals import encode_frames

# A VAE draws a chunk from its own latent and those before it.
DECODED_CHUNK_COUNT = 3


def caption(spec: WorldSpec, instruction: Instruction) -> str:
    """Returns the text that a live model reads for a shot."""
    action = spec.action_text(instruction.motion)
    return f"{instruction.character} {action} {instruction.background}"


def encode_chunks(world: World, frames: Pixels, runtime: Runtime) -> Tensor:
    """Encodes frames on the CPU as [chunks, channels, h, w]."""
    latents = encode_frames(world, frames, runtime)
    return split_frames(latents) if isinstance(world.spec.codec, PaletteCodecSize) else latents


@torch.inference_mode()
def decode_last_chunk(spec: WorldSpec, codec: LoadedModule[Codec], chunks: Tensor) -> Pixels:
    """Returns the frames of the last of `chunks`, which are [1, chunks, channels, h, w]."""
    if isinstance(codec.module, PaletteCodec):
        video = codec.module.decode_frames(codec.to_input(chunks[:, -1:]))
    else:
        video = codec.module.decode(codec.to_input(chunks))
    return from_signed(require_finite(video, CODEC, codec.dtype)[0, -spec.frames_per_chunk :])
