"""Finds Piper's voice models in a folder, and downloads the missing ones with consent."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from ..errors import AnimeGamerError
from ..files import format_size
from ..progress import Progress
from .released import hub

VOICES_REPO = "rhasspy/piper-voices"
LJSPEECH, JOHN, CORI = "en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"
# Piper names a model by its language, country, speaker and quality.
MODEL_NAME = r"[a-z]{2,3}_[A-Z]{2}-\w{1,40}-(?:x_low|low|medium|high)"

_LICENCES = {
    LJSPEECH: "MIT, and it was trained on the public-domain LJ Speech recordings",
    **dict.fromkeys((JOHN, CORI), "MIT, and it was trained on public-domain LibriVox recordings"),
}


@dataclass(frozen=True)
class VoiceDownload:
    models: tuple[str, ...]
    notice: list[str]


@dataclass(frozen=True)
class VoiceFolder:
    path: Path
    confirm: Callable[[VoiceDownload], None]  # raises unless the download may go ahead

    def model_paths(self, models: Collection[str], progress: Progress) -> dict[str, Path]:
        if missing_models := sorted(model for model in models if not self._find(model)):
            files_by_model = {model: _hub_files(model, progress) for model in missing_models}
            self.confirm(VoiceDownload(tuple(missing_models), self._notice(files_by_model)))
            all_files = [file for files in files_by_model.values() for file in files]
            hub.download(all_files, self.path, progress)
        return {model: path for model in models if (path := self._find(model))}

    def _find(self, model: str) -> Path | None:
        """A model is where a download puts it, or at the top, where the user may have."""
        folders = self.path / VOICES_REPO / _hub_folder(model), self.path
        paths = (folder / f"{model}.onnx" for folder in folders)
        return next((p for p in paths if p.is_file() and Path(f"{p}.json").is_file()), None)

    def _notice(self, files_by_model: dict[str, list[hub.HubFile]]) -> list[str]:
        notice = [
            f"Speaking the dialogue downloads voices from {VOICES_REPO} on Hugging Face, into "
            f"{self.path}."
        ]
        for model, files in files_by_model.items():
            card_url = f"https://huggingface.co/{VOICES_REPO}/tree/main/{_hub_folder(model)}"
            licence = _LICENCES.get(model, f"in the MODEL_CARD at {card_url}")
            size = format_size(sum(file.size for file in files))
            notice.append(f"{model} is {size}. Its licence is {licence}.")
        return notice


def language_of(model: str) -> str:
    return model.partition("_")[0]


def _hub_folder(model: str) -> str:
    assert re.fullmatch(MODEL_NAME, model)
    return "/".join((language_of(model), *model.split("-")))


def _hub_files(model: str, progress: Progress) -> list[hub.HubFile]:
    try:
        listed_files = hub.list_files(VOICES_REPO, progress, _hub_folder(model))
    except AnimeGamerError as error:
        raise AnimeGamerError(f"Can't download the voice {model}. {error}") from error
    paths = [f"{_hub_folder(model)}/{model}{suffix}" for suffix in (".onnx", ".onnx.json")]
    if len(files := [file for file in listed_files if file.path in paths]) < len(paths):
        raise AnimeGamerError(
            f"There is no Piper voice {model} in {VOICES_REPO}. Check the voice's name on the "
            "character's sheet."
        )
    return files
