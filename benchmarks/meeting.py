"""Ways of drawing two LoRA characters in one starter shot, and what the chosen way costs.

From the repository's root: python -m benchmarks.meeting [cost | WAY ...] [--turns N] [--seed N]
"""

import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from animegamer_core.evaluation.group_evaluation import grade_group
from animegamer_core.evaluation.story_evaluation import accuracies
from animegamer_core.media import compositing
from animegamer_core.media.pictures import Pixels
from animegamer_core.play.conditions import DenoiserConditions, SoloConditions
from animegamer_core.play.decode import choose_plan, decode_latents, draw, motion_conditions
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.player import play_script
from animegamer_core.play.predict import predict_turn
from animegamer_core.play.settings import PlaySettings
from animegamer_core.sampling.schedule import SamplingStep
from animegamer_core.sampling.solver import seeded_noise
from animegamer_core.script.instruction import Instruction
from animegamer_core.script.shot import Shot
from animegamer_core.starter.lora_characters import LORA_COSTUMES, group_test_stories
from animegamer_core.story.story import Story
from animegamer_core.weights.lora.character import LoraCharacter
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from animegamer_core.weights.lora.updates import LoraUpdate
from animegamer_core.weights.parts import DENOISER
from animegamer_core.weights.world import STARTER_FOLDER, World

CPU = torch.device("cpu")
RUNTIME, STARTER = LocalRuntime(CPU), World.open(STARTER_FOLDER)
CAST = tuple(
    load_character(CHARACTERS_FOLDER / f"{name}.safetensors", STARTER) for name in LORA_COSTUMES
)
WORLD, PLAN = replace(STARTER, characters=CAST), choose_plan(STARTER, "auto")
_, _, ROW_COUNT, COLUMN_COUNT = WORLD.spec.latent.dims
HALVES = torch.eye(2).repeat_interleave(COLUMN_COUNT // 2, 1)
# For each half of the frame, which of the denoiser's tokens are in it. The shot's are in both.
TOKEN_HALVES = F.pad(
    HALVES[:, ::2].repeat(1, WORLD.spec.latent.frames * ROW_COUNT // 2),
    (WORLD.spec.shot.token_count, 0),
    value=0.5,
)


class SummingWorld(World):
    def solos(self, instruction: Instruction) -> tuple[Instruction, ...]:
        return ()


SUMMING_WORLD = SummingWorld(WORLD.folder, WORLD.spec, CAST)


def conditions_for(world: World, instruction: Instruction) -> DenoiserConditions:
    if world is SUMMING_WORLD:  # One prediction has room for only one action.
        instruction = replace(instruction, motion=instruction.motions[0])
    with TemporaryDirectory() as folder:
        prediction = predict_turn(world, Story(Path(folder)), str(instruction), RUNTIME)
    return motion_conditions(world, prediction.representation, prediction.motion_level, RUNTIME)


@cache
def denoiser_of(*characters: LoraCharacter) -> nn.Module:
    return LocalRuntime(CPU).ready(WORLD, DENOISER, characters).module


def halves_of(denoise: Callable, conditions: DenoiserConditions, seed: int) -> Pixels:
    """Samples one clip, and decodes each half with its own character's palette."""
    latents = PLAN.sample(denoise, seeded_noise((1, *WORLD.spec.latent.dims), seed, CPU))
    clips = [decode_latents(WORLD, latents, RUNTIME, s.characters).frames for s in conditions.solos]
    return compositing.joined_columns(clips, compositing.even_borders(clips[0].shape[2], 2))


def inputs(
    conditions: DenoiserConditions | SoloConditions, latents: Tensor, step: SamplingStep
) -> tuple[Tensor, ...]:
    branch = conditions.positive
    timesteps, flows = torch.tensor([step.timestep]), torch.tensor([branch.flow])
    return latents, timesteps, branch.representation[None], flows


def summed(instruction: Instruction, seed: int) -> Pixels:
    return draw(WORLD, conditions_for(SUMMING_WORLD, instruction), seed, PLAN, RUNTIME).frames


def token_regions(instruction: Instruction, seed: int) -> Pixels:
    """One pass, in which each LoRA changes only the tokens of its own half."""
    conditions, denoiser = conditions_for(WORLD, instruction), WORLD.load(DENOISER)

    def add_update(
        update: LoraUpdate, shares: Tensor, _layer: nn.Module, arguments: tuple, output: Tensor
    ) -> Tensor:
        change = update.scale * arguments[0] @ update.down.float().T @ update.up.float().T
        return output + change * (shares[-output.shape[1] :, None] if output.ndim == 3 else 0.5)

    for solo, shares in zip(conditions.solos, TOKEN_HALVES, strict=True):
        for key, update in solo.characters[0].updates(DENOISER).items():
            if isinstance(layer := denoiser.get_submodule(key.rpartition(".")[0]), nn.Linear):
                layer.register_forward_hook(partial(add_update, LoraUpdate.of(update), shares))
    joint = conditions_for(SUMMING_WORLD, instruction)
    return halves_of(lambda *now: denoiser(*inputs(joint, *now)), conditions, seed)


def blended(instruction: Instruction, seed: int, confines_attention: bool = False) -> Pixels:
    """A pass for each character at every step, of which their own half is kept."""
    conditions = conditions_for(WORLD, instruction)

    def denoise(latents: Tensor, step: SamplingStep) -> Tensor:
        blend = torch.zeros_like(latents)
        for solo, half, shares in zip(conditions.solos, HALVES, TOKEN_HALVES, strict=True):
            mask = shares[None] > 0 if confines_attention else None
            kernel = partial(F.scaled_dot_product_attention, attn_mask=mask)
            blend += half * denoiser_of(*solo.characters)(*inputs(solo, latents, step), kernel)
        return blend

    return halves_of(denoise, conditions, seed)


def split_screen(instruction: Instruction, seed: int) -> Pixels:
    conditions = conditions_for(WORLD, instruction)
    alone = (
        DenoiserConditions(solo.positive, conditions.negative, solo.characters)
        for solo in conditions.solos
    )
    return compositing.split_screen([draw(WORLD, c, seed, PLAN, RUNTIME).frames for c in alone])


def cut_outs(instruction: Instruction, seed: int) -> Pixels:
    return draw(WORLD, conditions_for(WORLD, instruction), seed, PLAN, RUNTIME).frames


WAYS = {
    "summed": summed,
    "token-regions": token_regions,
    "blended": blended,
    "blended-confined": partial(blended, confines_attention=True),
    "split-screen": split_screen,
    "cut-outs": cut_outs,
}


@torch.inference_mode()
def score(way: str, turn_count: int, seed: int) -> str:
    instructions = islice(
        chain.from_iterable(group_test_stories([*LORA_COSTUMES], seed)), turn_count
    )
    scores = accuracies(
        grade_group(instruction, WAYS[way](instruction, seed + index))
        for index, instruction in enumerate(instructions)
    )
    return ", ".join(f"{name} {each.share:.0%}" for name, each in scores.items())


def turn_seconds(instructions: list[Instruction], folder: Path) -> Iterator[float]:
    """Yields the CPU time of each whole turn, from predicting it to saving its clip."""
    script, started = tuple(Shot(str(each)) for each in instructions), time.process_time()
    for _ in play_script(WORLD, Story(folder), script, PlaySettings(), RUNTIME):
        yield time.process_time() - started
        started = time.process_time()


def cost(turn_count: int, seed: int) -> str:
    """Plays each turn with two, and then with only its first, so that both see the same load."""
    turns = chain.from_iterable(group_test_stories([*LORA_COSTUMES], seed))
    pairs = list(islice((each for each in turns if "talk" not in each.motion), turn_count + 1))
    ones = [replace(each, character=each.names[0], motion=each.motions[0]) for each in pairs]
    with TemporaryDirectory() as folder:
        stories = turn_seconds(pairs, Path(folder, "two")), turn_seconds(ones, Path(folder, "one"))
        two, one = np.mean(list(zip(*stories, strict=True))[1:], axis=0)
    return f"one {one:.3f} s, two {two:.3f} s, {two / one:.2f} times"


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[*WAYS, "cost"])
    parser.add_argument("--turns", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for row in options.rows:
        measure = cost if row == "cost" else partial(score, row)
        print(f"{row}: {measure(options.turns, options.seed)}", flush=True)
