"""Continues a clip, steered by key presses, an event and a guide video."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..errors import AnimeGamerError, quoted
from ..media.flow import subject_displacements
from ..media.pictures import Pixels, resize
from ..media.takes import take_frames
from ..models.instruct_net import ControlSignals
from ..sampling.plans import SamplingPlan
from ..script.ids import derived_seed
from ..script.keys import WAIT
from ..story.story import Story
from ..weights.control_network import control_network
from ..weights.lora.character import backdrops_to_lay
from ..weights.world import World
from . import decode
from .conditions import ControlBranch, DenoiserConditions, DrawnClip
from .runtime import Runtime
from .signals import (
    at_native_size,
    encode_event,
    encode_frames,
    encode_guide,
    encode_key_presses,
    last_frames,
)
from .steering import Steering

DrawFunction = Callable[[DenoiserConditions, int], DrawnClip]  # draws a whole clip from a seed

_MIN_TRAVEL_SHARE = 0.015  # of the frame's width, from one frame to the next


def continue_clip(
    world: World,
    previous_frames: Pixels,
    conditions: DenoiserConditions,
    steering: Steering,
    seed: int,
    draw: DrawFunction,
    runtime: Runtime,
) -> DrawnClip:
    """Returns only new frames, so clips join with none repeated. Any frame size is accepted."""
    spec, new_frames_by_run = world.spec, list[Pixels]()
    if not spec.context_latent_count:
        raise AnimeGamerError(
            f"The clips of the world {quoted(spec.name)} are too short for one shot to continue "
            "from another. Set this shot's transition to 'cut', or use a world with longer clips."
        )
    steering = steering.checked(world)
    context_frames = at_native_size(spec, last_frames(previous_frames, spec.context_frame_count))
    if not conditions.solos and any(character.is_person for character in conditions.characters):
        steering = _keeping_lora_look(steering, context_frames)
    runs = steering.split_into_runs(spec.new_frame_count)
    for run_index, (run_steering, keep_count) in enumerate(runs):
        # The frames are encoded again, since a clip's last latents can't serve as another's first.
        backdrops = backdrops_to_lay(conditions.characters)
        drawn_frames = backdrops.into_stand_in(context_frames) if backdrops else context_frames
        context_latents = encode_frames(world, drawn_frames, runtime)
        control_branch = _control_branch(world, run_steering, context_latents, runtime)
        run_conditions = replace(
            conditions,
            context_latents=context_latents,
            context_frames=drawn_frames,
            control_branch=control_branch,
        )
        clip = draw(run_conditions, derived_seed(seed, run_index) if run_index else seed)
        new_frames_by_run.append(clip.frames[spec.context_frame_count :][:keep_count])
        recent_frames = np.concatenate([context_frames, new_frames_by_run[-1]])
        context_frames = last_frames(recent_frames, spec.context_frame_count)
    return DrawnClip(np.concatenate(new_frames_by_run), clip.approximations)


def make_draw_function(world: World, plan: SamplingPlan, runtime: Runtime) -> DrawFunction:
    return lambda conditions, seed: decode.draw(world, conditions, seed, plan, runtime)


def last_take_frames(story: Story, world: World) -> Pixels:
    """Returns the last frames of the last turn's picked take."""
    if not ((last_turn := story.last_turn()) and (take := story.picked_take(last_turn))):
        raise AnimeGamerError(
            "This turn continues the previous clip, but the story has no clip before it. Begin the "
            "story with a shot that doesn't continue another."
        )
    pictures = take_frames(story.store.path(take.file))
    frames = np.stack([resize(picture, *world.spec.frame_size) for picture in pictures])
    return last_frames(frames, world.spec.context_frame_count)


def _keeping_lora_look(steering: Steering, context_frames: Pixels) -> Steering:
    """Returns the steering for a lone LoRA character.

    Where keys don't say what to do, a control model may draw one of the cast that it was trained
    on in their place, above all in a jump.
    """
    if steering.key_presses or steering.guide is not None or not steering.control_model:
        return steering
    min_travel = _MIN_TRAVEL_SHARE * context_frames.shape[2]
    if any(abs(x) >= min_travel for x, _ in subject_displacements(context_frames)):
        return steering  # With no control model, they would start again from where a new clip does.
    if not steering.event:
        return Steering()
    can_stand_still = WAIT in steering.control_model.metadata.keys
    return replace(steering, key_presses=(WAIT,)) if can_stand_still else steering


def _control_branch(
    world: World, steering: Steering, context_latents: Tensor, runtime: Runtime
) -> ControlBranch | None:
    if not steering.control_model:
        return None
    guide_latents = torch.zeros(world.spec.latent.dims)
    if steering.guide is not None:
        guide_latents = encode_guide(world, steering.guide, runtime)
    key_presses = encode_key_presses(world.spec, steering.key_presses)
    event_features = encode_event(world, steering.event, runtime)
    signals = ControlSignals(
        context_latents[None], key_presses[None], event_features[None], guide_latents[None]
    )
    return ControlBranch(control_network(steering.control_model), signals, steering.strength)
