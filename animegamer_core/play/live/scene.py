"""A scene that goes on for as long as someone plays it, cut into turns along the way."""

from collections import deque

import numpy as np

from ...media.pictures import Pixels
from ...script.keys import WAIT, write_keys
from ...script.shot import CONTINUE
from ...story.turn import Turn
from ...weights.world import World
from .opening import LiveOpening, instruction_after_event
from .recorder import TurnRecorder
from .sources import FrameSource

TURN_SECONDS = 4


class LiveScene:
    def __init__(self, world: World, opening: LiveOpening, source: FrameSource) -> None:
        self._world, self._source = world, source
        self._recorder = TurnRecorder(world, opening)
        self._instruction = opening.instruction  # with the time of day as it now is
        self._is_new_shot = opening.context_frames is None
        self._has_pressed_key = False  # Until then, the shot's action goes on.
        self._pending_events: deque[str] = deque()  # each waits for the one before to end
        self._latest_event = opening.event
        # What the turn that is being played has so far.
        self._frames: list[Pixels] = []
        self._key_presses: list[str] = []
        self._event = ""

    def advance(self, key: str = "", event: str = "") -> Pixels:
        """Returns the next frames. A new shot takes no keys, since it is saved as a cut."""
        if event and event != self._latest_event:
            self._pending_events.append(event)
            self._latest_event = event
        if self._pending_events and not (self._is_new_shot or self._is_turn_too_short):
            self._end_turn()
            self._event = self._pending_events.popleft()
            self._instruction = instruction_after_event(self._world, self._instruction, self._event)
            self._source.begin_event(self._event, self._instruction)
        if key and not (self._has_pressed_key or self._is_new_shot):
            if not self._is_turn_too_short:
                self._end_turn()
            self._has_pressed_key = True
        return self._draw((key or WAIT) if self._has_pressed_key else "")

    def finish_turn(self) -> None:
        """Draws on until the last turn is as long as an ordinary clip."""
        while self._is_turn_too_short:
            self._draw(WAIT if self._has_pressed_key else "")

    def pop_saved_turns(self) -> list[Turn]:
        return self._recorder.pop_saved_turns()

    def close(self) -> None:
        """Saves the last turn, and waits until every turn is saved."""
        self._end_turn()
        self._recorder.close()

    @property
    def _is_turn_too_short(self) -> bool:
        spec = self._world.spec
        min_length = spec.frame_count if self._is_new_shot else spec.new_frame_count
        return 0 < len(self._frames) < min_length

    def _draw(self, key: str) -> Pixels:
        spec = self._world.spec
        frames, key_presses = self._source.next_frames(key)
        self._frames += list(frames)
        self._key_presses += key_presses
        max_length = spec.frame_count if self._is_new_shot else TURN_SECONDS * spec.fps
        if len(self._frames) >= max_length:
            self._end_turn()
        return frames

    def _end_turn(self) -> None:
        if not self._frames:
            return
        cells = {"transition": CONTINUE}
        # Saved as waiting, frames with no key would stand still when they are drawn again.
        cells |= {"keys": write_keys(self._key_presses)} if self._has_pressed_key else {}
        cells |= {"event": self._event} if self._event else {}
        self._recorder.add(
            self._instruction, np.stack(self._frames), {} if self._is_new_shot else cells
        )
        self._frames, self._key_presses, self._event, self._is_new_shot = [], [], "", False
