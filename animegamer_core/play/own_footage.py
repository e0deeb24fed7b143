"""Footage that a world with a vocabulary draws of its own cast and places, to be trained on."""

from statistics import fmean

import numpy as np
import torch

from ..errors import AnimeGamerError, quoted
from ..media.pictures import Pixels
from ..media.plates import Mask, commonest_colours, figure_masks, nearest_plate_index
from ..progress import Progress
from ..script.instruction import Instruction
from ..weights.parts import PREDICTOR
from ..weights.world import World
from .decode import draw_frames, motion_conditions
from .runtime import Runtime

_FASTEST_LEVEL = 5
_MAX_FIGURE_SHARE = 0.4  # of a frame


@torch.no_grad()
def draw_own_clip(
    world: World, instruction: Instruction, motion_level: int, seed: int, runtime: Runtime
) -> Pixels:
    predictor = runtime.ready(world, PREDICTOR)
    output = predictor.module.predict([], world.prompt_tokens(instruction), predictor.device)
    representation = world.shot_representation(output.representation, ())
    conditions = motion_conditions(world, representation, motion_level, runtime)
    return draw_frames(world, conditions, seed, "balanced", runtime)


def draw_clean_plates(
    world: World, background: str, count: int, progress: Progress, runtime: Runtime
) -> Pixels:
    """Returns pictures of a place with nobody in it. They differ in what is random, like clouds.

    The world can't draw an empty place. But a figure who crosses it fast hides no pixel for long.
    """
    vocabulary, flows = world.spec.vocabulary, world.spec.measured_flow
    assert vocabulary
    action = max(
        vocabulary.actions,
        key=lambda name: fmean(flows.get(name, {}).get(_FASTEST_LEVEL, [0])),
    )
    motion = " ".join([*vocabulary.adverbs[-1:], action])
    names = vocabulary.characters * vocabulary.actions[action]
    plates = []
    for seed in range(count):
        progress(f"Drawing scenery to train with ({background})", seed, count)
        first = seed % len(vocabulary.characters)
        cast = " and ".join(names[first : first + vocabulary.actions[action]])
        instruction = Instruction(cast, motion, background)
        plates.append(
            commonest_colours(draw_own_clip(world, instruction, _FASTEST_LEVEL, seed, runtime))
        )
    return np.stack(plates)


def own_figure_masks(world: World, clips: Pixels, plates: Pixels) -> Mask:
    """Returns where the world's own clips show a figure, and not their nearest clean plate."""
    masks = np.stack(
        [figure_masks(clip, plates[nearest_plate_index(clip, plates)]) for clip in clips]
    )
    if not 0 < np.median(masks.mean((1, 2, 3))) < _MAX_FIGURE_SHARE:
        raise AnimeGamerError(
            "This training needs to cut characters out of their scenery, but the scenery of the "
            f"world {quoted(world.spec.name)} moves or changes too much for that. Choose another "
            "world, such as the starter."
        )
    return masks
