"""Progress on a terminal."""

from typing import Any

from tqdm import tqdm


class Bars:
    """One bar for each thing that is done in turn."""

    def __init__(self, shown: bool = True) -> None:
        self._shown, self._doing = shown, ""
        self._bar: tqdm[Any] | None = None

    def __call__(self, doing: str, done: int, total: int) -> None:
        if self._bar is None or doing != self._doing:
            self.__exit__()
            self._doing = doing
            self._bar = tqdm(
                desc=doing, total=total, initial=done, mininterval=1, disable=not self._shown
            )
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> "Bars":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
