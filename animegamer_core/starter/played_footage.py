"""Scenes played as a person would, with keys that change at any frame, for the live model."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from ..script.keys import WAIT, Keys
from ..story.labels import ClipLabels
from .actions import CLIP_FRAME_COUNT
from .footage import scene_for
from .steered_footage import SteeredSegment, random_event, random_key, training_labels
from .steering import CONTEXT_FRAME_COUNT, NEW_FRAME_COUNT, FrameState
from .stories import NO_SCARF, OUTFITS

_SEGMENT_COUNT, _PAIR_SEGMENT_COUNT = 6, 2
_FIRST_KEY_CHANCE = 0.45  # in each segment, until a key has been pressed
_KEY_CHANGE_CHANCE = 0.25  # in each frame
_LASTING_EVENT_CHANCE = 0.6


def played_segments(random: Random) -> Iterator[tuple[ClipLabels, SteeredSegment]]:
    """Plays on from a random clip. Each segment's labels give the time of day at its start."""
    labels = training_labels(random, ["", "", "", "", NO_SCARF, *OUTFITS])
    scene = scene_for(labels, random)
    states = [FrameState(scene, index) for index in range(CLIP_FRAME_COUNT)]
    held_key = event = ""
    for _ in range(_SEGMENT_COUNT if len(scene.cast) == 1 else _PAIR_SEGMENT_COUNT):
        context = states[-CONTEXT_FRAME_COUNT:]
        scene, key_presses = context[-1].scene, Keys()
        if held_key or random.random() < _FIRST_KEY_CHANCE:
            key_presses, held_key = _key_presses(context[-1], held_key, random)
        event = random_event(scene, random) or event * (random.random() < _LASTING_EVENT_CHANCE)
        states = [*context, *context[-1].next_frame_states(key_presses, event)]
        instruction = replace(labels.instruction, background=f"{scene.time_of_day} {scene.place}")
        yield replace(labels, instruction=instruction), SteeredSegment(states, key_presses, event)


def _key_presses(state: FrameState, held_key: str, random: Random) -> tuple[Keys, str]:
    """Returns a segment's keys, and the one held at its end. A jump is mostly a single tap."""
    key_presses = []
    for _ in range(NEW_FRAME_COUNT):
        key = held_key
        if not held_key or random.random() < _KEY_CHANGE_CHANCE:
            key = random_key(state, random)
            is_tap = key == "jump" and random.random() < 0.8
            held_key = (held_key if held_key in ("left", "right") else WAIT) if is_tap else key
        key_presses.append(key)
        state = next(state.next_frame_states((key,)))
    return tuple(key_presses), held_key
