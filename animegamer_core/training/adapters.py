"""A frozen network with trainable LoRAs."""

import re
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ..errors import AnimeGamerError
from ..weights.lora.stored import StoredUpdate
from ..weights.lora.updates import LoraUpdate
from ..weights.parts import CODEC, DENOISER, PREDICTOR, WorldPart
from .objective import Objective

_ADAPTED_LAYER_PATTERNS: dict[WorldPart[nn.Module], str] = {
    DENOISER: r".*\.(to_[qkv]|to_out\.0|net\.0\.proj|net\.2)|proj_out",
    PREDICTOR: r".*_proj|shot_out\.\d",
    CODEC: r"(?!encoder\.).*",
}
_DOWN_MATRIX_NAME = re.compile(r"network\.(.+)\.lora_A\.default\.weight")


class LoraObjective(Objective):
    """Trains the LoRAs of one network. Its checkpoints hold nothing else."""

    muon_min_side = 1
    part: WorldPart[nn.Module]

    def __init__(self, network: nn.Module, rank: int) -> None:
        super().__init__()
        self.network = network.requires_grad_(False)
        for layer in adapted_layers(network, self.part).values():
            _add_lora(layer, rank)

    def trained_weights(self) -> dict[str, Tensor]:
        return {
            weight_name: value
            for weight_name, value in self.state_dict().items()
            if ".lora_" in weight_name
        }

    @torch.no_grad()
    def start_from(self, updates: Mapping[str, StoredUpdate], file_name: str) -> None:
        """Sets the LoRAs to those of a file that the same kind of training wrote."""
        for key, own_update in lora_updates(self.trained_weights()).items():
            if key not in updates or updates[key].down.shape != own_update.down.shape:
                raise AnimeGamerError(
                    f"{file_name} can't be trained further, because its LoRA has other layers or "
                    "another rank than this training makes. Leave out --base to train a new LoRA."
                )
            saved_update = LoraUpdate.of(updates[key])
            own_update.down.copy_(saved_update.down)
            own_update.up.copy_(saved_update.up * saved_update.scale)


def _add_lora(layer: nn.Linear, rank: int) -> None:
    # The matrices are float32, because half precision would round small updates to zero.
    down = nn.Linear(layer.in_features, rank, bias=False)
    up = nn.Linear(rank, layer.out_features, bias=False)
    down.reset_parameters()  # peft draws it twice too, so a seed trains the same character.
    nn.init.zeros_(up.weight)
    for name, matrix in (("lora_A", down), ("lora_B", up)):  # Checkpoints use peft's names.
        layer.add_module(name, nn.ModuleDict({"default": matrix}).to(layer.weight.device))

    def add_update(_layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        update: Tensor = up(down(inputs[0].float()))
        return (output + update).to(output.dtype)

    layer.register_forward_hook(add_update)


def adapted_layers(network: nn.Module, part: WorldPart[nn.Module]) -> dict[str, nn.Linear]:
    return {
        name: layer
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear) and re.fullmatch(_ADAPTED_LAYER_PATTERNS[part], name)
    }


def lora_updates(trained_weights: dict[str, Tensor]) -> dict[str, LoraUpdate]:
    updates = {}
    for weight_name, down_matrix in trained_weights.items():
        if match := _DOWN_MATRIX_NAME.fullmatch(weight_name):
            updates[f"{match[1]}.weight"] = LoraUpdate(
                down_matrix, trained_weights[weight_name.replace("lora_A", "lora_B")]
            )
    if (palette_shift := trained_weights.get("palette_shift")) is not None:
        updates["palette"] = LoraUpdate(torch.eye(3), palette_shift)
    return updates
