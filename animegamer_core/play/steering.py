"""The key presses, event and guide video that steer a continued clip."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from typing import TYPE_CHECKING

from ..errors import AnimeGamerError, on_line, quoted
from ..media.pictures import Pixels
from ..script.keys import MAX_FRAMES, WAIT, Keys, parse_keys
from ..script.shot import Script
from ..weights.control import ControlModel, bundled_control
from ..weights.world import World

if TYPE_CHECKING:  # A story brings in the video libraries, which `check` would wait for.
    from ..story.story import Story


@dataclass(frozen=True)
class Steering:
    control_model: ControlModel | None = None
    key_presses: Keys = ()  # the keyboard key that is held in each frame
    event: str = ""
    guide: Pixels | None = None  # at the world's size and rate
    strength: float = 1.0  # scales the control model's effect

    def with_cells(self, cells: dict[str, str]) -> "Steering":
        """Returns a copy in which a shot's own "keys" and "event" cells take priority."""
        key_presses = parse_keys(cells.get("keys", "")) or self.key_presses
        return replace(self, key_presses=key_presses, event=cells.get("event", self.event))

    def after(self, story: "Story") -> "Steering":
        """Carries over the story's last event since a cut, so that rain doesn't thin out."""
        if self.event or not self.control_model:
            return self
        return replace(self, event=event_since_cut(story))

    def checked(self, world: World) -> "Steering":
        if not (control_model := self.control_model):
            if self.key_presses or self.event or self.guide is not None:
                raise AnimeGamerError(
                    "Keys, events and guide videos need a control model, which steers a clip, and "
                    f"the world {quoted(world.spec.name)} has none. Leave them out, or make one "
                    "with the terminal command 'animegamer train control' (see docs/training.md in "
                    "the pack's folder)."
                )
            return self
        control_model.metadata.check_keys(self.key_presses)
        if self.guide is not None and not control_model.metadata.guided:
            raise AnimeGamerError(
                "This control model was trained with no guide videos, so it can't follow one. "
                "Remove the guide video, or choose another control model."
            )
        if self.guide is not None and len(self.guide) > MAX_FRAMES:
            raise AnimeGamerError(
                f"The guide video is too long. Trim it to {MAX_FRAMES} frames or fewer."
            )
        return replace(self, event=control_model.metadata.normalize_event(self.event))

    def split_into_runs(self, frames_per_run: int) -> Iterator[tuple["Steering", int]]:
        """Yields the steering for each run of the denoiser, and how many of its frames to keep.

        A model obeys a key best from a run's first frame, so each new key starts another run.
        """
        guide = self.guide
        landing_keys = (WAIT,) * (frames_per_run - 1) if self.key_presses[-1:] == ("jump",) else ()
        total_frame_count = max(
            len(self.key_presses + landing_keys), 0 if guide is None else len(guide), frames_per_run
        )
        key_presses = self.key_presses and (
            *self.key_presses,
            *[WAIT] * (total_frame_count + frames_per_run),
        )
        start = 0
        while start < total_frame_count:
            run_keys = key_presses[start : start + frames_per_run]
            run_guide = (
                guide[start:][:frames_per_run] if guide is not None and start < len(guide) else None
            )
            keep_count = (
                _frames_until_key_change(run_keys)
                if run_keys and run_guide is None
                else frames_per_run
            )
            if keep_count < frames_per_run:
                padding_key = run_keys[keep_count - 1].replace("jump", WAIT)
                run_keys = (*run_keys[:keep_count], *[padding_key] * (frames_per_run - keep_count))
            run_steering = replace(self, key_presses=run_keys, guide=run_guide)
            yield run_steering, min(keep_count, total_frame_count - start)
            start += keep_count


def event_since_cut(story: "Story") -> str:
    turn_cells = (turn.shot.continuation_cells for turn in story.store.lineage(story.head))
    return next((cells["event"] for cells in takewhile(bool, turn_cells) if "event" in cells), "")


def _frames_until_key_change(key_presses: Keys) -> int:
    """A jump and the key that follows it count as one key, since that key steers the jump."""
    hold_lengths = [len(list(hold)) for _, hold in groupby(key_presses)]
    return sum(hold_lengths[:2]) if key_presses[0] == "jump" else hold_lengths[0]


def check_steering(world: World, script: Script, control_model: ControlModel | None = None) -> None:
    """Finds a mistake in any shot's keys or event before the first shot is drawn."""
    for shot in script:
        # A locked shot is already drawn, perhaps by a live model that has other keys and events.
        if shot.continuation_cells and not shot.lock:
            with on_line(shot.line):
                Steering(control_model or bundled_control(world)).with_cells(
                    shot.continuation_cells
                ).checked(world)
