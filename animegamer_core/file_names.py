"""Keeps the names that we write valid on Windows, so that a folder can move between machines."""

import os
import re
from pathlib import Path

from .errors import AnimeGamerError, quoted

_FORBIDDEN_ON_WINDOWS = re.compile(
    r'[\\/:*?"<>|\x00-\x1f]|[. ]\Z|^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|\Z)',
    re.I,
)


def is_portable_name(name: str) -> bool:
    return bool(name) and not _FORBIDDEN_ON_WINDOWS.search(name)


def portable_name(name: str) -> str:
    """The name with an underscore for anything that Windows forbids, or that would hide it."""
    name = re.sub(r"^[. ]|[\ud800-\udfff]", "_", name)
    return _FORBIDDEN_ON_WINDOWS.sub(lambda match: "_" + match[0] * bool(match[1]), name)


def require_portable_path(path: Path) -> None:
    """Checks the names that writing to `path` would create. Those that exist are the user's own."""
    for new_path in (path, *path.parents):
        if os.path.lexists(new_path):
            return
        if new_path.name not in ("", "..") and not is_portable_name(new_path.name):
            raise AnimeGamerError(
                f"Windows can't have a file or folder named {quoted(new_path.name)}. Choose a name "
                "that has none of \\ : * ? \" < > |, doesn't end in a dot or a space, and is not "
                "one that Windows reserves, such as CON or NUL."
            )


def nearest_existing(folder: Path) -> Path:
    """The folder, or the closest one above it that is there."""
    paths = (folder.absolute(), *folder.absolute().parents)
    return next(filter(os.path.exists, paths), paths[-1])
