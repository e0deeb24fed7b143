"""From a shot and a motion level to a clip."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from ..errors import AnimeGamerError, listed, quoted
from ..media.pictures import Pixels, enlarge, from_signed
from ..media.video import write_video
from ..sampling.schedule import Step, schedule
from ..sampling.solver import clean_from_velocity, seeded_noise, solve
from ..story.shot import Shot
from ..weights.lora.character import Characters
from ..weights.parts import CODEC, DENOISER, PROJECTION
from ..weights.preview import preview_picture
from ..weights.spec import Quality
from ..weights.world import World
from .runtime import Ready, Runtime, checked

STEPS: dict[Quality, int] = {"reference": 50, "balanced": 20, "draft": 8}
QUALITIES = ("auto", *STEPS)

Network = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]  # as `Denoiser.forward`


@dataclass(frozen=True)
class Condition:
    shot: Tensor
    flow: float


@dataclass(frozen=True)
class Conditions:
    positive: Condition
    negative: Condition
    characters: Characters = ()


@torch.inference_mode()
def motion_conditions(
    world: World, shot: Shot, motion: int, runtime: Runtime, table: str = "standard"
) -> Conditions:
    world.check_shot(shot, "This shot", "Use one world for predicting and decoding.")
    tables = world.spec.flow_tables
    if table not in tables:
        raise AnimeGamerError(
            f"The world {quoted(world.spec.name)} has no flow table {quoted(table)}. "
            f"Use: {listed(tables)}."
        )
    flow = world.spec.flow(motion, table)
    projection = runtime.ready(world, PROJECTION)
    nothing = projection.module.unconditional(projection.device, projection.dtype).float().cpu()
    characters = world.characters_in(shot)
    return Conditions(Condition(shot.values, flow), Condition(nothing, flow), characters)


def resolve_quality(world: World, quality: str) -> Quality:
    for name in STEPS:
        if name == (world.spec.default_quality if quality == "auto" else quality):
            return name
    raise AnimeGamerError(f"There is no quality {quoted(quality)}. Use: {listed(QUALITIES)}.")


def steps_for(world: World, quality: str) -> list[Step]:
    return schedule(STEPS[resolve_quality(world, quality)], world.spec.guidance)


@torch.inference_mode()
def sample_latents(
    world: World,
    denoiser: Ready[Network],
    conditions: Conditions,
    seed: int,
    steps: list[Step],
    runtime: Runtime,
) -> Tensor:
    """[1, frames, channels, h, w], kept in float32 whatever the network runs in."""
    spec, device = world.spec, denoiser.device
    guided = any(step.guidance != 1 for step in steps)
    branches = [conditions.positive, conditions.negative] if guided else [conditions.positive]
    shots = denoiser.put(torch.stack([branch.shot for branch in branches]))
    flows = torch.tensor([branch.flow for branch in branches], device=device)

    def denoise(noisy: Tensor, step: Step) -> Tensor:
        batch = denoiser.put(noisy).expand(len(branches), *noisy.shape[1:])
        timesteps = torch.full((len(branches),), step.timestep, device=device)
        outputs = checked(denoiser.module(batch, timesteps, shots, flows), DENOISER, denoiser.dtype)
        output = outputs[1:].lerp(outputs[:1], step.guidance) if guided else outputs
        predicts_clean = spec.denoiser.prediction == "x0"
        clean = output if predicts_clean else clean_from_velocity(noisy, output, step)
        preview = from_signed(preview_picture(clean, spec.preview)) if spec.preview else None
        runtime.progress(steps.index(step) + 1, len(steps), preview)
        return clean

    runtime.progress(0, len(steps))
    return solve(denoise, steps, seeded_noise((1, *spec.latent.dims), seed, device))


@torch.inference_mode()
def decode_latents(
    world: World, latents: Tensor, runtime: Runtime, characters: Characters = ()
) -> Pixels:
    """At the world's own size."""
    codec = runtime.ready(world, CODEC, characters)
    return from_signed(checked(codec.module.decode(codec.put(latents)), CODEC, codec.dtype)[0])


def draw_frames(
    world: World, conditions: Conditions, seed: int, quality: str, runtime: Runtime
) -> Pixels:
    denoiser = runtime.ready(world, DENOISER, conditions.characters)
    latents = sample_latents(world, denoiser, conditions, seed, steps_for(world, quality), runtime)
    return decode_latents(world, latents, runtime, conditions.characters)


def write_clip(world: World, frames: Pixels, path: Path) -> None:
    enlarged = (enlarge(frame, world.spec.display_scale) for frame in frames)
    write_video(path, enlarged, world.spec.fps)
