"""Warms up the shot encoder, so that the decoder has something to read from its first step."""

from collections.abc import Sequence
from functools import cache
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ..files import digest
from ..weights import parts
from .workshop import STILLS_PER_CLIP, Workshop, WorldPhase


@cache
def _code(fact: str, tokens: int, width: int) -> Tensor:
    return torch.randn(
        tokens, width, generator=torch.Generator().manual_seed(int(digest(fact), 16))
    )


def ideal_shots(shop: Workshop, rows: Sequence[int]) -> Tensor:
    """Each label of a row has a fixed random code, and its ideal shot is their sum.

    That keeps small things, such as a scarf, as loud as the background, and leaves out the pose
    and position that a predictor could never guess.
    """
    size, dataset = shop.spec.shot, shop.dataset

    def encode(facts: Sequence[str], tokens: int) -> Tensor:
        return torch.stack([_code(fact, tokens, size.width) for fact in facts]).sum(0)

    text = torch.stack([encode(dataset.action(row).split(), size.text_tokens) for row in rows])
    image = torch.stack([encode(dataset.scene(row), size.image_tokens) for row in rows])
    return F.layer_norm(torch.cat([text, image], dim=1), (size.width,)).to(shop.device)


class WarmupPhase(WorldPhase):
    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.text_encoder = shop.module(parts.TEXT_ENCODER)
        self.image_encoder = shop.module(parts.IMAGE_ENCODER)
        self.projection = shop.module(parts.PROJECTION)

    def prepare(self) -> None:
        self.stills = self.shop.stills

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        rows = random.choices(self.shop.dataset.turns, k=batch)
        pixels = self.shop.pixels(self.stills[rows, torch.randint(STILLS_PER_CLIP, (batch,))])
        # Pictures will have been through the decoder and a video file, or be someone's own.
        cast = 0.06 * torch.randn_like(pixels[..., :1, :1])
        grain = 0.15 * torch.rand_like(pixels[:, :1, :1, :1]) * torch.randn_like(pixels)
        text = self.text_encoder(self.shop.action_ids(rows))
        shots = self.projection(text, self.image_encoder(pixels + cast + grain))
        return {"align": F.mse_loss(shots.float(), ideal_shots(self.shop, rows))}
