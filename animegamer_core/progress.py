"""How long work says where it is. The callback may raise, to stop it."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, and of how much
