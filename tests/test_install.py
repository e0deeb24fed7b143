"""The pack, installed outside the checkout. Its dependencies are borrowed, to save gigabytes."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader

from animegamer_core import __version__
from tests.layouts.art import RED, SHOT_LIST, where, write_sheets
from tests.published import ROOT, committed_files, copy_files, registry_files


def run(*arguments, cwd):
    environment = {**os.environ, "PYTHONPATH": ""}
    return subprocess.check_output(
        list(map(str, arguments)), cwd=cwd, env=environment, encoding="utf-8"
    )


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = copy_files(committed_files(), tmp_path_factory.mktemp("repository"))
    for step in (
        "init -q",
        "add .",
        "-c user.name=test -c user.email=test@example.com commit -qm test",
    ):
        run("git", *step.split(), cwd=folder)
    return folder


def wheel(repository, folder):
    run(
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        folder,
        cwd=repository,
    )
    (built,) = folder.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(built).namelist() if ".dist-info/" not in name}
    assert packed == {name for name in committed_files() if name.startswith("animegamer_core/")}
    return built


def git_url(repository, folder):
    return f"git+{repository.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_once_installed_it_plays_a_story_and_lays_out_a_board(source, repository, tmp_path):
    venv.create(home := tmp_path / "venv")
    programs, packages = (
        Path(sysconfig.get_path(kind, "venv", {"base": home})) for kind in ("scripts", "purelib")
    )
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = "--quiet --no-deps --no-build-isolation --ignore-installed"
    run(
        programs / "python",
        "-m",
        "pip",
        "install",
        *options.split(),
        source(repository, tmp_path),
        cwd=tmp_path,
    )
    imported = run(
        programs / "python", "-c", "import animegamer_core as a; print(a.__file__)", cwd=tmp_path
    )
    assert imported.startswith(str(packages))

    def command(*arguments):
        return json.loads(run(programs / "animegamer", *arguments, "--json", cwd=tmp_path))

    turns = command("play", "--quality", "draft")["turns"]
    assert [Path(turn["video"]).is_file() for turn in turns] == [True] * 6

    (tmp_path / "shots.csv").write_text(SHOT_LIST)
    options = "--story", "board", "--sheets", write_sheets(tmp_path / "art"), "--layouts"
    stills = [Image.open(turn["still"]) for turn in command("play", "shots.csv", *options)["turns"]]
    assert [where(still, RED).any() for still in stills] == [False, True, False, False]
    command("export", "board", "--to", "board.pdf")
    assert "Bolt frowns." in PdfReader(tmp_path / "board.pdf").pages[0].extract_text()


def test_the_registrys_archive_is_small_and_has_no_tests():
    """The Registry states no limit. This one is ours, since every update downloads it all."""
    names = registry_files()
    assert sum((ROOT / name).stat().st_size for name in names) < 60e6
    folders = {name.split("/")[0] for name in names if "/" in name}
    assert folders == {"animegamer_core", "docs", "locales", "nodes", "web", "workflows"}


def test_the_command_reports_the_published_version():
    assert f'\nversion = "{__version__}"\n' in (ROOT / "pyproject.toml").read_text()


def test_the_requirements_leave_torch_and_the_frontend_to_the_host():
    requirements = (ROOT / "requirements.txt").read_text().splitlines()
    assert requirements == re.findall(
        r'^    "(.+>=.+)",$', (ROOT / "pyproject.toml").read_text(), re.M
    )
    for line in requirements:
        assert re.fullmatch(r"(?!torch|comfyui)[a-z\d-]+>=[\d.]+(; python_version .*)?", line)
