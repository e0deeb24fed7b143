"""Asks before any download. The answer stays on this machine, so no workflow can carry one."""

from dataclasses import asdict, dataclass
from pathlib import Path

from server import PromptServer

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.files import read_record, write_record
from . import folders, routing

EVENT = "animegamer.consent"
_FORMAT = 1


@dataclass(frozen=True)
class Question:
    subject: str
    title: str
    notice: list[str]
    licence: str = ""
    converts: bool = True  # and so can delete what it downloaded


@dataclass(frozen=True)
class Consent:
    format: int = _FORMAT
    delete_source: bool = True


@dataclass(frozen=True)
class Answer:
    subject: str
    delete_source: bool = False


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
        "ComfyUI's page and agree in the dialog, or use the 'animegamer' command."
    )


def add_routes() -> None:
    routing.add_json("consent", Answer, _agree)


def _agree(answer: Answer) -> dict[str, object]:
    if answer.subject not in _asked:
        raise AnimeGamerError("That was not asked. Press Run again.")
    write_record(_path(answer.subject), Consent(delete_source=answer.delete_source))
    return {}


def _path(subject: str) -> Path:
    return folders.world_roots()[0] / ".consent" / f"{subject}.json"
