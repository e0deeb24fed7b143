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
        self._has_pressed_key = False
        self._pending_events: deque[str] = deque()  # each waits for the one before to end
        # What the turn that is being played has so far.
        self._frames: list[Pixels] = []
        self._key_presses: list[str] = []
        self._event = ""

    def advance(self, key: str = "", event: str = "") -> Pixels:
        """Returns the next frames. Until the first key is pressed, the shot's action goes on."""
        spec = self._world.spec
        self._pending_events.extend(filter(None, [event]))
        is_busy = self._is_new_shot or (self._event and len(self._frames) < spec.new_frame_count)
        if self._pending_events and not is_busy:
            self._end_turn()
            self._event = self._pending_events.popleft()
            self._instruction = instruction_after_event(self._world, self._instruction, self._event)
            self._source.begin_event(self._event, self._instruction)
        self._has_pressed_key |= bool(key)
        frames, key_presses = self._source.next_frames(key or WAIT * self._has_pressed_key)
        self._frames += list(frames)
        self._key_presses += key_presses
        turn_length = spec.frame_count if self._is_new_shot else TURN_SECONDS * spec.fps
        if len(self._frames) >= turn_length:
            self._end_turn()
        return frames

    def pop_saved_turns(self) -> list[Turn]:
        return self._recorder.pop_saved_turns()

    def close(self) -> None:
        """Saves the last turn, and waits until every turn is saved."""
        self._end_turn()
        self._recorder.close()

    def _end_turn(self) -> None:
        if not self._frames:
            return
        cells = {"transition": CONTINUE, "keys": write_keys(self._key_presses)}
        cells |= {"event": self._event} if self._event else {}
        # A new shot is a cut, and only a continuation has keys.
        self._recorder.add(
            self._instruction, np.stack(self._frames), {} if self._is_new_shot else cells
        )
        self._frames, self._key_presses, self._event, self._is_new_shot = [], [], "", False
