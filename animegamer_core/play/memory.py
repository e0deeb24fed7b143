"""Estimates the memory of a world's networks, assigns devices, and retries if memory runs out."""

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
from ..weights.parts import CODEC, DENOISER, PREDICTOR, TEXT_ENCODER, WorldPart
from ..weights.spec import WorldSpec
from ..weights.world import World

T = TypeVar("T")

# These parts have many weights and run few passes, so streaming them costs little.
STREAMED_PARTS: tuple[WorldPart[nn.Module], ...] = (PREDICTOR, TEXT_ENCODER)

# Peak activations, as multiples of the widest one. They were counted on the meta device, and
# include a margin.
_DENOISER_PEAK_MULTIPLE, _PREDICTOR_PEAK_MULTIPLE, _VAE_PEAK_MULTIPLE = 20, 50, 11
_LAYERS_IN_FLIGHT = 4  # one running, one on its way, and room to add a LoRA in float32
_VAE_FRAMES_PER_CHUNK = 9
_MAX_TILE_DIVISOR = 4
_BFLOAT16_CAPABILITY = 8  # the first NVIDIA compute capability that has bfloat16
_OUT_OF_MEMORY_PATTERN = re.compile(
    "out of memory|can't allocate memory|not enough memory|alloc_failed|invalid buffer size", re.I
)


@dataclass(frozen=True)
class MemoryNeed:
    """The bytes that a part needs on its device."""

    weight_bytes: int
    working_bytes: int  # for activations
    streaming_bytes: int  # for layers in flight, when the weights are streamed

    @property
    def total_bytes(self) -> int:
        return self.weight_bytes + self.working_bytes


@dataclass(frozen=True)
class DeviceAssignment:
    device: torch.device
    need: MemoryNeed
    is_streamed: bool = False  # whether some or all of its layers are loaded only as they run
    tile_divisor: int = 1  # Above 1, a VAE decodes in tiles that many times smaller on each side.


def memory_need(world: World, part: WorldPart[nn.Module], dtype: torch.dtype) -> MemoryNeed:
    spec, weight_bytes = world.spec, world.weight_count(part) * dtype.itemsize
    working_bytes, layer_count = weight_bytes // 8, 1
    if part is DENOISER:
        working_bytes, layer_count = denoiser_working_bytes(spec, 2, dtype), spec.denoiser.layers
    elif part is PREDICTOR:
        # A prompt with four earlier turns is as long as about eight shot representations.
        token_count, layer_count = 8 * spec.shot.token_count, spec.predictor.layers
        working_bytes = (
            _PREDICTOR_PEAK_MULTIPLE * token_count * spec.predictor.width * dtype.itemsize
        )
    elif part is TEXT_ENCODER:
        layer_count = spec.text_encoder.layers
    elif part is CODEC:
        working_bytes = _codec_working_bytes(spec, dtype, tile_divisor=1)
    return MemoryNeed(weight_bytes, working_bytes, _LAYERS_IN_FLIGHT * weight_bytes // layer_count)


def denoiser_working_bytes(spec: WorldSpec, batch_size: int, dtype: torch.dtype) -> int:
    return (
        _DENOISER_PEAK_MULTIPLE
        * batch_size
        * spec.denoiser_token_count
        * spec.shot.width
        * dtype.itemsize
    )


def _codec_working_bytes(spec: WorldSpec, dtype: torch.dtype, tile_divisor: int) -> int:
    height, width = spec.frame_size
    if not isinstance(spec.codec, VaeSize):
        return 2 * spec.frame_count * height * width * spec.codec.colours * dtype.itemsize
    latent_shape, area = spec.latent, height * width
    if tile_divisor > 1:
        area = (
            area
            * tile_side(latent_shape.height, tile_divisor)
            * tile_side(latent_shape.width, tile_divisor)
        )
        area //= latent_shape.height * latent_shape.width
    return _VAE_PEAK_MULTIPLE * _VAE_FRAMES_PER_CHUNK * area * spec.codec.widths[1] * dtype.itemsize


def compatible_devices(
    main_device: torch.device, other_devices: Iterable[torch.device]
) -> list[torch.device]:
    """Returns the main device and the GPUs of its generation, which share its dtypes."""

    def generation(device: torch.device) -> object:
        properties = torch.cuda.get_device_properties(device)
        return properties.name if torch.version.hip else min(properties.major, _BFLOAT16_CAPABILITY)

    gpus = (device for device in other_devices if device.type == main_device.type == "cuda")
    return [main_device, *(gpu for gpu in gpus if generation(gpu) == generation(main_device))]


def assign_device(
    world: World,
    part: WorldPart[nn.Module],
    dtype_of: Callable[[WorldPart[nn.Module]], torch.dtype],
    capacity_by_device: Mapping[torch.device, int],
    low_memory: bool = False,
) -> DeviceAssignment:
    """Chooses a part's device, and whether to stream or tile it.

    `capacity_by_device` gives the bytes that each holds when emptied, with the main device first.
    """
    need = memory_need(world, part, dtype_of(part))
    (main_device, *other_devices) = capacity_by_device
    second_device = (
        None if low_memory else max(other_devices, key=capacity_by_device.__getitem__, default=None)
    )
    other_needs = [
        memory_need(world, other_part, dtype_of(other_part))
        for other_part in {DENOISER, CODEC} - {part}
    ]
    needs = need, *other_needs
    combined_bytes = sum(part_need.weight_bytes for part_need in needs) + max(
        part_need.working_bytes for part_need in needs
    )
    # The part fits without evicting another.
    if not low_memory and combined_bytes <= capacity_by_device[main_device]:
        return DeviceAssignment(main_device, need)
    if (
        second_device
        and part in (*STREAMED_PARTS, CODEC)
        and need.total_bytes <= capacity_by_device[second_device]
    ):
        return DeviceAssignment(second_device, need)
    # A second GPU's slot is often slower, so it is used only to keep the denoiser loaded.
    if part in STREAMED_PARTS:
        streaming_bytes = need.working_bytes + need.streaming_bytes
        denoiser_need = memory_need(world, DENOISER, dtype_of(DENOISER))
        would_evict_denoiser = (
            streaming_bytes + denoiser_need.weight_bytes > capacity_by_device[main_device]
        )
        if (
            second_device
            and would_evict_denoiser
            and streaming_bytes <= capacity_by_device[second_device]
        ):
            return DeviceAssignment(second_device, need, is_streamed=True)
        return DeviceAssignment(main_device, need, is_streamed=True)
    if part is CODEC and isinstance(world.spec.codec, VaeSize):
        assignment = DeviceAssignment(main_device, need)
        capacity_bytes = capacity_by_device[main_device]
        return _tile_to_fit(world.spec, dtype_of(part), assignment, capacity_bytes, low_memory)
    is_streamed = part is DENOISER and (
        low_memory or need.total_bytes > capacity_by_device[main_device]
    )
    return DeviceAssignment(main_device, need, is_streamed)


def _tile_to_fit(
    spec: WorldSpec,
    dtype: torch.dtype,
    assignment: DeviceAssignment,
    capacity_bytes: int,
    low_memory: bool,
) -> DeviceAssignment:
    def with_tiles(tile_divisor: int) -> DeviceAssignment:
        need = replace(
            assignment.need, working_bytes=_codec_working_bytes(spec, dtype, tile_divisor)
        )
        return replace(assignment, need=need, tile_divisor=tile_divisor)

    smallest_divisor = next(
        (
            divisor
            for divisor in range(1, _MAX_TILE_DIVISOR)
            if with_tiles(divisor).need.total_bytes <= capacity_bytes
        ),
        _MAX_TILE_DIVISOR,
    )
    return with_tiles(smallest_divisor + low_memory)


def retry_if_out_of_memory(part: WorldPart[nn.Module], run_part: Callable[[bool], T]) -> T:
    """Runs `run_part(low_memory)` with False, and once more with True if memory runs out."""
    try:
        return run_part(False)
    except RuntimeError as error:
        if not _is_out_of_memory(error):
            raise
    gc.collect()  # only here has the traceback let go of the first attempt's tensors
    logging.warning(
        "AnimeGamer's %s ran out of memory, and is trying with less loaded at once.", part.name
    )
    try:
        return run_part(True)
    except RuntimeError as error:
        if not _is_out_of_memory(error):
            raise
    raise AnimeGamerError(
        f"The world's {part.name} ran out of memory, even with no other model loaded. Close other "
        "programs that use the GPU, or run on the CPU. If you started ComfyUI with --highvram, "
        "--gpu-only or a flag that forces float32, leave it out. The turns so far are saved."
    )


def _is_out_of_memory(error: RuntimeError) -> bool:
    """Recognises running out of memory on any device. Only CUDA has an error class for it."""
    return isinstance(error, torch.OutOfMemoryError) or bool(
        _OUT_OF_MEMORY_PATTERN.search(str(error))
    )
