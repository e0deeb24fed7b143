"""What a phase minimises."""

from random import Random

from torch import Tensor, nn

from .workshop import Workshop


class Objective(nn.Module):
    """Its submodules are what the phase trains and saves. Frozen ones stay in the workshop."""

    def __init__(self, shop: Workshop) -> None:
        super().__init__()
        self.shop = shop

    def initialise(self) -> None:
        """Sets starting weights, when the phase begins rather than resumes."""

    def prepare(self) -> None:
        """Computes what every step needs. A finished phase is loaded without it."""

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        """Draws a batch, and gives the losses to add up."""
        raise NotImplementedError
