"""The two worlds that Tencent published, and what a user should know before downloading one."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import AnimeGamerError, listed
from ...files import gigabytes
from . import hub
from .sources import DECODER_FILE, MISTRAL, PREDICTOR_FILE, VAE, iteration_name

REPO = "TencentARC/AnimeGamer"
LICENCE_URL = "https://github.com/TencentARC/AnimeGamer/blob/main/License.txt"

_WHOLE_WORLD_BYTES = 28_300 * 10**6  # in half precision, with T5 and CLIP
_MISTRAL_BYTES = 14_500 * 10**6
_EMBEDDING_BYTES = 500 * 10**6
_VAE_BYTES = 900 * 10**6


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
        more = f"If they lack the VAE, {gigabytes(_VAE_BYTES)} more comes from {VAE.repo}."
        if _lacks_mistral(files):
            more = f"{gigabytes(_MISTRAL_BYTES)} more comes from {MISTRAL.repo}. {more}"
        return [
            f"This downloads {gigabytes(sum(file.size for file in files))} of files from {REPO} "
            f"on Hugging Face. {more}",
            f"While the world is made, it takes up to {gigabytes(peak_bytes(files, downloads))} "
            "of disk.",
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


def hero_of(folder: str) -> str:
    """For example instructions, from a folder's name such as MLLM-Qiqi."""
    named = (name for name, world in PUBLISHED.items() if re.search(world.spellings, folder, re.I))
    return next(named, "someone").title()


def peak_bytes(files: list[hub.HubFile], downloads: Path) -> int:
    """What is left to download, and the world that is made from it."""
    extras = _VAE_BYTES + _MISTRAL_BYTES * _lacks_mistral(files)
    world = min(sum(file.size for file in files) + extras, _WHOLE_WORLD_BYTES)
    return sum(file.bytes_left(downloads) for file in files) + extras + world


def _lacks_mistral(files: list[hub.HubFile]) -> bool:
    """By the predictor's size: room for its embeddings, but not for its base weights."""
    size = sum(file.size for file in files if file.path.endswith(PREDICTOR_FILE))
    return _EMBEDDING_BYTES < size < _MISTRAL_BYTES
