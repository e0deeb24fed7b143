"""Two characters that the starter never saw: their footage, and stories to grade their LoRAs."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice, product
from pathlib import Path
from random import Random

from ..files import write_bytes
from ..media.pictures import enlarge
from ..media.video import write_video
from ..story.labels import Labels
from .actions import ACTIONS, LEVELS
from .clips import draw_clip
from .colours import SKINS, rgb
from .costumes import CAST, Costume
from .footage import FPS, scene_for
from .scenery import PLACES
from .stories import Teller

# In colours that the codec's palette lacks.
GUESTS = {
    "Hazel": Costume(
        "pointed hat",
        (rgb("2fa88a"), rgb("1c7460"), rgb("f2c230")),
        rgb("a8203f"),
        (rgb("c43a55"), rgb("7d1730")),
        skirt=True,
    ),
    "Pip": Costume(
        "buns",
        (rgb("3a6ea5"), rgb("25476f"), rgb("6fb0dc")),
        rgb("ffb22e"),
        (rgb("e3a92b"), rgb("a06c1c")),
        SKINS[1],
    ),
}

_SCALE = 4
_CLIPS = {
    "walk": 6,
    "run": 7,
    "jump": 5,
    "fly": 8,
    "wave": 3,
    "sleep": 2,
    "eat": 2,
    "dance": 3,
    "talk": 4,
}
_SOLO = [name for name, action in ACTIONS.items() if action.cast == 1]
# Each action is missing from the footage in one place.
UNSEEN = tuple(zip(ACTIONS, cycle(PLACES), strict=False))


def footage_turns(name: str, seed: int = 0) -> list[Labels]:
    """Forty, shot as the guide advises: each action at several speeds, in the places it may be."""
    random, partners, turns = Random(f"{name} {seed}"), cycle(CAST), []
    for action, count in _CLIPS.items():
        places = cycle(place for place in PLACES if (action, place) not in UNSEEN)
        for level in islice(cycle(random.sample(LEVELS, len(LEVELS))), count):
            partner = "" if action in _SOLO else next(partners)
            turns.append(Teller(random).tell(name, action, next(places), ["", ""], partner, level))
    return random.sample(turns, len(turns))


def write_footage(path: Path, name: str, seed: int = 0) -> list[Labels]:
    """The clips joined into one video, and a line for each in a .txt beside it."""
    random, turns = Random(seed), footage_turns(name, seed)
    clips = (draw_clip(scene_for(labels, random, CAST | GUESTS)) for labels in turns)
    write_video(path, (enlarge(frame, _SCALE) for clip in clips for frame in clip), FPS)
    lines = "".join(f"{labels.instruction}\n" for labels in turns)
    write_bytes(path.with_suffix(".txt"), lines.encode())
    return turns


def guest_stories(names: Sequence[str], seed: int, partner: str = "") -> Iterator[list[Labels]]:
    """The guests take turns. Each has the same lines as they would have alone."""
    for stories in zip(*(_solo_stories(name, seed, partner) for name in names), strict=True):
        yield [labels for turns in zip(*stories, strict=True) for labels in turns]


def _solo_stories(name: str, seed: int, partner: str) -> Iterator[list[Labels]]:
    """Every unseen pair, at any level. With a `partner`, a talk in every place."""
    random = Random(f"{name} {seed}")
    pairs = [pair for pair in UNSEEN if pair[0] in _SOLO]
    if partner:
        pairs = [pair for pair in product(ACTIONS, PLACES) if pair[0] not in _SOLO]
    while True:
        teller, order = Teller(random), random.sample(pairs, len(pairs))
        yield [teller.tell(name, *pair, ["", ""], partner) for pair in order]
