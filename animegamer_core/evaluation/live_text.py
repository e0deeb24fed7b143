"""Scores the scenes that the starter's live model draws from text alone."""

from pathlib import Path
from random import Random

from ..play.live.opening import LiveOpening
from ..play.live.sources import LiveSettings, open_frame_source
from ..play.runtime import Runtime
from ..starter.actions import ACTIONS
from ..starter.stories import HELD_OUT, OUTFITS, StoryBuilder
from ..starter.tracker import detect_character, detect_setting
from ..story.story import Story
from ..weights.world import World


def text_trial(
    world: World, settings: LiveSettings, random: Random, runtime: Runtime, work_folder: Path
) -> bool:
    """Tells whether a held-out shot ends with the right character, place and time of day."""
    name, action, place = random.choice([s for s in HELD_OUT if ACTIONS[s[1]].cast_size == 1])
    outfit = random.choice(["", "", *OUTFITS])
    instruction = StoryBuilder(random).add_turn(name, action, place, [outfit]).instruction
    opening = LiveOpening.from_sentence(world, Story(work_folder), str(instruction), runtime)
    source = open_frame_source(world, opening, settings, random.getrandbits(32), runtime)
    *_, (frames, _) = (source.next_frames("") for _ in range(world.spec.frame_count))
    setting = detect_setting(frames[-1])
    return (
        f"{setting.time_of_day} {setting.place}" == instruction.background
        and detect_character(frames[-1], OUTFITS.get(outfit, "")) == name
    )
