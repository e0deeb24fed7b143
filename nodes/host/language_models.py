"""Finds language models in models/LLM, and downloads missing ones with the user's consent."""

import re
from functools import lru_cache
from pathlib import Path

import folder_paths
from aiohttp import web
from torch import nn

from ...animegamer_core.director.causal_model import CausalLanguageModel
from ...animegamer_core.director.language_model import (
    DEFAULT_MODEL,
    MEDIUM_MODEL,
    SMALL_MODEL,
    LanguageModel,
)
from ...animegamer_core.errors import AnimeGamerError, listed, quoted
from ...animegamer_core.files import format_size
from ...animegamer_core.weights.released import hub, preflight
from ...animegamer_core.weights.sentence_encoder import SENTENCE_ENCODER_REPO
from ..compat import ModelPatcher, model_management, model_patcher, prompt_server
from . import consent, layers
from .reporter import ProgressReporter

DIRECTOR_REPOS = (DEFAULT_MODEL, MEDIUM_MODEL, SMALL_MODEL)
LABELLER_REPOS = ("HuggingFaceTB/SmolVLM-256M-Instruct", "HuggingFaceTB/SmolVLM-Instruct")
_LLM_SUBFOLDER = "LLM"  # Other packs keep their language models in this folder too.
_HUB_NAME = re.compile(r"[A-Za-z\d][\w.-]{0,95}/[A-Za-z\d][\w.-]{0,95}", re.A)
_DOWNLOADED_SUFFIXES = (".json", ".txt", ".jinja", ".model", ".safetensors")
_WORKING_BYTES = 512 << 20


def model_names(hub_names: tuple[str, ...]) -> list[str]:
    return [
        name
        for name in dict.fromkeys([*hub_names, *_local_models()])
        if name != SENTENCE_ENCODER_REPO
    ]


def folder_of(name: str, role: str, allowed_repos: tuple[str, ...] = ()) -> Path:
    """Returns a model's folder. A hub name that is not there yet is downloaded, with consent."""
    if folder := _local_models().get(name.replace("\\", "/")):
        return folder
    if not (name in allowed_repos if allowed_repos else _HUB_NAME.fullmatch(name)):
        raise AnimeGamerError(
            f"There is no model {quoted(name)} in models/{_LLM_SUBFOLDER}. Put its folder there, "
            f"or choose one of: {listed(model_names(allowed_repos or DIRECTOR_REPOS))}."
        )
    return _download(name, role)


def load_director(name: str) -> LanguageModel:
    folder = folder_of(name, "director")
    stats = (path.stat() for path in sorted(folder.iterdir()) if path.is_file())
    return _last_director(folder, tuple((stat.st_size, stat.st_mtime_ns) for stat in stats))


def release_director_on_free() -> None:
    """Has ComfyUI's commands for freeing memory drop the director that is kept between runs."""

    async def release(request: web.Request, _response: web.StreamResponse) -> None:
        if request.path in ("/free", "/api/free"):
            _last_director.cache_clear()  # ComfyUI's own thread then collects it.

    prompt_server.app.on_response_prepare.append(release)


# ComfyUI drops whatever a run doesn't use, and the panel directs and draws in alternate runs.
@lru_cache(maxsize=1)
def _last_director(folder: Path, _file_versions: tuple[tuple[int, int], ...]) -> LanguageModel:
    patchers: list[ModelPatcher] = []

    def load_onto_device(network: nn.Module) -> None:
        model_management.throw_exception_if_processing_interrupted()
        if not patchers:
            layers.use_casting_layers(network)
            # The patcher sets `.device`, which is read-only on transformers' models.
            holder = nn.ModuleDict({"network": network})
            patchers.append(
                model_patcher.ModelPatcher(holder, device, model_management.unet_offload_device())
            )
        model_management.load_models_gpu(patchers, _WORKING_BYTES)
        layers.move_uncast_tensors(patchers[0])

    device = model_management.get_torch_device()
    return CausalLanguageModel(str(folder), device, load_onto_device)


def _local_models() -> dict[str, Path]:
    root = Path(folder_paths.models_dir, _LLM_SUBFOLDER)
    configs = sorted([*root.glob("*/config.json"), *root.glob("*/*/config.json")])
    return {config.parent.relative_to(root).as_posix(): config.parent for config in configs}


def _download(repo: str, role: str) -> Path:
    consent_key, root = repo.replace("/", " "), Path(folder_paths.models_dir, _LLM_SUBFOLDER)
    repo_files = hub.list_files(repo, ProgressReporter())
    model_files = [
        file
        for file in repo_files
        if "/" not in file.path and file.path.endswith(_DOWNLOADED_SUFFIXES)
    ]
    if not any(file.path.endswith(".safetensors") for file in model_files):
        raise AnimeGamerError(
            f"The model {repo} has no safetensors weights, which are the only kind that this pack "
            f"loads. Choose another {role}."
        )
    if not consent.read_consent(consent_key):
        size = format_size(sum(file.size for file in model_files))
        notice = [
            f"This downloads {size} from {repo} on Hugging Face, into models/{_LLM_SUBFOLDER}."
        ]
        raise consent.ask(
            consent.ConsentRequest(consent_key, f"Download the {role}?", notice, converts=False)
        )
    preflight.check_language_model(model_files, ProgressReporter())
    # A folder counts as a model once it has config.json, so that comes last.
    hub.download(
        sorted(model_files, key=lambda file: file.path == "config.json"),
        root,
        ProgressReporter(format_size),
    )
    consent.revoke(consent_key)
    return root / repo
