import os
import stat
import sys

import numpy as np
import pytest
import torch

from animegamer_core import AnimeGamerError
from animegamer_core.weights.tensor_files import open_tensors
from animegamer_core.weights.tensors import save_tensors


@pytest.mark.parametrize(
    "dtype", [torch.float8_e4m3fn, torch.float8_e5m2, torch.bfloat16, torch.float16], ids=str
)
def test_numpy_reads_every_bit_pattern_as_torch_does(dtype, tmp_path):
    bits = torch.arange(256**dtype.itemsize).to(torch.uint8 if dtype.itemsize == 1 else torch.int16)
    tensors = {"a": torch.tensor(3), "b": bits.view(dtype).reshape(4, -1), "c": torch.ones(0, 2)}
    save_tensors(path := tmp_path / "a.safetensors", tensors, {"name": "小明"})
    stored = open_tensors(path, "")
    assert stored.keys() == tensors.keys()
    for key, tensor in tensors.items():
        assert stored[key].shape == tensor.shape
        np.testing.assert_array_equal(stored[key].read(), tensor.float().numpy())


def test_a_file_that_is_cut_short_is_refused_on_opening_or_on_reading(tmp_path):
    save_tensors(path := tmp_path / "a.safetensors", {"a": torch.ones(8)})
    stored = open_tensors(path, "Get it again.")
    path.write_bytes(path.read_bytes()[:-4])
    for read in (stored["a"].read, lambda: open_tensors(path, "Get it again.")):
        with pytest.raises(AnimeGamerError, match=r"cut short or damaged.*Get it again"):
            read()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_saved_file_gets_the_mode_that_the_umask_gives(tmp_path, umask, mode):
    earlier_umask = os.umask(umask)
    try:
        save_tensors(path := tmp_path / "a.safetensors", {"a": torch.ones(1)})
    finally:
        os.umask(earlier_umask)
    assert stat.S_IMODE(path.stat().st_mode) == mode
