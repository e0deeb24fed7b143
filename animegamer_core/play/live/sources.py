"""Chooses what draws a live scene: the world's live model, or its decoder with a control model."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

from ...errors import AnimeGamerError, quoted
from ...media.pictures import Pixels
from ...script.keys import Keys
from ...weights.control import ControlModel, bundled_control
from ...weights.live import LiveModel, bundled_live_model
from ...weights.steered_metadata import SteeredMetadata
from ...weights.world import World
from .. import decode
from ..runtime import Runtime
from .decoder_frames import DecoderFrames, DrawWithPlan
from .opening import LiveOpening
from .streamed_frames import StreamedFrames


class FrameSource(Protocol):
    @property
    def metadata(self) -> SteeredMetadata: ...

    def begin_event(self, event: str, instruction: str) -> None:
        """Starts an event, which holds until the next. `instruction` is the scene after it."""

    def next_frames(self, key: str) -> tuple[Pixels, Keys]:
        """Returns a few frames, and the key in each. With no key, the shot's action goes on."""


@dataclass(frozen=True)
class LiveSettings:
    live_model: LiveModel | None = None  # in place of the world's own
    control: ControlModel | None = None  # in place of the world's own
    strength: float = 1.0  # of keys and events
    draw: DrawWithPlan | None = None  # a host's own way of running the decoder
    has_patched_decoder: bool = False


def open_frame_source(
    world: World, opening: LiveOpening, settings: LiveSettings, seed: int, runtime: Runtime
) -> FrameSource:
    """Uses the live model, unless the scene has something that only the decoder can honour."""
    live_model = settings.live_model or bundled_live_model(world)
    own_control = bundled_control(world)
    control = settings.control or own_control
    is_own_control = control and own_control and control.fingerprint == own_control.fingerprint
    needs_decoder = (
        settings.has_patched_decoder
        or (control and not is_own_control)
        or world.characters_in(opening.representation)
        or opening.representation.solos
    )
    if live_model and not needs_decoder:
        return StreamedFrames(world, opening, live_model, settings.strength, seed, runtime)
    if not control:
        raise AnimeGamerError(
            "Live play needs a control model for a scene with LoRAs, a group or a patched model, "
            f"and the world {quoted(world.spec.name)} has none. Play another scene, or make one "
            "with the terminal command 'animegamer train control'."
            if live_model
            else f"The world {quoted(world.spec.name)} has no model for live play. Make one with "
            "the terminal command 'animegamer train live', and put it in the world's folder."
        )
    draw = settings.draw or partial(decode.draw, world, runtime=runtime)
    return DecoderFrames(world, opening, control, settings.strength, seed, draw, runtime)
