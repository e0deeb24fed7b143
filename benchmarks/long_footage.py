"""Whether `animegamer dataset` takes more memory for an episode than for a minute of it.

From the repository's root: python -m benchmarks.long_footage
"""

import subprocess
import sys
import time
from itertools import chain, islice, repeat
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

from animegamer_core.media.pictures import enlarge
from animegamer_core.media.video import write_video
from animegamer_core.starter.clips import draw_clip
from animegamer_core.starter.footage import FPS, scene_for
from animegamer_core.starter.stories import training_story


def write_episode(path: Path, minutes: int) -> None:
    random = Random(0)
    turns = chain.from_iterable(training_story(random, ["Mira"]) for _ in repeat(None))
    frames = (enlarge(frame, 4) for turn in turns for frame in draw_clip(scene_for(turn, random)))
    write_video(path, islice(frames, minutes * 60 * FPS), FPS)


def peak_megabytes(*arguments: object) -> float:
    command, peak = [sys.executable, "-m", "animegamer_core", *map(str, arguments)], 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{command} failed.")
    return peak / 1e6


if __name__ == "__main__":
    for minutes in (1, 24):
        with TemporaryDirectory() as scratch:
            write_episode(footage := Path(scratch, "episode.mp4"), minutes)
            started = time.perf_counter()
            peak = peak_megabytes("dataset", footage, "--out", Path(scratch, "dataset"))
            print(
                f"{minutes} minutes: {peak:.0f} MB at most, {time.perf_counter() - started:.0f} s"
            )
