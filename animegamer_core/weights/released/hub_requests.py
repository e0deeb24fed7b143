"""Requests to the Hugging Face hub, which wait out its rate limit and explain its refusals.

The hub's own client also waits, but it shows no progress meanwhile and can't be cancelled.
"""

import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus

import requests
from huggingface_hub import constants, get_token

from ...errors import AnimeGamerError
from ...progress import Progress

_TIMEOUT_SECONDS = 30
_MAX_WAIT_SECONDS = 300  # The hub counts requests in windows of five minutes.
_UNSTATED_WAIT_SECONDS = 60
_MAX_WAITS = 5
_EXHAUSTED_LIMIT = re.compile(r";\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d{1,9})")  # as in: "api";r=0;t=55


def endpoint() -> str:
    return str(os.environ.get("HF_ENDPOINT") or constants.ENDPOINT).rstrip("/")


@contextmanager
def get(
    repo: str, url: str, progress: Progress, byte_range: str = ""
) -> Iterator[requests.Response]:
    """Yields a streamed response. Only a failure that may pass is left as an error of requests."""
    if constants.HF_HUB_OFFLINE:
        raise AnimeGamerError(
            f"Can't download {repo}, because the environment variable HF_HUB_OFFLINE turns "
            "downloads off. Unset it in your system's settings or in the script that launches "
            "ComfyUI, and start again."
        )
    headers = {"Range": f"bytes={byte_range}"} if byte_range else {}
    # requests drops the token when the hub redirects to another host.
    if url.startswith(f"{endpoint()}/") and (token := get_token()):
        headers["Authorization"] = f"Bearer {token}"
    for wait_count in range(_MAX_WAITS + 1):
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if (seconds := _requested_wait(response)) is None:
                _raise_for_status(repo, response)
                yield response
                return
        if seconds > _MAX_WAIT_SECONDS or wait_count == _MAX_WAITS:
            raise AnimeGamerError(
                f"Hugging Face is limiting requests for {repo}, and asks for a wait of "
                f"{math.ceil(seconds / 60)} min. Run again then; the download goes on from where "
                "it stopped."
            )
        wait(seconds + 1, "Hugging Face's rate limit", progress)  # The hub rounds its seconds down.


def wait(seconds: int, reason: str, progress: Progress) -> None:
    """Waits a second at a time, so that `progress` can cancel."""
    for seconds_left in range(seconds, 0, -1):
        progress(f"Waiting {seconds_left} s for {reason}", 0, 0)
        time.sleep(1)


def download_error(repo: str, error: Exception) -> AnimeGamerError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    cause = f"Hugging Face answered with error {status}" if status else "the connection failed"
    return AnimeGamerError(
        f"Can't download {repo}: {cause}. Check your internet connection and run again; the "
        "download goes on from where it stopped."
    )


def _requested_wait(response: requests.Response) -> int | None:
    """Returns the seconds that the hub asks us to wait, or None if it isn't asking."""
    if response.status_code not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return None
    # Every response has a RateLimit header, so only a limit with no requests left counts.
    waits = list(map(int, _EXHAUSTED_LIMIT.findall(response.headers.get("RateLimit", ""))))
    retry_after = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        waits.append(max(0, int(mktime_tz(date) - time.time() if date else retry_after)))
    is_limited = response.status_code == HTTPStatus.TOO_MANY_REQUESTS
    return max(waits, default=_UNSTATED_WAIT_SECONDS if is_limited else None)


def _raise_for_status(repo: str, response: requests.Response) -> None:
    if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        raise AnimeGamerError(
            f"Hugging Face refused to send {repo}. Check the name. If it is right, log in and "
            f"accept its terms at {endpoint()}/{repo}, save your access token in the file "
            f"{constants.HF_TOKEN_PATH} or set HF_TOKEN to it, and run again."
        )
    if response.status_code == HTTPStatus.NOT_FOUND:
        raise AnimeGamerError(
            f"Hugging Face has no {repo}, or one of its files is missing there. Check the name."
        )
    response.raise_for_status()
