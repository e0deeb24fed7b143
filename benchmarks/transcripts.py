"""Plays ten short scripted sessions without drawing, and prints them to be read.

python -m benchmarks.transcripts [MODEL] [SESSION NUMBER ...]
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from animegamer_core.director.causal_model import CausalLanguageModel
from animegamer_core.director.director import Director
from animegamer_core.director.language_model import DEFAULT_MODEL, LanguageModel
from animegamer_core.director.memory import scene_context
from animegamer_core.script.people import Person
from animegamer_core.story.stats import StatRules, initial_stats
from animegamer_core.story.story import Story
from animegamer_core.weights.world import STARTER_FOLDER, World


@dataclass(frozen=True)
class Session:
    title: str
    commands: tuple[str, ...]
    people: tuple[Person, ...] = ()  # With none, the session is played on the starter.
    stamina: int = 50


_COURIERS = (
    Person("Nao", "a girl of twelve in a green jacket", personality="A stubborn, proud courier"),
    Person(
        "Bolt",
        "a dented copper robot on one wheel",
        pronoun="he",
        personality="An anxious, formal pessimist who quotes the odds of disaster",
        example_lines=("I calculate a 64 per cent chance of rust.",),
    ),
)
_DETECTIVES = (
    Person("Imai", "a woman in a grey coat", personality="A weary detective"),
    Person("Goro", "an old man", personality="A gruff noodle cook who owes money and lies badly"),
)
_WITCH = Person(
    "Sable",
    "a witch with silver hair",
    pronoun="she",
    personality="A vain, sarcastic witch who runs a potion shop and overcharges everyone",
    example_lines=("Touch nothing, darling. You can't afford it.",),
)
SESSIONS = (
    Session(
        "A chat",
        (
            "Mira and Tomo talk on the beach",
            'Mira asks "Are you hungry?"',
            "Mira: Race you to the town. The loser pays!",
        ),
    ),
    Session(
        "A hand-over",
        (
            "Mira finds a brass key in the meadow",
            "Mira gives the key to Kiko",
            "Mira gives the key to Yuki",
        ),
    ),
    Session(
        "Exhaustion",
        ("Tomo and Yuki talk on the mountain", "Tomo sprints up the mountain", "Tomo sleeps"),
        stamina=10,
    ),
    Session(
        "Alone at night",
        (
            "Yuki walks on the beach at night",
            "It starts raining",
            'Yuki shouts "Kiko, is that you?"',
        ),
    ),
    Session(
        "Three in town",
        (
            "Kiko and Yuki talk in the town",
            "Tomo dances wildly in the town",
            "Tomo says I am the best dancer here",
        ),
    ),
    Session(
        "Japanese", ("ミラとトモが浜辺で話す", "ミラ「お腹すいてない？」", "ミラが夜の町で踊る")
    ),
    Session("Chinese", ("米拉和小雪在草地上聊天", "米拉说：“你冷不冷？”", "米拉跑到山上")),
    Session(
        "An artist's sheets",
        (
            "Nao picks up a lantern in the workshop",
            'Nao says "Bolt, we are going to the lighthouse tonight."',
            "Nao hands the lantern to Bolt",
        ),
        _COURIERS,
    ),
    Session(
        "A detective",
        (
            "Imai sits down across from Goro in the noodle shop",
            "Imai: Where were you last night?",
            'Imai leans closer and whispers "I found your hat at the docks."',
        ),
        _DETECTIVES,
    ),
    Session(
        "One card",
        (
            "Sable stirs a cauldron in the potion shop",
            '"Do you have anything for a broken heart?"',
            'I say "I only have three coins."',
        ),
        (_WITCH,),
    ),
)


def transcript(session: Session, model: LanguageModel | None) -> Iterator[str]:
    world = None if session.people else World.open(STARTER_FOLDER)
    director = Director(scene_context(world, session.people), model)
    yield f"== {session.title} =="
    with TemporaryDirectory() as folder:
        story = Story(Path(folder), starting_stats=initial_stats(stamina=session.stamina))
        for command in session.commands:
            decision = director.direct_turn(story, command, on_words=lambda _: None)
            stats = story.stats_after(decision.effect, StatRules())
            story = story.record(decision.instruction, stats=stats, direction=decision)
            yield f"> {command}\n  [{decision.instruction}]"
            yield from (f"  {line}" for line in decision.reply.text.splitlines())
            yield f"  Next: {' | '.join(decision.moves)}"


def main() -> None:
    source, *numbers = sys.argv[1:] or [DEFAULT_MODEL]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = None if source == "none" else CausalLanguageModel(source, device)
    for session in [SESSIONS[int(number) - 1] for number in numbers] or SESSIONS:
        for line in (*transcript(session, model), ""):
            print(line, flush=True)


if __name__ == "__main__":
    main()
