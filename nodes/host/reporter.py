"""Shows a node's progress as a bar and a line of text, and stops the work on a cancel."""

import time
from collections.abc import Callable

from PIL import Image

from ...animegamer_core.media.pictures import Pixels, enlarge
from ..compat import comfy_utils, execution_utils, model_management, prompt_server

_REPORT_SECONDS = 0.5
_PREVIEW_WIDTH = 360


class StepProgress:
    """Moves the running node's progress bar, no more often than a page can follow."""

    def __init__(self) -> None:
        self._last_report_time, self._had_preview = 0.0, False

    def show(self, done: int, total: int, preview: Pixels | None = None) -> None:
        is_first_preview = preview is not None and not self._had_preview
        is_due = time.monotonic() - self._last_report_time > _REPORT_SECONDS
        if is_due or is_first_preview or done in (0, total):
            self._last_report_time, self._had_preview = time.monotonic(), preview is not None
            picture = None if preview is None else ("JPEG", _preview_image(preview), None)
            comfy_utils.ProgressBar(total).update_absolute(done, total, picture)


def _preview_image(preview: Pixels) -> Image.Image:
    return Image.fromarray(enlarge(preview, max(1, _PREVIEW_WIDTH // preview.shape[1])))


class ProgressReporter:
    def __init__(self, format_amount: Callable[[int], str] = "{:,}".format) -> None:
        self._format_amount, self._last_report_time = format_amount, 0.0

    def __call__(self, activity: str, done: int, total: int) -> None:
        model_management.throw_exception_if_processing_interrupted()
        if not total:
            show_status(activity)
        elif done == total or time.monotonic() - self._last_report_time > _REPORT_SECONDS:
            self._last_report_time = time.monotonic()
            comfy_utils.ProgressBar(total).update_absolute(done)
            show_status(f"{activity}: {self._format_amount(done)} of {self._format_amount(total)}")


def show_status(text: str) -> None:
    prompt_server.send_progress_text(text, execution_utils.get_executing_context().node_id)
