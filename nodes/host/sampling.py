"""Runs the core's sampler inside ComfyUI's, so that a MODEL's LoRAs, cache and compiler apply."""

from dataclasses import replace
from functools import partial

from torch import Tensor

from ...animegamer_core.errors import AnimeGamerError, listed, quoted
from ...animegamer_core.play.conditions import DenoiserConditions, DrawnClip
from ...animegamer_core.play.decode import draw_with
from ...animegamer_core.play.memory import retry_if_out_of_memory
from ...animegamer_core.sampling.plans import SamplingPlan
from ...animegamer_core.weights.parts import DENOISER
from ..compat import ModelPatcher, model_management, patcher_extension
from .conditioning import empty_latent
from .layers import AS_SAVED
from .patches import with_characters
from .runtime import HostedWorld


def draw_with_patches(
    hosted_world: HostedWorld,
    model: ModelPatcher | None,
    conditions: DenoiserConditions,
    seed: int,
    plan: SamplingPlan,
) -> DrawnClip:
    if model is not None:
        _check_model(hosted_world, model)
        if conditions.control_branch and model.get_wrappers(
            patcher_extension.WrappersMP.APPLY_MODEL, "torch.compile"
        ):
            raise AnimeGamerError(
                "A compiled model would skip the control model, so the clip would not be steered. "
                "Remove or bypass the TorchCompileModel node."
            )
    sample = partial(_sample, hosted_world, model)
    drawn_clip = draw_with(sample, hosted_world.world, conditions, seed, plan, hosted_world)
    storage = (model or hosted_world.model()).model.storage
    storage_notes = [f"{storage} denoiser"] if storage != AS_SAVED else []
    return replace(drawn_clip, approximations=(*storage_notes, *drawn_clip.approximations))


def _sample(
    hosted_world: HostedWorld,
    model: ModelPatcher | None,
    conditions: DenoiserConditions,
    seed: int,
    plan: SamplingPlan,
) -> Tensor:
    from .guider import PlanGuider

    if model is None:
        model = hosted_world.model(conditions.characters)
    else:
        model = with_characters(model, DENOISER, conditions.characters)

    def sample(low_memory: bool) -> Tensor:
        if low_memory:
            model_management.unload_all_models()
        guider = PlanGuider(model, hosted_world, conditions, seed, plan, low_memory)
        empty_samples = empty_latent(hosted_world.world)["samples"]
        latents: Tensor = guider.sample(
            empty_samples, empty_samples, None, guider.sigmas, seed=seed
        )
        return latents

    return retry_if_out_of_memory(DENOISER, sample)


def _check_model(hosted_world: HostedWorld, model: ModelPatcher) -> None:
    from .native_model import NativeModel

    network, spec = model.model, hosted_world.world.spec
    if not isinstance(network, NativeModel) or network.world.spec.shot_space != spec.shot_space:
        raise AnimeGamerError(
            f"The connected model is not the decoder of the world {quoted(spec.name)}. Connect the "
            "model from World Models, or leave the model input unconnected."
        )
    unused_wrappers = (
        patcher_extension.WrappersMP.PREDICT_NOISE,
        patcher_extension.WrappersMP.SAMPLER_SAMPLE,
    )
    unused_patches = [
        *(name for name in model.model_options if name.endswith(("_function", "_wrapper"))),
        *(wrapper for wrapper in unused_wrappers if model.get_all_wrappers(wrapper)),
        *(name for name in model.object_patches if name == "model_sampling"),
    ]
    if unused_patches:
        raise AnimeGamerError(
            "Decode Shot has its own guidance and schedule, so this patch to its model would do "
            f"nothing: {listed(unused_patches)}. Remove the node that adds the patch, or draw with "
            "KSampler."
        )
