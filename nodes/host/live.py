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
from ...animegamer_core.play.conditions import DenoiserConditions, DrawnClip
from ...animegamer_core.play.live import LiveScene, live_plan
from ...animegamer_core.play.steering import Steering
from ...animegamer_core.script.keys import KEYS
from ...animegamer_core.story.story import Story
from ...animegamer_core.weights.control import ControlModel
from ..compat import ModelPatcher, prompt_server
from . import published_worlds, routing
from .runtime import HostedWorld
from .sampling import draw_with_patches

WEBSOCKET_EVENT = "animegamer.live"
_TIMEOUT_SECONDS = 5  # A page that sends nothing for this long is taken to be closed.
_MAX_EVENT_LENGTH = 200


@dataclass(frozen=True)
class PlayerInput:
    """What the page sends on every change, and once a second besides."""

    player: str  # the player's id, which the page makes up
    key: str = ""  # the keyboard key that is held down
    event: str = ""  # something to happen in the scene, such as 'rain'
    stop: bool = False


@dataclass
class _Player:
    last_seen: float = 0.0
    held_key: str = ""
    tapped_key: str = ""  # remembers a key that was pressed and let go between two clips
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
    hosted_world: HostedWorld,
    model: ModelPatcher | None,
    story: Story,
    control: ControlModel,
    strength: float,
    player_id: str,
) -> None:
    if not (player := _players_by_id.get(player_id)):
        raise AnimeGamerError("No one is playing. Press Live in the Play panel.")
    published_worlds.add_encoders(hosted_world)
    hosted_world = hosted_world.without_progress()
    world, plan = hosted_world.world, live_plan(hosted_world.world)

    def draw(conditions: DenoiserConditions, seed: int) -> DrawnClip:
        return draw_with_patches(hosted_world, model, conditions, seed, plan)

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

    scene = LiveScene(world, story, Steering(control, strength=strength), draw, hosted_world)
    frames_end_at = peak_draw_seconds = 0.0
    send(keys=control.metadata.keys, events=control.metadata.events, fps=world.spec.fps)
    # The browser needs a core, and torch's threads all wait for whichever one it has taken.
    torch.set_num_threads(max((thread_count := torch.get_num_threads()) - 1, 1))
    try:
        while player.is_present:
            # Keys are read as late as will still keep the picture moving.
            has_new_key = player.wait_for_key(frames_end_at - peak_draw_seconds)
            (key, event), start_time = player.pop_key_and_event(), time.monotonic()
            try:
                event = control.normalize_event(event)
            except AnimeGamerError as error:
                event = ""
                send(problem=str(error))
            frames = scene.advance(key if key in control.metadata.keys else "", event)
            frame_urls = list(map(_png_data_url, frames))
            peak_draw_seconds = max(time.monotonic() - start_time, 0.9 * peak_draw_seconds)
            # A new key goes ahead of what the page has yet to show. Other frames wait.
            if has_new_key or player.wait_for_key(frames_end_at):
                frames_end_at = 0
            send(frames=frame_urls)
            frames_end_at = max(frames_end_at, time.monotonic()) + len(frames) / world.spec.fps
            scene.save_if_due()
    finally:
        torch.set_num_threads(thread_count)
        _players_by_id.pop(player_id, None)
        scene.save()
        send()


def _receive_input(player_input: PlayerInput) -> dict[str, object]:
    if player_input.key not in ("", *KEYS):
        raise AnimeGamerError(f"There is no key {quoted(player_input.key)}. Use: {listed(KEYS)}.")
    if len(player_input.event) > _MAX_EVENT_LENGTH:
        raise AnimeGamerError(f"An event has up to {_MAX_EVENT_LENGTH} characters. Shorten it.")
    for player_id in [id_ for id_, each in list(_players_by_id.items()) if not each.is_present]:
        _players_by_id.pop(player_id, None)
    player = _players_by_id.setdefault(player_input.player, _Player(time.monotonic()))
    if player_input.key and player_input.key != player.held_key:
        player.tapped_key = player_input.key
        player.key_pressed.set()
    player.last_seen, player.held_key = time.monotonic(), player_input.key
    player.has_stopped |= player_input.stop
    if player_input.event.strip():
        player.events.put(player_input.event)
    return {}


def _png_data_url(frame: Pixels) -> str:
    Image.fromarray(frame).save(file := BytesIO(), "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
