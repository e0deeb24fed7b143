"""Characters' LoRAs as patches on a clone, so that a change of cast never reloads a network."""

from collections import defaultdict

import comfy.lora
from comfy.model_patcher import ModelPatcher
from torch import Tensor, nn

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.weights.lora.character import Character, Characters
from ...animegamer_core.weights.lora.updates import Update
from ...animegamer_core.weights.parts import DENOISER, Part

_CARRIED = "animegamer_characters"


def carried(patcher: ModelPatcher) -> Characters:
    return tuple(patcher.get_attachment(_CARRIED) or ())


def with_characters(
    patcher: ModelPatcher, part: Part[nn.Module], characters: Characters
) -> ModelPatcher:
    """Adds those that it doesn't carry yet, so that none applies twice."""
    already = carried(patcher)
    if stray := [each.name for each in already if each not in characters]:
        raise AnimeGamerError(
            f"This model was made for a shot with {quoted(stray[0])}, and this is another. Give "
            "World Models the same world and shot, or leave its shot unconnected."
        )
    if not (missing := [each for each in characters if each not in already]):
        return patcher
    clone = patcher.clone()
    for character in missing:
        _add(clone, part, character)
    clone.set_attachments(_CARRIED, (*already, *missing))
    return clone


def _add(patcher: ModelPatcher, part: Part[nn.Module], character: Character) -> None:
    network = "diffusion_model" if part is DENOISER else "network"
    buffers, strength = dict(patcher.model.named_buffers()), character.strength(part)
    by_scale: dict[float, dict[str, Update]] = defaultdict(dict)
    for key, update in character.updates(part).items():
        if (path := f"{network}.{key}") in buffers:  # such as a palette, which no layer owns
            current = patcher.get_model_object(path).to(patcher.load_device)
            patcher.add_object_patch(path, update.added_to(current, strength))
        else:
            by_scale[update.scale][path] = update
    for scale, updates in by_scale.items():
        matrices: dict[str, Tensor] = {}
        for path, update in updates.items():
            matrices |= {
                f"{path}.lora_down.weight": update.down,
                f"{path}.lora_up.weight": update.up,
            }
        patches = comfy.lora.load_lora(matrices, {path: path for path in updates})
        patcher.add_patches(patches, strength * scale)
