"""Trains the palette codec: first on footage, and last on what the denoiser makes of it."""

from random import Random

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from ..media.pictures import to_signed
from ..models.palette_codec import PATCH, neighbourhoods
from ..sampling.schedule import TIMESTEPS
from .decoder_phases import estimate_clean
from .objective import Objective
from .workshop import STILLS_PER_CLIP, Workshop

_MAX_STILLS = 24_000
_POLISH_CLIPS = 3000
_GENERATED_SHARE = 0.65
_GRADED_PIXELS = 24  # of a patch's 64; the palette's softmax is most of a step's cost
_LATENT_NOISE = 0.45


class Patches:
    """Draws patches of frames. Most of any frame is the same few walls, so not evenly."""

    def __init__(self, frames: Tensor, odds: Tensor | None = None) -> None:
        """`frames` is uint8 [count, h, w, 3]. Without `odds`, rare patches are likelier."""
        self.grid = frames.unfold(1, PATCH, PATCH).unfold(2, PATCH, PATCH).movedim(3, -1)
        self.cumulative = (self._rarity() if odds is None else odds).flatten().double().cumsum(0)

    def _rarity(self) -> Tensor:
        salt = torch.randint(1 << 40, (PATCH, PATCH, 3), generator=torch.Generator().manual_seed(0))
        hashes = torch.cat([(chunk * salt).sum((-3, -2, -1)) for chunk in self.grid.split(256)])
        _, kinds, counts = hashes.flatten().unique(return_inverse=True, return_counts=True)
        rarity: Tensor = counts[kinds].double() ** -0.75
        return rarity

    def draw(self, count: int) -> tuple[Tensor, ...]:
        """The frame, row and column of each."""
        chosen = torch.searchsorted(self.cumulative, torch.rand(count) * self.cumulative[-1])
        last = len(self.cumulative) - 1
        return tuple(torch.unravel_index(chosen.clamp(max=last), self.grid.shape[:3]))

    def pixels(self, frame: Tensor, row: Tensor, column: Tensor) -> Tensor:
        return self.grid[frame, row, column].flatten(-3, -2) / 127.5 - 1

    def around(self, frame: Tensor, row: Tensor, column: Tensor) -> tuple[Tensor, ...]:
        """Indices [count, 9] of each patch's neighbourhood."""
        offsets = torch.tensor([-1, 0, 1])
        rows = (row[:, None] + offsets.repeat_interleave(3)).clamp(0, self.grid.shape[1] - 1)
        columns = (column[:, None] + offsets.repeat(3)).clamp(0, self.grid.shape[2] - 1)
        return frame[:, None], rows, columns


class CodecPhase(Objective):
    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.codec = shop.codec

    def initialise(self) -> None:
        palette = self.codec.palette
        found = _palette(self._some_stills(), len(palette))
        palette[:] = found[-1]
        palette[: len(found)] = found

    def prepare(self) -> None:
        self.patches = Patches(self._some_stills())

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        return self._losses(*self._encoded_patches(batch))

    def _some_stills(self) -> Tensor:
        stills = self.shop.stills.flatten(0, 1)
        stride = -(-len(stills) // _MAX_STILLS)
        return stills[:: stride + (stride % STILLS_PER_CLIP == 0)]

    def _encoded_patches(self, count: int) -> tuple[Tensor, Tensor]:
        drawn = self.patches.draw(count)
        around = self.patches.pixels(*self.patches.around(*drawn)).to(self.shop.device)
        # A little noise, as video compression leaves on a clip that is encoded again.
        seen = around.flatten(0, 1).flatten(1)
        codes = self.codec.encoder(seen + 0.02 * torch.randn_like(seen)).view(count, -1)
        noise = _LATENT_NOISE * torch.rand_like(codes[:, :1]) * torch.randn_like(codes)
        return codes + noise, around[:, 4]

    def _losses(self, codes: Tensor, pixels: Tensor) -> dict[str, Tensor]:
        features = self.codec.pixel_features(codes)
        graded = torch.randperm(PATCH**2)[:_GRADED_PIXELS]
        with torch.autocast(pixels.device.type, enabled=False):
            palette = self.codec.palette
            nearness = F.linear(pixels[:, graded], palette, -palette.square().sum(1) / 2)
        logits = self.codec.colour_logits(features[:, graded])
        return {
            "colour": F.cross_entropy(logits.flatten(0, 1), nearness.argmax(-1).flatten()),
            # Keeps like colours close, which is what lets an unseen costume through.
            "rgb": 2 * F.mse_loss(features[..., :3].float(), pixels),
        }


class SharpenPhase(CodecPhase):
    """The codec's decoder trains on. Its encoder must not move: the denoiser learns its codes."""

    def initialise(self) -> None:
        """Starts from the codec as it is."""

    def prepare(self) -> None:
        super().prepare()
        self.codec.encoder.requires_grad_(False)

    def _encoded_patches(self, count: int) -> tuple[Tensor, Tensor]:
        self.codec.encoder.eval()
        return super()._encoded_patches(count)


class PolishPhase(SharpenPhase):
    """The codec's decoder learns the denoiser's mistakes."""

    @torch.no_grad()
    def prepare(self) -> None:
        super().prepare()
        shop, turns = self.shop, self.shop.dataset.turns
        rows = Random(0).sample(turns, min(_POLISH_CLIPS, len(turns)))
        torch.manual_seed(0)
        generated, errors = [], []
        for chunk in torch.tensor(rows).split(50):
            # Noisy enough to be redrawn, and not so noisy that it becomes another take.
            timesteps = torch.randint(TIMESTEPS * 3 // 10, TIMESTEPS * 3 // 4, (len(chunk),))
            some = chunk.tolist()
            clean = estimate_clean(shop, some, shop.shots(some, some), timesteps)
            generated.append(neighbourhoods(clean).flatten(0, 1).half().cpu())
            wrong = neighbourhoods(clean - shop.latents[some].to(clean)).flatten(0, 1)
            errors.append(wrong.unflatten(-1, (9, -1))[..., 4, :].norm(dim=-1).cpu())
        self.generated = torch.cat(generated)
        clips = np.concatenate([shop.dataset.frames(row) for row in rows])
        # By error, not rarity, or a plain sky with a figure's ghost in it is drawn with specks.
        self.true_patches = Patches(torch.from_numpy(clips), torch.cat(errors) ** 1.5)

    def forward(self, batch: int, random: Random) -> dict[str, Tensor]:
        generated = int(batch * _GENERATED_SHARE)
        codes, pixels = self._encoded_patches(batch - generated)
        drawn = self.true_patches.draw(generated)
        return self._losses(
            torch.cat([codes, self.generated[drawn].to(codes)]),
            torch.cat([pixels, self.true_patches.pixels(*drawn).to(pixels)]),
        )


def _palette(stills: Tensor, size: int) -> Tensor:
    """[colours, 3] in -1..1: the footage's own if they fit, or else its median cut."""
    sample = stills[:: -(-len(stills) // 6000)].flatten(0, 1)
    image = Image.fromarray(sample.numpy())
    if image.getcolors(size) is None:
        image = image.quantize(size).convert("RGB")
    colours = sorted(colour for _, colour in image.getcolors(size) or ())
    return to_signed(torch.tensor([colours]))[:, 0].T
