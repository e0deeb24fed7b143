"""Whatever can refuse a download does so before the weights are fetched."""

import shutil
import sys
import time
from email.utils import formatdate
from pathlib import Path
from types import SimpleNamespace

import pytest

from animegamer_core import AnimeGamerError
from animegamer_core.files import write_bytes
from animegamer_core.weights.released import catalogue, preflight, sources
from animegamer_core.weights.released import hub as client
from animegamer_core.weights.released import key_tables as keys
from tests.weights.layout import Layout

REPO, MISTRAL = catalogue.REPO, sources.MISTRAL.repo
TOKENIZER = sources.installed_tokenizer()[sources.TOKENIZER].read_bytes()


def ignore(*progress):
    pass


def big_files_served(hub):
    return [path for path in hub.weights_served() if not path.endswith(".model")]


@pytest.fixture
def mistral(hub, monkeypatch):
    """Mistral's repo, on a machine that has no copy of its tokenizer."""
    monkeypatch.setattr(sources, "installed_tokenizer", dict)
    hub.repos[MISTRAL] = {"tokenizer.model": TOKENIZER, "model.safetensors": b"-"}
    return hub.repos[MISTRAL]


@pytest.fixture
def refusal(hub, command, tmp_path):
    def run(*options, source="qiqi", out=tmp_path / "w"):
        message = command("import", source, "--out", out, *options)
        assert big_files_served(hub) == []
        return message

    return run


def test_mistrals_gate_is_met_first_and_its_hidden_hash_is_no_file_name(
    hub, mistral, refusal, command, tmp_path
):
    hub.gated.add(MISTRAL)
    assert f"accept its terms at {hub.url}/{MISTRAL}" in refusal()
    hub.gated, hub.masked, hub.page_size, hub.byte_allowance = set(), {MISTRAL, REPO}, 2, 100_000
    assert "goes on from where it stopped" in refusal()
    assert [path.name for path in tmp_path.rglob("*.part")] == ["tokenizer.model.493443.part"]
    hub.byte_allowance = float("inf")
    assert command("import", "qiqi", "--out", tmp_path / "w")["world"]


def test_a_file_whose_hash_is_hidden_is_still_checked(hub, command, tmp_path):
    hub.masked, hub.corrupt = {REPO}, True
    assert "arrived damaged" in command("import", "qiqi", "--out", tmp_path / "w")


def test_a_tokenizer_in_tencents_repo_spares_the_gate(hub, mistral, command, tmp_path):
    hub.gated.add(MISTRAL)
    hub.repos[REPO]["MLLM-Qiqi/tokenizer.model"] = TOKENIZER
    assert command("import", "qiqi", "--out", tmp_path / "w", "--delete-source")["world"]
    assert [path.name for path in tmp_path.iterdir()] == ["w"]


def test_a_wrong_tokenizer(mistral, refusal, tmp_path):
    mistral["tokenizer.model"] = b"another"
    assert "not the tokenizer.model of Mistral" in refusal()
    assert "not the tokenizer.model of Mistral" in refusal("--tokenizer", tmp_path / "none")


def test_the_gate_on_mistrals_weights(hub, refusal, monkeypatch):
    monkeypatch.setattr(catalogue, "_EMBEDDING_BYTES", 0)  # The tiny file now seems to lack them.
    hub.repos[MISTRAL], hub.gated = {"model.safetensors": b"-"}, {MISTRAL}
    assert "Still missing: Mistral's base weights" in refusal()


def test_parts_that_are_needed_later(hub, refusal, tmp_path):
    assert "Still missing: the T5 encoder" in refusal("--encoders")
    assert "There is no file" in refusal("--vae", tmp_path / "none.pt")
    hub.gated.add(sources.VAE.repo)
    assert "Still missing: the CogVideoX VAE" in refusal()


def test_files_that_are_here_already(hub, mistral, reference, refusal, tmp_path):
    layout = Layout(reference, tmp_path)
    layout.take(keys.VAE_PREFIX)
    (layout.write().root / "vae/3d-vae.pt").unlink()
    hub.gated.add(MISTRAL)
    assert "Still missing: Mistral's tokenizer" in refusal(source=layout.root)


def test_a_missing_library(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "accelerate", None)
    assert "needs the library accelerate, which can't be imported" in refusal()


def test_a_folder_that_cant_take_the_world(refusal, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert "Can't write" in refusal("--downloads", tmp_path, out=tmp_path / "file/w")
    (small := tmp_path / "small").mkdir()
    monkeypatch.setattr(
        shutil, "disk_usage", lambda path: SimpleNamespace(free=1000 if path == small else 10**12)
    )
    assert "The world needs" in refusal("--downloads", tmp_path, out=small / "w")
    assert "The download needs" in refusal("--downloads", small)


def test_a_language_model_that_transformers_doesnt_know(hub):
    hub.repos["a/b"] = {"config.json": b'{"model_type": "next year"}'}
    with pytest.raises(AnimeGamerError, match="is a 'next year' model"):
        preflight.check_language_model(client.list_files("a/b", ignore), ignore)


@pytest.mark.parametrize("name", ["a:b", "a*", "a?.json", "a\\b", "NUL.json", "com1", "a.", "a "])
def test_no_name_that_windows_forbids_is_written(hub, command, tmp_path, name):
    hub.repos["a/b"] = {"fine.json": b"{}", name: b"{}"}
    with pytest.raises(AnimeGamerError, match="not safe to save"):
        client.download(client.list_files("a/b", ignore), tmp_path, ignore)
    with pytest.raises(AnimeGamerError, match="Windows can't have"):
        write_bytes(tmp_path / name / "file", b"")
    assert "Windows can't have" in command("play", "--story", tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def sleeps(monkeypatch):
    monkeypatch.setattr("time.sleep", (seconds := []).append)
    return seconds


def fetch(hub, folder, progress=ignore):
    hub.repos["a/b"] = {"file": b"weights"}
    client.download(client.list_files("a/b", progress), folder, progress)
    return Path(folder, "a/b/file").read_bytes()


@pytest.mark.parametrize("request_kind", ["/tree/", "/resolve/"])
@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": "200"}, 200),
        (429, {"RateLimit": '"resolvers";r=0;t=300'}, 300),
        (429, {"RateLimit": '"api";r=9;t=280', "Retry-After": "7"}, 7),
        (429, {"RateLimit": '"api";r=0;t=90', "Retry-After": "7"}, 90),
        (429, {"Retry-After": "soon"}, 60),
        (503, {"Retry-After": "20"}, 20),
    ],
)
def test_a_rate_limit_is_waited_out(hub, sleeps, tmp_path, request_kind, status, headers, seconds):
    hub.limits, activities = [(request_kind, status, headers)], []
    assert fetch(hub, tmp_path, lambda activity, *_: activities.append(activity)) == b"weights"
    assert sleeps == [1] * (seconds + 1)
    assert f"Waiting {seconds} s for Hugging Face's rate limit" in activities


def test_a_wait_may_be_given_as_a_date(hub, sleeps, tmp_path):
    hub.limits = [("/", 429, {"Retry-After": formatdate(time.time() + 100, usegmt=True)})]
    fetch(hub, tmp_path)
    assert 90 < sum(sleeps) <= 101


def test_a_wait_can_be_cancelled(hub, sleeps, tmp_path):
    class CancelledError(Exception):
        pass

    def cancel_soon(*_):
        if len(sleeps) == 3:
            raise CancelledError

    hub.limits = [("/", 429, {"Retry-After": "200"})]
    with pytest.raises(CancelledError):
        fetch(hub, tmp_path, cancel_soon)
    assert sum(sleeps) == 3


@pytest.mark.parametrize(("seconds", "minutes", "waited"), [(3600, 60, 0), (59, 1, 300)])
def test_a_limit_that_lasts_is_named(hub, sleeps, tmp_path, seconds, minutes, waited):
    hub.limits = [("/", 429, {"Retry-After": str(seconds)})] * 99
    with pytest.raises(AnimeGamerError, match=f"asks for a wait of {minutes} min"):
        fetch(hub, tmp_path)
    assert sum(sleeps) == waited
