"""The parts of a world, each of which is one network."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from ..models.denoiser import Denoiser
from ..models.palette_codec import PaletteCodec
from ..models.predictor import Predictor
from ..models.shot_encoder import ImageEncoder, RepresentationProjection, TextEncoder
from ..models.sizes import PaletteCodecSize
from ..models.vae import VaeCodec
from . import part_names
from .spec import WorldSpec
from .tensors import check_shapes, load_tensors

ModuleT = TypeVar("ModuleT", bound=nn.Module, covariant=True)
Codec = VaeCodec | PaletteCodec

SMALL_PART_BYTES = 128 << 20  # A smaller part stays in float32, as halving it saves little.


@dataclass(frozen=True)
class WorldPart(Generic[ModuleT]):
    name: str
    build: Callable[[WorldSpec], ModuleT]
    half_dtype: torch.dtype = torch.float16  # bfloat16 where activations overflow float16

    def build_empty(self, spec: WorldSpec) -> ModuleT:
        """Builds the network with its parameters on the meta device."""
        from accelerate import init_empty_weights  # It would slow ComfyUI's start.

        with init_empty_weights(include_buffers=False):
            return self.build(spec)

    def read(
        self, spec: WorldSpec, shards: Iterable[Path], source_name: str, fix: str
    ) -> dict[str, Tensor]:
        """Maps the tensors of the part's files, and checks that they fit its network."""
        tensors = {key: value for path in shards for key, value in load_tensors(path, fix).items()}
        check_shapes(tensors, stored_tensors(self.build_empty(spec)), source_name, fix)
        return tensors

    def build_with(self, spec: WorldSpec, tensors: dict[str, Tensor]) -> ModuleT:
        """Builds the network around these very tensors."""
        module = self.build_empty(spec)
        tied_tensors = {tied: tensors[key] for key, tied in TIED_KEYS.items() if key in tensors}
        module.load_state_dict(tensors | tied_tensors, assign=True)
        return module.eval().requires_grad_(False)

    def build_converted(
        self, spec: WorldSpec, tensors: dict[str, Tensor], dtype: torch.dtype | None
    ) -> ModuleT:
        """Builds the network with its weights in `dtype`, or else in float32."""
        # A small part is copied, because CPU kernels round differently on a file's unaligned data.
        is_small = sum(tensor.nbytes for tensor in tensors.values()) < SMALL_PART_BYTES
        dtype = dtype or torch.float32
        converted_tensors = {
            key: tensor.to(dtype, copy=is_small) if tensor.is_floating_point() else tensor
            for key, tensor in tensors.items()
        }
        return self.build_with(spec, converted_tensors)


def _build_codec(spec: WorldSpec) -> Codec:
    if isinstance(spec.codec, PaletteCodecSize):
        return PaletteCodec(spec.codec, spec.latent)
    return VaeCodec(spec.codec, spec.latent)


TEXT_ENCODER = WorldPart(
    part_names.TEXT_ENCODER, lambda spec: TextEncoder(spec.text_encoder), torch.bfloat16
)
IMAGE_ENCODER = WorldPart(part_names.IMAGE_ENCODER, lambda spec: ImageEncoder(spec.image_encoder))
PROJECTION = WorldPart(part_names.PROJECTION, lambda spec: RepresentationProjection(spec.shot))
PREDICTOR = WorldPart(
    part_names.PREDICTOR, lambda spec: Predictor(spec.predictor, spec.shot), torch.bfloat16
)
DENOISER = WorldPart(
    part_names.DENOISER, lambda spec: Denoiser(spec.denoiser, spec.shot, spec.latent)
)
CODEC: WorldPart[Codec] = WorldPart(part_names.CODEC, _build_codec)

PLAY_PARTS: tuple[WorldPart[nn.Module], ...] = (PROJECTION, PREDICTOR, DENOISER, CODEC)
ENCODER_PARTS: tuple[WorldPart[nn.Module], ...] = (TEXT_ENCODER, IMAGE_ENCODER)

# T5 has its embedding under two names. Files hold it only under the name on the left.
TIED_KEYS = {"t5.shared.weight": "t5.encoder.embed_tokens.weight"}


def stored_tensors(module: nn.Module) -> dict[str, Tensor]:
    """Returns the tensors that a part's files hold, which leave out tied copies."""
    tied_keys = TIED_KEYS.values()
    return {key: tensor for key, tensor in module.state_dict().items() if key not in tied_keys}
