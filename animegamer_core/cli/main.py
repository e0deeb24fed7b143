"""The command line. A command's module is imported only when it runs, so --help is instant."""

import atexit
import gc
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from ..errors import AnimeGamerError
from ..file_names import require_portable_path
from .parser import build_parser
from .report import Report

_EXIT_USER_MISTAKE, _EXIT_INTERRUPTED = 2, 130
_WRITTEN_PATH_OPTIONS = ("out", "to", "story", "work", "downloads", "picture")


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # The process ends with the command, and needn't collect garbage first.
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # A Windows console may lack the letters of a name.
            stream.reconfigure(errors="backslashreplace")
    try:
        options = build_parser().parse_args(arguments)
        for name in _WRITTEN_PATH_OPTIONS:
            if isinstance(path := getattr(options, name, None), Path):
                require_portable_path(path)
        with redirect_stdout(sys.stderr):
            report: Report = import_module(f".{options.module}", __package__).run(options)
    except AnimeGamerError as error:
        print(f"animegamer: {error}", file=sys.stderr)
        return _EXIT_USER_MISTAKE
    except KeyboardInterrupt:
        print(
            "animegamer: stopped. Run the same command again to go on from where it stopped.",
            file=sys.stderr,
        )
        return _EXIT_INTERRUPTED
    print(json.dumps(report.data) if options.json else "\n".join(report.lines))
    return report.status
