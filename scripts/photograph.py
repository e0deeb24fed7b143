"""Plays in a real ComfyUI, and saves the docs' pictures.

From the repository's root, after 'scripts/run.py test': python -m scripts.photograph
It needs pdftoppm, from Poppler, and a Japanese font for the browser.
"""

import json
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import expect, sync_playwright

from animegamer_core.cli.main import main
from animegamer_core.media.pictures import enlarge
from animegamer_core.media.video import read_video
from animegamer_core.play.live.opening import LiveOpening
from animegamer_core.play.live.scene import LiveScene
from animegamer_core.play.live.sources import LiveSettings, open_frame_source
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.motion_generation import MotionGenerator, MotionRequest
from animegamer_core.skeleton.openpose import Camera, draw_poses, keypoints
from animegamer_core.story.story import Story
from animegamer_core.weights.motion import BUILT_IN_MOTION_MODEL, MotionModel
from animegamer_core.weights.sentence_encoder import SentenceEncoder
from animegamer_core.weights.world import STARTER_FOLDER, World
from tests.host import templates
from tests.host.page import Page, launch
from tests.host.panel import Panel
from tests.host.server import PACK, Host
from tests.hub import Hub
from tests.lines import WAVE

IMAGES = PACK / "docs/images"
POSES = (
    "a tired walk",
    "a proud walk",
    "a happy bow",
    "a childish dash",
    "wave both hands",
    "kick",
)
STORY = """Mira with a red scarf waves in the town; Dialogue: Good morning!
Mira talks with Tomo in the meadow; Dialogue: Race you to the sea?
Mira runs quickly on the beach; Notes: Tomo is nowhere in sight.
Mira flies wildly over the mountain at night; Dialogue: Look, the moon!
Mira dances quickly in the town; Dialogue: 踊ろう！
Mira sleeps gently in the meadow; Duration: 3"""
LORA_PICTURES = {
    "meeting": "Hazel and Pip wave in the town\nMira and Pip talk on the beach\n"
    "Pip sleeps while Hazel jumps in the meadow\nPip, Kiko and Hazel dance on the mountain",
    "places": "Mira runs in the harbour\nYuki dances at night\nHazel waves by day\nPip eats",
}
LANTERN_MOVES = """Mira takes the lantern from Tomo
Mira flies over the mountain
Mira sleeps on the mountain
Mira flies over the mountain
Mira gives Kiko the lantern on the mountain at night"""
GAME = (
    "Mira finds a brass key on the beach",
    'Mira talks with Tomo in the town, gives him the key and says "Keep it safe."',
)
# An event, a key, and how many frames the key is held for.
LIVE_MOVES = (
    *(("", "", 9), ("", "right", 7), ("", "jump", 1), ("", "left", 14), ("rain", "right", 8)),
    *(("", "up", 6), ("nightfall", "right", 7), ("", "left", 6), ("", "down", 6), ("", "", 4)),
)
CAST_SHOTS = """Size,Cast,Location,Time,Action
WS,Mira,Palm beach,Day,Mira runs along the water.
Full shot,Mira & Tomo,Palm beach,Day,She catches up with Tomo.
CU,Tomo,Palm beach,Day,Tomo points at the clouds.
WS,Mira (raincoat) & Tomo,Old town,Dusk,They hurry home.
MS,Mira (raincoat),Old town,Dusk,Mira looks back.
WS,Baker,Old town,Night,The baker shuts his shop."""
CAST_PICTURES = {"Mira": "mira", "Tomo": "tomo", "Palm beach": "beach", "Old town": "town"}

_SEEK_JS = """(video, time) => new Promise((done) => {
  video.pause();
  video.onseeked = () => requestAnimationFrame(() => done());
  video.currentTime = time;
})"""


def graph_picture(comfy: Page) -> None:
    comfy.open_template(templates.PLAY)
    assert comfy.run() == "ok"
    comfy.page.wait_for_timeout(3000)  # for the clips to load
    area = {"x": 440, "y": 84, "width": 1050, "height": 874}
    comfy.page.screenshot(path=IMAGES / "graph.png", clip=area)


def pose_picture() -> None:
    generator = MotionGenerator(MotionModel.open(BUILT_IN_MOTION_MODEL), SentenceEncoder())

    def strip(text: str, camera: Camera, frames: slice) -> Image.Image:
        points = keypoints(generator.generate(MotionRequest(text), 0), camera)[frames]
        return Image.fromarray(np.hstack(list(draw_poses(points, camera))))

    sheet = Image.new("RGB", (1080, 690))
    for number, text in enumerate(POSES):
        picture = strip(text, Camera(108, 230, angle=55), slice(10, 96, 19))
        ImageDraw.Draw(picture).text((10, 6), text, font_size=16)
        sheet.paste(picture, (540 * (number % 2), 230 * (number // 2)))
    sheet.quantize(64).save(IMAGES / "motion.png", optimize=True)


def template_picture(comfy: Page, host: Host) -> None:
    """Pictures a template beside the panel, with an empty file in place of its model."""
    (host.base / "models/checkpoints").mkdir(exist_ok=True)
    (host.base / "models/checkpoints/animagine-xl-4.0-opt.safetensors").touch()
    comfy.reset()
    comfy.reload()
    comfy.load_template(templates.LAYOUTS)
    assert comfy.run() == "ok"
    panel = Panel(comfy)
    comfy.open_template(templates.TAGS)
    panel.answer("Join my story")
    comfy.page.wait_for_timeout(3000)  # for the cards to load
    area = {"x": 0, "y": 38, "width": 1920, "height": 1042}
    comfy.page.screenshot(path=IMAGES / "template.png", clip=area)
    comfy.reset()


def board_picture(scratch: Path) -> None:
    story, pdf, cases = scratch / "The Last Lantern", scratch / "board.pdf", PACK / "tests/cases"
    script, sheets = cases / "shots.csv", cases / "sheets.json"
    main([*map(str, ("play", script, "--story", story, "--sheets", sheets, "--layouts"))])
    main(["export", str(story), "--to", str(pdf)])
    subprocess.run(
        ["pdftoppm", "-png", "-singlefile", "-r", "100", pdf, IMAGES / "storyboard"], check=True
    )


def panel_pictures(comfy: Page) -> None:
    comfy.open_template(templates.PLAY)
    panel, page = Panel(comfy), comfy.page
    panel.start_story("The red scarf")
    comfy.set("Script", "text", STORY)
    comfy.set("DecodeShot", "quality", "reference")
    panel.button("Render").click()
    panel.shows(*["Mira"] * 6)
    panel.cards.nth(3).click()
    panel.button("Retake").click()
    expect(panel.button("Take 2")).to_be_visible()
    panel.button("Export").click()
    panel.dialog.get_by_role("radio", name=".xml").check()
    panel.dialog.screenshot(path=IMAGES / "export.png")
    panel.answer("Close")

    revised_lines = STORY.replace("quickly on the beach", "in the meadow").splitlines()
    revised_lines[3:5] = revised_lines[4], "Tomo waves in the town"
    panel.drop("revised.txt", "\n".join(revised_lines).encode())
    expect(panel.dialog).to_contain_text("changed")
    panel.dialog.screenshot(path=IMAGES / "review.png")
    panel.answer("Cancel")

    panel.widen(height=690)
    panel.box.fill("Tomo ")
    page.wait_for_timeout(1000)
    page.screenshot(path=IMAGES / "panel.png", clip={"x": 0, "y": 38, "width": 1024, "height": 652})

    panel.box.fill("")
    frames = []
    for card in panel.cards.all():
        card.click()
        page.wait_for_timeout(700)  # for the bars to settle
        turn = []
        for frame in range(9):
            panel.root.locator("video").evaluate(_SEEK_JS, (frame + 0.5) / 8)
            turn.append(Image.open(BytesIO(panel.root.screenshot())).convert("RGB"))
        palette = turn[4].quantize(255, Image.Quantize.FASTOCTREE)
        frames += 2 * [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in turn]
    frames[0].save(
        IMAGES / "story.gif", save_all=True, append_images=frames[1:], duration=120, loop=0
    )


def scenario_picture(comfy: Page) -> None:
    comfy.reset()
    comfy.open_template(templates.GAME)
    panel = Panel(comfy)
    comfy.set("Script", "text", LANTERN_MOVES)
    panel.button("Render").click()
    panel.shows(*["Shot"] * 6)
    panel.cards.last.click()
    panel.drag_edge(430)
    comfy.page.wait_for_timeout(1000)  # for the bars to settle
    panel.root.screenshot(path=IMAGES / "scenario.png")


def shared_page_picture(comfy: Page, scratch: Path) -> None:
    """Goes on from `scenario_picture`, loses the game another way, and pictures the choice."""
    panel = Panel(comfy)
    panel.button("Go back to turn 5").click()
    panel.shows(*["Shot"] * 5)
    panel.type("Mira takes a nap")
    panel.shows(*["Shot"] * 6)
    browser = comfy.page.context.browser
    assert browser
    with browser.new_page(viewport={"width": 900, "height": 720}) as page:
        page.goto(panel.export(".html", scratch).as_uri())
        for label in ("Begin", *["Next"] * 4):
            page.get_by_role("button", name=label).click()
        page.wait_for_timeout(1500)  # for the clip to load
        page.screenshot(path=IMAGES / "shared-page.png", animations="disabled")


def lora_picture(name: str, lines: str, scratch: Path) -> None:
    """Pictures the middle frame of each line's clip, side by side."""
    script, story = scratch / f"{name}.txt", scratch / name
    script.write_text(lines)
    loras = "--character", "Hazel", "--character", "Pip", "--place", "harbour"
    command = sys.executable, "-m", "animegamer_core", "play", script, "--story", story, *loras
    turns = json.loads(subprocess.check_output([*map(str, command), "--json"]))["turns"]
    frames = [read_video(Path(turn["video"]), size=(64, 96))[4] for turn in turns]
    Image.fromarray(enlarge(np.concatenate(frames, axis=1), 2)).save(IMAGES / f"{name}.png")


def live_picture(scratch: Path) -> None:
    world, runtime = World.open(STARTER_FOLDER), LocalRuntime()
    opening = LiveOpening.from_sentence(world, Story(scratch / "live"), WAVE, runtime)
    scene = LiveScene(world, opening, open_frame_source(world, opening, LiveSettings(), 0, runtime))
    first, *others = (
        Image.fromarray(enlarge(scene.advance(key, "" if index else event)[0], 4))
        for event, key, frame_count in LIVE_MOVES
        for index in range(frame_count)
    )
    scene.close()
    first.save(IMAGES / "live.gif", save_all=True, append_images=others, duration=125, loop=0)


def reply_picture(comfy: Page) -> None:
    """Pictures a turn that was played with no language model."""
    comfy.reset()
    comfy.load_template(templates.PLAY)
    panel = Panel(comfy)
    panel.start_story("The brass key")
    comfy.set("DecodeShot", "quality", "reference")
    panel.root.get_by_role("switch", name="Director").check()
    panel.root.get_by_label("The director's model").select_option("No language model")
    for command in GAME:
        panel.type(command)
    panel.shows(*["Mira"] * len(GAME))
    panel.type("Who has the key?")
    panel.root.get_by_text("Facts", exact=True).click()
    edge = panel.widen(height=900)
    comfy.page.wait_for_timeout(2000)  # for the clip to load
    area = {"x": 0, "y": 38, "width": 1024, "height": 862}
    comfy.page.screenshot(path=IMAGES / "reply.png", clip=area)
    panel.drag_edge(edge)
    panel.root.get_by_role("switch", name="Director").uncheck()


def cast_picture(comfy: Page) -> None:
    comfy.reset()
    panel, inputs = Panel(comfy), PACK / "workflows/inputs"
    panel.drop("shots.csv", CAST_SHOTS.encode())
    panel.answer("Use as the script")
    comfy.hide_nodes()
    panel.button("Cast").click()
    for name, picture in CAST_PICTURES.items():
        row = panel.root.get_by_role("group", name=name, exact=True)
        panel.drop(f"{name}.png", (inputs / f"animegamer_{picture}.png").read_bytes(), row)
        expect(row.locator("img")).to_be_visible()
    panel.button("Sheet of Tomo").click()
    words = {"Description": "a boy with brown hair", "Tags": "1boy, brown hair", "Height": "1.45"}
    for field, text in words.items():
        panel.field(field).fill(text)
    panel.cards.nth(1).click()
    panel.widen(height=690)
    comfy.page.wait_for_timeout(3000)  # for the last edit to reach the loop
    panel.shows(*["Shot"] * 6)
    area = {"x": 0, "y": 38, "width": 1024, "height": 652}
    comfy.page.screenshot(path=IMAGES / "cast.png", clip=area)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    expect.set_options(timeout=300_000)  # six turns at reference quality
    with TemporaryDirectory() as scratch, Hub() as hub, sync_playwright() as playwright:
        host = Host(Path(scratch, "host"), hub.url)
        host.start()
        try:
            comfy = Page(launch(playwright), host)
            graph_picture(comfy)
            pose_picture()
            template_picture(comfy, host)
            panel_pictures(comfy)
            cast_picture(comfy)
            scenario_picture(comfy)
            shared_page_picture(comfy, Path(scratch))
            reply_picture(comfy)
            board_picture(Path(scratch))
            live_picture(Path(scratch))
            for name, lines in LORA_PICTURES.items():
                lora_picture(name, lines, Path(scratch))
        finally:
            host.kill()
            hub.shutdown()
