"""A pretend CUDA or MPS device, which computes on the CPU and refuses what a real one would.

A tensor's device is a tag on its storage, so views and parameters share it. Backward passes and
kernels are the CPU's own: this finds misplaced tensors, and says nothing of speed or rounding.
"""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from types import SimpleNamespace

import pytest
import torch
import torch._dynamo  # It lists torch's functions when imported, so it must see the real ones.
from accelerate.state import AcceleratorState
from torch import Tensor
from torch.overrides import TorchFunctionMode
from transformers.utils import import_utils

CPU = torch.device("cpu")

# Their other tensors may be anywhere: they are copied, or only their shape or type is read.
_CROSS_DEVICE_FUNCTIONS = {
    *("copy_", "view_as", "expand_as", "reshape_as", "new_tensor", "tensor_split"),
    *("tensor", "as_tensor", "_has_compatible_shallow_copy_type", "result_type", "is_same_size"),
}
# Unlike arithmetic, these don't take a CPU tensor of no dimensions as a plain number.
_NO_SCALAR_FUNCTIONS = {"stack", "cat", "equal", "allclose"}
_UNCHECKED_FUNCTIONS = {"device", "_parse_to", "backward", "__set__", "__repr__", "untyped_storage"}
_RANDOM_FUNCTIONS = {
    *("rand", "randn", "randint", "randperm", "rand_like", "randn_like", "randint_like"),
    *("normal", "normal_", "uniform_", "random_", "exponential_", "bernoulli", "bernoulli_"),
    *("multinomial", "dropout", "dropout1d", "dropout2d", "dropout3d"),
}


class DeviceFault(BaseException):
    """What a real device would refuse. It is no `Exception`, so no fallback can hide it."""


class _Stream:
    """A stream, or an event on one. The CPU has always finished its work."""

    def __init__(self, *_, **__):
        pass

    record = synchronize = __init__

    def is_capturing(self):
        return False


class _Allocation:
    """The tag on a storage. It lives as long as the storage, and so counts memory."""

    def __init__(self, accelerator, device, byte_count):
        self.accelerator, self.device, self._byte_count = accelerator, device, byte_count
        accelerator.used_bytes[device] += byte_count
        accelerator.peak_bytes[device] = max(
            accelerator.peak_bytes[device], accelerator.used_bytes[device]
        )

    def __del__(self):
        self.accelerator.used_bytes[self.device] -= self._byte_count


class PretendAccelerator(TorchFunctionMode):
    def __init__(self, kind, count):
        super().__init__()
        self.kind, self.devices = kind, [torch.device(kind, index) for index in range(count)]
        self.device = self.devices[0]
        self.generators = {device: torch.Generator() for device in self.devices}
        self.calls = Counter()  # the functions that ran on an accelerator, by name
        self.used_bytes, self.peak_bytes = Counter(), Counter()

    def indexed(self, device=None):
        """Spells a device out in full, as a tensor's `.device` does."""
        if device is None or isinstance(device, int):
            return self.devices[device or 0]
        device = torch.device(device)
        if device.type in ("cpu", "meta"):
            return torch.device(device.type)
        if (device := torch.device(device.type, device.index or 0)) not in self.devices:
            raise DeviceFault(f"This machine has no {device}.")
        return device

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        if name == "__get__":
            return self._get_property(function, args[0])
        if name in _UNCHECKED_FUNCTIONS:
            return function(*args, **kwargs)
        if name in ("to", "cpu", "cuda", "type_as"):
            return self._move(name, args[0], args[1:], kwargs)
        tensors = list(_tensors_in((args, tuple(kwargs.values()))))
        devices = [self._device_of(tensor) for tensor in tensors]
        asked = kwargs.get("device")
        if asked is None and not any(device.type == self.kind for device in devices):
            with self._autocast_off():
                return function(*args, **kwargs)
        if name in ("numpy", "__array__"):
            raise DeviceFault(f"A tensor on {devices[0]} can't become a NumPy array.")
        if name == "get_device":
            return devices[0].index
        device = self._checked_device(name, args, tensors, devices) if tensors else None
        if asked is not None:
            device = self.indexed(asked)
            kwargs = kwargs | {"device": CPU if device.type == self.kind else device}
            if name == "as_tensor" and tensors and device != devices[0]:
                args = (args[0].clone(), *args[1:])
        if device.type != self.kind:
            return function(*args, **kwargs)
        if kwargs.get("generator") is not None:
            raise DeviceFault(f"{name} on {device} was given a generator of the CPU.")
        self.calls[name] += 1
        if name in ("conv2d", "conv3d") and {each.dtype for each in tensors} == {torch.bfloat16}:
            function = partial(_in_float32, function)
        with self._generator_of(device) if name in _RANDOM_FUNCTIONS else nullcontext():
            result = function(*args, **kwargs)
        for tensor in _tensors_in((result,)):
            if not any(tensor is given for given in tensors):
                self._place(tensor, device, name)
        return result

    def _autocast_off(self):
        """The CPU's autocast stands in for the accelerator's, so it must spare the CPU's work."""
        is_on = torch.is_autocast_enabled("cpu")
        return torch.autocast("cpu", enabled=False) if is_on else nullcontext()

    def _device_of(self, tensor):
        allocation = getattr(tensor.untyped_storage(), "allocation", None)
        return allocation.device if allocation and allocation.accelerator is self else tensor.device

    def _place(self, tensor, device, name):
        if self.kind == "mps" and tensor.dtype in (torch.float64, torch.complex128):
            raise DeviceFault(f"{name} put float64 on MPS, which has none.")
        if self._device_of(tensor) == CPU:
            storage = tensor.untyped_storage()
            storage.allocation = _Allocation(self, device, storage.nbytes())

    def _get_property(self, getter, tensor):
        name = getter.__self__.__name__
        if name not in ("device", "grad", "is_cpu", f"is_{self.kind}"):
            return getter(tensor)
        device = self._device_of(tensor)
        if name != "grad":
            return device if name == "device" else name == f"is_{device.type}"
        if (gradient := getter(tensor)) is not None and device.type == self.kind:
            self._place(gradient, device, "backward")
        return gradient

    def _move(self, name, tensor, args, kwargs):
        source, options = self._device_of(tensor), dict(kwargs)
        target = name if name in ("cpu", "cuda") else source
        target, dtype = options.pop("device", None) or target, options.pop("dtype", None)
        for argument in args:
            if isinstance(argument, Tensor):
                target, dtype = self._device_of(argument), argument.dtype
            elif isinstance(argument, torch.dtype):
                dtype = argument
            elif argument is not None and not isinstance(argument, bool):
                target = argument
        target = self.indexed(target)
        options["copy"] = options.get("copy", False) or target != source
        result = tensor.to(CPU if target.type == self.kind else target, dtype, **options)
        if target.type == self.kind:
            self._place(result, target, name)
        return result

    def _checked_device(self, name, args, tensors, devices):
        """Returns the device that a function runs on, if its tensors agree."""
        if name in _CROSS_DEVICE_FUNCTIONS:
            return devices[0]
        if name in ("__getitem__", "__setitem__"):
            self._check_indexing(devices[0], *args[1:])
            return devices[0]
        writes_first = name.endswith("_") and not name.startswith(("__", "_foreach"))
        writes_first |= name in ("__iadd__", "__isub__", "__imul__", "__ior__", "__iand__")
        found = {
            device
            for index, (tensor, device) in enumerate(zip(tensors, devices, strict=True))
            if device != CPU
            or tensor.ndim
            or name in _NO_SCALAR_FUNCTIONS
            or (writes_first and index == 0)
        }
        if len(found) > 1:
            raise DeviceFault(f"{name} got tensors on {' and '.join(sorted(map(str, found)))}.")
        return next(iter(found), CPU)

    def _check_indexing(self, device, index, value=None):
        indices = [each for each in _tensors_in((index,)) if each.ndim]
        for index_device in map(self._device_of, indices):
            if index_device not in (CPU, device):
                raise DeviceFault(f"A tensor on {device} got indices on {index_device}.")
        parts = index if isinstance(index, tuple) else (index,)
        # Assigning to a slice is a copy, which may cross devices. Assigning by indices is not.
        has_indices = indices or any(isinstance(part, list) for part in parts)
        is_array = isinstance(value, Tensor) and value.ndim
        if has_indices and is_array and (value_device := self._device_of(value)) != device:
            raise DeviceFault(f"A tensor on {device} got values on {value_device}.")

    @contextmanager
    def _generator_of(self, device):
        """Lends the CPU a device's random state, since each real device has its own."""
        cpu_state = torch.get_rng_state()
        torch.set_rng_state(self.generators[device].get_state())
        try:
            yield
        finally:
            self.generators[device].set_state(torch.get_rng_state())
            torch.set_rng_state(cpu_state)


def _in_float32(function, *args, **kwargs):
    """Adds up in float32 and rounds once, as a GPU does. Most CPUs crawl through bfloat16."""
    widened = (each.float() if isinstance(each, Tensor) else each for each in args)
    return function(*widened, **kwargs).to(args[0].dtype)


def _tensors_in(values):
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, (list, tuple)):
            yield from _tensors_in(value)


def _driver_functions(accelerator, byte_count):
    """What torch.cuda or torch.mps would say of the accelerator."""
    indexed, used, peak = accelerator.indexed, accelerator.used_bytes, accelerator.peak_bytes
    generators = accelerator.generators

    def seed_all(seed):
        for generator in generators.values():
            generator.manual_seed(seed)

    def reset_peak(device=None):
        peak[indexed(device)] = used[indexed(device)]

    def allocated(device=None):
        return used[indexed(device)]

    functions = {
        "is_available": lambda: True,
        "device_count": lambda: len(accelerator.devices),
        "synchronize": lambda device=None: None,
        "empty_cache": lambda: None,
        "get_rng_state": lambda device=None: generators[indexed(device)].get_state(),
        "set_rng_state": lambda state, device=None: generators[indexed(device)].set_state(state),
    }
    if accelerator.kind == "mps":
        return functions | {
            "manual_seed": seed_all,
            "recommended_max_memory": lambda: byte_count,
            "current_allocated_memory": allocated,
            "driver_allocated_memory": allocated,
        }
    properties = SimpleNamespace(name="Pretend GPU", total_memory=byte_count, major=8, minor=6)
    return functions | {
        "manual_seed_all": seed_all,
        "current_device": lambda: 0,
        "set_device": lambda device: None,
        "is_bf16_supported": lambda including_emulation=True: True,
        "is_current_stream_capturing": lambda: False,
        "get_device_properties": lambda device=None: properties,
        "get_device_name": lambda device=None: properties.name,
        "mem_get_info": lambda device=None: (byte_count - allocated(device), byte_count),
        "memory_allocated": allocated,
        "memory_reserved": allocated,
        "max_memory_allocated": lambda device=None: peak[indexed(device)],
        "reset_peak_memory_stats": reset_peak,
        "Stream": lambda device=None: _Stream(),
        "current_stream": lambda device=None: _Stream(),
        "stream": nullcontext,
        "device": nullcontext,
    }


def _forget_devices():
    """accelerate and transformers each look for devices only once in a process."""
    AcceleratorState._reset_state(True)
    for name, function in vars(import_utils).items():
        if re.search("cuda|mps|gpu", name) and hasattr(function, "cache_clear"):
            function.cache_clear()


@contextmanager
def pretend_accelerator(kind, count=1, byte_count=8 << 30):
    """Inside the block, this machine has `count` devices of the kind 'cuda' or 'mps'."""
    accelerator, submit = PretendAccelerator(kind, count), ThreadPoolExecutor.submit
    start_autocast = torch.autocast.__init__

    def submit_in_mode(executor, function, *args, **kwargs):  # A mode belongs to one thread.
        def run():
            with accelerator:
                return function(*args, **kwargs)

        return submit(executor, run)

    def autocast_on_cpu(autocast, device_type, *args, **kwargs):
        start_autocast(autocast, "cpu" if device_type == kind else device_type, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: False)  # in case there is a real one
        for name, function in _driver_functions(accelerator, byte_count).items():
            patch.setattr(getattr(torch, kind), name, function)
        patch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device(kind))
        patch.setattr(torch.accelerator, "current_stream", _Stream)
        patch.setattr(torch, "Event", _Stream)
        patch.setattr(torch.backends.mps, "is_available", lambda: kind == "mps")
        patch.setattr(torch.backends.mps, "is_built", lambda: kind == "mps")
        patch.setattr(torch.backends.mps, "is_macos_or_newer", lambda major, minor: True)
        patch.setattr(torch.autocast, "__init__", autocast_on_cpu)
        patch.setattr(ThreadPoolExecutor, "submit", submit_in_mode)
        patch.delenv("ACCELERATE_USE_CPU", raising=False)
        _forget_devices()
        try:
            with accelerator:
                yield accelerator
        finally:
            _forget_devices()
