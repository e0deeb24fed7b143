"""How well facts are remembered in the held-out stories, on the starter. It prints only totals.

From the repository's root: python -m benchmarks.facts [MODEL or 'none'] [--facts-only]
"""

import time
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch

from animegamer_core.director import questions
from animegamer_core.director.causal_model import CausalLanguageModel
from animegamer_core.director.director import Director
from animegamer_core.director.language_model import DEFAULT_MODEL
from animegamer_core.director.memory import StoryMemory, scene_context
from animegamer_core.script.sentences import ParsedSentence
from animegamer_core.story.facts import facts_of
from animegamer_core.story.stats import StatChanges
from animegamer_core.story.story import Story
from animegamer_core.weights.world import STARTER_FOLDER, World
from tests.director.story_grading import grades, read_stories

HELD_OUT = Path(__file__).parents[1] / "tests/director/held_out/stories.json"
LONG_STORY_TURNS = 1000


def time_a_long_story(folder: Path) -> None:
    story = Story(folder)
    for number in range(LONG_STORY_TURNS):
        cells = {"facts": f"Mira has the shell {number % 30}."}
        story = story.record("Character: Mira; Motion: walk; Background: day beach.", cells=cells)
    for reading in ("first", "second"):
        start = time.process_time()
        facts_of(story)
        seconds = time.process_time() - start
        print(f"The facts of {LONG_STORY_TURNS} turns, {reading} time: {seconds:.3f} CPU s")


class WordMatchingDirector(Director):
    """Reads who does what where with no model, which saves most of the model's passes."""

    def read(self, memory: StoryMemory, command: str, seed: int = 0) -> ParsedSentence:
        return Director(self.context).read(memory, command, seed)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=DEFAULT_MODEL, help="or 'none'")
    parser.add_argument("--stories", type=Path, default=HELD_OUT)
    parser.add_argument("--facts-only", action="store_true", help="ask the model only about facts")
    options = parser.parse_args()
    model = (
        None if options.model == "none" else CausalLanguageModel(options.model, torch.device("cpu"))
    )
    director_class = WordMatchingDirector if options.facts_only else Director
    director = director_class(scene_context(World.open(STARTER_FOLDER)), model)
    totals = Counter[str]()
    # These stories record no stats, so the model needn't rate them.
    with TemporaryDirectory() as name, patch.object(questions, "stat_changes") as stat_changes:
        stat_changes.return_value = StatChanges()
        for index, script in enumerate(read_stories(options.stories)):
            totals.update(grades(director, script, Path(name, str(index))))
        print(f"Right: {totals['right']} of {totals['stories']}.")
        print(f"Right on the other branch: {totals['right_on_branch']} of {totals['branches']}.")
        print(f"Answers that belong to another branch: {totals['leaks']}.")
        if not model:
            time_a_long_story(Path(name, "long"))
