"""Commands that run no network import none of the libraries that networks need."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image

from animegamer_core.cli.arguments.shared import QUALITIES
from animegamer_core.storyboard.export import FORMATS
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER
from animegamer_core.weights.tensors import load_tensors, save_tensors
from tests.lines import RUN, WAVE

TESTS = Path(__file__).parent
CASES = TESTS / "cases"
# One fresh process runs all the commands, and names the first that imports such a library.
PROBE = """
import json, sys
from animegamer_core.cli.main import main

for arguments in json.load(sys.stdin):
    try:
        status = main([*arguments, "--json"])
    except SystemExit as help_exit:
        status = help_exit.code
    imported = {"torch", "transformers", "diffusers", "accelerate"} & sys.modules.keys()
    assert (status, imported) == (0, set()), (arguments, status, imported)
"""


def run_without_torch(*commands):
    """Returns the lines that the commands printed."""
    process = subprocess.run(
        [sys.executable, "-c", PROBE],
        input=json.dumps(commands, default=str),
        capture_output=True,
        text=True,
        cwd=TESTS.parent,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "script.txt").write_text(WAVE)
    return path


def test_a_board_is_checked_laid_out_and_exported_without_torch(script, tmp_path):
    story, sheets = tmp_path / "story", ("--sheets", CASES / "sheets.json")
    (continued := tmp_path / "continued.csv").write_text(
        f"action,transition,keys\n{WAVE},cut,\n{RUN},continue,left\n"
    )
    Image.new("RGB", (32, 18)).save(picture := tmp_path / "own.png")
    lists = (*CASES.glob("*.csv"), *CASES.glob("last_lantern.*"), CASES / "shots.xlsx")
    run_without_torch(
        ["--help"],
        ["check", continued],
        ["check", script, "--world", TESTS / "fixtures/world-1"],
        ["check", script, "--director", "none"],
        ["check", CASES / "chatbot_table.md", *sheets, "--family", "SDXL"],
        *(["check", path, "--no-world"] for path in lists),
        ["play", script, "--layouts", "--story", story],
        ["check", script, "--story", story, *sheets],
        ["add", story, picture, "--shot", "1"],
        *(
            ["export", story, "--to", tmp_path / name, "--size", "64x36"]
            for name in ("stills", *(f"out.{suffix}" for suffix in FORMATS))
        ),
        ["unpack", tmp_path / "out.zip", "--story", tmp_path / "unpacked"],
    )


def test_a_replay_that_draws_nothing_needs_no_torch(command, script, tmp_path):
    tensors = load_tensors(CHARACTERS_FOLDER / "Pip.safetensors", "")
    foreign_lora = tmp_path / "bfloat16.safetensors"
    save_tensors(foreign_lora, {key: each.to(torch.bfloat16) for key, each in tensors.items()})
    loras = "--character", "hazel", "--character", f"Zed={foreign_lora}", "--place", "harbour"
    play = "play", script, "--story", tmp_path / "story", *loras
    plays = [(*play, "--quality", quality) for quality in QUALITIES]
    plays.append((*play, "--quality", "draft", "--director", "none"))
    drawn = [command(*arguments)["turns"] for arguments in plays]
    replayed = [json.loads(line)["turns"] for line in run_without_torch(*plays)]
    assert replayed == [[turn | {"reused": True}] for (turn,) in drawn]
