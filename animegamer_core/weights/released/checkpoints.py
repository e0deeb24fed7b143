"""Opens other people's weight files without running them or reading them whole."""

import argparse
import pickle
import re
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...errors import AnimeGamerError, first_line
from ...files import read_json
from ...read_errors import explained_read_errors
from ..tensor_files import StoredTensor
from ..tensors import load_tensors

Tensors = dict[str, Tensor]

DOWNLOAD_AGAIN = "Download it again."
_WEIGHT_PATTERNS = ("*model*.safetensors", "*pytorch_model*.bin")


def open_checkpoint(path: Path) -> Tensors:
    """Opens a weight file, or a folder of shards as transformers and diffusers save them."""
    if path.is_dir():
        if not (files := weight_files(path)):
            raise AnimeGamerError(
                f"{path} holds no model files. Give the folder that holds the model's weights."
            )
        return {key: tensor for file in files for key, tensor in open_checkpoint(file).items()}
    if not path.is_file():
        raise AnimeGamerError(f"There is no file {path}. Check the name.")
    if path.suffix == ".safetensors":
        return load_tensors(path, DOWNLOAD_AGAIN)
    content = _unpickle(path)
    if isinstance(content, dict):
        content = content.get("module") or content.get("state_dict") or content
    items = content.items() if isinstance(content, dict) else ()
    if not (tensors := {key: value for key, value in items if isinstance(value, Tensor)}):
        raise AnimeGamerError(f"{path} holds no weights. Check that it is the right file.")
    return tensors


def open_pickled_tensors(path: Path) -> dict[str, StoredTensor]:
    """Opens a .pt or .bin file for a reader that works in NumPy."""
    return {
        key: StoredTensor(tuple(tensor.shape), partial(_copied_array, tensor))
        for key, tensor in open_checkpoint(path).items()
    }


def _copied_array(tensor: Tensor) -> NDArray[Any]:
    dtype = torch.float16 if tensor.dtype == torch.float16 else torch.float32
    return tensor.detach().to(dtype, copy=True).numpy()


def weight_files(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHT_PATTERNS)), [])


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.json"
    return read_json(path, DOWNLOAD_AGAIN) if path.is_file() else {}


def require_safe_unpickling() -> None:
    if torch.__version__ < "2.6":  # An earlier torch can be made to run a pickle's code.
        raise AnimeGamerError(
            "Reading a .pt or .bin file safely needs torch 2.6 or later, and you have "
            f"{torch.__version__}. Update torch (PyTorch), the library that ComfyUI runs on, as "
            "ComfyUI's own guide to updating describes."
        )


def _unpickle(path: Path) -> object:
    require_safe_unpickling()
    # DeepSpeed saves NumPy's random state beside the weights, under NumPy 1's names or 2's.
    reconstruct_array = np.empty(0).__reduce__()[0]
    safe_globals: list[Any] = [np.ndarray, np.dtype, np.dtypes.UInt32DType, argparse.Namespace]
    safe_globals += [
        (reconstruct_array, f"numpy.{core}.multiarray._reconstruct") for core in ("core", "_core")
    ]
    try:
        with explained_read_errors(path), torch.serialization.safe_globals(safe_globals):
            return torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except AnimeGamerError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        refused_global = re.search(r"GLOBAL ([\w.]+)", str(error))
        if refused_global and isinstance(error, pickle.UnpicklingError):
            raise AnimeGamerError(
                f"{path} carries code ({refused_global[1]}) as well as weights, which is not safe, "
                "so it was refused and nothing was run. Get the file from its publisher."
            ) from error
        reason = "not a PyTorch file" if "eights only" in str(error) else first_line(error)
        raise AnimeGamerError(
            f"{path} is cut short or damaged ({reason[:70]}). {DOWNLOAD_AGAIN}"
        ) from error
