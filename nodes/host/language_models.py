"""The vision-language models that Make Dataset may use. None is downloaded unasked."""

from pathlib import Path

import folder_paths

from ...animegamer_core.errors import AnimeGamerError, listed, quoted
from ...animegamer_core.files import gigabytes
from ...animegamer_core.weights.released import hub
from . import consent
from .reporter import Reporter

NONE = "none"
OFFERED = ("HuggingFaceTB/SmolVLM-256M-Instruct", "HuggingFaceTB/SmolVLM-Instruct")
_FOLDER = "LLM"  # where other packs keep such models too


def _local() -> dict[str, Path]:
    root = Path(folder_paths.models_dir, _FOLDER)
    configs = sorted([*root.glob("*/config.json"), *root.glob("*/*/config.json")])
    return {config.parent.relative_to(root).as_posix(): config.parent for config in configs}


def names() -> list[str]:
    return list(dict.fromkeys([NONE, *_local(), *OFFERED]))


def folder_of(name: str) -> Path | None:
    if name == NONE:
        return None
    if folder := _local().get(name.replace("\\", "/")):
        return folder
    if name not in OFFERED:
        raise AnimeGamerError(
            f"There is no model {quoted(name)} in models/{_FOLDER}. Put its folder there, or "
            f"choose one of: {listed(names())}."
        )
    return _download(name)


def _download(repo: str) -> Path:
    subject, root = repo.replace("/", " "), Path(folder_paths.models_dir, _FOLDER)
    wanted = [
        file
        for file in hub.list_files(repo)
        if "/" not in file.path and file.path.endswith((".json", ".txt", ".jinja", ".safetensors"))
    ]
    if not consent.given(subject):
        size = gigabytes(sum(file.size for file in wanted))
        notice = [f"This downloads {size} from {repo} on Hugging Face, into models/{_FOLDER}."]
        raise consent.ask(
            consent.Question(subject, "Download the labeller?", notice, converts=False)
        )
    # A folder counts as a model once it has config.json, so that comes last.
    hub.download(
        sorted(wanted, key=lambda file: file.path == "config.json"), root, Reporter(gigabytes)
    )
    consent.use_up(subject)
    return root / repo
