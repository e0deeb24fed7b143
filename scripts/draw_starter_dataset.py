"""Draws the dataset that the starter world is trained on."""

import argparse
from pathlib import Path

from animegamer_core.starter.footage import write_dataset

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--turns", type=int, default=36_000)
arguments = parser.parse_args()
write_dataset(arguments.folder, arguments.turns)
