"""Two classifiers that have seen only real clips. One rewards a sampler; the other judges it.

They read different things in different ways, so that pleasing the first doesn't please the second.
"""

from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...skeleton.features import CONTACTS, ROTATIONS, body_in
from ...skeleton.motion import Skeleton
from .library import Library
from .windows import Window, Windows

_WIDTH, _STEPS, _BATCH, _EXAMPLES = 96, 700, 48, 4000


@dataclass(frozen=True)
class Verdict:
    actions: Tensor  # log odds
    styles: Tensor
    looks: Tensor  # the last hidden layer


class Critic(nn.Module):
    def __init__(self, library: Library, windows: Windows, reads_positions: bool) -> None:
        super().__init__()
        self._library, self._reads_positions = library, reads_positions
        torch.manual_seed(0)
        random = Random(1 if reads_positions else 0)  # so that each sees windows of its own
        examples = [windows.draw(random) for _ in range(_EXAMPLES)]
        seen = self._seen(torch.stack(list(map(looped, examples))), library.skeleton)
        self._spread, self._mean = torch.std_mean(seen, dim=(0, 2), keepdim=True)
        self._spread.clamp_(min=0.05)
        kernel, stride = (5, 2) if reads_positions else (1, 1)
        self.layers = nn.Sequential(
            *(nn.Dropout1d(0.1), nn.Conv1d(seen.shape[1], _WIDTH, kernel, stride), nn.GELU()),
            *(nn.Conv1d(_WIDTH, _WIDTH, kernel, stride), nn.GELU()),
        )
        self.heads = nn.Linear(_WIDTH, len(library.actions) + len(library.styles))
        self._fit(seen, examples)

    @torch.no_grad()
    def forward(self, features: Tensor) -> Verdict:
        return self._verdict(self._seen(features, self._library.skeleton))

    def _seen(self, features: Tensor, skeleton: Skeleton) -> Tensor:
        """[batch, channels, time]: joint positions frame by frame, or statistics of rotations."""
        travel = features[..., : CONTACTS.start]
        if self._reads_positions:
            body = body_in(features, skeleton).flatten(2)
            return torch.cat([travel[:, 1:], body[:, 1:], 5 * body.diff(dim=1)], dim=2).mT
        turns = torch.cat([travel, features[..., ROTATIONS]], dim=2)
        statistics = turns.mean(1), turns.std(1), 3 * turns.diff(dim=1).abs().mean(1)
        return torch.cat(statistics, dim=1)[..., None]

    def _verdict(self, seen: Tensor) -> Verdict:
        looks = self.layers((seen - self._mean) / self._spread).mean(2)
        actions, styles = self.heads(looks).tensor_split([len(self._library.actions)], dim=1)
        return Verdict(actions.log_softmax(1), styles.log_softmax(1), looks)

    def _fit(self, seen: Tensor, examples: list[Window]) -> None:
        actions = torch.tensor([self._library.actions.index(e.clip.action) for e in examples])
        styles = torch.tensor([self._library.styles.index(e.clip.style) for e in examples])
        optimiser = torch.optim.AdamW(self.parameters(), 3e-3, weight_decay=0.1)
        cooling = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
        for rows in torch.randint(len(seen), (_STEPS, _BATCH)):
            verdict = self._verdict(
                seen[rows] + 0.2 * self._spread * torch.randn_like(seen[rows, :, :1])
            )
            loss = F.cross_entropy(verdict.actions, actions[rows], label_smoothing=0.05)
            (loss + F.nll_loss(verdict.styles, styles[rows]) / 2).backward()
            optimiser.step()
            optimiser.zero_grad()
            cooling.step()
        self.eval()


def looped(window: Window) -> Tensor:
    """A short run is repeated to fill the window, which its last frame can't do."""
    frames = window.features[window.real]
    return frames[torch.arange(len(window.real)) % len(frames)]
