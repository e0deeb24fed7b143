"""Asks before any download. The answer stays on this machine, so no workflow can carry one."""

from dataclasses import asdict, dataclass
from pathlib import Path

from aiohttp import web
from server import PromptServer

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.files import read_record, write_record
from . import folders

EVENT = "animegamer.consent"
_FORMAT = 1


@dataclass(frozen=True)
class Question:
    subject: str
    title: str
    notice: list[str]
    licence: str = ""


@dataclass(frozen=True)
class Consent:
    format: int = _FORMAT
    delete_source: bool = True


_asked: dict[str, Question] = {}


def given(subject: str) -> Consent | None:
    path = _path(subject)
    return read_record(path, Consent, _FORMAT, "Delete it.") if path.exists() else None


def use_up(subject: str) -> None:
    """A world that is deleted later, to free the disk, must not come back unasked."""
    _path(subject).unlink(missing_ok=True)
    _asked.pop(subject, None)


def ask(question: Question) -> AnimeGamerError:
    """Opens the dialog, and gives the error that ends this run."""
    _asked[question.subject] = question
    server = PromptServer.instance
    server.send_sync(EVENT, asdict(question), server.client_id)
    return AnimeGamerError(
        f"Nothing was downloaded yet. {' '.join(question.notice)} To go ahead, press Run in "
        "ComfyUI's page and agree in the dialog, or use 'animegamer import'."
    )


def add_routes() -> None:
    PromptServer.instance.routes.post("/animegamer/consent")(_agree)


async def _agree(request: web.Request) -> web.Response:
    # Another site can't send this content type without a preflight, which it fails.
    try:
        answer = await request.json() if request.content_type == "application/json" else {}
        question = _asked[answer["subject"]]
    except (ValueError, KeyError, TypeError):
        return web.json_response({"error": "That was not asked. Press Run again."}, status=400)
    try:
        write_record(
            _path(question.subject), Consent(delete_source=answer.get("delete_source") is True)
        )
    except AnimeGamerError as error:
        return web.json_response({"error": str(error)}, status=500)
    return web.json_response({})


def _path(subject: str) -> Path:
    return folders.world_roots()[0] / ".consent" / f"{subject}.json"
