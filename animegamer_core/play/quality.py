"""Which quality a world draws at, and which a take records."""

from typing import get_args

from ..errors import AnimeGamerError, listed, quoted
from ..sampling.qualities import CUSTOM_QUALITY, SamplerOverrides
from ..weights.spec import Quality
from ..weights.world import World

_NAMED_QUALITIES: tuple[Quality, ...] = get_args(Quality)
QUALITIES = ("auto", *_NAMED_QUALITIES)


def resolve_quality(world: World, quality: str) -> Quality:
    for name in _NAMED_QUALITIES:
        if name == (world.spec.default_quality if quality == "auto" else quality):
            return name
    raise AnimeGamerError(
        f"There is no quality {quoted(quality)}. Choose one of: {listed(QUALITIES)}."
    )


def recorded_quality(world: World, quality: str, overrides: SamplerOverrides) -> str:
    """Returns the name of the quality that a take records."""
    return CUSTOM_QUALITY if overrides.timesteps else resolve_quality(world, quality)
