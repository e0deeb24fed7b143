"""Turns --director into a director."""

from argparse import Namespace
from collections.abc import Sequence

from ..director.director import Director
from ..director.memory import scene_context
from ..script.people import Person
from ..weights.world import World
from .deferred import deferred_language_model


def open_director(
    options: Namespace, world: World | None, people: Sequence[Person] = ()
) -> Director:
    uses_model = options.director not in (None, "none")
    model = deferred_language_model(options) if uses_model else None
    return Director(scene_context(world, people), model)
