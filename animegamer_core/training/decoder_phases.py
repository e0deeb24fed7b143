"""Trains the denoiser: with the shot projection, then alone, then on the predictor's shots."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.shot_encoder import ShotProjection
from ..weights import parts
from .denoising import Denoising
from .encoder_phase import ideal_shots
from .predictor_phase import answerable_turns, guess_windows
from .workshop import Workshop, WorldPhase

_SHOT_NOISE = 0.25
_PREDICTED_SHARE = 0.3
_ADAPT_WINDOWS = 1500


def denoising(shop: Workshop, rows: Sequence[int]) -> Denoising:
    clean = shop.latents[rows].to(shop.device, torch.float32)
    levels = [shop.dataset.labels[row].motion for row in rows]
    return Denoising(shop.module(parts.DENOISER), shop.spec, clean, levels)


def travel_weights(shop: Workshop) -> dict[int, float]:
    """For each turn, how far clips of its action end from where they began."""
    by_action = defaultdict(list)
    for row in shop.dataset.turns:
        by_action[shop.dataset.action(row)].append(row)
    weights: dict[int, float] = {}
    for rows in by_action.values():
        latents = shop.latents[rows[:200]].float()
        change = (latents[:, -1] - latents[:, 0]).square().mean().item()
        weights |= dict.fromkeys(rows, change + 1e-6)
    return weights


class DecoderPhase(WorldPhase):
    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.denoiser = shop.module(parts.DENOISER)

    def prepare(self) -> None:
        _ = self.shop.latents, self.shop.features

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        rows = random.choices(self.shop.dataset.turns, k=batch)
        with torch.no_grad():
            shots = self._encoded(rows, random)
        return {"denoise": self._denoising_loss(rows, shots)}

    def _encoded(self, rows: Sequence[int], random: Random) -> Tensor:
        # The frame comes from any clip of the same scene, or the shot would give the take away.
        same_scene = self.shop.dataset.same_scene
        return self.shop.shots(rows, [random.choice(same_scene[row]) for row in rows]).float()

    def _denoising_loss(self, rows: Sequence[int], shots: Tensor) -> Tensor:
        with torch.no_grad():
            nothing = self.shop.module(parts.PROJECTION).unconditional(shots.device, torch.float32)
        return denoising(self.shop, rows).loss(shots, nothing, _SHOT_NOISE)


class JointPhase(DecoderPhase):
    """As in the paper, T5 and CLIP stay frozen and only their projection trains."""

    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.projection: ShotProjection = shop.module(parts.PROJECTION)

    @torch.no_grad()
    def initialise(self) -> None:
        spec = self.shop.spec
        width = spec.shot.width
        # On a grid this small the sinusoids barely differ, so each place also gets a random code.
        table = self.denoiser.patch_embed.pos_embedding[0, spec.shot.tokens :]
        by_frame = table.view(spec.latent.frames, -1, width).mul_(0.5)
        by_frame += 0.4 * torch.randn_like(by_frame[:1]) + 0.3 * torch.randn_like(by_frame[:, :1])
        for block in self.denoiser.transformer_blocks:
            for norm in (block.norm1, block.norm2):
                # Shift, scale and gate, for the video and then the shot. Gates start open.
                norm.linear.bias.view(6, width)[2::3] = 1

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        rows = random.choices(self.shop.dataset.turns, k=batch)
        shots = self._encoded(rows, random)
        return {
            "denoise": self._denoising_loss(rows, shots),
            "align": F.mse_loss(shots, ideal_shots(self.shop, rows)),
        }


class AdaptPhase(DecoderPhase):
    """The decoder meets the predictor's own shots, which are what it gets in play.

    By now it draws a figure that stands still well, so it mostly practises actions that travel.
    """

    @torch.no_grad()
    def prepare(self) -> None:
        super().prepare()
        earlier, turns = self.shop.dataset.earlier, answerable_turns(self.shop)
        lasts = Random(0).sample(turns, min(_ADAPT_WINDOWS, len(turns)))
        self.predicted: dict[int, Tensor] = {}
        for start in range(0, len(lasts), 16):
            windows = [[*earlier[row], row] for row in lasts[start : start + 16]]
            rows, guesses = guess_windows(self.shop, windows, noise=0)
            self.predicted |= zip(rows, guesses.shots.cpu(), strict=True)
        self.predicted_rows = list(self.predicted)
        weights = travel_weights(self.shop)
        self.predicted_odds = list(accumulate(weights[row] for row in self.predicted_rows))
        self.encoded_odds = list(accumulate(weights[row] for row in self.shop.dataset.turns))

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        count, turns = int(batch * _PREDICTED_SHARE), self.shop.dataset.turns
        predicted = random.choices(self.predicted_rows, cum_weights=self.predicted_odds, k=count)
        encoded = random.choices(turns, cum_weights=self.encoded_odds, k=batch - count)
        with torch.no_grad():
            guessed = torch.stack([self.predicted[row] for row in predicted]).to(self.shop.device)
            shots = torch.cat([guessed, self._encoded(encoded, random)])
        return {"denoise": self._denoising_loss(predicted + encoded, shots)}
