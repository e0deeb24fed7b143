"""What a phase minimises."""

from random import Random

import torch
from torch import Tensor, nn


class Objective(nn.Module):
    """Its submodules are what the phase trains."""

    muon_min_side = 64  # smaller matrices are left to AdamW

    def initialise(self) -> None:
        """Sets starting weights, when the phase begins rather than resumes."""

    def prepare(self) -> None:
        """Computes what every step needs. A finished phase is loaded without it."""

    def learnt(self) -> dict[str, Tensor]:
        """What a checkpoint holds, as views of the weights."""
        return self.state_dict()

    @torch.no_grad()
    def restore(self, learnt: dict[str, Tensor]) -> None:
        for key, tensor in self.learnt().items():
            tensor.copy_(learnt[key])

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        """Draws a batch, and gives the losses to add up."""
        raise NotImplementedError
