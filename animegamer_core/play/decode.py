"""Draws a clip from a shot representation and a motion level."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from ..errors import AnimeGamerError, listed, quoted
from ..media.picture_tensors import from_signed
from ..media.pictures import Pixels, enlarge
from ..media.video import write_video
from ..models.vae import VaeCodec
from ..sampling.distilled import DistilledPlan
from ..sampling.plans import SamplingPlan, plan_for_quality
from ..sampling.qualities import FAST_QUALITY, SamplerOverrides
from ..sampling.schedule import SamplingStep, custom_schedule
from ..sampling.solver import clean_from_velocity, seeded_noise
from ..story.representation import ShotRepresentation, Solo
from ..weights.fast import open_fast_lora
from ..weights.lora.character import LoraCharacter, LoraCharacters, backdrops_to_lay
from ..weights.parts import CODEC, DENOISER, PROJECTION
from ..weights.preview import preview_picture
from ..weights.world import World
from .conditions import DenoiserConditions, DrawnClip, GuidanceBranch, SoloConditions
from .memory import retry_if_out_of_memory
from .quality import recorded_quality
from .runtime import LoadedModule, Runtime, require_finite
from .signals import encode_frames
from .solos import Sample, SoloCompositor

TILED_APPROXIMATION = "tiled VAE"

# The arguments are those of `Denoiser.forward`: latents, timesteps, representations and flows.
DenoiserCall = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True, kw_only=True)
class FastPlan(DistilledPlan):
    lora: LoraCharacter  # the distilled weights that its steps were trained with


@torch.inference_mode()
def motion_conditions(
    world: World,
    representation: ShotRepresentation,
    motion_level: int,
    runtime: Runtime,
    flow_table_name: str = "standard",
) -> DenoiserConditions:
    world.check_representation(
        representation,
        "This shot",
        "Connect the same world to the nodes that predict and decode the shot.",
    )
    flow_tables = world.spec.flow_tables
    if flow_table_name not in flow_tables:
        raise AnimeGamerError(
            f"The world {quoted(world.spec.name)} has no flow table {quoted(flow_table_name)}, "
            "which would set how much its clips move. Set Motion Conditioning's 'flow_table' to "
            f"one of: {listed(flow_tables)}."
        )
    flow = world.spec.flow(motion_level, flow_table_name)
    characters, solos = world.characters_in(representation), representation.solos
    # Each solo keeps its own level, unless `motion_level` is not the one that was predicted.
    if solos and solos[0].motion_level != motion_level:
        solos = representation.at_motion_level(motion_level).solos
    return DenoiserConditions(
        GuidanceBranch(representation.values, flow),
        GuidanceBranch(_unconditional(world, () if solos else characters, runtime), flow),
        characters,
        solos=tuple(_solo_conditions(world, solo, flow_table_name, runtime) for solo in solos),
    )


def _solo_conditions(
    world: World, solo: Solo, flow_table_name: str, runtime: Runtime
) -> SoloConditions:
    representation, flow = solo.representation, world.spec.flow(solo.motion_level, flow_table_name)
    characters = world.solo_characters(representation)
    return SoloConditions(
        GuidanceBranch(representation.values, flow),
        characters,
        _unconditional(world, characters, runtime) if representation.home_space else None,
        has_partner=len(representation.cast) > 1,
    )


def _unconditional(world: World, characters: LoraCharacters, runtime: Runtime) -> Tensor:
    projection = runtime.ready(world, PROJECTION, characters)
    return projection.module.unconditional(projection.device, projection.dtype).float().cpu()


def choose_plan(
    world: World, quality: str, overrides: SamplerOverrides | None = None
) -> SamplingPlan:
    overrides = overrides or SamplerOverrides()
    if (name := recorded_quality(world, quality, overrides)) != FAST_QUALITY:
        return plan_for_quality(name, world.spec.guidance, overrides)
    fast_lora = open_fast_lora(world)
    steps = custom_schedule(fast_lora.metadata.timesteps, overrides.guidance or 1)
    return FastPlan(
        tuple(steps),
        noise_share=fast_lora.metadata.noise_share,
        starts=None if fast_lora.starts is None else torch.tensor(fast_lora.starts),
        lora=fast_lora.style,
    )


@torch.inference_mode()
def sample_latents(
    world: World,
    denoiser: LoadedModule[DenoiserCall],
    conditions: DenoiserConditions,
    seed: int,
    plan: SamplingPlan,
    runtime: Runtime,
    low_memory: bool = False,
) -> Tensor:
    """Samples latents, [1, frames, channels, h, w], in float32 whatever the network runs in."""
    spec, device, steps = world.spec, denoiser.device, plan.steps
    branches = conditions.positive, conditions.negative
    representations = denoiser.to_input(torch.stack([branch.representation for branch in branches]))
    flows = torch.tensor([branch.flow for branch in branches], device=device)

    def run_denoiser(noisy_latents: Tensor, step: SamplingStep, branch_indices: range) -> Tensor:
        batch = denoiser.to_input(noisy_latents).expand(
            len(branch_indices), *noisy_latents.shape[1:]
        )
        timesteps = torch.full((len(branch_indices),), step.timestep, device=device)
        branch_slice = slice(branch_indices.start, branch_indices.stop)
        output = denoiser.module(
            batch, timesteps, representations[branch_slice], flows[branch_slice]
        )
        return require_finite(output, DENOISER, denoiser.dtype)

    def guided_output(noisy_latents: Tensor, step: SamplingStep) -> Tensor:
        if step.guidance == 1:
            return run_denoiser(noisy_latents, step, range(1))
        batches = [range(1), range(1, 2)] if low_memory else [range(2)]
        positive, negative = torch.cat(
            [run_denoiser(noisy_latents, step, indices) for indices in batches]
        ).split(1)
        return torch.lerp(negative, positive, step.guidance)

    def with_context(latents: Tensor) -> Tensor:
        if (context_latents := conditions.context_latents) is None:
            return latents
        return torch.cat(
            [context_latents[None].to(latents), latents[:, len(context_latents) :]], dim=1
        )

    def denoise(noisy_latents: Tensor, step: SamplingStep) -> Tensor:
        noisy_latents = with_context(noisy_latents)
        output = guided_output(noisy_latents, step)
        predicts_clean = spec.denoiser.prediction == "x0"
        clean_latents = with_context(
            output if predicts_clean else clean_from_velocity(noisy_latents, output, step)
        )
        preview = (
            from_signed(preview_picture(clean_latents, spec.preview)) if spec.preview else None
        )
        runtime.progress(steps.index(step) + 1, len(steps), preview)
        return clean_latents

    runtime.progress(0, len(steps))
    return plan.sample(denoise, seeded_noise((1, *spec.latent.dims), seed, device))


@torch.inference_mode()
def decode_latents(
    world: World,
    latents: Tensor,
    runtime: Runtime,
    characters: LoraCharacters = (),
    tiled: bool = False,
) -> DrawnClip:
    """Decodes latents to frames, in tiles if asked to, or if memory is short."""

    def decode(low_memory: bool) -> DrawnClip:
        codec = runtime.ready(world, CODEC, characters, low_memory)
        tile_divisor = max(codec.tile_divisor, 2 + low_memory) if tiled else codec.tile_divisor
        if isinstance(codec.module, VaeCodec) and tile_divisor > 1:
            logging.info("AnimeGamer decodes this clip in tiles, to save memory.")
            video, approximations = (
                codec.module.decode_in_tiles(codec.to_input(latents), tile_divisor),
                [TILED_APPROXIMATION],
            )
        else:
            video, approximations = codec.module.decode(codec.to_input(latents)), []
        return DrawnClip(
            from_signed(require_finite(video, CODEC, codec.dtype)[0]), tuple(approximations)
        )

    return _in_place(retry_if_out_of_memory(CODEC, decode), characters)


def _in_place(clip: DrawnClip, characters: LoraCharacters) -> DrawnClip:
    if backdrops := backdrops_to_lay(characters):
        return replace(clip, frames=backdrops.into_place(clip.frames))
    return clip


def draw(
    world: World, conditions: DenoiserConditions, seed: int, plan: SamplingPlan, runtime: Runtime
) -> DrawnClip:
    return draw_with(partial(_sample, world, runtime), world, conditions, seed, plan, runtime)


def draw_with(
    host_sample: Sample,
    world: World,
    conditions: DenoiserConditions,
    seed: int,
    plan: SamplingPlan,
    runtime: Runtime,
) -> DrawnClip:
    """Draws a clip with a host's own way of running the denoiser."""

    def sample(conditions: DenoiserConditions, seed: int, plan: SamplingPlan) -> Tensor:
        if isinstance(plan, FastPlan):
            conditions = replace(conditions, characters=(*conditions.characters, plan.lora))
            if conditions.context_latents is not None:  # A start's own layout would contradict it.
                plan = replace(plan, starts=None)
        return host_sample(conditions, seed, plan)

    def decode(latents: Tensor, characters: LoraCharacters) -> DrawnClip:
        return decode_latents(world, latents, runtime, characters)

    if conditions.solos:
        encode = partial(encode_frames, world, runtime=runtime)
        clip = SoloCompositor(world.spec, conditions, sample, decode, encode).draw(seed, plan)
        return _in_place(clip, conditions.characters)
    return decode(sample(conditions, seed, plan), conditions.characters)


def _sample(
    world: World, runtime: Runtime, conditions: DenoiserConditions, seed: int, plan: SamplingPlan
) -> Tensor:
    def sample(low_memory: bool) -> Tensor:
        denoiser = runtime.ready(world, DENOISER, conditions.characters, low_memory)
        with conditions.control_attached(denoiser.module, denoiser.device):
            return sample_latents(world, denoiser, conditions, seed, plan, runtime, low_memory)

    return retry_if_out_of_memory(DENOISER, sample)


def draw_frames(
    world: World, conditions: DenoiserConditions, seed: int, quality: str, runtime: Runtime
) -> Pixels:
    return draw(world, conditions, seed, choose_plan(world, quality), runtime).frames


def write_clip(world: World, frames: Pixels, path: Path) -> None:
    enlarged_frames = (enlarge(frame, world.spec.display_scale) for frame in frames)
    write_video(path, enlarged_frames, world.spec.fps)
