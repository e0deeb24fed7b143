"""How long a turn of the starter takes, by itself and in a ComfyUI loop of 100.

From the repository's root, after 'scripts/run.py test': python -m benchmarks.starter
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import torch

from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.player import play_script
from animegamer_core.play.settings import PlaySettings
from animegamer_core.script.shot import Shot
from animegamer_core.story.story import Story
from animegamer_core.weights.world import STARTER_FOLDER, World
from tests.host.graphs import loop
from tests.host.server import Host, Result
from tests.hub import Hub
from tests.lines import WAVE, lines

LONE_TURN_COUNT, LOOP_TURN_COUNT = 20, 100
LOOP_QUALITY = "auto"


@dataclass(frozen=True)
class Duration:
    seconds: float
    cpu_seconds: float  # of the whole process, which other programs disturb far less


def lone_turns(folder: Path, quality: str) -> Iterator[Duration]:
    """Plays turns with no ComfyUI. The first is played at once and not timed, as it loads."""
    world, runtime = World.open(STARTER_FOLDER), LocalRuntime(torch.device("cpu"))
    script = tuple(map(Shot, lines(LONE_TURN_COUNT + 1)))
    turns = play_script(world, Story(folder), script, PlaySettings(quality=quality), runtime)
    next(turns)

    def time_next_turn() -> Duration:
        start, cpu_start = time.perf_counter(), time.process_time()
        next(turns)
        return Duration(time.perf_counter() - start, time.process_time() - cpu_start)

    return (time_next_turn() for _ in range(LONE_TURN_COUNT))


def time_qualities(scratch: Path) -> None:
    for quality in ("draft", "balanced", "reference"):
        seconds = [turn.seconds for turn in lone_turns(scratch / quality, quality)]
        print(f"{quality}: median {median(seconds):.2f} s a turn, slowest {max(seconds):.2f} s")


class LoopWatcher:
    """Pauses ComfyUI now and then for a turn by itself, so that both meet the same load."""

    def __init__(self, process: psutil.Process, turns: Iterator[Duration]) -> None:
        self._process, self._turns = process, turns
        self.lone_turns: list[Duration] = []
        self.turn_starts: list[Duration] = []  # by ComfyUI's clocks, which stop while it is paused
        self.peak_bytes, self._paused_seconds = 0, 0.0

    def now(self) -> Duration:
        cpu_times = self._process.cpu_times()
        seconds = time.perf_counter() - self._paused_seconds
        return Duration(seconds, cpu_times.user + cpu_times.system)

    def __call__(self, result: Result) -> None:
        self.peak_bytes = max(self.peak_bytes, self._process.memory_info().rss)
        last_nodes = (event["node"] for event in result.events["executing"][-1:])
        if f"close.turn{len(self.turn_starts)}.predict" not in last_nodes:
            return
        self.turn_starts.append(self.now())
        if len(self.turn_starts) % (LOOP_TURN_COUNT // LONE_TURN_COUNT) == 1:
            self._process.suspend()
            start = time.perf_counter()
            self.lone_turns.append(next(self._turns))
            self._paused_seconds += time.perf_counter() - start
            self._process.resume()


def time_loop(host: Host, scratch: Path) -> None:
    process = psutil.Process(host.process.pid)
    idle_bytes = process.memory_info().rss
    host.run(loop("first", [WAVE], quality=LOOP_QUALITY))
    loaded_bytes = process.memory_info().rss
    watcher = LoopWatcher(process, lone_turns(scratch / "lone", LOOP_QUALITY))
    start = watcher.now()
    result = host.run(loop("long", lines(LOOP_TURN_COUNT), quality=LOOP_QUALITY), watcher)
    marks = [start, *watcher.turn_starts[1:], watcher.now()]
    assert result.story["played"] == len(watcher.turn_starts) == LOOP_TURN_COUNT

    print(f"Quality {LOOP_QUALITY}, on {torch.get_num_threads()} thread(s):")
    for clock, title in (("seconds", "Elapsed"), ("cpu_seconds", "CPU")):
        times = [getattr(mark, clock) for mark in marks]
        lone = median(getattr(turn, clock) for turn in watcher.lone_turns)
        looped = (times[-1] - times[0]) / LOOP_TURN_COUNT
        first, last = (times[20] - times[0]) / 20, (times[-1] - times[-21]) / 20
        print(
            f"{title}: {lone:.2f} s by itself, {looped:.2f} s in the loop, ratio "
            f"{looped / lone:.2f}. The first 20 take {first:.2f} s each, the last 20 {last:.2f} s."
        )
    print(
        f"Memory: the first turn adds {(loaded_bytes - idle_bytes) / 1e6:.0f} MB, and "
        f"{LOOP_TURN_COUNT} more add {(watcher.peak_bytes - loaded_bytes) / 1e6:.0f} MB."
    )


if __name__ == "__main__":
    with TemporaryDirectory() as name, Hub() as hub:
        time_qualities(Path(name))
        host = Host(Path(name, "host"), hub.url)
        host.start()
        try:
            time_loop(host, Path(name))
        finally:
            host.kill()
            hub.shutdown()
