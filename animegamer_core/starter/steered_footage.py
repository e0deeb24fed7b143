"""Scenes played with random keys and events, for the starter's control model to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from ..script.keys import WAIT, Keys
from ..story.labels import ClipLabels
from .actions import ACTIONS, CLIP_FRAME_COUNT
from .clips import StarterScene
from .costumes import CAST
from .footage import scene_for
from .scenery import DUSK, PLACES
from .steering import (
    CONTEXT_FRAME_COUNT,
    NEW_FRAME_COUNT,
    TIME_BY_EVENT,
    WEATHER_BY_EVENT,
    FrameState,
)
from .stories import HELD_OUT, OUTFITS, StoryBuilder


@dataclass(frozen=True)
class SteeredSegment:
    frame_states: list[FrameState]  # the context frames, and then the new frames
    key_presses: Keys
    event: str


def training_labels(random: Random, outfits: Sequence[str] = ("", "", "", *OUTFITS)) -> ClipLabels:
    """Returns a random shot that is not one of those held out for evaluation."""
    while True:
        combination = tuple(random.choice(list(options)) for options in (CAST, ACTIONS, PLACES))
        if combination not in HELD_OUT:
            name, action, place = combination
            return StoryBuilder(random).add_turn(name, action, place, random.choices(outfits, k=2))


def training_scene(random: Random) -> StarterScene:
    return scene_for(training_labels(random), random)


def steered_segments(scene: StarterScene, random: Random) -> Iterator[SteeredSegment]:
    context_frame_states = [
        FrameState(scene, frame_index)
        for frame_index in range(CLIP_FRAME_COUNT - CONTEXT_FRAME_COUNT, CLIP_FRAME_COUNT)
    ]
    event = ""
    for _ in range(2 if len(scene.cast) > 1 else 5):
        last_state = context_frame_states[-1]
        key_presses = _random_keys(last_state, random) if random.random() < 0.7 else ()
        event = (
            event
            if last_state.scene.time_of_day == DUSK
            else random_event(last_state.scene, random)
        )
        frame_states = [*context_frame_states, *last_state.next_frame_states(key_presses, event)]
        yield SteeredSegment(frame_states, key_presses, event)
        # In play, a segment is cut short when another key is pressed.
        played_frame_count = random.choices(range(1, NEW_FRAME_COUNT + 1), [1, 1, 3, 1, 1, 10])[0]
        context_frame_states = frame_states[played_frame_count:][:CONTEXT_FRAME_COUNT]


def random_key(last_state: FrameState, random: Random) -> str:
    """Returns a key, most likely one that would move the figure."""
    lift = last_state.placements()[0].lift
    weights = {WAIT: 2, "left": 3, "right": 3, "up": 0.5 if lift > 12 else 3}
    weights |= {"down": 5 if lift > 2 else 0.5, "jump": 0.5 if lift > 2 else 3}
    return random.choices(list(weights), list(weights.values()))[0]


def _random_keys(last_state: FrameState, random: Random) -> Keys:
    first_key, second_key = random_key(last_state, random), random_key(last_state, random)
    change_frame = random.choices(
        [NEW_FRAME_COUNT, CONTEXT_FRAME_COUNT, random.randrange(1, NEW_FRAME_COUNT)], [16, 2, 2]
    )[0]
    if first_key == "jump" and random.random() < 0.5:
        second_key, change_frame = WAIT, 1
    return (first_key,) * change_frame + (second_key,) * (NEW_FRAME_COUNT - change_frame)


def random_event(scene: StarterScene, random: Random) -> str:
    weights = {"": 11.0} | dict.fromkeys(WEATHER_BY_EVENT, 1.0)
    weights["clear"] = 4 if scene.weather else 0.2
    weights |= {
        event: 0.3 if time_of_day == scene.time_of_day else 2.2
        for event, time_of_day in TIME_BY_EVENT.items()
    }
    return random.choices(list(weights), list(weights.values()))[0]
