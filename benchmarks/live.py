"""Live play's speed in a real host and browser, and how well it draws from text alone.

From the repository's root, after 'scripts/run.py test': python -m benchmarks.live
"""

import time
from pathlib import Path
from random import Random
from statistics import fmean, median
from tempfile import TemporaryDirectory

import torch
from playwright.sync_api import sync_playwright

from animegamer_core.evaluation.live_text import text_trial
from animegamer_core.play.live.opening import LiveOpening
from animegamer_core.play.live.scene import LiveScene
from animegamer_core.play.live.sources import LiveSettings, open_frame_source
from animegamer_core.play.local import LocalRuntime
from animegamer_core.script.keys import KEYS
from animegamer_core.story.story import Story
from animegamer_core.weights.world import STARTER_FOLDER, World
from tests.host.page import Page, launch
from tests.host.panel import Panel
from tests.host.server import Host
from tests.host.templates import PLAY
from tests.hub import Hub
from tests.lines import WAVE

MINUTE_COUNT, KEY_PRESS_COUNT, TEXT_TRIAL_COUNT = 5, 40, 100

# Gives the seconds from a key's press to the page's frame in which Mira's pink hair has moved.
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
  const watch = () => {
    const seconds = (performance.now() - began) / 1000;
    if (way * (top() - before) < 3 && seconds < 5) return requestAnimationFrame(watch);
    setTimeout(() => screen.dispatchEvent(new KeyboardEvent("keyup", { code })), 700);
    done(seconds);
  };
  watch();
})"""

# A key press makes the host draw at once. So with a stream of them, it draws as fast as it can.
_MEASURE_FRAME_RATE_JS = """(count) => new Promise((done) => {
  const screen = document.querySelector(".animegamer-screen");
  const { api } = window.comfyAPI.api;
  const began = performance.now();
  let frameCount = 0;
  const press = () => {
    for (const type of ["keyup", "keydown"])
      screen.dispatchEvent(new KeyboardEvent(type, { code: "ArrowLeft" }));
  };
  const timer = setInterval(press, 25);
  const onUpdate = ({ detail: { frames = [] } }) => {
    if ((frameCount += frames.length) < count) return;
    clearInterval(timer);
    api.removeEventListener("animegamer.live", onUpdate);
    done((1000 * frameCount) / (performance.now() - began));
  };
  api.addEventListener("animegamer.live", onUpdate);
})"""


def measure_core(world: World, scratch: Path) -> None:
    runtime, random, fps = LocalRuntime(torch.device("cpu")), Random(0), world.spec.fps
    trials = (
        text_trial(world, LiveSettings(), random, runtime, scratch) for _ in range(TEXT_TRIAL_COUNT)
    )
    print(f"From text alone, {fmean(trials):.0%} of {TEXT_TRIAL_COUNT} scenes are right")
    torch.set_num_threads(1)  # as in ComfyUI on two cores
    opening = LiveOpening.from_sentence(world, Story(scratch), WAVE, runtime)
    scene = LiveScene(world, opening, open_frame_source(world, opening, LiveSettings(), 0, runtime))
    for minute in range(1, MINUTE_COUNT + 1):
        began = time.perf_counter()
        for key in random.choices(KEYS, k=60):
            for _ in range(fps):
                scene.advance(key)
        print(f"Minute {minute}, with saving: {60 / (time.perf_counter() - began):.1f}x real time")
    scene.close()


def measure_in_browser(comfy: Page, fps: int) -> None:
    comfy.open_template(PLAY)
    panel, random, seconds = Panel(comfy), Random(0), []
    panel.start_story("live")
    panel.type(WAVE)
    panel.shows("wave")
    panel.button("Live").click()
    comfy.page.wait_for_function("document.querySelector('.animegamer-screen').width > 0")
    for code in ["ArrowUp", "ArrowDown"] * (KEY_PRESS_COUNT // 2):
        comfy.page.wait_for_timeout(random.uniform(1000, 1750))
        seconds.append(comfy.page.evaluate(_MEASURE_LATENCY_JS, code))
    print(
        f"A key shows after {median(seconds):.3f} s; "
        f"the slowest of {KEY_PRESS_COUNT} took {max(seconds):.3f} s"
    )
    rate = comfy.page.evaluate(_MEASURE_FRAME_RATE_JS, 60 * fps)
    print(f"With a key press every 25 ms, frames reach the page at {rate / fps:.1f}x real time")


if __name__ == "__main__":
    starter = World.open(STARTER_FOLDER)
    with TemporaryDirectory() as name, Hub() as hub, sync_playwright() as playwright:
        measure_core(starter, Path(name, "story"))
        host = Host(Path(name, "host"), hub.url)
        host.start()
        try:
            measure_in_browser(Page(launch(playwright), host), starter.spec.fps)
        finally:
            host.kill()
            hub.shutdown()
