"""Finds the released files in a folder, and fetches the parts that are not there."""

import gc
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from ...errors import AnimeGamerError, listed, quoted
from ...files import explained_write_errors
from ...progress import Progress
from . import hub
from .checkpoints import open_checkpoint, read_config, weight_files

DECODER_FILE = "mp_rank_00_model_states.pt"
PREDICTOR_FILE = "pytorch_model.bin"
TOKENIZER_SHA256 = "dadfd56d766715c61d2ef780a525ab43b8e6da4de6865bda3d95fdef5e134055"
_MAX_DEPTH = 5
_MAX_FOLDERS = 5000


@dataclass(frozen=True)
class Component:
    """A network or tokenizer that a world needs, and that Tencent's two files may not hold."""

    option: str  # the command's flag for its path
    title: str
    repo: str
    file_pattern: str  # a pattern for its files in the repo

    def hub_files(self, progress: Progress) -> list[hub.HubFile]:
        files = [
            file
            for file in hub.list_files(self.repo, progress)
            if re.fullmatch(self.file_pattern, file.path)
        ]
        if not files:
            raise AnimeGamerError(
                f"{self.repo} on Hugging Face no longer holds {self.title}, so it can't be "
                "downloaded. Update ComfyUI-AnimeGamer, which may know its new address."
            )
        return files


_MISTRAL_REPO, _COGVIDEO_REPO = "mistralai/Mistral-7B-Instruct-v0.1", "zai-org/CogVideoX-2b"
MISTRAL = Component("mistral", "Mistral's base weights", _MISTRAL_REPO, r"model[^/]*\.safetensors")
TOKENIZER = Component("tokenizer", "Mistral's tokenizer", _MISTRAL_REPO, r"tokenizer\.model")
VAE = Component("vae", "the CogVideoX VAE", _COGVIDEO_REPO, r"vae/[^/]*\.safetensors")
T5 = Component("t5", "the T5 encoder", _COGVIDEO_REPO, r"text_encoder/[^/]*\.safetensors")
T5_TOKENIZER = Component(
    "t5-tokenizer", "T5's tokenizer", _COGVIDEO_REPO, r"tokenizer/spiece\.model"
)
CLIP = Component(
    "clip", "OpenCLIP", "laion/CLIP-ViT-B-16-laion2B-s34B-b88K", r"open_clip_pytorch_model\.bin"
)
COMPONENTS = (MISTRAL, TOKENIZER, VAE, T5, T5_TOKENIZER, CLIP)
ENCODERS = (T5, T5_TOKENIZER, CLIP)

_COMPONENT_BY_FILE_NAME = {
    "3d-vae.pt": VAE,
    "spiece.model": T5_TOKENIZER,
    "open_clip_pytorch_model.bin": CLIP,
    "open_clip_model.safetensors": CLIP,
}


@dataclass
class ComponentFetcher:
    """Finds each component at a known path, or else downloads it if `downloads` names a folder."""

    paths: dict[Component, Path] = field(default_factory=dict)
    downloads: Path | None = None  # the folder to download into
    progress: Progress = lambda activity, done, total: None
    downloaded: list[hub.HubFile] = field(default_factory=list)

    def check(self, *components: Component) -> list[hub.HubFile]:
        """Returns the files to download for these components, once the hub has agreed to each."""
        files, missing_components, error_messages = [], [], []
        for component in (component for component in components if component not in self.paths):
            if not self.downloads:
                missing_components.append(component)
                continue
            try:
                component_files = component.hub_files(self.progress)
                hub.check_access(component_files, self.downloads, self.progress)
                files += component_files
            except AnimeGamerError as error:
                missing_components.append(component)
                error_messages.append(str(error))
        if missing_components:
            descriptions = listed(
                f"{component.title} (--{component.option}, {component.repo})"
                for component in missing_components
            )
            advice_start = f" {error_messages[0]} Or give" if error_messages else " Give"
            raise AnimeGamerError(
                f"The world can't be made yet. Still missing: {descriptions}.{advice_start} your "
                "own copy of each missing part in a terminal, as docs/worlds.md in the pack's "
                "folder explains. For example, type: animegamer import qiqi --out "
                f"ComfyUI/models/animegamer/qiqi --{missing_components[0].option} "
                "PATH_TO_YOUR_COPY"
            )
        return files

    def get(self, *components: Component) -> list[Path]:
        self.check(*components)
        for component in components:
            if component not in self.paths:
                self.paths[component] = self._download(component)
        return [self.paths[component] for component in components]

    def download(self, files: list[hub.HubFile]) -> None:
        assert self.downloads
        hub.download(files, self.downloads, self.progress)
        self.downloaded += files

    def delete_downloads(self) -> None:
        """Deletes the files that came from the hub, and never a user's own."""
        while self.downloads and self.downloaded:
            path = self.downloaded.pop().local_path(self.downloads)
            gc.collect()  # Windows can't delete a file that a forgotten tensor still maps
            with explained_write_errors(path):
                path.unlink(missing_ok=True)
            for folder in path.relative_to(self.downloads).parents:
                with suppress(OSError):
                    (self.downloads / folder).rmdir()

    def _download(self, component: Component) -> Path:
        assert self.downloads
        self.download(files := component.hub_files(self.progress))
        first_path = files[0].local_path(self.downloads)
        return first_path if len(files) == 1 else first_path.parent


@dataclass(frozen=True)
class ReleaseFiles:
    predictor: Path
    decoder: Path
    components: dict[Component, Path]


def find_release(source: Path, name_pattern: str = "") -> ReleaseFiles:
    """Finds one world's files in a folder. `name_pattern` chooses among several worlds."""
    if not source.is_dir():
        raise AnimeGamerError(
            f"{source} is not a folder. Give 'qiqi' or 'sosuke' to download that world, or a "
            "folder of Tencent's checkpoints."
        )
    paths_by_role: dict[object, list[Path]] = defaultdict(list)
    for folder in _walk_folders(source):
        for role, path in _recognised_files(folder):
            paths_by_role[role].append(path)
    components = {
        component: paths_by_role[component][0]
        for component in COMPONENTS
        if paths_by_role[component]
    }
    predictor, decoder = (
        _choose_one(paths_by_role[file_name], file_name, source, name_pattern)
        for file_name in (PREDICTOR_FILE, DECODER_FILE)
    )
    return ReleaseFiles(predictor, decoder, components)


def installed_tokenizer() -> dict[Component, Path]:
    package = find_spec("mistral_common")
    path = package and package.origin and Path(package.origin).parent / "data/tokenizer.model.v1"
    return {TOKENIZER: path} if path and path.is_file() else {}


def t5_tokenizer_file(path: Path) -> Path:
    return path / "spiece.model" if path.is_dir() else path


def is_mistral_tokenizer(path: Path) -> bool:
    return path.is_file() and hub.sha256(path) == TOKENIZER_SHA256


def iteration_name(latest_text: str, file_name: object) -> str:
    name = latest_text.strip("\ufeff \r\n")
    if not re.fullmatch(r"\d+|release", name):
        raise AnimeGamerError(
            f"{file_name} says {quoted(name)}. It should hold the name of a checkpoint's folder, "
            "such as 1000. Correct it, or download it again."
        )
    return name


def _walk_folders(source: Path) -> Iterator[Path]:
    for folder_count, (folder, subfolders, _) in enumerate(os.walk(source, followlinks=True)):
        if folder_count > _MAX_FOLDERS:
            raise AnimeGamerError(
                f"{source} has too many folders to search. Give AnimeGamer's 'checkpoints' folder "
                "itself."
            )
        is_too_deep = len(Path(folder).relative_to(source).parts) >= _MAX_DEPTH
        subfolders[:] = (
            []
            if is_too_deep
            else sorted(child for child in subfolders if not child.startswith((".", "__")))
        )
        yield Path(folder)


def _recognised_files(folder: Path) -> Iterator[tuple[object, Path]]:
    yield from (
        (role, folder / file_name)
        for file_name, role in _COMPONENT_BY_FILE_NAME.items()
        if (folder / file_name).is_file()
    )
    if is_mistral_tokenizer(path := folder / "tokenizer.model"):
        yield TOKENIZER, path
    if (latest_file := folder / "latest").is_file():
        iteration = iteration_name(latest_file.read_text("utf-8", "replace"), latest_file)
        yield DECODER_FILE, folder / iteration / DECODER_FILE
    elif (folder / DECODER_FILE).is_file() and not (folder.parent / "latest").is_file():
        yield DECODER_FILE, folder / DECODER_FILE

    config, path = read_config(folder) if weight_files(folder) else {}, folder / PREDICTOR_FILE
    if config.get("model_type") == "t5":
        yield T5, folder
    elif config.get("_class_name") == "AutoencoderKLCogVideoX":
        yield VAE, folder
    elif path.is_file() and any("_resampler." in key for key in open_checkpoint(path)):
        yield PREDICTOR_FILE, path
    elif config.get("model_type") == "mistral":
        yield MISTRAL, folder


def _choose_one(paths: list[Path], file_name: str, source: Path, name_pattern: str) -> Path:
    path_by_label = {path.relative_to(source).as_posix(): path for path in paths}
    if not path_by_label:
        raise AnimeGamerError(
            f"{source} has no {file_name} of AnimeGamer's. Give the folder that holds both an MLLM "
            "and a VDM_Decoder folder."
        )
    matching_paths = [
        path for label, path in path_by_label.items() if re.search(name_pattern, label, re.I)
    ]
    if len(matching_paths) != 1:
        raise AnimeGamerError(
            f"{source} holds the files of several worlds: {listed(path_by_label)}. Pick one with "
            "--only NAME at the end of your command."
        )
    return matching_paths[0]
