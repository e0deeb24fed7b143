"""Replay data: stories that a world plays with its own cast, so that a LoRA preserves them."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...models.predictor import PastTurn
from ...play.decode import choose_plan, motion_conditions, sample_latents
from ...play.runtime import Runtime
from ...script.instruction import Instruction
from ...weights.parts import DENOISER
from ...weights.world import World
from ..predicted_turns import TURNS_PER_STORY, predict_turns

REPLAY_CLIP_COUNT = 64
REPLAY_TURN_COUNT = 40 * TURNS_PER_STORY


def generate_replay(
    world: World,
    instructions: list[Instruction],
    clip_count: int,
    progress: Callable[[str, int, int], None],
    runtime: Runtime,
) -> dict[str, Tensor]:
    """Returns each turn's representation, motion level and stat changes, and some turns' latents.

    The result is cached on disk under these names. Only the first `clip_count` turns have latents.
    """
    turns: list[PastTurn] = []
    latents = []
    for turn_index, turn in enumerate(predict_turns(world, instructions, runtime)):
        progress("Rehearsing", turn_index, len(instructions))
        turns.append(turn)
        if turn_index < clip_count:
            representation = world.shot_representation(turn.representation, ())
            conditions = motion_conditions(
                world, representation, turn.motion_level_and_changes[0], runtime
            )
            denoiser, plan = runtime.ready(world, DENOISER), choose_plan(world, "balanced")
            latents.append(sample_latents(world, denoiser, conditions, turn_index, plan, runtime))
    return {
        "shots": torch.stack([turn.representation for turn in turns]),
        "states": torch.tensor([turn.motion_level_and_changes for turn in turns]),
        "latents": torch.cat(latents).half(),
    }
