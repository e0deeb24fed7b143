"""Draws the places, and what passes over them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from random import Random

from PIL import Image, ImageDraw

from .colours import GOLD, INK, MIST, WHITE, Colour, blend, rgb

WIDTH, HEIGHT = 96, 64
TIMES = ("day", "night")
DUSK = "dusk"  # only the codec sees it, so that later models can draw nightfall

_SKIES = {
    "day": ("6ec3ff", "94d6ff", "c4ebff"),
    "night": ("141845", "1f2763", "313d85"),
    DUSK: ("6b5aa8", "d9799b", "ffb880"),
}
_CLOUD_COLOURS = {"day": WHITE, "night": rgb("4a569e"), DUSK: rgb("ffc4de")}
_TINTS = {"day": (WHITE, 0.0), "night": (rgb("1b2466"), 0.58), DUSK: (rgb("8a3f66"), 0.35)}
_CLOUDS = (((8, 6), (48, 11)), ((24, 11), (56, 3)), ((0, 11), (32, 3)))


@dataclass(frozen=True)
class Sky:
    """Left to chance."""

    clouds: int
    passing: int  # birds by day, a shooting star by night: 1 to the right, -1 to the left, 0 none


SKIES = tuple(Sky(clouds, passing) for clouds in range(len(_CLOUDS)) for passing in (-1, 0, 1))


class _Painter:
    """Paints in daylight colours, tinted for the time of day."""

    def __init__(self, image: Image.Image, time: str) -> None:
        self.draw, self.time = ImageDraw.Draw(image), time

    def tinted(self, code: str) -> Colour:
        return blend(rgb(code), *_TINTS[self.time])

    def box(self, code: str, *corners: int) -> None:
        self.draw.rectangle(corners, self.tinted(code))

    def oval(self, code: str, *corners: int) -> None:
        self.draw.ellipse(corners, self.tinted(code))

    def shape(self, code: str, *points: int) -> None:
        self.draw.polygon(points, self.tinted(code))

    def window(self, x: int, y: int) -> None:
        self.draw.rectangle((x, y, x + 2, y + 3), MIST if self.time == "day" else GOLD)

    def specks(self, code: str, length: int, count: int, top: int, bottom: int) -> None:
        random = Random(f"{code}{top}")
        for index in range(count):
            x, y = index * WIDTH // count + random.randrange(4), random.randint(top, bottom)
            self.box(code, x, y, x + length - 1, y)


def _meadow(paint: _Painter) -> None:
    paint.oval("a5dc9a", -20, 33, 50, 70)
    paint.oval("a5dc9a", 55, 36, 120, 70)
    paint.oval("7cc96b", 15, 40, 100, 75)
    paint.box("7cc96b", 0, 48, 95, 63)
    paint.box("5bb356", 0, 53, 95, 63)
    paint.box("8a5a3c", 9, 36, 12, 54)
    for corners in ((0, 26, 13, 39), (8, 26, 22, 40), (3, 19, 18, 33)):
        paint.oval("35894b", *corners)
    paint.oval("5bb356", 5, 21, 13, 27)
    paint.box("f3e6cf", 72, 46, 95, 46)
    for x in range(73, 96, 6):
        paint.box("f3e6cf", x, 44, x + 1, 51)
    paint.specks("35894b", 2, 9, 55, 62)
    paint.specks("ffffff", 1, 8, 54, 62)
    paint.specks("ffb3a0", 2, 6, 55, 62)


def _town(paint: _Painter) -> None:
    for x, top in ((14, 24), (40, 28), (64, 22)):
        paint.box("aebfe0", x, top, x + 13, 52)
    houses = ((-2, 32, "f3e6cf"), (24, 37, "ffb3a0"), (49, 33, "f3e6cf"), (75, 36, "e6c98f"))
    for x, top, wall in houses:
        paint.box(wall, x + 2, top, x + 20, 52)
        paint.shape("c9604f", x, top, x + 5, top - 6, x + 17, top - 6, x + 22, top)
        paint.window(x + 5, top + 4)
        paint.window(x + 15, top + 4)
        paint.box("8a5a3c", x + 9, 46, x + 13, 52)
    paint.box("8590b5", 0, 53, 95, 54)
    paint.box("b8b2b0", 0, 55, 95, 63)
    paint.specks("8590b5", 4, 9, 57, 62)


def _beach(paint: _Painter) -> None:
    paint.oval("7cc96b", 4, 32, 28, 44)
    paint.box("2f8fd6", 0, 37, 95, 44)
    paint.box("4fc2e0", 0, 45, 95, 51)
    paint.specks("4fc2e0", 5, 7, 38, 43)
    paint.specks("ffffff", 4, 6, 45, 48)
    paint.box("ffffff", 0, 51, 95, 51)
    paint.box("f7e0a3", 0, 52, 95, 63)
    paint.specks("e6c98f", 3, 11, 54, 62)
    paint.shape("8a5a3c", 84, 29, 86, 29, 89, 42, 90, 56, 87, 56, 86, 42)
    for dx, dy in ((-13, 5), (-10, -4), (10, 6), (9, -4), (-5, 9)):
        paint.shape("35894b", 85, 29, 85 + dx // 2, 25 + dy // 2, 85 + dx, 28 + dy)


def _mountain(paint: _Painter) -> None:
    for x, top in ((66, 25), (24, 18)):
        drop = 54 - top
        paint.shape("aebfe0", x, top, x - drop - 6, 54, x + drop + 6, 54)
        paint.shape("8590b5", x, top, x + 6, 54, x + drop + 6, 54)
        cap = (x, top, x - 9, top + 8, x - 4, top + 7, x, top + 10, x + 4, top + 7, x + 9, top + 8)
        paint.shape("ffffff", *cap)
    paint.box("eef5ff", 0, 52, 95, 63)
    paint.specks("aebfe0", 4, 9, 55, 62)
    for x, top in ((88, 30), (5, 37)):
        paint.box("8a5a3c", x - 1, top, x + 1, 55)
        for y in range(top - 2, 46, 5):
            reach = 4 + (y - top) // 4
            paint.shape("35894b", x, y, x - reach, y + 8, x + reach, y + 8)


PLACES: dict[str, Callable[[_Painter], None]] = {
    "meadow": _meadow,
    "town": _town,
    "beach": _beach,
    "mountain": _mountain,
}


@lru_cache
def backdrop(place: str, time: str, clouds: int) -> Image.Image:
    """Shared between callers: copy it before drawing on it."""
    high, middle, low = map(rgb, _SKIES[time])
    image = Image.new("RGB", (WIDTH, HEIGHT), high)
    draw = ImageDraw.Draw(image)
    for top, colour in ((16, middle), (30, low)):
        draw.rectangle((0, top, WIDTH, HEIGHT), colour)
        draw.point([(x, top - 1 - x % 2) for x in range(WIDTH)], colour)
    if time == "night":
        random = Random("stars")
        draw.point([(x, random.randrange(1, 24)) for x in range(2, WIDTH, 6)], MIST)
    if time != DUSK:
        draw.ellipse((80, 3, 90, 13), GOLD)
    if time == "night":
        draw.ellipse((77, 1, 86, 10), high)
    for x, y in _CLOUDS[clouds]:
        draw.rounded_rectangle((x, y + 3, x + 19, y + 7), 2, _CLOUD_COLOURS[time])
        draw.ellipse((x + 4, y, x + 13, y + 6), _CLOUD_COLOURS[time])
    PLACES[place](_Painter(image, time))
    return image


def draw_passing(image: Image.Image, time: str, direction: int, frame: int) -> None:
    draw = ImageDraw.Draw(image)
    x = WIDTH // 2 + direction * (8 * frame - 36)
    if time == "night":
        draw.line((x - 3 * direction, 3, x, 4), MIST)
        draw.polygon((x + direction, 2, x + 2 + direction, 4, x + direction, 6, x - 1, 4), GOLD)
    else:
        tip = 2 if frame % 2 else 5
        draw.line((x - 3, tip, x - 2, 3, x, 5, x + 2, 3, x + 3, tip), INK)


def draw_weather(image: Image.Image, weather: str, frame: int) -> None:
    draw = ImageDraw.Draw(image)
    for column in range(WIDTH // 8):
        for drop in range(2):
            fall = frame * (2 if weather == "rain" else 1)
            x, y = 8 * column + 3, 8 * ((column * 3 + drop * 4 + fall) % 8) + 2
            if weather == "rain":
                draw.line((x + 1, y, x, y + 4), MIST)
            else:
                draw.rectangle((x, y, x + 1, y + 1), WHITE)
