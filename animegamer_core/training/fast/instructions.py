"""The instructions that a world is distilled on, when the user gives no script."""

from ...errors import AnimeGamerError, quoted
from ...script.instruction import Instruction
from ...script.vocabulary import Vocabulary
from ...weights.world import World
from ..predicted_turns import random_instructions

_MAX_INSTRUCTION_COUNT = 512

# A world that takes any words is distilled on these everyday ones.
_ACTIONS = (
    *("walk", "run", "jump", "fly", "swim", "climb", "dance", "turn around", "fall", "stand up"),
    *("sit", "sleep", "eat", "drink", "read", "cook", "talk", "laugh", "cry", "wave"),
    *("look around", "open a door", "ride a bicycle", "row a boat"),
)
_ADVERBS = ("slowly", "gently", "steadily", "quickly", "wildly")
_PLACES = (
    *("street", "meadow", "forest", "beach", "sea", "sky", "mountain", "garden"),
    *("room", "kitchen", "shop", "classroom", "station", "bridge", "rooftop", "harbour"),
)


def default_instructions(world: World, example_count: int) -> list[Instruction]:
    """Returns no more instructions than a training of `example_count` examples can use."""
    if not (cast := world.lexicon.cast):
        raise AnimeGamerError(
            f"The world {quoted(world.spec.name)} names no character in its examples, so there are "
            "no shots to train on. Give --script a list of shots like those that you will draw "
            "with it."
        )
    vocabulary = world.spec.vocabulary or Vocabulary(
        characters=tuple(cast),
        actions=dict.fromkeys(_ACTIONS, 1),
        places=_PLACES,
        adverbs=_ADVERBS,
        times=("day", "night"),
    )
    return random_instructions(vocabulary, min(example_count, _MAX_INSTRUCTION_COUNT))
