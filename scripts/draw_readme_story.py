"""Plays the starter's example, and saves it with its stats as the README's animation."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageFont

from animegamer_core.media.pictures import Pixels, enlarge
from animegamer_core.media.video import read_video
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.player import Settings, play_script
from animegamer_core.story.script import Line
from animegamer_core.story.story import Story
from animegamer_core.story.turn import Turn
from animegamer_core.weights.world import STARTER_FOLDER, World

COLOURS = {"stamina": "#f5a623", "social": "#4aa8ff", "entertainment": "#e86bb8"}
FONT = ImageFont.load_default(15)
SCALE = 6


def captioned(frame: Pixels, turn: Turn) -> Image.Image:
    picture = Image.fromarray(enlarge(frame, SCALE))
    page = Image.new("RGB", (picture.width, picture.height + 84), "#1d1a2b")
    page.paste(picture)
    draw, top = ImageDraw.Draw(page), picture.height
    draw.text((14, top + 10), f"{turn.number}. {turn.instruction}", "white", FONT)
    for column, (name, colour) in enumerate(COLOURS.items()):
        left, value = 14 + 188 * column, turn.stats.of_lead[name]
        draw.text((left, top + 38), f"{name} {value}", colour, FONT)
        draw.rectangle((left, top + 62, left + 170, top + 70), "#3a3652")
        if value:
            draw.rectangle((left, top + 62, left + 1.7 * value, top + 70), colour)
    return page.quantize(128, dither=Image.Dither.NONE)


world, pages = World.open(STARTER_FOLDER), []
with TemporaryDirectory() as scratch:
    script = tuple(map(Line, world.spec.examples))
    for played in play_script(world, Story(Path(scratch)), script, Settings(), LocalRuntime()):
        frames = read_video(played.video, size=world.spec.frame_size)
        pages += 2 * [captioned(frame, played.turn) for frame in frames]
target = Path(__file__).parents[1] / "docs/images/story.gif"
pages[0].save(
    target, save_all=True, append_images=pages[1:], duration=1000 // world.spec.fps, loop=0
)
