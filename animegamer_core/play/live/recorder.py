"""Saves live play as turns, on a thread of its own so that the picture never waits for a file."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from ...media.pictures import Pixels
from ...story.turn import Turn
from ...weights.world import World
from ..decode import write_clip
from .opening import LiveOpening


class TurnRecorder:
    def __init__(self, world: World, opening: LiveOpening) -> None:
        self._world, self._opening, self._story = world, opening, opening.story
        self._writer = ThreadPoolExecutor(1)
        self._saves: deque[Future[Turn]] = deque()

    def add(self, instruction: str, frames: Pixels, cells: dict[str, str]) -> None:
        self._saves.append(self._writer.submit(self._save, instruction, frames, cells))

    def pop_saved_turns(self) -> list[Turn]:
        """Returns the turns saved since the last call, and raises if saving one failed."""
        turns = []
        while self._saves and self._saves[0].done():
            turns.append(self._saves.popleft().result())
        return turns

    def close(self) -> None:
        """Waits until every turn is saved."""
        self._writer.shutdown()

    def _save(self, instruction: str, frames: Pixels, cells: dict[str, str]) -> Turn:
        with TemporaryDirectory() as temporary_folder:
            write_clip(self._world, frames, video := Path(temporary_folder, "live.mp4"))
            self._story = self._story.record(
                instruction,
                video=video,
                representation=self._opening.representation,
                motion=self._opening.motion_level,
                cells=cells,
            )
        (turn,) = self._story.turns(last=1)
        return turn
