"""Plays scripts through the real reuse rules and store, with flat colours in place of a model."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from animegamer_core.media.video import write_video
from animegamer_core.story.reuse import Method, Run
from animegamer_core.story.stats import Changes, Effect
from animegamer_core.story.story import Story

FPS, FRAMES = 8, 8


def colour(seed, frame):
    """Red tells the take, and green the frame."""
    return 20 + seed % 200, 20 + 30 * frame, 128


def play(folder, script, retake="", final="", quality="draft", watches=(), size=(32, 48)):
    """Gives the story, and the numbers of the turns that were drawn."""
    method = Method("flat colours", quality, watches=watches)
    run, story = Run(tuple(script), 0, method).begin(Story(folder), retake, final)
    drawn = []
    for index, line in enumerate(script):
        story = run.advance(story, index)
        if cue := story.cue:
            drawn.append(index + 1)
            frames = [
                np.full((*size, 3), colour(cue.take_seed, n), np.uint8) for n in range(FRAMES)
            ]
            with TemporaryDirectory() as scratch:
                write_video(video := Path(scratch, "a.mp4"), frames, FPS, {"comment": cue.quality})
                effect = Effect(Changes(stamina=1 if "rest" in line.instruction else -1), ("Mira",))
                story = story.record(line.instruction, video=video, effect=effect).uncued()
    story.store.leave_at(story.head)
    return story, drawn
