"""Scores a director on the held-out commands: `python -m benchmarks.director MODEL`.

It prints totals only, so that no command can shape the code. Tune with `--training`.
"""

import argparse
import time

import torch

from animegamer_core.director.causal_model import CausalLanguageModel
from animegamer_core.director.director import Director
from animegamer_core.director.memory import scene_context
from animegamer_core.weights.world import STARTER_FOLDER, World
from tests.director.grading import HELD_OUT, LANGUAGES, TRAINING, commands, totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder, a name on Hugging Face, or 'none'")
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    parser.add_argument("--training", action="store_true", help="score the training commands")
    options = parser.parse_args()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = None if options.model == "none" else CausalLanguageModel(options.model, device)
    director = Director(scene_context(World.open(STARTER_FOLDER)), model)
    for language in options.languages:
        rows = commands(TRAINING if options.training else HELD_OUT, language)
        start = time.process_time()
        counts = totals(director, rows)
        scores = ", ".join(f"{part} {n} ({n / len(rows):.0%})" for part, n in counts.items())
        seconds = (time.process_time() - start) / len(rows)
        print(f"{language}, of {len(rows)}: {scores}. {seconds:.2f} CPU seconds each.", flush=True)


if __name__ == "__main__":
    main()
