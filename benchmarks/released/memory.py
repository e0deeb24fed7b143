"""Measures the peak memory that a turn's tensors take on the compute device."""

import gc
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch
from torch import nn

from animegamer_core.play.decode import choose_plan, draw, motion_conditions
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.predict import predict_turn
from animegamer_core.play.runtime import LoadedModule
from animegamer_core.sampling.qualities import SamplerOverrides
from animegamer_core.story.stats import MAX_HISTORY_TURNS
from animegamer_core.story.story import Story
from animegamer_core.weights.parts import PLAY_PARTS, WorldPart
from animegamer_core.weights.world import World

from .counting import META, counting_allocations
from .timing import synchronise
from .worlds import INSTRUCTION, ShapesOnlyWorld, blank_character, released_spec

BUDGETS_GIB = (4, 6, 8, 12, 16, 24)
_PAIR = "Character: Ann and Zed; Motion: run / wave; Background: day meadow."
_TWO_STEPS = SamplerOverrides((999, 499), 4.0)


def play_turn(
    world: World, runtime: LocalRuntime, folder: Path, instruction: str = INSTRUCTION
) -> tuple[str, ...]:
    """Plays a turn after four earlier ones, and returns its approximations."""
    story, size = Story(folder), world.spec.shot
    for _ in range(MAX_HISTORY_TURNS):
        story = story.record(
            INSTRUCTION,
            representation=world.shot_representation(torch.zeros(size.token_count, size.width), ()),
        )
    shot = predict_turn(world, story, instruction, runtime).representation
    conditions = motion_conditions(world, shot, 3, runtime)
    plan = choose_plan(world, "reference", _TWO_STEPS)
    return draw(world, conditions, 0, plan, runtime).approximations


class _RecordingRuntime(LocalRuntime):
    """Records how each part is held, and how long it takes to load."""

    def __init__(self, device: torch.device, budget: int | None) -> None:
        super().__init__(device, byte_budgets={device: budget << 30} if budget else None)
        self._modes: dict[str, str] = {}
        self.seconds: dict[str, float] = defaultdict(float)

    def ready(
        self, world: World, part: WorldPart[nn.Module], *rest: object
    ) -> LoadedModule[nn.Module]:
        started = time.perf_counter()
        loaded = super().ready(world, part, *rest)
        synchronise(loaded.device)
        self.seconds[part.name] += time.perf_counter() - started
        streamed = any(
            parameter.device != loaded.device for parameter in loaded.module.parameters()
        )
        tiled = f"VAE in tiles of 1/{loaded.tile_divisor}" * (loaded.tile_divisor > 1)
        self._modes[part.name] = f"{part.name} streamed" if streamed else tiled
        return loaded

    def modes(self) -> str:
        return ", ".join(filter(None, self._modes.values())) or "all whole"


def estimate(scratch: Path) -> Iterator[tuple[str, str]]:
    world = ShapesOnlyWorld.of(released_spec())
    for budget in BUDGETS_GIB:
        yield f"Peak of a turn on {budget} GB", _estimated_peak(world, budget, INSTRUCTION, scratch)
    with_loras = replace(world, characters=tuple(blank_character(world, n) for n in ("Ann", "Zed")))
    yield "The same on 8 GB, with two LoRAs", _estimated_peak(with_loras, 8, _PAIR, scratch)


def _estimated_peak(world: World, budget: int, instruction: str, scratch: Path) -> str:
    for part in PLAY_PARTS:
        # This comes before counting, because it builds each part on the meta device.
        world.read(part)
    runtime = _RecordingRuntime(META, budget)
    with counting_allocations() as allocations:
        for _ in range(2):  # The second turn finds the first turn's parts on the device.
            play_turn(world, runtime, scratch / "story", instruction)
    return f"{allocations.peak / 1e9:.1f} GB (estimate): {runtime.modes()}"


def measure(world: World, device: torch.device, scratch: Path) -> Iterator[tuple[str, str]]:
    for budget in (8, None):
        runtime = _RecordingRuntime(device, budget)
        if device.type == "cuda":
            gc.collect()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats(device)
        for _ in range(2):
            runtime.seconds.clear()
            play_turn(world, runtime, scratch / "story")
        device_name = f"{budget} GB" if budget else "this card"
        if device.type == "cuda":
            peak = torch.cuda.max_memory_allocated(device) / 1e9
            reserved = torch.cuda.max_memory_reserved(device) / 1e9
            figures = f"{peak:.1f} GB, in {reserved:.1f} reserved: {runtime.modes()}"
            yield f"Peak of a turn on {device_name}", figures
        yield f"Swapping parts in a turn on {device_name}", f"{sum(runtime.seconds.values()):.1f} s"
        del runtime
