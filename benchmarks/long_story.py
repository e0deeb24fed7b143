"""Measures what a story's length costs when saving a turn, opening the panel and exporting.

From the repository's root, after 'scripts/run.py test': python -m benchmarks.long_story
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from animegamer_core.media.video import write_video
from animegamer_core.script.script_writer import ScriptWriter
from animegamer_core.script.shot import Shot
from animegamer_core.story.stats import StatChanges, StatEffect
from animegamer_core.story.story import Story
from animegamer_core.storyboard.animatic import AnimaticSettings
from animegamer_core.storyboard.export import FORMATS, ExportOptions, export
from tests.flat_colours import play
from tests.host.page import Page, launch
from tests.host.panel import Panel
from tests.host.server import Host
from tests.host.templates import PLAY
from tests.hub import Hub
from tests.lines import lines

SCRIPT = [Shot(text, dialogue=f"Line {n}") for n, text in enumerate(lines(1000))]
PANEL_CLIP_SHAPE = 128, 192
EXPORT_FPS = 3
EXPORT_CASES = [(100, (1280, 720)), (100, (480, 270)), (1000, (480, 270))]  # Turns and clip size.

# This times from choosing the story to the frame in which its last card is shown.
_TIME_OPENING_JS = """async (name) => {
  const widget = app.graph.findNodesByType("AnimeGamerStory")[0].widgets[0];
  const started = performance.now();
  widget.value = name;
  while (!document.querySelector("#animegamer-turn-999 img"))
    await new Promise(requestAnimationFrame);
  return (performance.now() - started) / 1000;
}"""


def time_saving(story: Story) -> None:
    video = story.store.path(story.turns(last=1)[0].takes[0].file)
    seconds = []
    for number in range(21):
        started = time.perf_counter()
        branch = story.record(f"first {number}", video=video)
        middle = time.perf_counter()
        branch.record("second", video=video)
        seconds.append((time.perf_counter() - middle, middle - started))
    growing, branching = (1000 * median(each) for each in zip(*seconds, strict=True))
    print(
        f"Saving at {len(story.turns())} turns: {growing:.1f} ms; a new branch {branching:.1f} ms"
    )


def time_opening(host: Host, name: str) -> None:
    with sync_playwright() as playwright:
        comfy = Page(launch(playwright), host)
        comfy.open_template(PLAY)
        comfy.set("Script", "text", ScriptWriter(None).write(SCRIPT))
        panel, seconds = Panel(comfy), []
        for _ in range(5):
            comfy.set("Story", "name", "another")
            panel.button("Stories").filter(has_text="another").wait_for()
            seconds.append(comfy.page.evaluate(_TIME_OPENING_JS, name))
    print(f"Opening 1,000 turns: median {median(seconds):.2f} s, slowest {max(seconds):.2f} s")


def record_detailed_story(folder: Path, turns: int, size: tuple[int, int]) -> None:
    """Every frame is detailed and unique, because a PDF stores a repeated picture only once."""
    story, random = Story(folder), np.random.default_rng(0)
    video = folder.with_suffix(".mp4")
    for line in SCRIPT[:turns]:
        noise = Image.fromarray(random.integers(0, 256, (36, 64, 3), np.uint8))
        picture = np.asarray(noise.resize(size))
        write_video(video, (np.roll(picture, 16 * n, 1) for n in range(EXPORT_FPS)), EXPORT_FPS)
        story = story.record(
            line.instruction, video=video, effect=StatEffect(StatChanges(), ("Mira",))
        )


def measure_export(story: Story, path: Path) -> str:
    """Call this in a new process, whose peak memory no other export has raised."""
    before = resource.getrusage(resource.RUSAGE_SELF)
    settings = AnimaticSettings(EXPORT_FPS, captions="all", stat_bars=True)
    export(story, path, ExportOptions(settings))
    after = resource.getrusage(resource.RUSAGE_SELF)
    return (
        f"{(after.ru_maxrss - before.ru_maxrss) / 1024:.0f} MB more memory, "
        f"{after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.1f} s of CPU, "
        f"a file of {path.stat().st_size / 2**20:.1f} MB"
    )


def measure_exports(folder: Path, turns: int, size: tuple[int, int]) -> None:
    context = multiprocessing.get_context("fork")
    # Recording here would leave freed memory behind, which an export could then use unseen.
    with ProcessPoolExecutor(1, context) as process:
        process.submit(record_detailed_story, folder, turns, size).result()
    for kind in FORMATS:
        story, path = Story.open(folder, "latest"), folder.with_suffix(f".{kind}")
        with ProcessPoolExecutor(1, context) as process:
            figures = process.submit(measure_export, story, path).result()
        print(f"{kind} of {turns} turns at {size[0]} x {size[1]}: {figures}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, Hub() as hub:
        for turns, size in EXPORT_CASES:
            measure_exports(Path(scratch, f"{turns}-{size[0]}"), turns, size)
        host = Host(Path(scratch, "host"), hub.url)
        stories = [
            play(host.story_folder(str(n)), SCRIPT[:n], size=PANEL_CLIP_SHAPE)[0]
            for n in (10, 1000)
        ]
        host.start()
        try:
            time_opening(host, "1000")
        finally:
            host.kill()
            hub.shutdown()
        for story in stories:
            time_saving(story)
