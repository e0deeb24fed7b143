"""Turns a frame rate, as people write it, into the fraction that it stands for."""

from fractions import Fraction

from ..errors import AnimeGamerError

MAX_FPS = 120

_NTSC_RATES = [Fraction(whole_rate * 1000, 1001) for whole_rate in (24, 30, 48, 60, 120)]
_NTSC_TOLERANCE = 0.005  # 23.98 is another way to write 23.976


def exact_rate(fps: float) -> Fraction:
    """23.976 means 24000/1001, and likewise 29.97, 47.952, 59.94 and 119.88."""
    ntsc_rates = (rate for rate in _NTSC_RATES if abs(rate - fps) < _NTSC_TOLERANCE)
    return next(ntsc_rates, Fraction(fps).limit_denominator(1001))


def check_rate(fps: float) -> None:
    if not 1 <= fps <= MAX_FPS:
        raise AnimeGamerError(f"The frame rate is {fps:g}. Use 1 to {MAX_FPS} frames a second.")
