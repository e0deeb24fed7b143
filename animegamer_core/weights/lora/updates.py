"""A LoRA's update to one weight, as tensors that can be trained, added and saved."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .stored import KEY_PREFIXES, StoredUpdate


@dataclass(frozen=True, eq=False)
class LoraUpdate:
    down: Tensor
    up: Tensor
    scale: float = 1.0

    @classmethod
    def of(cls, stored: StoredUpdate) -> "LoraUpdate":
        """Shares the stored matrices' memory."""
        return cls(torch.as_tensor(stored.down), torch.as_tensor(stored.up), stored.scale)

    def added_to(self, weight: Tensor, strength: float) -> Tensor:
        """Returns the updated weight, rounded as in ComfyUI so that nodes and commands agree."""
        up, down = (matrix.to(weight.device, torch.float32) for matrix in (self.up, self.down))
        delta = (strength * self.scale) * (up @ down).reshape(weight.shape)
        return (weight.float() + delta).to(weight.dtype)


LoraUpdates = dict[str, dict[str, LoraUpdate]]  # by a part's name, then by the key of the tensor


def tensors_to_save(updates: LoraUpdates) -> dict[str, Tensor]:
    """Returns the tensors that our own files hold, with each scale folded in."""
    tensors = {}
    for part, prefix in KEY_PREFIXES.items():
        for key, update in updates.get(part, {}).items():
            layer = f"{prefix}.{key.removesuffix('.weight')}"
            tensors[f"{layer}.lora_A.weight"] = update.down.half()
            tensors[f"{layer}.lora_B.weight"] = (update.up * update.scale).half()
    return tensors
