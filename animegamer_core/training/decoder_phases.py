"""Trains the denoiser: with the shot projection, then alone, then on the predictor's shots."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.shot_encoder import ShotProjection
from ..sampling.schedule import TIMESTEPS, training_signal
from ..weights import parts
from .encoder_phase import ideal_shots
from .objective import Objective
from .predictor_phase import answerable_turns, guess_windows
from .workshop import Workshop

_SIGNAL = torch.from_numpy(training_signal()).float()
_UNCONDITIONAL_SHARE = 0.03
_SHOT_NOISE = 0.25
_PREDICTED_SHARE = 0.3
_ADAPT_WINDOWS = 1500


def estimate_clean(shop: Workshop, rows: Sequence[int], shots: Tensor, timesteps: Tensor) -> Tensor:
    """Noises the clips of `rows`, and gives what the denoiser makes of them."""
    clean = shop.latents[rows].to(shop.device, torch.float32)
    signal = _SIGNAL[timesteps].to(shop.device).view(-1, 1, 1, 1, 1)
    spread = (1 - signal**2).sqrt()
    noisy = signal * clean + spread * torch.randn_like(clean)
    table = next(iter(shop.spec.flow_tables.values()))
    flows = clean.new_tensor([table[shop.dataset.labels[row].motion - 1] for row in rows])
    denoiser = shop.module(parts.DENOISER)
    output: Tensor = denoiser(noisy, timesteps.to(shop.device), shots, flows).float()
    return output if shop.spec.denoiser.prediction == "x0" else signal * noisy - spread * output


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


class DecoderPhase(Objective):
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
        shop, chance = self.shop, torch.rand_like(shots[:, :1, :1])
        with torch.no_grad():
            nothing = shop.module(parts.PROJECTION).unconditional(shop.device, torch.float32)
        shots = shots + _SHOT_NOISE * torch.rand_like(chance) * torch.randn_like(shots)
        shots = torch.where(chance < _UNCONDITIONAL_SHARE, nothing.float(), shots)
        # Who stands where is settled while the noise is still heavy, so most samples are there.
        evenly = (torch.arange(len(rows)) + torch.rand(len(rows))) / len(rows)
        timesteps = ((TIMESTEPS - 1) * (1 - evenly**1.5)).round().long()
        estimate = estimate_clean(shop, rows, shots, timesteps)
        # Errors at the noisiest steps are mostly chance, which no training removes.
        weight = (0.2 + 4 * _SIGNAL[timesteps]).clamp(max=1).to(shop.device)
        errors = (estimate - shop.latents[rows].to(estimate)).square().flatten(1).mean(1)
        return (weight * errors).mean()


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
            guesses = guess_windows(self.shop, windows, noise=0)
            self.predicted |= zip(guesses.rows, guesses.shots.cpu(), strict=True)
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
        order = random.sample(range(batch), batch)  # timesteps are dealt out by position
        rows = predicted + encoded
        return {"denoise": self._denoising_loss([rows[index] for index in order], shots[order])}
