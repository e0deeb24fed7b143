"""What each part needs of a card, which card it gets, and what happens when that isn't enough."""

import gc
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import torch
from torch import nn

from ..errors import AnimeGamerError
from ..models.sizes import VaeSize
from ..models.vae import tile_side
from ..weights.parts import CODEC, DENOISER, PREDICTOR, TEXT_ENCODER, Part
from ..weights.spec import WorldSpec
from ..weights.world import World

T = TypeVar("T")

STREAMED_PARTS: tuple[Part[nn.Module], ...] = (PREDICTOR, TEXT_ENCODER)  # few passes, many weights

# Activations at their peak, in copies of the widest. Counted on the meta device, with a margin.
_DENOISER_COPIES, _PREDICTOR_COPIES, _VAE_COPIES = 20, 50, 11
_LAYERS_IN_FLIGHT = 4  # one running, one on its way, and room to add a LoRA in float32
_VAE_CHUNK_FRAMES = 9
_FINEST_SPLIT = 4
_FIRST_WITH_BFLOAT16 = 8  # of NVIDIA's compute capabilities
_OUT_OF_MEMORY = re.compile(
    "out of memory|can't allocate memory|not enough memory|alloc_failed|invalid buffer size", re.I
)


@dataclass(frozen=True)
class Need:
    """In bytes."""

    weights: int
    working: int  # beside the weights
    streaming: int  # beside both, when some layers aren't resident

    @property
    def whole(self) -> int:
        return self.weights + self.working


@dataclass(frozen=True)
class Berth:
    device: torch.device
    need: Need
    streamed: bool = False  # some or all of its layers
    split: int = 1  # past 1, a VAE works in tiles


def need_of(world: World, part: Part[nn.Module], dtype: torch.dtype) -> Need:
    spec, weights = world.spec, world.weight_count(part) * dtype.itemsize
    working, layers = weights // 8, 1
    if part is DENOISER:
        working, layers = denoiser_working(spec, 2, dtype), spec.denoiser.layers
    elif part is PREDICTOR:
        tokens, layers = 8 * spec.shot.tokens, spec.predictor.layers  # with four earlier turns
        working = _PREDICTOR_COPIES * tokens * spec.predictor.width * dtype.itemsize
    elif part is TEXT_ENCODER:
        layers = spec.text_encoder.layers
    elif part is CODEC:
        working = _codec_working(spec, dtype, split=1)
    return Need(weights, working, _LAYERS_IN_FLIGHT * weights // layers)


def denoiser_working(spec: WorldSpec, batch: int, dtype: torch.dtype) -> int:
    return _DENOISER_COPIES * batch * spec.denoiser_tokens * spec.shot.width * dtype.itemsize


def _codec_working(spec: WorldSpec, dtype: torch.dtype, split: int) -> int:
    height, width = spec.frame_size
    if not isinstance(spec.codec, VaeSize):
        return 2 * spec.frame_count * height * width * spec.codec.colours * dtype.itemsize
    latent, area = spec.latent, height * width
    if split > 1:
        area = area * tile_side(latent.height, split) * tile_side(latent.width, split)
        area //= latent.height * latent.width
    return _VAE_COPIES * _VAE_CHUNK_FRAMES * area * spec.codec.widths[1] * dtype.itemsize


def with_peers(main: torch.device, others: Iterable[torch.device]) -> list[torch.device]:
    """Leaves out an older or built-in GPU, which may lack the main one's dtypes or kernels."""

    def generation(device: torch.device) -> object:
        card = torch.cuda.get_device_properties(device)
        return card.name if torch.version.hip else min(card.major, _FIRST_WITH_BFLOAT16)

    cards = (each for each in others if each.type == main.type == "cuda")
    return [main, *(each for each in cards if generation(each) == generation(main))]


def find_berth(
    world: World,
    part: Part[nn.Module],
    dtype_of: Callable[[Part[nn.Module]], torch.dtype],
    rooms: Mapping[torch.device, int],
    frugal: bool = False,
) -> Berth:
    """`rooms` is what each card holds when emptied. The first is the main one."""
    need, (main, *others) = need_of(world, part, dtype_of(part)), rooms
    spare = None if frugal else max(others, key=rooms.__getitem__, default=None)
    rest = [need_of(world, each, dtype_of(each)) for each in {DENOISER, CODEC} - {part}]
    crowd = sum(each.weights for each in (need, *rest)) + max(e.working for e in (need, *rest))
    if not frugal and crowd <= rooms[main]:  # so it pushes no other part off the card
        return Berth(main, need)
    if spare and part in (*STREAMED_PARTS, CODEC) and need.whole <= rooms[spare]:
        return Berth(spare, need)
    if part in STREAMED_PARTS:  # a second slot is often slower, so only to spare the denoiser
        stream, denoiser = (
            need.working + need.streaming,
            need_of(world, DENOISER, dtype_of(DENOISER)),
        )
        crowded = stream + denoiser.weights > rooms[main]
        return Berth(spare if spare and crowded and stream <= rooms[spare] else main, need, True)
    if part is CODEC and isinstance(world.spec.codec, VaeSize):
        return _tiled_to_fit(world.spec, dtype_of(part), Berth(main, need), rooms[main], frugal)
    return Berth(main, need, streamed=part is DENOISER and (frugal or need.whole > rooms[main]))


def _tiled_to_fit(
    spec: WorldSpec, dtype: torch.dtype, whole: Berth, room: int, frugal: bool
) -> Berth:
    def tiled(split: int) -> Berth:
        need = replace(whole.need, working=_codec_working(spec, dtype, split))
        return replace(whole, need=need, split=split)

    fitted = next(
        (n for n in range(1, _FINEST_SPLIT) if tiled(n).need.whole <= room), _FINEST_SPLIT
    )
    return tiled(fitted + frugal)


def fitting(part: Part[nn.Module], work: Callable[[bool], T]) -> T:
    """Runs `work(frugal)`: as usual, and if memory runs out, once more in the least it can."""
    try:
        return work(False)
    except RuntimeError as error:
        if not _is_out_of_memory(error):
            raise
    gc.collect()  # only here has the traceback let go of the first attempt's tensors
    logging.warning("AnimeGamer's %s ran out of memory, and is trying with less.", part.name)
    try:
        return work(True)
    except RuntimeError as error:
        if not _is_out_of_memory(error):
            raise
    raise AnimeGamerError(
        f"The {part.name} ran out of memory, also with nothing else loaded. Close other programs "
        "that use the GPU, leave out any flag that forces float32, --highvram or --gpu-only, or "
        "run on the CPU. The turns so far are saved."
    )


def _is_out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA has a class for it."""
    return isinstance(error, torch.OutOfMemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))
