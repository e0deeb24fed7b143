"""Turns a saving node's `filename_prefix` into paths in the output folder, as Save Image does."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path, PureWindowsPath

import folder_paths

from ...animegamer_core.errors import AnimeGamerError, first_line, quoted

_DATE_TOKEN = re.compile(r"%date(?::([^%]*))?%")
_DATE_PART = re.compile("yyyy|yy|MM?|dd?|hh?|mm?|ss?")
_STRFTIME_CODES = {"y": "%Y", "M": "%m", "d": "%d", "h": "%H", "m": "%M", "s": "%S"}
_FORBIDDEN_ON_WINDOWS = re.compile(r'[:*?"<>|\x00-\x1f]')


def output_paths(prefix: str, suffix: str) -> Iterator[Path]:
    """Yields numbered paths, from the number after the highest that the prefix has so far."""
    # The page fills in dates, but a prompt that comes through the API still has its tokens.
    filled_prefix = _DATE_TOKEN.sub(lambda token: _format_now(token[1] or "yyyy-MM-dd"), prefix)
    path = PureWindowsPath(filled_prefix.replace("%batch_num%", "0"))
    below_drive = path.as_posix()[len(path.drive) :]
    try:
        folder, name, first_number, *_ = folder_paths.get_save_image_path(
            path.drive + _FORBIDDEN_ON_WINDOWS.sub("_", below_drive),
            folder_paths.get_output_directory(),
        )
    except Exception as error:  # ComfyUI raises a bare Exception for a path that leads outside.
        reason = first_line(error).removeprefix("**** ERROR: ")
        raise AnimeGamerError(
            f"The file can't be saved as {quoted(prefix)} ({reason}). Set 'filename_prefix' to a "
            "name inside ComfyUI's output folder, such as 'motion/take'."
        ) from error
    return (Path(folder, f"{name}_{number:05}_{suffix}") for number in count(first_number))


def _format_now(pattern: str) -> str:
    now = datetime.now()

    def format_part(part: re.Match[str]) -> str:
        digits = now.strftime(_STRFTIME_CODES[part[0][0]])
        return digits[-len(part[0]) :] if len(part[0]) > 1 else str(int(digits))

    return _DATE_PART.sub(format_part, pattern)
