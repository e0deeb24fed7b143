"""Times a guided step beside diffusers' own pipeline, and counts each quality's FLOPs."""

from collections.abc import Iterator

import torch
from diffusers import CogVideoXDPMScheduler, CogVideoXPipeline
from torch.utils.flop_counter import FlopCounterMode

from animegamer_core.play.conditions import DenoiserConditions, GuidanceBranch
from animegamer_core.play.decode import choose_plan, sample_latents
from animegamer_core.play.local import LocalRuntime
from animegamer_core.sampling.qualities import PRESETS, SamplerOverrides
from animegamer_core.training.fast.recipe import distillation_recipe
from animegamer_core.weights.parts import CODEC, DENOISER
from animegamer_core.weights.world import World
from tests.reference.stock import stock_denoiser

from .counting import META
from .timing import median_seconds
from .worlds import ShapesOnlyWorld, released_spec


def time_step(world: World, device: torch.device) -> Iterator[tuple[str, str]]:
    spec, runtime = world.spec, LocalRuntime(device)
    ours, plan = (
        runtime.ready(world, DENOISER),
        choose_plan(world, "draft", SamplerOverrides((999,), 6)),
    )
    shots = ours.to_input(torch.randn(2, spec.shot.token_count, spec.shot.width))
    conditions = DenoiserConditions(GuidanceBranch(shots[0], 10.0), GuidanceBranch(shots[1], 10.0))
    pipeline = _stock_pipeline(world, ours.dtype, ours.device)

    def stock() -> object:
        return pipeline(
            prompt_embeds=shots[:1],
            negative_prompt_embeds=shots[1:],
            height=spec.frame_size[0],
            width=spec.frame_size[1],
            num_frames=spec.frame_count,
            num_inference_steps=1,
            use_dynamic_cfg=True,
            output_type="latent",
        )

    our_seconds, stock_seconds = median_seconds(
        device, lambda: sample_latents(world, ours, conditions, 0, plan, runtime), stock
    )
    yield (
        "Denoiser step",
        f"{our_seconds:.2f} s; CogVideoXPipeline {stock_seconds:.2f} s; "
        f"{our_seconds / stock_seconds:.2f}x",
    )


def _stock_pipeline(world: World, dtype: torch.dtype, device: torch.device) -> CogVideoXPipeline:
    """Builds diffusers' pipeline with our weights, whole on the device."""
    stock = stock_denoiser(world).to(device, dtype)
    stock.ofs_embedding = None  # The pipeline has no flow to give it.
    stock.register_to_config(temporal_compression_ratio=4, sample_frames=world.spec.frame_count)
    scheduler = CogVideoXDPMScheduler(
        prediction_type="v_prediction", timestep_spacing="trailing", rescale_betas_zero_snr=True
    )
    pipeline = CogVideoXPipeline(None, None, None, stock, scheduler)
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


@torch.inference_mode()
def count_flops() -> Iterator[tuple[str, str]]:
    """Counts each quality's FLOPs at full depth, on the meta device."""
    world = ShapesOnlyWorld.of(released_spec())
    spec, runtime = world.spec, LocalRuntime(byte_budgets={META: 1 << 40})
    denoiser, codec = runtime.ready(world, DENOISER), runtime.ready(world, CODEC)
    latents, one = denoiser.to_input(torch.zeros(1, *spec.latent.dims)), torch.ones(1, device=META)
    shots = denoiser.to_input(torch.zeros(1, spec.shot.token_count, spec.shot.width))

    def tflop(run: object, *arguments: object) -> float:
        with FlopCounterMode(display=False) as counter:
            run(*arguments)
        return counter.get_total_flops() / 1e12

    forward = tflop(denoiser.module, latents, one, shots, one)
    counts = {name: choose_plan(world, name).forward_pass_count for name in ("reference", *PRESETS)}
    for quality, count in (counts | {"fast": len(distillation_recipe(spec).timesteps)}).items():
        yield f"Work, {quality}", f"{count * forward:,.0f} TFLOP; {100 / count:.2f}x less"
    whole, tiled = (
        tflop(codec.module.decode, latents),
        tflop(codec.module.decode_in_tiles, latents, 2),
    )
    yield "Work, VAE", f"{whole:.0f} TFLOP; {tiled:.0f} in tiles"
