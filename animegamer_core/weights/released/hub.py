"""Resumable downloads from the Hugging Face hub.

The hub's own client can't resume after a restart, and these files take hours.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import quote

import requests
from huggingface_hub import hf_hub_url

from ...errors import AnimeGamerError, quoted
from ...file_names import is_portable_name
from ...files import explained_write_errors, replace_with_retries, require_space
from ...progress import Progress
from ...read_errors import explained_read_errors
from . import hub_requests

_CHUNK_BYTES = 1 << 20
RETRY_SECONDS = (1, 4, 15, 40, 60)  # the pauses between attempts that receive no bytes


@dataclass(frozen=True)
class HubFile:
    repo: str
    path: str
    size: int
    sha256: str | None

    def local_path(self, folder: Path) -> Path:
        if not all(map(is_portable_name, f"{self.repo}/{self.path}".split("/"))):
            raise AnimeGamerError(
                f"{self.repo} lists a file named {quoted(self.path)}, which is not safe to save on "
                "this computer. Choose another model."
            )
        return folder / self.repo / self.path

    def partial_path(self, folder: Path) -> Path:
        return Path(f"{self.local_path(folder)}.{(self.sha256 or str(self.size))[:12]}.part")

    def is_downloaded(self, folder: Path) -> bool:
        return (
            _size_on_disk(self.local_path(folder)) == self.size and self.local_path(folder).exists()
        )

    def bytes_left(self, folder: Path) -> int:
        return (
            0
            if self.is_downloaded(folder)
            else self.size - _size_on_disk(self.partial_path(folder))
        )


def list_files(repo: str, progress: Progress, folder: str = "") -> list[HubFile]:
    files: list[HubFile] = []
    tree = f"main/{quote(folder)}" if folder else "main"
    url: str | None = f"{hub_requests.endpoint()}/api/models/{repo}/tree/{tree}?recursive=true"
    while url:
        with _explained_errors(repo), hub_requests.get(repo, url, progress) as response:
            for entry in (entry for entry in response.json() if entry["type"] == "file"):
                listed_hash = _as_sha256((entry.get("lfs") or {}).get("oid"))
                files.append(HubFile(repo, entry["path"], entry["size"], listed_hash))
            url = response.links.get("next", {}).get("url")
    return files


def read_small_text(file: HubFile, progress: Progress) -> str:
    with _explained_errors(file.repo), _get(file, progress) as response:
        chunks = islice(response.iter_content(1024), _CHUNK_BYTES // 1024)
        return b"".join(chunks).decode(errors="replace")


def check_access(
    files: Sequence[HubFile], folder: Path, progress: Progress
) -> dict[HubFile, str | None]:
    """Asks for one byte of each file that `folder` lacks, because a gated repo lists its files.

    Returns those files with their hashes, which the hub gives here even if its listing hides them.
    """
    hash_by_file = {}
    for file in [file for file in files if not file.is_downloaded(folder)]:
        byte_range = "0-0" if file.size else ""
        with _explained_errors(file.repo), _get(file, progress, byte_range) as response:
            etags = (each.headers.get("X-Linked-Etag") for each in (*response.history, response))
            hash_by_file[file] = file.sha256 or next(filter(None, map(_as_sha256, etags)), None)
    return hash_by_file


def download(files: Sequence[HubFile], folder: Path, progress: Progress) -> None:
    require_space(folder, sum(file.bytes_left(folder) for file in files), "The download")
    for file, expected_hash in check_access(files, folder, progress).items():
        _download_file(file, expected_hash, folder, progress)


def _download_file(
    file: HubFile, expected_hash: str | None, folder: Path, progress: Progress
) -> None:
    partial_path, pauses = file.partial_path(folder), iter(RETRY_SECONDS)
    with explained_write_errors(partial_path):
        partial_path.parent.mkdir(parents=True, exist_ok=True)
        partial_path.touch()
        while (size_before := _size_on_disk(partial_path)) < file.size:
            last_error: Exception = EOFError()
            try:
                _download_remainder(file, partial_path, progress)
            except requests.RequestException as error:
                last_error = error
            if _size_on_disk(partial_path) > size_before:
                pauses = iter(RETRY_SECONDS)
            elif (pause := next(pauses, None)) is None:
                raise hub_requests.download_error(file.repo, last_error) from last_error
            else:
                hub_requests.wait(pause, "the connection", progress)
        if _size_on_disk(partial_path) != file.size or (
            expected_hash and expected_hash != sha256(partial_path, progress)
        ):
            partial_path.unlink()
            raise AnimeGamerError(
                f"The download of {file.path} arrived damaged, and was deleted. Run again to "
                "download it anew."
            )
        replace_with_retries(partial_path, file.local_path(folder))


def _download_remainder(file: HubFile, partial_path: Path, progress: Progress) -> None:
    start_byte = _size_on_disk(partial_path)
    with _get(file, progress, f"{start_byte}-" if start_byte else "") as response:
        is_resumed = response.status_code == requests.codes.partial_content
        with partial_path.open("ab" if is_resumed else "wb") as partial_file:
            for chunk in response.iter_content(_CHUNK_BYTES):
                partial_file.write(chunk)
                progress(f"Downloading {file.path}", partial_file.tell(), file.size)
                if partial_file.tell() > file.size:
                    return


def _get(
    file: HubFile, progress: Progress, byte_range: str = ""
) -> AbstractContextManager[requests.Response]:
    url = hf_hub_url(file.repo, file.path, endpoint=hub_requests.endpoint())
    return hub_requests.get(file.repo, url, progress, byte_range)


@contextmanager
def _explained_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except (requests.RequestException, KeyError, TypeError) as error:
        # The last two come from an answer that is no listing, such as a proxy's.
        raise hub_requests.download_error(repo, error) from error


def _as_sha256(text: str | None) -> str | None:
    """A gated repo shows asterisks in place of its hashes."""
    match = re.fullmatch(r'"?([0-9a-f]{64})"?', text or "")
    return match[1] if match else None


def sha256(path: Path, progress: Progress | None = None) -> str:
    hasher, size = hashlib.sha256(), _size_on_disk(path)
    with explained_read_errors(path), path.open("rb") as file:
        while chunk := file.read(16 * _CHUNK_BYTES):
            hasher.update(chunk)
            if progress:
                progress("Checking the download", file.tell(), size)
    return hasher.hexdigest()


def _size_on_disk(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
