"""Progress bars for a terminal."""

from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


class ProgressBars:
    """A `Progress` callback that starts a new bar whenever the activity changes."""

    def __init__(self, enabled: bool = True) -> None:
        self._enabled, self._activity = enabled, ""
        self._bar: tqdm[Any] | None = None

    def __call__(self, activity: str, done: int, total: int) -> None:
        if self._bar is None or activity != self._activity:
            self.__exit__()
            self._activity = activity
            self._bar = tqdm(
                desc=activity, total=total, initial=done, mininterval=1, disable=not self._enabled
            )
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> "ProgressBars":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def encoding_bar(items: Iterable[T], count: int) -> Iterable[T]:
    """Shows how much of a dataset has been encoded, as `items` are read."""
    return tqdm(items, "Encoding", count, leave=False, disable=None)
