"""Draws each character of a shot alone, with only their own LoRA, and puts them in one frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

from ..media import compositing
from ..media.compositing import CutOut
from ..media.pictures import Pixels
from ..media.restaging import Restaging
from ..models.sizes import PIXELS_PER_LATENT
from ..sampling.plans import SamplingPlan
from ..weights.lora.character import LoraCharacters, home_of
from ..weights.spec import WorldSpec
from .backdrop import SKETCH_PLAN, backdrop_plan, with_shared_scenery
from .conditions import DenoiserConditions, DrawnClip, GuidanceBranch, SoloConditions

SPLIT_SCREEN_APPROXIMATION = "split screen"

Sample = Callable[[DenoiserConditions, int, SamplingPlan], Tensor]  # The integer is a seed.
Decode = Callable[[Tensor, LoraCharacters], DrawnClip]
Encode = Callable[[Pixels], Tensor]


@dataclass(frozen=True)
class SoloCompositor:
    """Draws a shot that has solos, through whichever host can sample and decode one clip."""

    spec: WorldSpec
    conditions: DenoiserConditions
    sample: Sample
    decode: Decode
    encode: Encode

    def draw(self, seed: int, plan: SamplingPlan) -> DrawnClip:
        if self.conditions.context_latents is not None:
            return self._continue(self.conditions.context_latents, seed, plan)
        solos = self.conditions.solos
        # With one seed for all, they get the same sky.
        latents = [self.sample(self._alone(solo), seed, plan) for solo in solos]
        backdrops = self._backdrops(latents)
        clips, approximations = self._decode_each(latents)
        if not (figures := compositing.cut_out_all(clips, backdrops)):
            approximations += (SPLIT_SCREEN_APPROXIMATION,)
            return DrawnClip(compositing.split_screen(clips), approximations)
        resident = self._resident_indices[0]
        scenery = compositing.erased(figures[resident], backdrops[resident])
        return DrawnClip(compositing.over(scenery, self._placed(figures)), approximations)

    @property
    def _resident_indices(self) -> list[int]:
        """The solos that can show this world's place. A visitor's world has its own places."""
        solos = self.conditions.solos
        return [i for i, solo in enumerate(solos) if not home_of(solo.characters)] or [0]

    def _backdrops(self, latents: Sequence[Tensor]) -> list[Pixels]:
        """Returns each solo's backdrop. Residents share that of the last, whose LoRA is loaded."""
        solos, residents = self.conditions.solos, self._resident_indices
        sources = [residents[-1] if index in residents else index for index in range(len(solos))]
        backdrop_latents = {
            index: with_shared_scenery(
                self._backdrop(solos[index], latents[index]), latents[index - 1], latents[index]
            )
            for index in dict.fromkeys(reversed(sources))
        }
        backdrops = {
            index: self.decode(each, solos[index].characters).frames[0]
            for index, each in backdrop_latents.items()
        }
        return [backdrops[index] for index in sources]

    def _placed(self, figures: Sequence[CutOut]) -> list[CutOut]:
        """Figures move by whole latent cells, so that a continuation sees them as they trained."""
        count, step = len(figures), PIXELS_PER_LATENT
        partnered = [index for index, solo in enumerate(self.conditions.solos) if solo.has_partner]
        return [
            compositing.facing_partner(figure, index, count, index == partnered[-1], step)
            if index in partnered
            else compositing.in_column(figure, index, count, step)
            for index, figure in enumerate(figures)
        ]

    def _continue(self, context: Tensor, seed: int, plan: SamplingPlan) -> DrawnClip:
        """Continues each character from where they stand, with the others taken out of view."""
        solos, context_frames = self.conditions.solos, self.conditions.context_frames
        assert context_frames is not None
        resident = solos[self._resident_indices[-1]]
        backdrop_latents = self._backdrop(resident, context[None, -1:])
        backdrop = self.decode(backdrop_latents, resident.characters).frames[0]
        if not (group := compositing.cut_out(context_frames, backdrop, len(solos))):
            clips, approximations = self._decode_each(
                [self.sample(self._continuing(solo, context), seed, plan) for solo in solos]
            )
            borders = compositing.even_borders(self.spec.frame_size[1], len(solos))
            frames = compositing.joined_columns(clips, borders)
            return DrawnClip(frames, (*approximations, SPLIT_SCREEN_APPROXIMATION))
        borders = compositing.borders_between(group, len(solos), PIXELS_PER_LATENT)
        cells = _cells_by_column(group, borders)
        columns = self._columns_by_look(context[-1], cells)
        restagings = self._restagings(group, columns, borders)
        scenery, empty = compositing.erased(group, backdrop), backdrop_latents[0].to(context)

        def continue_solo(index: int) -> DrawnClip:
            def draw_from(own_context: Tensor) -> DrawnClip:
                latents = self.sample(self._continuing(solos[index], own_context), seed, plan)
                return self.decode(latents, solos[index].characters)

            if restaging := restagings.get(index):
                clip = draw_from(self.encode(restaging.applied(group, scenery)))
                if (own_frames := restaging.undone(clip.frames, scenery[-1])) is not None:
                    return replace(clip, frames=own_frames)
            return draw_from(torch.where(cells.any(0) & ~cells[columns[index]], empty, context))

        clips, approximations = _frames_and_approximations(
            [continue_solo(index) for index in range(len(solos))]
        )
        frames = compositing.joined_columns([clips[i] for i in np.argsort(columns)], borders)
        if not any(solo.has_partner for solo in solos):  # Someone may have left their column.
            frames = compositing.over(
                frames, compositing.cut_out_all(clips, [scenery[-1]] * len(clips))
            )
        return DrawnClip(frames, approximations)

    def _restagings(
        self, group: CutOut, columns: Sequence[int], borders: Sequence[int]
    ) -> dict[int, Restaging]:
        """Says how to move each solo, by index, who stands where the world never draws them."""
        solos, branch, restagings = self.conditions.solos, self.conditions.control_branch, {}
        is_led = branch and (branch.signals.key_presses.any() or branch.signals.guide_latents.any())
        partnered = [c for c, solo in zip(columns, solos, strict=True) if solo.has_partner]
        for index, column in enumerate(columns):
            left, right = borders[column : column + 2]
            if column in partnered:
                restagings[index] = Restaging.as_left_of_pair(
                    group, left, right, column == max(partnered), PIXELS_PER_LATENT
                )
            elif (index or not is_led) and (
                restaging := Restaging.into_middle(group, left, right, PIXELS_PER_LATENT)
            ):
                restagings[index] = restaging
        return restagings

    def _columns_by_look(self, context: Tensor, cells_by_column: Tensor) -> list[int]:
        """Finds each character's column, since they may have passed each other in the last clip."""
        costs = []
        for solo in self.conditions.solos:
            sketch = self.sample(self._alone(solo), 0, SKETCH_PLAN)[0].cpu()
            sketch_cells = sketch.movedim(1, -1).flatten(0, -2)
            distances = torch.cdist(context.movedim(0, -1), sketch_cells[None]).amin(-1)
            costs.append([float(distances[cells].sum()) for cells in cells_by_column])
        return list(linear_sum_assignment(costs)[1].tolist())

    def _alone(self, solo: SoloConditions) -> DenoiserConditions:
        negative = replace(self.conditions.negative, flow=solo.positive.flow)
        if solo.unconditional is not None:
            negative = replace(negative, representation=solo.unconditional)
        return DenoiserConditions(solo.positive, negative, solo.characters)

    def _continuing(self, solo: SoloConditions, context: Tensor) -> DenoiserConditions:
        if branch := self.conditions.control_branch:
            signals = replace(branch.signals, context_latents=context[None])
            if solo is not self.conditions.solos[0]:  # Keys and a guide steer the first character.
                signals = replace(
                    signals,
                    key_presses=torch.zeros_like(signals.key_presses),
                    guide_latents=torch.zeros_like(signals.guide_latents),
                )
            # With nothing to obey, a control model only harms a figure that is off centre: it
            # stops their action, or turns them into one of the cast that it was trained on.
            is_steered = any(
                signal.any()
                for signal in (signals.key_presses, signals.event_features, signals.guide_latents)
            )
            branch = replace(branch, signals=signals) if is_steered else None
        return replace(self._alone(solo), context_latents=context, control_branch=branch)

    def _backdrop(self, solo: SoloConditions, example: Tensor) -> Tensor:
        """Draws the solo's place, with its action blanked out."""
        count = self.spec.shot.text_tokens
        blank, representation = (
            self._alone(solo).negative.representation,
            solo.positive.representation,
        )
        scene = GuidanceBranch(
            torch.cat([blank[:count], representation[count:]]), self.spec.flow(motion_level=1)
        )
        return self.sample(self._alone(replace(solo, positive=scene)), 0, backdrop_plan(example))

    def _decode_each(self, latents: Sequence[Tensor]) -> tuple[list[Pixels], tuple[str, ...]]:
        clips = [
            self.decode(solo_latents, solo.characters)
            for solo_latents, solo in zip(latents, self.conditions.solos, strict=True)
        ]
        return _frames_and_approximations(clips)


def _frames_and_approximations(clips: Sequence[DrawnClip]) -> tuple[list[Pixels], tuple[str, ...]]:
    approximations = dict.fromkeys(note for clip in clips for note in clip.approximations)
    return [clip.frames for clip in clips], tuple(approximations)


def _cells_by_column(group: CutOut, borders: Sequence[int]) -> Tensor:
    """Returns the latent cells that the figures cover in each column, [columns, h, w]."""
    covered = torch.from_numpy(group.matte.any(0))[None].float()
    cells = F.max_pool2d(covered, PIXELS_PER_LATENT)[0] > 0
    x = torch.arange(cells.shape[1]) * PIXELS_PER_LATENT
    return torch.stack([cells & (x >= left) & (x < right) for left, right in pairwise(borders)])
