"""The two worlds that Tencent published, and what a user should know before downloading one."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import AnimeGamerError, listed
from ...files import gigabytes
from . import hub
from .sources import DECODER_FILE, PREDICTOR_FILE, iteration_name

REPO = "TencentARC/AnimeGamer"
LICENCE_URL = "https://github.com/TencentARC/AnimeGamer/blob/main/License.txt"

_WHOLE_WORLD_BYTES = 28_300 * 10**6  # in half precision, with T5 and CLIP
_MISTRAL_BYTES = 14_500 * 10**6
_VAE_BYTES = 1_300 * 10**6  # downloaded, and converted


@dataclass(frozen=True)
class Published:
    name: str
    film: str
    spellings: str  # of the name, in the repo's folders

    def hub_files(self) -> list[hub.HubFile]:
        """What inference needs; the folders may also hold optimiser states."""
        everything = hub.list_files(REPO)
        predictor, decoder = (self._folder(kind, everything) for kind in ("MLLM", "VDM"))
        latest = next((file for file in everything if file.path == f"{decoder}/latest"), None)
        iteration = iteration_name(hub.read_small(latest), latest.path) if latest else "[^/]+"
        wanted = (
            rf"{re.escape(predictor)}/({PREDICTOR_FILE}|config\.json|tokenizer\.model)|"
            rf"{re.escape(decoder)}/(latest|config\.json|({iteration}/)?{DECODER_FILE})"
        )
        return [file for file in everything if re.fullmatch(wanted, file.path)]

    def notice(self, files: list[hub.HubFile], downloads: Path) -> list[str]:
        download = sum(file.size for file in files)
        peak = peak_bytes(files, downloads) + _VAE_BYTES
        if sum(file.size for file in files if PREDICTOR_FILE in file.path) < _MISTRAL_BYTES / 2:
            peak += 2 * _MISTRAL_BYTES  # too small to hold the base weights, which then follow
        return [
            f"This downloads {gigabytes(download)} from {REPO} on Hugging Face. While it is "
            f"converted, it takes up to {gigabytes(peak)} of disk.",
            "The weights are under Tencent's licence, which excludes use in the European Union.",
            f"This world draws only the cast and places of its own film, {self.film}.",
        ]

    def _folder(self, kind: str, files: list[hub.HubFile]) -> str:
        pattern = rf"(.*/)?{kind}[^/]*({self.spellings})[^/]*(?=/)"
        for file in files:
            if found := re.match(pattern, file.path, re.I):
                return found[0]
        folders = sorted({file.path.split("/")[0] for file in files if "/" in file.path})
        raise AnimeGamerError(
            f"{REPO} has no {kind} folder for {self.name}, only: {listed(folders)}. Download the "
            "two that you want, and give their parent folder to 'animegamer import'."
        )


PUBLISHED = {
    "qiqi": Published("qiqi", "Kiki's Delivery Service", "qiqi|kiki"),
    "sosuke": Published("sosuke", "Ponyo", "sou?suke|ponyo"),
}


def peak_bytes(files: list[hub.HubFile], downloads: Path) -> int:
    """The least that the rest of the download, and the world made from it, will take."""
    world = min(sum(file.size for file in files), _WHOLE_WORLD_BYTES)
    return sum(file.bytes_left(downloads) for file in files) + world
