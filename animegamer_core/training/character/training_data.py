"""The data that a character's phases train on. Each piece is computed once, and kept on disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...media.picture_tensors import to_signed
from ...media.pictures import Pixels
from ...models.sizes import PaletteCodecSize
from ...play.encode import encode_shot
from ...play.local import LocalRuntime
from ...play.runtime import has_bfloat16, pick_dtype, require_finite
from ...progress import Progress
from ...script.instruction import Instruction
from ...weights.lora.backdrops import PlaceBackdrops
from ...weights.parts import CODEC, PREDICTOR, PROJECTION, ModuleT, WorldPart
from ...weights.tensors import load_tensors, save_tensors
from ..predicted_turns import random_instructions
from .job import CharacterJob
from .mirroring import MirroredClips
from .replay import REPLAY_CLIP_COUNT, REPLAY_TURN_COUNT, generate_replay


@dataclass(frozen=True)
class EncodedTurns:
    instructions: list[Instruction]
    representations: Tensor
    motion_level_and_changes: list[tuple[int, ...]]  # the changes are to the three stats
    latents: Tensor  # may cover only the first turns


class CharacterTrainingData:
    shifts_clips = True  # whether the codec also learns from shifted and mirrored clips

    def __init__(
        self, job: CharacterJob, folder: Path, device: torch.device, progress: Progress
    ) -> None:
        self.job, self.folder, self.device, self.progress = job, folder, device, progress
        self.world, self.dataset, self.cast, self.plan = job.world, job.dataset, job.cast, job.plan

    def load(self, part: WorldPart[ModuleT]) -> ModuleT:
        supports_bfloat16 = has_bfloat16(self.device)
        # Gradients underflow in float16, so every large network takes bfloat16 where it can.
        dtype = pick_dtype(self.world, part, self.device, supports_bfloat16)
        training_dtype = torch.bfloat16 if supports_bfloat16 and dtype == torch.float16 else dtype
        return self.world.load(part, training_dtype).to(self.device)

    @cached_property
    def unconditional_representation(self) -> Tensor:
        return self.world.load(PROJECTION).unconditional(torch.device("cpu"), torch.float32)

    @cached_property
    def footage(self) -> EncodedTurns:
        """The dataset's labelled clips, encoded. The names are those of the files on disk."""
        tensors = self.cached("shots", self._encode_representations) | self.cached(
            "latents", self._encode_clips
        )
        tensors |= self.cached("states", self._motion_levels_and_changes)
        return encoded_turns(list(self.cast.instructions.values()), tensors)

    def footage_frames(self, clip_count: int) -> Pixels:
        """Returns the frames of the first clips of `footage`."""
        row_indices = list(self.cast.instructions)[:clip_count]
        return np.stack([self.dataset.frames(row_index) for row_index in row_indices])

    @property
    def stand_in(self) -> str:
        """The name that the predictor is given for a place."""
        return self.cast.name

    @cached_property
    def backdrops(self) -> PlaceBackdrops | None:
        return None

    @cached_property
    def replay(self) -> EncodedTurns | None:
        """Turns that the world already plays, which keep the LoRAs from erasing its cast."""
        if not (vocabulary := self.world.spec.vocabulary):
            return None
        instructions = random_instructions(vocabulary, REPLAY_TURN_COUNT)
        clip_count = min(REPLAY_CLIP_COUNT, self.plan.phases["decoder"].steps)
        generate = partial(generate_replay, self.world, instructions, clip_count, self.progress)
        return encoded_turns(instructions, self.cached("rehearsal", generate))

    @cached_property
    def mirrored_clips(self) -> MirroredClips | None:
        if not isinstance(self.world.spec.codec, PaletteCodecSize):
            return None
        tensors = self.cached("mirrored", partial(self._encode_clips, mirror=True))
        return MirroredClips(tensors["latents"], self.footage.instructions)

    def cached(
        self, name: str, compute: Callable[[LocalRuntime], dict[str, Tensor]]
    ) -> dict[str, Tensor]:
        """Loads tensors from disk, computing them first if need be.

        Each computation has a runtime of its own, so that its networks are freed when it is done.
        """
        path = self.folder / f"{name}.safetensors"
        if not path.exists():
            with torch.no_grad():
                save_tensors(path, compute(LocalRuntime(self.device)))
        tensors = load_tensors(path, "Delete it, and run again to have it rebuilt.")
        return {tensor_name: tensor.clone() for tensor_name, tensor in tensors.items()}

    def _row_indices_with_progress(self, activity: str) -> Iterator[int]:
        for done_count, row_index in enumerate(self.cast.instructions):
            self.progress(activity, done_count, len(self.cast.instructions))
            yield row_index

    def _encode_representations(self, runtime: LocalRuntime) -> dict[str, Tensor]:
        def encode_row(row_index: int) -> Tensor:
            action = self.cast.instructions[row_index].motion
            return encode_shot(
                self.world, self.dataset.frames(row_index)[0], action, runtime
            ).values

        row_indices = self._row_indices_with_progress("Encoding shots")
        return {"shots": torch.stack([encode_row(row_index) for row_index in row_indices])}

    def _encode_clips(self, runtime: LocalRuntime, mirror: bool = False) -> dict[str, Tensor]:
        codec = runtime.ready(self.world, CODEC)

        def encode_row(row_index: int) -> Tensor:
            video = codec.to_input(to_signed(self.dataset.frames(row_index)))[None]
            latents = codec.module.encode(video.flip(-1) if mirror else video)
            return require_finite(latents, CODEC, codec.dtype)[0].half().cpu()

        row_indices = self._row_indices_with_progress("Encoding clips")
        return {"latents": torch.stack([encode_row(row_index) for row_index in row_indices])}

    def _motion_levels_and_changes(self, runtime: LocalRuntime) -> dict[str, Tensor]:
        """Labels each clip. The world predicts any stat changes that the table omits."""

        def row_level_and_changes(row_index: int) -> tuple[int, ...]:
            labels = self.dataset.labels[row_index]
            if self.dataset.rows[row_index].has_changes or "predictor" not in self.plan.phases:
                return labels.changes.with_motion_level(labels.motion)
            predictor = runtime.ready(self.world, PREDICTOR)
            prompt_tokens = self.world.prompt_tokens(self.cast.with_stand_in(row_index))
            prediction = predictor.module.predict([], prompt_tokens, self.device)
            return labels.motion, *prediction.motion_level_and_changes[1:]

        row_indices = self._row_indices_with_progress("Reading labels")
        return {
            "states": torch.tensor([row_level_and_changes(row_index) for row_index in row_indices])
        }


def encoded_turns(instructions: list[Instruction], tensors: dict[str, Tensor]) -> EncodedTurns:
    motion_level_and_changes = list(map(tuple, tensors["states"].tolist()))
    return EncodedTurns(
        instructions, tensors["shots"], motion_level_and_changes, tensors["latents"]
    )
