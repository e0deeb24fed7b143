"""Live frames from a live model, one chunk at a time."""

from dataclasses import replace

import torch
from torch import Tensor

from ...errors import AnimeGamerError
from ...media.pictures import Pixels
from ...models.live_net import ChunkControls
from ...script.instruction import is_instruction
from ...script.keys import Keys, held_key_presses
from ...weights.live import LiveModel
from ...weights.parts import CODEC
from ...weights.world import World
from ..runtime import Runtime
from ..signals import encode_event, encode_key_presses, encode_text
from .chunks import DECODED_CHUNK_COUNT, caption, decode_last_chunk, encode_chunks
from .opening import LiveOpening, with_remembered_outfit
from .stream import CHUNK_LEVELS, KEYED_CHUNK_LEVELS, OPENING_LEVELS, ChunkStream


class StreamedFrames:
    @torch.inference_mode()
    def __init__(
        self,
        world: World,
        opening: LiveOpening,
        model: LiveModel,
        strength: float,
        seed: int,
        runtime: Runtime,
    ) -> None:
        self.metadata = model.metadata
        self._world, self._strength, self._runtime = world, strength, runtime
        self._story = opening.story
        self._generator = torch.Generator().manual_seed(seed)
        self._device = runtime.ready(world, CODEC).device
        network = model.load_network().to(self._device)
        self._event = opening.event
        self._set_texts(opening.instruction)
        if opening.context_frames is None:
            no_chunk = torch.zeros(1, 1, *world.spec.chunk_shape, device=self._device)
            stream = ChunkStream(network, self._next_text_features, no_chunk)
            self._stream = stream.advance(self._noise(), levels=OPENING_LEVELS)
            self._recent_chunks = self._stream.last_chunk
        else:
            context = encode_chunks(world, opening.context_frames, runtime)[None].to(self._device)
            self._stream = ChunkStream.after(network, self._next_text_features, context)
            self._recent_chunks = context

    def begin_event(self, event: str, instruction: str) -> None:
        self._event = event
        self._stream = replace(self._stream, text_features=self._next_text_features)
        self._set_texts(instruction)

    @torch.inference_mode()
    def next_frames(self, key: str) -> tuple[Pixels, Keys]:
        spec = self._world.spec
        self._runtime.progress(0, 1)
        # In training, a caption gives the scene as it was before the event.
        if self._frames_since_event >= spec.new_frame_count:
            self._stream = replace(self._stream, text_features=self._next_text_features)
        self._frames_since_event += spec.frames_per_chunk
        key_presses = held_key_presses(key, spec.frames_per_chunk)
        self._stream = self._stream.advance(
            self._noise(),
            self._controls(key_presses if key else ()),
            KEYED_CHUNK_LEVELS if key else CHUNK_LEVELS,
        )
        if not self._stream.last_chunk.isfinite().all():
            raise AnimeGamerError(
                "The live model drew a frame of invalid numbers (NaN), so its file is damaged. "
                "Restore the file, or train it again."
            )
        recent_chunks = torch.cat([self._recent_chunks, self._stream.last_chunk], dim=1)
        self._recent_chunks = recent_chunks[:, -DECODED_CHUNK_COUNT:]
        return decode_last_chunk(spec, self._codec, self._recent_chunks), key_presses

    def _controls(self, key_presses: Keys) -> ChunkControls | None:
        if not (key_presses or self._event):
            return None
        spec = self._world.spec
        key_features = encode_key_presses(spec, key_presses)[: spec.frames_per_chunk]
        return ChunkControls(
            key_features.view(1, 1, -1).to(self._device),
            self._event_features,
            torch.full((1, 1), self._strength, device=self._device),
        )

    def _set_texts(self, instruction: str) -> None:
        world, runtime, token_count = self._world, self._runtime, self.metadata.size.text_tokens
        text_features = encode_text(world, self._caption(instruction), token_count, runtime)
        self._next_text_features = text_features[None].to(self._device)
        self._event_features = encode_event(world, self._event, runtime)[None].to(self._device)
        self._frames_since_event = 0
        self._codec = runtime.ready(world, CODEC)  # The text encoder may have taken its place.

    def _caption(self, text: str) -> str:
        if not is_instruction(text):
            return text
        instruction = self._world.resolve(text)
        cast = (with_remembered_outfit(member, self._story) for member in instruction.cast)
        character = " and ".join(map(str, cast)) or instruction.character
        return caption(self._world.spec, replace(instruction, character=character))

    def _noise(self) -> Tensor:
        shape = 1, 1, *self._world.spec.chunk_shape
        return torch.randn(shape, generator=self._generator).to(self._device)
