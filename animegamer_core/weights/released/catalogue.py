"""The two worlds that Tencent published, and what a user should know before downloading one."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import AnimeGamerError, listed
from ...files import format_size
from ...progress import Progress
from . import hub
from .sources import DECODER_FILE, MISTRAL, PREDICTOR_FILE, VAE, iteration_name

REPO = "TencentARC/AnimeGamer"
LICENCE_URL = "https://github.com/TencentARC/AnimeGamer/blob/main/License.txt"

_WHOLE_WORLD_BYTES = 28_300 * 10**6  # in half precision, with T5 and CLIP
_MISTRAL_BYTES = 14_500 * 10**6
_EMBEDDING_BYTES = 500 * 10**6
_VAE_BYTES = 900 * 10**6


@dataclass(frozen=True)
class PublishedWorld:
    name: str
    film: str
    name_pattern: str  # matches the name's spellings in the repository's folders

    def hub_files(self, progress: Progress) -> list[hub.HubFile]:
        """Lists the files that inference needs. The folders may also hold optimiser states."""
        repo_files = hub.list_files(REPO, progress)
        predictor_folder, decoder_folder = (
            self._find_folder(prefix, repo_files) for prefix in ("MLLM", "VDM")
        )
        latest_file = next(
            (file for file in repo_files if file.path == f"{decoder_folder}/latest"), None
        )
        iteration = (
            iteration_name(hub.read_small_text(latest_file, progress), latest_file.path)
            if latest_file
            else "[^/]+"
        )
        path_pattern = (
            rf"{re.escape(predictor_folder)}/({PREDICTOR_FILE}|config\.json|tokenizer\.model)|"
            rf"{re.escape(decoder_folder)}/(latest|config\.json|({iteration}/)?{DECODER_FILE})"
        )
        return [file for file in repo_files if re.fullmatch(path_pattern, file.path)]

    def download_notice(self, files: list[hub.HubFile], download_folder: Path) -> list[str]:
        extras_notice = (
            f"If those files lack the VAE, {format_size(_VAE_BYTES)} more comes from {VAE.repo}."
        )
        if lacks_mistral(files):
            extras_notice = (
                f"{format_size(_MISTRAL_BYTES)} more comes from {MISTRAL.repo}. {extras_notice}"
            )
        return [
            f"This downloads {format_size(sum(file.size for file in files))} of files from {REPO} "
            f"on Hugging Face. {extras_notice}",
            f"While the world is made, it takes up to "
            f"{format_size(peak_disk_bytes(files, download_folder))} of disk.",
            "The weights are under Tencent's licence, which excludes use in the European Union.",
            f"This world draws only the cast and places of its own film, {self.film}.",
        ]

    def _find_folder(self, prefix: str, files: list[hub.HubFile]) -> str:
        pattern = rf"(.*/)?{prefix}[^/]*({self.name_pattern})[^/]*(?=/)"
        for file in files:
            if match := re.match(pattern, file.path, re.I):
                return match[0]
        folders = sorted({file.path.split("/")[0] for file in files if "/" in file.path})
        raise AnimeGamerError(
            f"{REPO} has no {prefix} folder for {self.name}. It has only: {listed(folders)}. "
            "Download one world's MLLM and VDM_Decoder folders yourself, into one folder. Then "
            "type this in a terminal, as docs/worlds.md in the pack's folder explains: animegamer "
            f"import THAT_FOLDER --out ComfyUI/models/animegamer/{self.name}"
        )


PUBLISHED_WORLDS = {
    "qiqi": PublishedWorld("qiqi", "Kiki's Delivery Service", "qiqi|kiki"),
    "sosuke": PublishedWorld("sosuke", "Ponyo", "sou?suke|ponyo"),
}


def main_character_name(folder: str) -> str:
    """Returns a name for example instructions, from a folder's name such as MLLM-Qiqi."""
    world_names = (
        name
        for name, world in PUBLISHED_WORLDS.items()
        if re.search(world.name_pattern, folder, re.I)
    )
    return next(world_names, "someone").title()


def peak_disk_bytes(files: list[hub.HubFile], download_folder: Path) -> int:
    """Returns the size of what is left to download, plus that of the world made from it."""
    extra_bytes = _VAE_BYTES + _MISTRAL_BYTES * lacks_mistral(files)
    download_bytes = sum(file.bytes_left(download_folder) for file in files) + extra_bytes
    return download_bytes + world_bytes(sum(file.size for file in files) + extra_bytes)


def world_bytes(source_bytes: int) -> int:
    """Returns the most that a world made from files of that size takes."""
    return min(source_bytes, _WHOLE_WORLD_BYTES)


def lacks_mistral(files: list[hub.HubFile]) -> bool:
    """Tells whether the predictor's file is big enough for embeddings but not for Mistral."""
    size = sum(file.size for file in files if file.path.endswith(PREDICTOR_FILE))
    return _EMBEDDING_BYTES < size < _MISTRAL_BYTES
