"""The data that a place trains on, in a world with a vocabulary.

An artist's pictures of a place are empty, and a LoRA trained on them would forget the cast. So the
world plays stories in a stand-in, one of its own places, and the figures are laid over them.
The LoRA learns to draw the place when it is asked for the stand-in, and the predictor needs none.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from ...media.picture_tensors import to_signed
from ...media.pictures import Pixels
from ...media.plates import commonest_colours, laid_over
from ...play.decode import decode_latents
from ...play.local import LocalRuntime
from ...play.own_footage import draw_clean_plates, own_figure_masks
from ...script.instruction import Instruction
from ...script.vocabulary import Vocabulary
from ...weights.lora.backdrops import PlaceBackdrops
from ...weights.parts import CODEC
from ..predicted_turns import TURNS_PER_STORY, random_instructions
from .replay import generate_replay
from .training_data import CharacterTrainingData, EncodedTurns, encoded_turns

_MAX_STORY_COUNT = 60
_MAX_PLATES_PER_TIME = 16  # enough to see every sky that the world draws


class PlaceTrainingData(CharacterTrainingData):
    # The LoRA never applies in the world's other places, and the scenery never moves.
    replay = mirrored_clips = None
    shifts_clips = False

    @property
    def stand_in(self) -> str:
        return self._vocabulary.places[0]

    @cached_property
    def backdrops(self) -> PlaceBackdrops:
        tensors = self.cached("backdrops", self._make_backdrops)
        # They are copied, because Windows locks a file while it is mapped.
        return PlaceBackdrops.from_arrays(
            {key: each.numpy().copy() for key, each in tensors.items()}
        )

    @cached_property
    def footage(self) -> EncodedTurns:
        tensors = self._stand_in_turns | self.cached("latents", self._encode_composites)
        return encoded_turns(self._instructions, tensors)

    def footage_frames(self, clip_count: int) -> Pixels:
        return self._composites[:clip_count]

    @property
    def _vocabulary(self) -> Vocabulary:
        assert self.world.spec.vocabulary
        return self.world.spec.vocabulary

    @property
    def _times(self) -> tuple[str, ...]:
        return self._vocabulary.times or ("",)

    def _time_of(self, instruction: Instruction) -> str:
        return next((word for word in instruction.background.split() if word in self._times), "")

    @cached_property
    def _instructions(self) -> list[Instruction]:
        story_count = min(
            _MAX_STORY_COUNT, self.plan.phases["decoder"].steps // TURNS_PER_STORY + 1
        )
        return [
            replace(each, background=f"{self._time_of(each)} {self.stand_in}".strip())
            for each in random_instructions(self._vocabulary, story_count * TURNS_PER_STORY)
        ]

    @cached_property
    def _stand_in_turns(self) -> dict[str, Tensor]:
        instructions = self._instructions
        return self.cached(
            "rehearsal",
            partial(generate_replay, self.world, instructions, len(instructions), self.progress),
        )

    @cached_property
    def _plates_by_time(self) -> dict[str, Pixels]:
        count = min(_MAX_PLATES_PER_TIME, len(self._instructions) // TURNS_PER_STORY)

        def draw(runtime: LocalRuntime) -> dict[str, Tensor]:
            backgrounds = (f"{time} {self.stand_in}".strip() for time in self._times)
            plates = [
                draw_clean_plates(self.world, background, count, self.progress, runtime)
                for background in backgrounds
            ]
            return {"plates": torch.from_numpy(np.stack(plates))}

        return dict(zip(self._times, self.cached("plates", draw)["plates"].numpy(), strict=True))

    @cached_property
    def _views_by_time(self) -> dict[str, list[Pixels]]:
        """The dataset's clips. A time of day that has none gets those of another, relit."""
        views_by_time = defaultdict(list)
        for row_index, instruction in self.cast.instructions.items():
            views_by_time[self._time_of(instruction)].append(self.dataset.frames(row_index))
        given_time, plates = next(iter(views_by_time)), self._plates_by_time
        return {
            time: views_by_time[time]
            or [
                _relit(view, plates[given_time], plates[time]) for view in views_by_time[given_time]
            ]
            for time in self._times
        }

    def _make_backdrops(self, _runtime: LocalRuntime) -> dict[str, Tensor]:
        views: list[Pixels] = []
        plates: list[Pixels] = []
        view_by_plate: list[int] = []
        for time, time_plates in self._plates_by_time.items():
            distinct_plates = np.unique(time_plates, axis=0)
            time_views = self._views_by_time[time][: len(distinct_plates)]
            view_by_plate += [len(views) + n % len(time_views) for n in range(len(distinct_plates))]
            plates += list(distinct_plates)
            views += time_views
        arrays = np.stack(views), np.stack(plates), np.array(view_by_plate, np.int64)
        return {
            key: torch.from_numpy(each) for key, each in PlaceBackdrops(*arrays).arrays().items()
        }

    @cached_property
    def _composites(self) -> Pixels:
        return self.cached("composites", self._lay_figures_over_views)["frames"].numpy()

    def _lay_figures_over_views(self, runtime: LocalRuntime) -> dict[str, Tensor]:
        decoded_clips = []
        for clip_index, latents in enumerate(self._stand_in_turns["latents"].split(1)):
            self.progress("Cutting out the cast", clip_index, len(self._instructions))
            decoded_clips.append(decode_latents(self.world, latents, runtime).frames)
        clips = np.stack(decoded_clips)
        masks = own_figure_masks(self.world, clips, self.backdrops.stand_in_plates)
        for clip_index, instruction in enumerate(self._instructions):
            views = self._views_by_time[self._time_of(instruction)]
            view = views[clip_index % len(views)]
            clips[clip_index] = laid_over(clips[clip_index], masks[clip_index], view)
        return {"frames": torch.from_numpy(clips)}

    def _encode_composites(self, runtime: LocalRuntime) -> dict[str, Tensor]:
        clips, codec = self._composites, runtime.ready(self.world, CODEC)
        videos = (codec.to_input(to_signed(clip))[None] for clip in clips)
        return {"latents": torch.cat([codec.module.encode(video).half().cpu() for video in videos])}


def _relit(frames: Pixels, from_plates: Pixels, to_plates: Pixels) -> Pixels:
    """Changes each channel's mean and contrast as the stand-in's change with the time of day."""
    before, after = (
        commonest_colours(plates).reshape(-1, 3) for plates in (from_plates, to_plates)
    )
    gain = after.std(0) / np.maximum(before.std(0), 1)
    levels = (frames - before.mean(0)) * gain + after.mean(0)
    return np.asarray(levels.round().clip(0, 255), np.uint8)
