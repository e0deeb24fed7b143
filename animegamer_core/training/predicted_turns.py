"""Stories that a world predicts by itself, for training that has no footage of them."""

from collections.abc import Iterable, Iterator
from random import Random

from ..models.predictor import PastTurn
from ..play.runtime import Runtime, require_finite
from ..script.instruction import CastMember, Instruction
from ..script.vocabulary import Vocabulary
from ..weights.parts import PREDICTOR
from ..weights.world import World

TURNS_PER_STORY = 4
_OUTFIT_SHARE = 0.2


def random_instructions(vocabulary: Vocabulary, count: int) -> list[Instruction]:
    random, instructions = Random(0), []
    for _ in range(count):
        action = random.choice(list(vocabulary.actions))
        cast = (
            CastMember(
                name, random.choice(vocabulary.outfits or ("",)) * (random.random() < _OUTFIT_SHARE)
            )
            for name in random.sample(vocabulary.characters, vocabulary.actions[action])
        )
        motion = f"{random.choice((*vocabulary.adverbs, ''))} {action}"
        background = (
            f"{random.choice(vocabulary.times or ('',))} {random.choice(vocabulary.places)}"
        )
        instructions.append(
            vocabulary.resolve(Instruction(" and ".join(map(str, cast)), motion, background))
        )
    return instructions


def predict_turns(
    world: World, instructions: Iterable[Instruction], runtime: Runtime
) -> Iterator[PastTurn]:
    """Yields the predictor's answer to each instruction, starting a new story every few turns."""
    history: list[PastTurn] = []
    for instruction in instructions:
        predictor, prompt_tokens = runtime.ready(world, PREDICTOR), world.prompt_tokens(instruction)
        output = predictor.module.predict(history, prompt_tokens, predictor.device)
        values = require_finite(output.representation, PREDICTOR, predictor.dtype).cpu()
        turn = PastTurn(prompt_tokens, values, output.motion_level_and_changes)
        history = [*history, turn] if len(history) + 1 < TURNS_PER_STORY else []
        yield turn
