"""How long the commands that run no network take, beside `python -c "import torch"`.

From the repository's root: python -m benchmarks.commands
"""

import os
import subprocess
import sys
import time
from itertools import islice, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from tests.lines import lines

ROUND_COUNT, SHOT_COUNT = 5, 100
CASES = Path(__file__).parents[1] / "tests/cases"
BASELINE = "import torch"

Arguments = tuple[str | Path, ...]


def sentences(count: int) -> list[str]:
    choices = product(
        ("in the town", "on the beach at night", "in the meadow"),
        ("walks", "quickly runs", "eats", "dances", "jumps", "waves", "sleeps slowly"),
        ("Mira", "Tomo", "Kiko", "Mira, in a red scarf,", "She"),
    )
    return [f"{name} {action} {place}." for place, action, name in islice(choices, count)]


def run_python(arguments: Arguments, environment: dict[str, str]) -> tuple[float, float]:
    """Gives the elapsed and the CPU seconds of a new process. Windows doesn't count the second."""

    def clocks() -> tuple[float, float]:
        cpu_times = psutil.Process().cpu_times()
        return time.perf_counter(), cpu_times.children_user + cpu_times.children_system

    start, cpu_start = clocks()
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    end, cpu_end = clocks()
    return end - start, cpu_end - cpu_start


def commands_to_time(scratch: Path) -> dict[str, Arguments]:
    prose, instructions, short = (scratch / f"{name}.txt" for name in ("a", "b", "c"))
    prose.write_text("\n".join(sentences(SHOT_COUNT)))
    instructions.write_text("\n".join(lines(SHOT_COUNT)))
    short.write_text("\n".join(lines(3)))
    story, sheets = scratch / "story", CASES / "sheets.json"
    commands: dict[str, Arguments] = {
        "check, 100 sentences": ("check", prose),
        "check, 100 instructions": ("check", instructions),
        "check, 100 sentences as prompts": ("check", prose, "--sheets", sheets, "--family", "SDXL"),
        "play, 3 saved turns": ("play", short, "--story", story, "--character", "Hazel"),
        "export, 3 turns as a CSV": ("export", story, "--to", scratch / "shots.csv"),
    }
    return {BASELINE: ("-c", BASELINE)} | {
        title: ("-m", "animegamer_core", *arguments) for title, arguments in commands.items()
    }


def main(scratch: Path) -> None:
    commands, environment = commands_to_time(scratch), dict(os.environ)
    if "--as-is" not in sys.argv:  # Otherwise the pack may be compiled anew for every command.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        environment["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
    # The commands take turns, so that they meet the same load. The first round only warms up.
    _, *rounds = (
        {title: run_python(arguments, environment) for title, arguments in commands.items()}
        for _ in range(1 + ROUND_COUNT)
    )
    medians = {
        title: [median(clock) for clock in zip(*(each[title] for each in rounds), strict=True)]
        for title in commands
    }
    torch_seconds, torch_cpu_seconds = medians[BASELINE]
    for title, (seconds, cpu_seconds) in medians.items():
        report = f"{title}: {seconds:.2f} s elapsed, {seconds / torch_seconds:.2f} of torch's"
        if torch_cpu_seconds:
            report += f"; {cpu_seconds:.2f} s of CPU, {cpu_seconds / torch_cpu_seconds:.2f}"
        print(report)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))
