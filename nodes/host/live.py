"""Runs live play as a queued node, so that it never shares the GPU with another run."""

import base64
import time
from dataclasses import dataclass, field
from io import BytesIO
from queue import SimpleQueue
from threading import Event

import torch
from PIL import Image

from ...animegamer_core.errors import AnimeGamerError, listed, quoted
from ...animegamer_core.media.pictures import Pixels
from ...animegamer_core.play.live.decoder_frames import DecoderFrames
from ...animegamer_core.play.live.opening import LiveOpening
from ...animegamer_core.play.live.scene import LiveScene
from ...animegamer_core.play.live.sources import LiveSettings, open_frame_source
from ...animegamer_core.script.ids import derived_seed
from ...animegamer_core.script.keys import KEYS
from ...animegamer_core.story.story import Story
from ..compat import prompt_server
from . import published_worlds, routing
from .runtime import HostedWorld

WEBSOCKET_EVENT = "animegamer.live"
_TIMEOUT_SECONDS = 5  # A page that sends nothing for this long is taken to be closed.
_MAX_EVENT_LENGTH = 200


@dataclass(frozen=True)
class PlayerInput:
    """What the page sends on every change, and once a second besides."""

    player: str  # the player's id, which the page makes up
    key: str = ""  # the key that is held down
    pressed: str = ""  # a key that has just gone down
    event: str = ""  # something to happen in the scene, such as 'rain'
    stop: bool = False


@dataclass
class _Player:
    last_seen: float = 0.0
    held_key: str = ""
    tapped_key: str = ""  # remembers a key that was pressed and let go between two frames
    events: SimpleQueue[str] = field(default_factory=SimpleQueue)
    has_stopped: bool = False
    key_pressed: Event = field(default_factory=Event)

    @property
    def is_present(self) -> bool:
        return not self.has_stopped and time.monotonic() - self.last_seen < _TIMEOUT_SECONDS

    def wait_for_key(self, deadline: float) -> bool:
        """Waits until the deadline or a key press, and returns whether a key was pressed."""
        return self.key_pressed.wait(max(deadline - time.monotonic(), 0))

    def pop_key_and_event(self) -> tuple[str, str]:
        self.key_pressed.clear()
        key, self.tapped_key = self.tapped_key or self.held_key, ""
        return key, "" if self.events.empty() else self.events.get()


_players_by_id: dict[str, _Player] = {}


def add_routes() -> None:
    routing.add_json_route("live", PlayerInput, _receive_input)


def play(
    hosted_world: HostedWorld, story: Story, sentence: str, settings: LiveSettings, player_id: str
) -> None:
    if not (player := _players_by_id.get(player_id)):
        raise AnimeGamerError(
            "Live Play was run with nobody playing. Press Live in the Play panel, which runs this "
            "node by itself."
        )
    published_worlds.add_encoders(hosted_world)
    world = hosted_world.world
    opening = (
        LiveOpening.from_sentence(world, story, sentence, hosted_world)
        if sentence.strip()
        else LiveOpening.after_last_turn(world, story)
    )
    source = open_frame_source(world, opening, settings, derived_seed(player_id), hosted_world)
    scene, metadata = LiveScene(world, opening, source), source.metadata

    def send(**payload: object) -> None:
        saved_turns = [
            {"id": turn.id, "instruction": turn.instruction, "cells": turn.shot.cells}
            for turn in scene.pop_saved_turns()
        ]
        prompt_server.send_sync(
            WEBSOCKET_EVENT,
            {"player": player_id, "saved": saved_turns, **payload},
            prompt_server.client_id,
        )

    frames_end_at = peak_draw_seconds = 0.0
    uses_decoder = isinstance(source, DecoderFrames)
    send(keys=metadata.keys, events=metadata.events, fps=world.spec.fps, uses_decoder=uses_decoder)
    # The browser needs a core, and torch's threads all wait for whichever one it has taken.
    torch.set_num_threads(max((thread_count := torch.get_num_threads()) - 1, 1))
    try:
        while player.is_present:
            # Keys are read as late as will still keep the picture moving.
            has_new_key = player.wait_for_key(frames_end_at - peak_draw_seconds)
            (key, event), start_time = player.pop_key_and_event(), time.monotonic()
            try:
                event = metadata.normalize_event(event)
            except AnimeGamerError as error:
                event = ""
                send(problem=str(error))
            frames = scene.advance(key if key in metadata.keys else "", event)
            frame_urls = list(map(_png_data_url, frames))
            peak_draw_seconds = max(time.monotonic() - start_time, 0.9 * peak_draw_seconds)
            # A new key goes ahead of what the page has yet to show. Other frames wait.
            if has_new_key or player.wait_for_key(frames_end_at):
                frames_end_at = 0
            send(frames=frame_urls)
            frames_end_at = max(frames_end_at, time.monotonic()) + len(frames) / world.spec.fps
        scene.finish_turn()
    finally:
        torch.set_num_threads(thread_count)
        _players_by_id.pop(player_id, None)
        scene.close()
        send()


def _receive_input(player_input: PlayerInput) -> dict[str, object]:
    for key in (player_input.key, player_input.pressed):
        if key not in ("", *KEYS):
            raise AnimeGamerError(
                f"Live play has no keyboard key {quoted(key)}. Use one of: {listed(KEYS)}."
            )
    if len(player_input.event) > _MAX_EVENT_LENGTH:
        raise AnimeGamerError(
            f"The event's text is too long. Shorten it to {_MAX_EVENT_LENGTH} characters."
        )
    for player_id in [id_ for id_, each in list(_players_by_id.items()) if not each.is_present]:
        _players_by_id.pop(player_id, None)
    player = _players_by_id.setdefault(player_input.player, _Player(time.monotonic()))
    player.last_seen, player.held_key = time.monotonic(), player_input.key
    if player_input.pressed:
        # A jump is kept, since the direction that came with it is still held a frame later.
        player.tapped_key = "jump" if player.tapped_key == "jump" else player_input.pressed
        player.key_pressed.set()
    player.has_stopped |= player_input.stop
    if player_input.event.strip():
        player.events.put(player_input.event)
    return {}


def _png_data_url(frame: Pixels) -> str:
    Image.fromarray(frame).save(file := BytesIO(), "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
