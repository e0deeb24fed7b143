"""Finds a starter character, the place, the time and the weather in one frame's pixels."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..media.pictures import Pixels
from . import scenery, sprites
from .actions import ACTIONS, SpritePlacement
from .clips import placed_sprite
from .costumes import CAST, Costume
from .judge import MIN_FIGURE_MATCH, pixels_match

_MIN_PLACE_MATCH = 0.75  # the share of all pixels, some of which a figure or rain may cover
_MIN_WEATHER_MATCH = 0.6
_MAX_LIFT = 22
_POSES = tuple(dict.fromkeys(pose for action in ACTIONS.values() for pose in action.poses))
_STANCES = tuple(product(_POSES, (1, -1)))  # a pose, and the side that it faces


@dataclass(frozen=True)
class DetectedSetting:
    place: str  # empty if the frame matches no place
    time_of_day: str
    cloud_layout: int
    weather: str


@dataclass(frozen=True)
class FigureDetection:
    placement: SpritePlacement
    match_share: float  # the share of the figure's pixels that are right

    @property
    def is_recognised(self) -> bool:
        return self.match_share >= MIN_FIGURE_MATCH


@dataclass(frozen=True)
class _FigureTemplates:
    """One character in every stance, made ready to be compared with pictures of one size."""

    figures: Pixels  # RGBA
    conjugate_spectra: NDArray[np.complex128]
    squared_colours: NDArray[np.float64]  # summed over each figure


def detect_setting(frame: Pixels) -> DetectedSetting:
    pixels = frame.astype(np.int16)
    cloud_layouts = sorted({sky.cloud_layout for sky in scenery.SKIES})
    place_match, place, time_of_day, cloud_layout = max(
        (pixels_match(pixels, _backdrop_pixels(*backdrop_args)).mean(), *backdrop_args)
        for backdrop_args in product(scenery.PLACES, (*scenery.TIMES, scenery.DUSK), cloud_layouts)
    )
    weather_match, weather = max(
        (
            _weather_match(pixels, (place, time_of_day, cloud_layout), candidate, weather_age),
            candidate,
        )
        for candidate, weather_age in product(("rain", "snow"), range(8))
    )
    return DetectedSetting(
        place * bool(place_match >= _MIN_PLACE_MATCH),
        time_of_day,
        cloud_layout,
        weather * (weather_match >= _MIN_WEATHER_MATCH),
    )


def locate_figure(frame: Pixels, costume: Costume, scarf: str) -> FigureDetection:
    """Finds the pose and position at which a character best matches the frame."""
    _, _, top = placed_sprite(costume, scarf, SpritePlacement(_POSES[0], 0, _MAX_LIFT, 1))
    margin = sprites.WIDTH // 2
    padded_frame = np.pad(frame, ((margin, 0), (margin, margin), (0, 0)))
    strip = padded_frame[margin + top : margin + top + _MAX_LIFT + sprites.HEIGHT]
    templates = _figure_templates(costume, scarf, strip.shape[:2])
    detections = []
    for (pose, facing), sprite, squared_errors in zip(
        _STANCES, templates.figures, _squared_errors(strip, templates), strict=True
    ):
        mask = sprite[..., 3] > 0
        y, x = map(int, np.unravel_index(squared_errors.argmin(), squared_errors.shape))
        covered_pixels = strip[y : y + sprites.HEIGHT, x : x + sprites.WIDTH][mask].astype(np.int16)
        match_share = float(
            pixels_match(covered_pixels, sprite[mask][:, :3].astype(np.int16)).mean()
        )
        detections.append(
            FigureDetection(SpritePlacement(pose, x, _MAX_LIFT - y, facing), match_share)
        )
    return max(detections, key=lambda detection: detection.match_share)


def detect_character(frame: Pixels, scarf: str) -> str:
    """Returns the name of the character in the frame, or '' if none matches well."""
    detections = {name: locate_figure(frame, costume, scarf) for name, costume in CAST.items()}
    name = max(detections, key=lambda candidate: detections[candidate].match_share)
    return name if detections[name].is_recognised else ""


def detect_key(origin: FigureDetection, track: list[FigureDetection]) -> str:
    """Returns the one key press that explains a track, or '' if none does or the figure is lost."""
    if not track or not all(detection.is_recognised for detection in track):
        return ""
    x_change = track[-1].placement.centre_x - origin.placement.centre_x
    lift_change = track[-1].placement.lift - origin.placement.lift
    peak_rise = max(detection.placement.lift for detection in track) - origin.placement.lift
    fits_by_key = {
        "left": x_change <= -8,
        "right": x_change >= 8,
        "up": lift_change >= 10,
        "down": lift_change <= -10,
        "jump": peak_rise >= 10 and lift_change < 10,
    }
    fitting_keys = [key for key, fits in fits_by_key.items() if fits]
    return fitting_keys[0] if len(fitting_keys) == 1 else ""


@lru_cache(maxsize=12)  # each takes several megabytes
def _figure_templates(costume: Costume, scarf: str, size: tuple[int, int]) -> _FigureTemplates:
    figures = np.stack([sprites.sprite(costume, scarf, pose)[:, ::side] for pose, side in _STANCES])
    masks = figures[..., 3:] > 0
    colours = figures[..., :3] * masks.astype(float)
    # (pixel - colour)² is expanded, so that its sum over a figure is one correlation.
    kernels = np.concatenate([-2 * colours, masks], axis=-1)
    spectra = np.fft.rfft2(kernels, size, (-3, -2))
    return _FigureTemplates(figures, spectra.conj(), np.square(colours).sum((1, 2, 3)))


def _squared_errors(picture: Pixels, templates: _FigureTemplates) -> NDArray[np.float64]:
    """Compares the opaque pixels of each figure with the picture, at every position."""
    pixels, size = picture.astype(float), picture.shape[:2]
    spectrum = np.fft.rfft2(np.dstack([pixels, np.square(pixels).sum(-1)]), size, (-3, -2))
    products = np.einsum("yxc,fyxc->fyx", spectrum, templates.conjugate_spectra)
    errors = np.fft.irfft2(products, size).round() + templates.squared_colours[:, None, None]
    _, height, width, _ = templates.figures.shape
    return np.asarray(errors[:, : 1 - height, : 1 - width])


@cache
def _backdrop_pixels(place: str, time_of_day: str, cloud_layout: int) -> NDArray[np.int16]:
    return np.array(scenery.backdrop(place, time_of_day, cloud_layout), np.int16)


def _weather_match(
    pixels: NDArray[np.int16], backdrop_args: tuple[str, str, int], weather: str, weather_age: int
) -> float:
    """Returns the share of visible raindrops or snowflakes that the frame has."""
    without_weather = _backdrop_pixels(*backdrop_args)
    scenery.draw_weather(
        image := Image.fromarray(without_weather.astype(np.uint8)), weather, weather_age
    )
    with_weather = np.array(image, np.int16)
    return float(
        pixels_match(pixels, with_weather)[~pixels_match(without_weather, with_weather)].mean()
    )
