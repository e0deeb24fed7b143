"""Transformer layers for the networks that are our own."""

from torch import Tensor, nn
from torch.nn import functional as F


class Attention(nn.Module):
    """Its matrices are plain `Linear`s, which Muon and ComfyUI's casting both look for."""

    def __init__(self, width: int, heads: int, source: int = 0, inner: int = 0) -> None:
        super().__init__()
        self.heads, source, inner = heads, source or width, inner or width
        self.query = nn.Linear(width, inner)
        self.key = nn.Linear(source, inner, bias=False)
        self.value = nn.Linear(source, inner, bias=False)
        self.out = nn.Linear(inner, width)

    def forward(self, tokens: Tensor, source: Tensor, visible: Tensor | None = None) -> Tensor:
        projected = self.query(tokens), self.key(source), self.value(source)
        query, key, value = (
            each.unflatten(-1, (self.heads, -1)).transpose(1, 2) for each in projected
        )
        mixed = F.scaled_dot_product_attention(query, key, value, visible)
        output: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return output


def feed_forward(source: int, hidden: int, target: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(source, hidden), nn.SiLU(), nn.Linear(hidden, target))


def normalised(tokens: Tensor) -> Tensor:
    return F.layer_norm(tokens, tokens.shape[-1:])


def modulated(tokens: Tensor, modulation: Tensor) -> Tensor:
    scale, shift = modulation.chunk(2, dim=-1)
    return normalised(tokens) * (1 + scale) + shift
