"""Instructions that the starter knows."""

from itertools import cycle, islice, product

WAVE = "Character: Mira with red scarf; Motion: wave; Background: day town."
RUN = "Character: Mira; Motion: quickly run; Background: day beach."
SLEEP = "Character: Mira; Motion: gently sleep; Background: night meadow."


def lines(count):
    choices = product(
        ("day town", "night beach", "day meadow"),
        ("walk", "eat", "dance", "jump"),
        ("Tomo", "Kiko"),
    )
    return [
        f"Character: {name}; Motion: {action}; Background: {place}."
        for place, action, name in islice(cycle(choices), count)
    ]
