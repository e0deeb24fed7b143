"""Puts sprites in scenery."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..media.pictures import Pixels
from . import scenery, sprites
from .actions import FRAMES, Path, Placement, placements
from .costumes import Costume

_GROUND = 60


@dataclass(frozen=True)
class Scene:
    cast: tuple[tuple[Costume, str], ...]  # each with a scarf's colour, or ""
    action: str
    level: int
    place: str
    time: str
    path: Path
    sky: scenery.Sky
    weather: str = ""


def placed_sprite(costume: Costume, scarf: str, placement: Placement) -> tuple[Pixels, int, int]:
    """A sprite as it faces, with the x and y of its corner in the frame."""
    pixels = sprites.sprite(costume, scarf, placement.pose)[:, :: placement.facing]
    return pixels, placement.middle - sprites.WIDTH // 2, _GROUND - sprites.HEIGHT - placement.lift


def draw_clip(scene: Scene) -> Pixels:
    staged = (placements(scene.action, scene.level, scene.path, n) for n in range(FRAMES))
    return np.stack([draw_frame(scene, n, where, n) for n, where in enumerate(staged)])


def draw_frame(scene: Scene, frame: int, where: list[Placement], weather_age: int) -> Pixels:
    image = scenery.backdrop(scene.place, scene.time, scene.sky.clouds).copy()
    if scene.sky.passing:
        scenery.draw_passing(image, scene.time, scene.sky.passing, frame)
    for (costume, scarf), placement in zip(scene.cast, where, strict=True):
        pixels, x, y = placed_sprite(costume, scarf, placement)
        figure = Image.fromarray(pixels)
        image.paste(figure, (x, y), figure)
    if scene.weather:
        scenery.draw_weather(image, scene.weather, weather_age)
    return np.array(image)
