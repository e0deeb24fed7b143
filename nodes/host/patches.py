"""Applies characters' LoRAs as patches on a clone, so that a new cast reloads no network."""

from collections import defaultdict

from torch import Tensor, nn

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.weights.lora.character import LoraCharacter, LoraCharacters
from ...animegamer_core.weights.lora.updates import LoraUpdate
from ...animegamer_core.weights.parts import DENOISER, WorldPart
from ..compat import ModelPatcher, comfy_lora

_ATTACHMENT_KEY = "animegamer_characters"


def applied_characters(patcher: ModelPatcher) -> LoraCharacters:
    return tuple(patcher.get_attachment(_ATTACHMENT_KEY) or ())


def with_characters(
    patcher: ModelPatcher, part: WorldPart[nn.Module], characters: LoraCharacters
) -> ModelPatcher:
    """Returns a patcher with these characters' LoRAs, adding only those that it lacks."""
    old_characters = applied_characters(patcher)
    if extra_names := [each.name for each in old_characters if each not in characters]:
        raise AnimeGamerError(
            f"The connected model has the LoRA of {quoted(extra_names[0])} applied, but this shot "
            "doesn't use that LoRA. Connect the same world and shot to World Models as you draw "
            "with, or leave its 'shot' input unconnected."
        )
    if not (new_characters := [each for each in characters if each not in old_characters]):
        return patcher
    clone = patcher.clone()
    for character in new_characters:
        _add_lora(clone, part, character)
    clone.set_attachments(_ATTACHMENT_KEY, (*old_characters, *new_characters))
    return clone


def _add_lora(patcher: ModelPatcher, part: WorldPart[nn.Module], character: LoraCharacter) -> None:
    network_path = "diffusion_model" if part is DENOISER else "network"
    strength = character.strength(part)
    updates_by_scale: dict[float, dict[str, LoraUpdate]] = defaultdict(dict)
    for key, stored in character.updates(part).items():
        update = LoraUpdate.of(stored)
        if _is_outside_layers(patcher.model, weight_path := f"{network_path}.{key}"):
            tensor = patcher.get_model_object(weight_path)
            updated = update.added_to(tensor.to(patcher.load_device), strength)
            if isinstance(tensor, nn.Parameter):
                updated = nn.Parameter(updated, requires_grad=False)
            patcher.add_object_patch(weight_path, updated)
        else:
            updates_by_scale[update.scale][weight_path] = update
    for scale, updates in updates_by_scale.items():
        matrices: dict[str, Tensor] = {}
        for weight_path, update in updates.items():
            matrices |= {
                f"{weight_path}.lora_down.weight": update.down,
                f"{weight_path}.lora_up.weight": update.up,
            }
        patches = comfy_lora.load_lora(
            matrices, {weight_path: weight_path for weight_path in updates}
        )
        patcher.add_patches(patches, strength * scale)


def _is_outside_layers(model: nn.Module, weight_path: str) -> bool:
    """ComfyUI's weight patches skip a buffer, and a parameter of a module that holds layers."""
    owner_path, _, name = weight_path.rpartition(".")
    owner = model.get_submodule(owner_path)
    has_layers = any("." in path for path, _ in owner.named_parameters())
    return has_layers or not isinstance(getattr(owner, name), nn.Parameter)
