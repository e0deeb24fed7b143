"""Asks before any download. The answer stays on this machine, so no workflow can carry one."""

from dataclasses import asdict, dataclass
from pathlib import Path

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.files import read_record, write_record
from ..compat import model_management, prompt_queue, prompt_server
from . import folders, routing

WEBSOCKET_EVENT = "animegamer.consent"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class ConsentRequest:
    """What the consent dialog shows. The page reads these fields by name."""

    subject: str  # the consent key, which names one download and the file of its consent
    title: str
    notice: list[str]
    licence: str = ""
    # Whether the downloaded weights are converted, so that their files can then be deleted.
    converts: bool = True


@dataclass(frozen=True)
class Consent:
    format: int = _FORMAT_VERSION
    delete_source: bool = True  # whether to delete the downloaded files once they are converted


@dataclass(frozen=True)
class ConsentAnswer:
    subject: str  # the consent key of the request that the user agreed to
    delete_source: bool = False


_pending_requests: dict[str, ConsentRequest] = {}


class ConsentNeeded(AnimeGamerError):
    """Ends a job, which the page starts again if the user agrees in the dialog."""

    def __init__(self, request: ConsentRequest) -> None:
        super().__init__(f"Nothing was downloaded yet. {' '.join(request.notice)}")
        self.request = _pending_requests[request.subject] = request


def read_consent(consent_key: str) -> Consent | None:
    path = _consent_path(consent_key)
    return (
        read_record(
            path,
            Consent,
            _FORMAT_VERSION,
            "Delete that file, and you will be asked about the download again.",
        )
        if path.exists()
        else None
    )


def revoke(consent_key: str) -> None:
    """Forgets a used consent, so that a deleted world is not downloaded again unasked."""
    _consent_path(consent_key).unlink(missing_ok=True)
    _pending_requests.pop(consent_key, None)


def ask(request: ConsentRequest) -> BaseException:
    """Opens the consent dialog, and returns the exception that ends this run."""
    _pending_requests[request.subject] = request
    ((_, prompt_id, _, extra_data, *_),), _ = prompt_queue.get_current_queue_volatile()
    page_id = prompt_server.client_id
    prompt_server.send_sync(WEBSOCKET_EVENT, asdict(request) | {"prompt_id": prompt_id}, page_id)
    if page_id in prompt_server.sockets and "workflow" in extra_data.get("extra_pnginfo", {}):
        # The page shows the question, and would show an error as a failure behind it.
        interruption: BaseException = model_management.InterruptProcessingException()
        return interruption
    return AnimeGamerError(
        f"Nothing was downloaded yet. {' '.join(request.notice)} To go ahead, press Run in "
        "ComfyUI's page and agree in the dialog, or use the 'animegamer' command in a terminal."
    )


def add_routes() -> None:
    routing.add_json_route("consent", ConsentAnswer, _record_consent)


def _record_consent(answer: ConsentAnswer) -> dict[str, object]:
    if answer.subject not in _pending_requests:
        raise AnimeGamerError(
            "ComfyUI is no longer waiting for an answer about that download, so nothing was "
            "downloaded. Press Run again to be asked once more."
        )
    write_record(_consent_path(answer.subject), Consent(delete_source=answer.delete_source))
    return {}


def _consent_path(consent_key: str) -> Path:
    return folders.world_roots()[0] / ".consent" / f"{consent_key}.json"
