"""Encodes a picture and an action as a shot representation."""

from dataclasses import replace

import torch
from torch import Tensor

from ..errors import AnimeGamerError, quoted
from ..media.picture_tensors import to_signed
from ..media.pictures import Pixels, resize, to_rgb
from ..models.shot_encoder import clip_pixels
from ..script.instruction import is_instruction, tidy_line
from ..script.single_shot import describes_shot, read_shot
from ..story.representation import ShotRepresentation
from ..weights.lora.character import characters_in_cast
from ..weights.parts import IMAGE_ENCODER, PROJECTION, TEXT_ENCODER
from ..weights.world import World
from .memory import retry_if_out_of_memory
from .runtime import Runtime, require_finite


def encode_captioned(
    world: World, picture: Pixels, caption: str, runtime: Runtime
) -> ShotRepresentation:
    """Encodes a picture with what an artist typed, which may also be a plain sentence."""
    if is_instruction(caption) or not describes_shot(caption, world.lexicon):
        return encode_shot(world, picture, caption, runtime)
    shot = read_shot(caption, world.lexicon)
    return replace(encode_shot(world, picture, shot.instruction, runtime), sentence_shot=shot)


@torch.inference_mode()
def encode_shot(world: World, picture: Pixels, action: str, runtime: Runtime) -> ShotRepresentation:
    """Encodes a picture with `action`, which is a motion such as 'wave' or a whole instruction."""
    spec = world.spec
    instruction = world.resolve(action) if is_instruction(action) else None
    action = spec.action_text(instruction.motion if instruction else tidy_line(action))
    encoder_widths = spec.text_encoder.width, spec.image_encoder.width
    if encoder_widths != (needed_widths := (spec.shot.text_features, spec.shot.image_features)):
        raise AnimeGamerError(
            f"The text and image encoders of the world {quoted(spec.name)} don't fit it, because "
            f"they were made for another model: they are {encoder_widths} wide, and it needs "
            f"{needed_widths}. Import the world again, with the T5 and CLIP models that it was "
            "trained with."
        )
    token_ids = torch.tensor([world.action_tokenizer.encode_action(action, spec.shot.text_tokens)])
    frame = to_signed(resize(to_rgb(picture), *spec.frame_size))
    pixels = clip_pixels(frame[None], spec.image_encoder.image)

    def encode_action(low_memory: bool) -> Tensor:
        text_encoder = runtime.ready(world, TEXT_ENCODER, low_memory=low_memory)
        return require_finite(
            text_encoder.module(token_ids.to(text_encoder.device)), TEXT_ENCODER, text_encoder.dtype
        )

    def encode_picture(low_memory: bool) -> Tensor:
        image_encoder = runtime.ready(world, IMAGE_ENCODER, low_memory=low_memory)
        return require_finite(
            image_encoder.module(image_encoder.to_input(pixels)), IMAGE_ENCODER, image_encoder.dtype
        )

    runtime.progress(0, 2)
    text_features = retry_if_out_of_memory(TEXT_ENCODER, encode_action)
    runtime.progress(1, 2)
    image_features = retry_if_out_of_memory(IMAGE_ENCODER, encode_picture)
    cast, background = (instruction.names, instruction.background) if instruction else ((), "")
    projection = runtime.ready(world, PROJECTION, characters_in_cast(world.characters, cast))
    values = projection.module(*map(projection.to_input, (text_features, image_features)))[0]
    runtime.progress(2, 2)
    return world.shot_representation(
        require_finite(values, PROJECTION, projection.dtype), cast, background
    )
