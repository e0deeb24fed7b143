"""The sizes of a world's networks. The defaults are those of Tencent's release.

The fields are the keys of world.json. A plural, such as `layers`, is a count.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

PIXELS_PER_LATENT = 8
VAE_FRAMES_PER_LATENT = 4  # except the first latent, which holds one frame
PALETTE_FRAMES_PER_LATENT = 3

# Which of the predictor's output positions a shot representation is read from.
RepresentationReading = Literal["last positions", "query positions"]


@dataclass(frozen=True)
class RepresentationSize:
    text_tokens: int = 30
    image_tokens: int = 196
    width: int = 1920  # also the denoiser's width
    text_features: int = 4096  # the text encoder's width
    image_features: int = 768  # the image encoder's width

    @property
    def token_count(self) -> int:
        return self.text_tokens + self.image_tokens


@dataclass(frozen=True)
class TextEncoderSize:
    vocabulary: int = 32128
    width: int = 4096
    layers: int = 24
    heads: int = 64
    head_width: int = 64
    mlp_width: int = 10240


@dataclass(frozen=True)
class ImageEncoderSize:
    width: int = 768
    layers: int = 12
    heads: int = 12
    mlp_width: int = 3072
    image: int = 224  # the input's side in pixels
    patch: int = 16  # a patch's side in pixels


@dataclass(frozen=True)
class PredictorSize:
    text_vocabulary: int = 32000  # The control tokens have the ids after the text tokens.
    width: int = 4096
    layers: int = 32
    heads: int = 32
    key_value_heads: int = 8
    mlp_width: int = 14336
    norm_eps: float = 1e-5
    rope_theta: float = 10000.0
    context: int = 4096  # the longest prompt, in tokens
    readings: tuple[RepresentationReading, ...] = ("last positions", "query positions")


@dataclass(frozen=True)
class DenoiserSize:
    layers: int = 30
    heads: int = 30
    time_width: int = 512  # of the timestep's embedding
    patch: int = 2  # a patch's side in latents
    spatial_interpolation: float = 1.875
    prediction: Literal["v", "x0"] = "v"  # the velocity, or the clean latents


@dataclass(frozen=True)
class LatentShape:
    frames: int = 5
    channels: int = 16
    height: int = 60
    width: int = 90

    @property
    def dims(self) -> tuple[int, int, int, int]:
        return self.frames, self.channels, self.height, self.width


@dataclass(frozen=True)
class VaeSize:
    kind: Literal["cogvideox"] = "cogvideox"
    widths: tuple[int, ...] = (128, 256, 256, 512)
    layers: int = 3
    norm_groups: int = 32
    scale: float = 1.15258426  # multiplies the VAE's latents


@dataclass(frozen=True)
class PaletteCodecSize:
    kind: Literal["palette"] = "palette"
    colours: int = 256
    width: int = 384
    layers: int = 2
    pixel_width: int = 16  # how many features each pixel's colour is chosen from


@dataclass(frozen=True)
class MsditSize:
    """The size of a live model. It is stored in that model's file, not in world.json."""

    width: Annotated[int, Field(ge=12, le=8192)]
    pairs: Annotated[int, Field(ge=1, le=64)]  # of a spatial and a temporal block
    heads: Annotated[int, Field(ge=2, multiple_of=2)]
    text_tokens: Annotated[int, Field(ge=1, le=512)]
    patch: Annotated[int, Field(ge=1, le=16)] = 2  # a patch's side in latents
    # How many chunks attention across time sees, the new one included.
    window: Annotated[int, Field(ge=2, le=256)] = 3
