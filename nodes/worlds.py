"""Nodes that open a world."""

from comfy_api.latest import io

from ..animegamer_core.story.representation import ShotRepresentation
from ..animegamer_core.weights.lora.character import characters_in_cast
from ..animegamer_core.weights.world import STARTER_NAME
from .host import folders, published_worlds
from .host.layers import AS_SAVED, STORAGES
from .host.native_vae import NativeVae
from .host.runtime import HostedWorld
from .sockets import SHOT, WORLD, WORLDS_CATEGORY, world_input


class LoadWorld(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoadWorld",
            "Load World",
            WORLDS_CATEGORY,
            description="Loads a world, which is a set of AnimeGamer models that predict what "
            "happens in each shot and draw it.",
            inputs=[
                io.Combo.Input(
                    "world",
                    folders.world_names(),
                    default=STARTER_NAME,
                    tooltip="The world to load, which is a set of AnimeGamer models that draws its "
                    "own cast and places. 'starter' is a small built-in demo. 'qiqi' and 'sosuke' "
                    "are Tencent's worlds, and you are asked before one is downloaded. Any others "
                    "are folders in models/animegamer.",
                ),
                io.Combo.Input(
                    "storage",
                    list(STORAGES),
                    optional=True,
                    advanced=True,
                    tooltip="How the model that draws the clips is kept in memory. 'int8' or 'fp8' "
                    "nearly halves its size, and changes the clips a little. With a GPU of 8 GB or "
                    "more, leave it at 'as saved'.",
                ),
            ],
            outputs=[
                WORLD.Output(
                    "world",
                    "world",
                    "The chosen world, for nodes such as Predict Turn and Decode Shot. Its models "
                    "load when they are first used.",
                )
            ],
        )

    @classmethod
    def validate_inputs(cls, world: str | None = None) -> bool:
        return True  # `execute` explains a missing world, and takes either kind of slash

    @classmethod
    def fingerprint_inputs(cls, world: str | None = None, **others: object) -> str:
        return folders.world_fingerprint(world or "")

    @classmethod
    def execute(cls, world: str, storage: str = AS_SAVED) -> io.NodeOutput:
        return io.NodeOutput(HostedWorld(published_worlds.open_or_import(world), storage))


class WorldModels(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerWorldModels",
            "World Models",
            WORLDS_CATEGORY,
            description="Gives the part of a world that draws clips as an ordinary MODEL and VAE, "
            "so that you can use KSampler and LoRA loaders with it.",
            inputs=[
                world_input(),
                SHOT.Input(
                    "shot",
                    optional=True,
                    tooltip="The shot to draw, from Predict Turn or Encode Shot. Connect it so "
                    "that its characters' LoRAs are applied to the model and the VAE.",
                ),
            ],
            outputs=[
                io.Model.Output(
                    "model",
                    "model",
                    "The model that draws the world's clips. Connect it to KSampler, or through "
                    "LoRA loaders to Decode Shot.",
                ),
                io.Vae.Output("vae", "vae", "The world's VAE, for VAE Decode and VAE Encode."),
            ],
        )

    @classmethod
    def execute(cls, world: HostedWorld, shot: ShotRepresentation | None = None) -> io.NodeOutput:
        hosted_world = world
        characters = characters_in_cast(hosted_world.world.characters, ())
        if shot:
            hosted_world.world.check_representation(
                shot, "This shot", "Connect the same world to every node that takes one."
            )
            characters = hosted_world.world.characters_in(shot)
            for solo in shot.solos:  # Decode Shot adds each character's own LoRA to the model.
                solo_characters = hosted_world.world.solo_characters(solo.representation)
                characters = tuple(each for each in characters if each in solo_characters)
        return io.NodeOutput(hosted_world.model(characters), NativeVae(hosted_world, characters))
