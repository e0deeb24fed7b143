"""Checks whatever could refuse a model before its download, which may take hours."""

import json
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from ...errors import AnimeGamerError, first_line, quoted
from ...files import require_space, share_a_disk
from ...progress import Progress
from ..tokenizer import Tokenizer
from . import hub, sources
from .catalogue import world_bytes
from .checkpoints import DOWNLOAD_AGAIN, open_checkpoint, require_safe_unpickling
from .sources import Component, ComponentFetcher

_IMPORTED_ON_USE = {
    "accelerate": ("init_empty_weights",),
    "transformers": ("MistralModel", "T5EncoderModel", "CLIPVisionModel"),
}


def check(
    fetcher: ComponentFetcher,
    components: Sequence[Component],
    out: Path,
    files: Sequence[hub.HubFile] = (),
    local_bytes: int = 0,
) -> None:
    """Checks a world that is to be made in `out`, and fetches only its tokenizer.

    It is made from `components`, from `files` on the hub, and from `local_bytes` that are here.
    """
    _require_libraries()
    fetcher.paths = sources.installed_tokenizer() | fetcher.paths
    component_files = fetcher.check(*components)
    if sources.TOKENIZER in components:
        (path,) = fetcher.get(sources.TOKENIZER)
        if not sources.is_mistral_tokenizer(path):
            raise AnimeGamerError(
                f"{path} is not the tokenizer.model of Mistral-7B v0.1. {DOWNLOAD_AGAIN}"
            )
    files = [*files, *component_files]
    if not (fetcher.downloads and files):
        return  # The conversion itself checks the rest before it writes.
    for component in (component for component in components if component in fetcher.paths):
        if component is sources.T5_TOKENIZER:
            Tokenizer(sources.t5_tokenizer_file(fetcher.paths[component]))
        elif component is not sources.TOKENIZER:
            tensors = open_checkpoint(fetcher.paths[component])
            local_bytes += sum(tensor.nbytes for tensor in tensors.values())
    download_bytes = sum(file.bytes_left(fetcher.downloads) for file in files)
    out_bytes = world_bytes(local_bytes + sum(file.size for file in files))
    require_space(
        out, out_bytes + download_bytes * share_a_disk(out, fetcher.downloads), "The world"
    )
    require_space(fetcher.downloads, download_bytes, "The download")


def check_language_model(files: Sequence[hub.HubFile], progress: Progress) -> None:
    """Refuses a model of a kind that the installed transformers doesn't know."""
    from transformers import CONFIG_MAPPING, __version__

    for file in (file for file in files if file.path == "config.json"):
        model_type = None
        with suppress(ValueError, AttributeError):  # Loading explains a broken file.
            model_type = json.loads(hub.read_small_text(file, progress)).get("model_type")
        if isinstance(model_type, str) and model_type not in CONFIG_MAPPING:
            raise AnimeGamerError(
                f"{file.repo} is a {quoted(model_type)} model, which transformers {__version__} "
                "can't load. Choose another model, or update the Python library transformers in "
                "your ComfyUI."
            )


def _require_libraries() -> None:
    require_safe_unpickling()
    for library, names in _IMPORTED_ON_USE.items():
        try:
            for name in names:
                getattr(import_module(library), name)
        except Exception as error:  # A broken installation can raise nearly anything.
            raise AnimeGamerError(
                f"A world needs the library {library}, which can't be imported "
                f"({first_line(error)}). Install the pack's requirements.txt again. Step 2 of "
                "docs/installing.md in the pack's folder shows how."
            ) from error
