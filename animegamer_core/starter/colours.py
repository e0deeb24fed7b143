"""The starter's palette."""

from itertools import product

Colour = tuple[int, int, int]


def rgb(code: str) -> Colour:
    red, green, blue = bytes.fromhex(code)
    return red, green, blue


def blend(colour: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue


INK = rgb("2b1d3a")
WHITE = rgb("ffffff")
BLUSH = rgb("ff9aa2")
MOUTH = rgb("b8324b")
GOLD = rgb("ffd95a")
MIST = rgb("c9d6f2")
SKINS = (rgb("ffe0c2"), rgb("eeb98c"), rgb("b97a56"))

# Each with its shade.
SCARVES = {
    "red": (rgb("f0282d"), rgb("b3141f")),
    "blue": (rgb("1e6bff"), rgb("1243c4")),
    "green": (rgb("19c83c"), rgb("0d8f2b")),
    "yellow": (rgb("ffe600"), rgb("e0b000")),
}

# Guests dress from an even grid of colours, which gives the codec one near anything.
_LEVELS = (24, 80, 136, 192, 248)
GRID: tuple[Colour, ...] = tuple(product(_LEVELS, _LEVELS, _LEVELS))


def along_grid(colour: Colour, steps: int) -> Colour:
    """A lighter or darker colour of the grid."""
    red, green, blue = (
        _LEVELS[min(max(_LEVELS.index(level) + steps, 0), len(_LEVELS) - 1)] for level in colour
    )
    return red, green, blue
