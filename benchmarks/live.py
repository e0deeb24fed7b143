"""How fast live play makes frames, and how long a key takes to show in a real browser.

From the repository's root, after 'scripts/run.py test': python -m benchmarks.live
"""

import time
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import torch
from playwright.sync_api import sync_playwright

from animegamer_core.play.continuation import make_draw_function
from animegamer_core.play.live import LiveScene, live_plan
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.player import play_script
from animegamer_core.play.settings import PlaySettings
from animegamer_core.play.steering import Steering
from animegamer_core.script.shot import Shot
from animegamer_core.story.story import Story
from animegamer_core.weights.control import bundled_control
from animegamer_core.weights.world import STARTER_FOLDER, World
from tests.host.page import Page, launch
from tests.host.panel import Panel
from tests.host.server import Host
from tests.hub import Hub
from tests.lines import WAVE

# Times a key from its press until the top of Mira's pink hair has moved that way on the page.
_MEASURE_LATENCY_JS = """(code) => new Promise((done) => {
  const screen = document.querySelector(".animegamer-screen");
  const top = () => {
    const { data, width } = screen.getContext("2d").getImageData(0, 0, screen.width, screen.height);
    const pink = (n) => data[4 * n] > 240 && data[4 * n + 1] < 140 && data[4 * n + 2] > 165;
    const rows = [...Array(data.length / 4).keys()].filter(pink).map((n) => Math.floor(n / width));
    return rows[8];
  };
  const [before, began, way] = [top(), performance.now(), code === "ArrowUp" ? -1 : 1];
  screen.dispatchEvent(new KeyboardEvent("keydown", { code }));
  const watch = setInterval(() => {
    if (way * (top() - before) < 3) return;
    clearInterval(watch);
    done((performance.now() - began) / 1000);
  }, 20);
})"""


def measure_frame_rate(scratch: Path) -> None:
    world, runtime = World.open(STARTER_FOLDER), LocalRuntime(torch.device("cpu"))
    (played,) = play_script(world, Story(scratch), (Shot(WAVE),), PlaySettings(), runtime)
    draw = make_draw_function(world, live_plan(world), runtime)
    scene = LiveScene(
        world, Story(scratch, played.turn.id), Steering(bundled_control(world)), draw, runtime
    )
    scene.advance("left")
    keys = [key for key in ["right", "left"] * 5 for _ in range(4)]
    began, frames = time.perf_counter(), 0
    for key in keys:
        frames += len(scene.advance(key))
        scene.save_if_due()
    rate = frames / (time.perf_counter() - began)
    print(
        f"{rate:.1f} frames a second with saving: {rate / world.spec.fps:.1f}x as fast as they play"
    )


def measure_latency(comfy: Page) -> None:
    comfy.open_template("AnimeGamer 6 - Storyboard desk")
    panel, random, seconds = Panel(comfy), Random(0), []
    panel.start_story("live")
    panel.type(WAVE)
    panel.shows("wave")
    panel.button("Live").click()
    comfy.page.wait_for_function("document.querySelector('.animegamer-screen').width > 0")
    for code in ["ArrowUp", "ArrowDown"] * 10:
        comfy.page.wait_for_timeout(random.uniform(1000, 1750))
        seconds.append(comfy.page.evaluate(_MEASURE_LATENCY_JS, code))
    print(f"A key shows after {median(seconds):.2f} s; the slowest of 20 took {max(seconds):.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as name, Hub() as hub, sync_playwright() as playwright:
        measure_frame_rate(Path(name, "story"))
        host = Host(Path(name, "host"), hub.url)
        host.start()
        try:
            measure_latency(Page(launch(playwright), host))
        finally:
            host.kill()
            hub.shutdown()
