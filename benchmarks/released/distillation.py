"""Counts the work of `animegamer train fast`, and runs one step of it at the released width."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
from torch.utils.flop_counter import FlopCounterMode

from animegamer_core.files import format_size
from animegamer_core.training.character.run import make_accelerator
from animegamer_core.training.denoising import frozen_denoiser
from animegamer_core.training.fast.phase import DistillationPhase, PredictedShots
from animegamer_core.training.fast.recipe import distillation_recipe
from animegamer_core.training.lora_memory import needed_bytes
from animegamer_core.training.trainer import Checkpoint, run_phase
from animegamer_core.weights.parts import DENOISER
from animegamer_core.weights.spec import WorldSpec
from animegamer_core.weights.world import World

from .counting import META
from .worlds import released_spec


def _random_shots(spec: WorldSpec) -> PredictedShots:
    representations = torch.randn(2, spec.shot.token_count, spec.shot.width)
    return PredictedShots(representations[:1], torch.tensor([10.0]), representations[1])


def count_work() -> Iterator[tuple[str, str]]:
    """Counts a whole training's FLOPs at full size, on the meta device."""
    spec = released_spec()
    recipe, denoiser = distillation_recipe(spec), DENOISER.build_empty(spec).to(META)
    denoiser.requires_grad_(False).enable_gradient_checkpointing()
    phase = DistillationPhase(denoiser, spec, recipe, _random_shots(spec))

    def tflop(step_index: int) -> float:
        with FlopCounterMode(display=False) as counter:
            phase.step_loss(1, step_index).backward()
        return counter.get_total_flops() / 1e12

    example, budget = fmean(map(tflop, range(len(recipe.timesteps)))), recipe.budget
    total = example * budget.steps * budget.batch
    yield "Work, distillation", f"{example:,.0f} TFLOP an example; {total:,.0f} in all"
    for batch_size in (1, budget.batch):
        estimate = format_size(needed_bytes(spec, DENOISER, recipe.rank, batch_size))
        yield f"Memory, distillation at batch {batch_size}", f"{estimate}, estimated"


def time_step(world: World, device: torch.device, scratch: Path) -> Iterator[tuple[str, str]]:
    """Trains one step of one example. On a CPU, the clip has a single latent frame."""
    spec, on_cpu = world.spec, device.type == "cpu"
    if on_cpu:
        spec = replace(spec, latent=replace(spec.latent, frames=1))
    recipe, accelerator = distillation_recipe(spec, 1, 1), make_accelerator(None, cpu=on_cpu)
    denoiser = frozen_denoiser(world, accelerator.device)
    phase = DistillationPhase(denoiser, spec, recipe, _random_shots(spec))
    checkpoint, start_time = Checkpoint(scratch / "fast.safetensors"), time.perf_counter()
    run_phase(phase, recipe.budget, checkpoint, accelerator, 0, lambda *_: None, "")
    seconds = time.perf_counter() - start_time
    yield "Distillation step", f"{seconds:.0f} s; {spec.denoiser_token_count:,} tokens"
