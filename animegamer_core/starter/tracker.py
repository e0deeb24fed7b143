"""Says where a figure is, and what the light and the weather are, from one frame's pixels alone."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..media.pictures import Pixels
from . import scenery, sprites
from .actions import ACTIONS, Placement
from .clips import placed_sprite
from .costumes import CAST, Costume
from .judge import FIGURE_MATCH, alike

_PLACE_MATCH = 0.75  # of all pixels, of which a figure and the rain cover some
_WEATHER_MATCH = 0.6
_HIGHEST = 22
_POSES = tuple(dict.fromkeys(pose for action in ACTIONS.values() for pose in action.poses))


@dataclass(frozen=True)
class Setting:
    place: str  # empty if the frame is none of them
    time: str
    clouds: int
    weather: str


@dataclass(frozen=True)
class Spot:
    at: Placement
    match: float  # the share of the figure's pixels that are right

    @property
    def seen(self) -> bool:
        return self.match >= FIGURE_MATCH


def setting_of(frame: Pixels) -> Setting:
    seen = frame.astype(np.int16)
    skies = sorted({sky.clouds for sky in scenery.SKIES})
    share, place, time, clouds = max(
        (alike(seen, _backdrop(*each)).mean(), *each)
        for each in product(scenery.PLACES, (*scenery.TIMES, scenery.DUSK), skies)
    )
    falling, weather = max(
        (_weather_match(seen, (place, time, clouds), kind, age), kind)
        for kind, age in product(("rain", "snow"), range(8))
    )
    return Setting(
        place * bool(share >= _PLACE_MATCH), time, clouds, weather * (falling >= _WEATHER_MATCH)
    )


def locate(frame: Pixels, costume: Costume, scarf: str) -> Spot:
    """The best fit of any pose, anywhere that a figure can be."""
    import cv2

    _, _, top = placed_sprite(costume, scarf, Placement(_POSES[0], 0, _HIGHEST, 1))
    margin = sprites.WIDTH // 2
    padded = np.pad(frame, ((margin, 0), (margin, margin), (0, 0)))
    band = padded[margin + top : margin + top + _HIGHEST + sprites.HEIGHT]
    spots = []
    for pose, facing in product(_POSES, (1, -1)):
        sprite = np.ascontiguousarray(sprites.sprite(costume, scarf, pose)[:, ::facing])
        solid = sprite[..., 3] > 0
        errors = cv2.matchTemplate(
            band, sprite[..., :3], cv2.TM_SQDIFF, mask=solid.astype(np.uint8)
        )
        y, x = map(int, np.unravel_index(errors.argmin(), errors.shape))
        under = band[y : y + sprites.HEIGHT, x : x + sprites.WIDTH][solid].astype(np.int16)
        match = float(alike(under, sprite[solid][:, :3].astype(np.int16)).mean())
        spots.append(Spot(Placement(pose, x, _HIGHEST - y, facing), match))
    return max(spots, key=lambda spot: spot.match)


def who_is_in(frame: Pixels, scarf: str) -> str:
    """Empty if no one's figure is nearly whole."""
    spots = {name: locate(frame, costume, scarf) for name, costume in CAST.items()}
    name = max(spots, key=lambda each: spots[each].match)
    return name if spots[name].seen else ""


def key_shown(start: Spot, path: list[Spot]) -> str:
    """The one key that a path looks like, if any. The figure must be whole all the way."""
    if not all(spot.seen for spot in path):
        return ""
    across, upward = path[-1].at.middle - start.at.middle, path[-1].at.lift - start.at.lift
    peak = max(spot.at.lift for spot in path) - start.at.lift
    shown = {
        "left": across <= -8,
        "right": across >= 8,
        "up": upward >= 10,
        "down": upward <= -10,
        "jump": peak >= 10 and upward < 10,
    }
    keys = [key for key, is_shown in shown.items() if is_shown]
    return keys[0] if len(keys) == 1 else ""


@cache
def _backdrop(place: str, time: str, clouds: int) -> NDArray[np.int16]:
    return np.array(scenery.backdrop(place, time, clouds), np.int16)


def _weather_match(
    seen: NDArray[np.int16], backdrop: tuple[str, str, int], weather: str, age: int
) -> float:
    """Of the drops that would stand out against that backdrop."""
    plain = _backdrop(*backdrop)
    scenery.draw_weather(image := Image.fromarray(plain.astype(np.uint8)), weather, age)
    drawn = np.array(image, np.int16)
    return float(alike(seen, drawn)[~alike(plain, drawn)].mean())
