"""From an instruction and the story so far to the next shot and its changes."""

from dataclasses import dataclass

import torch

from ..errors import AnimeGamerError, listed, quoted
from ..models.predictor import PastTurn
from ..models.sizes import ShotReading
from ..story.instruction import Instruction
from ..story.script import LEVEL_FIELD
from ..story.shot import Shot
from ..story.stats import DEFAULT_MOTION, MAX_HISTORY, Changes, Effect
from ..story.story import Story
from ..story.turn import Turn
from ..weights.lora.character import appearing
from ..weights.parts import PREDICTOR
from ..weights.world import World
from .runtime import Runtime, checked


@dataclass(frozen=True)
class Prediction:
    instruction: Instruction  # as the world read it
    shot: Shot
    motion: int
    effect: Effect


@torch.inference_mode()
def predict_turn(
    world: World,
    story: Story,
    text: str,
    runtime: Runtime,
    history: int = MAX_HISTORY,
    reading: ShotReading = "last positions",
) -> Prediction:
    if not 0 <= history <= MAX_HISTORY:
        raise AnimeGamerError(f"The history is {history} turns. Use 0 to {MAX_HISTORY}.")
    if reading not in (readings := world.spec.predictor.readings):
        raise AnimeGamerError(
            f"The world {quoted(world.spec.name)} was not trained to have its shot read at the "
            f"{reading}. Use: {listed(readings)}."
        )
    instruction = world.resolve(text)
    past = [_past_turn(world, turn, shot) for turn, shot in story.history(history)]
    runtime.progress(0, 1)
    predictor = runtime.ready(world, PREDICTOR, appearing(world.characters, instruction.names))
    tokens = world.prompt_tokens(instruction)
    forecast = predictor.module.forecast(past, tokens, predictor.device, reading)
    checked(forecast.logits, PREDICTOR, predictor.dtype)
    runtime.progress(1, 1)
    shot = world.shot(checked(forecast.shot, PREDICTOR, predictor.dtype), instruction.names)
    motion, social, entertainment, stamina = forecast.states
    if story.cue:
        motion = int(story.cue.line.fields.get(LEVEL_FIELD, motion))
    effect = Effect(Changes(stamina, social, entertainment), instruction.names)
    return Prediction(instruction, shot, motion, effect)


def _past_turn(world: World, turn: Turn, shot: Shot) -> PastTurn:
    world.check_shot(
        shot, f"Turn {turn.number} of this story", "Start a new story, or load that world."
    )
    try:
        tokens = world.prompt_tokens(world.resolve(turn.instruction))
    except AnimeGamerError:  # a caption for someone's own picture needn't be playable
        tokens = world.tokenizer.instruction(turn.instruction)
    motion = DEFAULT_MOTION if turn.motion is None else turn.motion
    states = (turn.changes or Changes()).states(motion)
    return PastTurn(tokens, shot.values, states)
