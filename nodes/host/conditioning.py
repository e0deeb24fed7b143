"""Packs a shot representation and its flow as CONDITIONING, and a clip's shape as a LATENT."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.play.conditions import GuidanceBranch, SoloConditions
from ...animegamer_core.play.steering import Steering
from ...animegamer_core.story.representation import ShotRepresentation
from ...animegamer_core.weights.world import World

Conditioning = Sequence[Sequence[Any]]  # pairs of a tensor and a dict

_FLOW_KEY, _REPRESENTATION_KEY, _STEERING_KEY = (
    "animegamer_flow",
    "animegamer_shot",
    "animegamer_steering",
)
_SOLOS_KEY = "animegamer_solos"


def pack(
    branch: GuidanceBranch, representation: ShotRepresentation, solos: Sequence[SoloConditions] = ()
) -> Conditioning:
    extras = {
        _FLOW_KEY: branch.flow,
        _REPRESENTATION_KEY: representation,
        _SOLOS_KEY: solos,
    }
    return [[branch.representation[None], extras]]


def unpack_solos(world: World, conditioning: Conditioning) -> tuple[SoloConditions, ...]:
    """The LoRAs come from the world that draws, which may have other strengths."""
    solos = zip(
        conditioning[0][1][_SOLOS_KEY], representation_of(world, conditioning).solos, strict=True
    )
    return tuple(
        replace(conditions, characters=world.solo_characters(solo.representation))
        for conditions, solo in solos
    )


def with_steering(conditioning: Conditioning, steering: Steering) -> Conditioning:
    return [[tensor, extras | {_STEERING_KEY: steering}] for tensor, extras in conditioning]


def steering_of(conditioning: Conditioning) -> Steering | None:
    steering: Steering | None = conditioning[0][1].get(_STEERING_KEY)
    return steering


def refuse_steering(conditioning: Conditioning) -> None:
    if steering_of(conditioning):
        raise AnimeGamerError(
            "Apply Control steers only a clip that continues another, and Decode Shot starts a new "
            "clip. Use Continue Shot in place of Decode Shot, or remove Apply Control."
        )


def unpack(world: World, conditioning: Conditioning) -> GuidanceBranch:
    return GuidanceBranch(
        representation_of(world, conditioning).values, conditioning[0][1][_FLOW_KEY]
    )


def representation_of(world: World, conditioning: Conditioning) -> ShotRepresentation:
    if len(conditioning) != 1 or _REPRESENTATION_KEY not in conditioning[0][1]:
        raise AnimeGamerError(
            "AnimeGamer's decoder draws one shot, not a text prompt or a combination of "
            "conditionings. Connect positive and negative from Motion Conditioning."
        )
    tensor, extras = conditioning[0]
    representation: ShotRepresentation = replace(extras[_REPRESENTATION_KEY], values=tensor[0])
    world.check_representation(
        representation, "This conditioning", "Connect the same world to every node that takes one."
    )
    return representation


def empty_latent(world: World) -> dict[str, Tensor]:
    return {"samples": torch.zeros(1, *world.spec.latent.dims).transpose(1, 2).contiguous()}


def check_latent_shape(world: World, latents: Tensor) -> None:
    if latents.shape[1:] != empty_latent(world)["samples"].shape[1:]:
        height, width = world.spec.frame_size
        raise AnimeGamerError(
            f"This world draws only {world.spec.frame_count} frames of {width} x {height}, and the "
            f"connected latent has another shape, {list(latents.shape)}. Connect the latent from "
            "Motion Conditioning."
        )


def check_empty_latent(world: World, latent: dict[str, Tensor]) -> None:
    check_latent_shape(world, latent["samples"])
    if len(latent["samples"]) > 1 or latent["samples"].any():
        raise AnimeGamerError(
            "Decode Shot draws one clip from pure noise, but its latent is a batch or is not "
            "empty. Connect the latent from Motion Conditioning. To draw a batch, or to start from "
            "a clip, use World Models and KSampler."
        )
