"""The files that reach users: those of a commit, and those of the Comfy Registry's archive."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def _listed(*options):
    command = "git", "ls-files", "-z", "--cached", "--others", *options
    names = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").split("\0")
    return {name for name in names if (ROOT / name).is_file()}


def committed_files():
    """What a commit of the working tree would hold."""
    return _listed("--exclude-standard")


def registry_files():
    """`comfy node publish` packs a commit's files, less those that .comfyignore names."""
    ignored = _listed("--ignored", "--exclude-from=.comfyignore", "--", ".", ":!.venv")
    return committed_files() - ignored


def copy_files(names, folder):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder
