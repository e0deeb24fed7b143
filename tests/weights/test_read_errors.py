"""A good file that the system can't read is never called damaged."""

import errno
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch

from animegamer_core import AnimeGamerError
from animegamer_core.director.causal_model import CausalLanguageModel
from animegamer_core.evaluation.metrics import FrameFeatureExtractor
from animegamer_core.files import fingerprint, read_json
from animegamer_core.footage.describer import ClipDescriber
from animegamer_core.story.representation import read_representation
from animegamer_core.weights.released import hub as client
from animegamer_core.weights.released.checkpoints import open_checkpoint
from animegamer_core.weights.sentence_encoder import SentenceEncoder
from animegamer_core.weights.tensor_files import open_tensors, read_metadata
from animegamer_core.weights.tensors import load_tensors, save_tensors
from animegamer_core.weights.tokenizer import Tokenizer

CPU, FIX = torch.device("cpu"), "Delete it."
# Each loader, after the function that fails inside it.
LOADERS = [
    ("animegamer_core.weights.tensors.load_file", lambda path: load_tensors(path, FIX)),
    ("animegamer_core.weights.tensor_files.safe_open", lambda path: read_metadata(path, FIX)),
    ("animegamer_core.weights.tensor_files.safe_open", lambda path: open_tensors(path, FIX)),
    ("animegamer_core.story.representation.safe_open", read_representation),
    ("torch.load", open_checkpoint),
    ("pathlib.Path.read_bytes", Tokenizer),
    ("pathlib.Path.read_bytes", lambda path: read_json(path, FIX)),
    ("pathlib.Path.open", fingerprint),
    (
        "transformers.AutoTokenizer.from_pretrained",
        lambda _: CausalLanguageModel("a", CPU).is_word("a"),
    ),
    ("transformers.AutoProcessor.from_pretrained", lambda _: ClipDescriber("a", CPU)),
    ("transformers.AutoModel.from_pretrained", lambda _: SentenceEncoder()(["a"])),
    ("transformers.AutoModel.from_pretrained", lambda _: FrameFeatureExtractor()),
]
# As safetensors, torch and Python word them, with whether the system is Windows.
FAILURES = [
    (True, OSError("页面文件太小，无法完成操作。 (os error 1455)"), "page file is too small"),
    (True, OSError("Insufficient system resources (os error 1450)"), "virtual memory"),
    (True, OSError("Not enough memory resources (os error 8)"), "virtual memory"),
    (True, RuntimeError("could not create a map on file <a>; error code: <1455>"), "page file"),
    (True, RuntimeError("DefaultCPUAllocator: not enough memory"), "page file"),
    (True, OSError("[WinError 32] The process cannot access the file"), "another program"),
    (True, OSError("The cloud file provider is not running. (os error 362)"), "in the cloud"),
    (True, OSError("Access is denied. (os error 5)"), "access is denied"),
    (True, OSError("A new kind of failure. (os error 9999)"), "error 9999"),
    (False, OSError("Input/output error (os error 5)"), "drive is disconnected"),
    (False, OSError("No such device (os error 19)"), "can't map files"),
    (False, RuntimeError("unable to mmap 9 bytes from file <a>: No memory (12)"), "out of memory"),
    (False, MemoryError(), "out of memory"),
    (False, PermissionError(errno.EACCES, "Permission denied"), "access is denied"),
]


@pytest.fixture
def good_file(tmp_path):
    save_tensors(path := tmp_path / "good.pt", {"shot": torch.ones(1)})
    return path


@pytest.mark.parametrize(("failing_function", "load"), LOADERS)
def test_every_loader_names_the_cause(good_file, monkeypatch, failing_function, load):
    for is_windows, error, cause in FAILURES:
        with monkeypatch.context() as patch:
            patch.setattr("animegamer_core.read_errors._IS_WINDOWS", is_windows)
            patch.setattr(failing_function, Mock(side_effect=error))
            with pytest.raises(AnimeGamerError, match=rf"^Can't read .*{cause}.*Then try again\.$"):
                load(good_file)
    assert good_file.exists()


@pytest.mark.parametrize(
    ("code", "attributes", "cause"),
    [(errno.EACCES, 0, "access is denied"), (errno.EINVAL, 0x400000, "in the cloud")],
)
def test_a_file_that_safetensors_calls_missing(good_file, monkeypatch, code, attributes, cause):
    stat = SimpleNamespace(st_mode=good_file.stat().st_mode, st_file_attributes=attributes)
    with monkeypatch.context() as patch:
        patch.setattr(LOADERS[0][0], Mock(side_effect=FileNotFoundError("No such file")))
        patch.setattr(Path, "open", Mock(side_effect=OSError(code, "")))
        patch.setattr(Path, "stat", Mock(return_value=stat))
        with pytest.raises(AnimeGamerError, match=cause):
            load_tensors(good_file, FIX)


def test_a_download_that_cant_be_checked_is_kept(hub, tmp_path, monkeypatch):
    hub.repos["a/b"] = {"file": b"weights"}
    files = client.list_files("a/b", Mock())
    (partial := files[0].partial_path(tmp_path)).parent.mkdir(parents=True)
    partial.write_bytes(b"weights")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", Mock(side_effect=OSError("[WinError 33] Locked")))
        with pytest.raises(AnimeGamerError, match=r"Can't read .*another program"):
            client.download(files, tmp_path, Mock())
    assert partial.read_bytes() == b"weights"


MAP_WITHOUT_MEMORY = """
import resource, sys, psutil
from pathlib import Path
from animegamer_core import AnimeGamerError
from animegamer_core.weights.released.checkpoints import open_checkpoint
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (32 << 20), -1))
for path in sys.argv[1:]:
    try:
        open_checkpoint(Path(path))
    except AnimeGamerError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_a_real_lack_of_memory(tmp_path):
    tensors, paths = {"a": torch.zeros(16 << 20)}, [tmp_path / "a.safetensors", tmp_path / "a.pt"]
    save_tensors(paths[0], tensors)
    torch.save(tensors, paths[1])
    command = [sys.executable, "-c", MAP_WITHOUT_MEMORY, *paths]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert output.count("has run out of memory") == 2
