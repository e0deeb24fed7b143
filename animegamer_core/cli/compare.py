"""`animegamer evaluate --quality` compares the sampling qualities on the same shots."""

from argparse import Namespace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from ..errors import AnimeGamerError
from ..evaluation.cases import CaseMaker
from ..evaluation.comparison import compare_on_case, plans_to_compare
from ..evaluation.side_by_side import save_side_by_side
from ..files import explained_write_errors
from ..new_files import earlier_file_kept
from ..play.runtime import Runtime
from ..play.settings import PlaySettings
from ..sampling.qualities import PRESETS, QUICKER_QUALITIES
from ..starter.judge import judge
from ..starter.stories import VOCABULARY, evaluation_stories
from ..weights.fast import fast_fingerprint
from ..weights.parts import DENOISER, SMALL_PART_BYTES
from ..weights.world import World
from .options import script_or_example
from .report import Report

_PERCENT_FORMAT = ".1%"
_ROW_FORMATS = {
    "steps": ("Steps", "d"),
    "forwards": ("Denoiser passes", "d"),
    "seconds": ("Seconds for a clip", ".2f"),
    "psnr": ("PSNR to reference, dB", ".1f"),
    "nearer_own_final": ("Closer to its own seed's reference", _PERCENT_FORMAT),
    "seed_difference": ("Pixels that differ between seeds", _PERCENT_FORMAT),
}


def compare(world: World, options: Namespace, settings: PlaySettings, runtime: Runtime) -> Report:
    picture_path = _check_picture_path(options.picture or Path("quality.png"))
    turn_count = options.turns or (40 if world.stored_bytes(DENOISER) < SMALL_PART_BYTES else 2)
    qualities = QUICKER_QUALITIES if fast_fingerprint(world.folder) else PRESETS
    results_by_plan = plans_to_compare(
        world, [options.quality] if options.quality in QUICKER_QUALITIES else qualities
    )
    instructions = []
    with TemporaryDirectory() as temp_dir:
        case_maker = CaseMaker(world, settings, runtime, Path(temp_dir))
        if world.spec.vocabulary == VOCABULARY and not options.script:
            cases = case_maker.from_labelled_stories(evaluation_stories(options.seed), judge)
        else:
            script = script_or_example(options, world).read(world.lexicon).script
            cases = case_maker.from_instructions(cycle(shot.instruction for shot in script))
        for number, case in enumerate(
            tqdm(islice(cases, turn_count), "Comparing", turn_count, leave=False)
        ):
            compare_on_case(world, results_by_plan, case, options.seed + 2 * number, runtime)
            instructions.append(case.instruction)
    with earlier_file_kept(picture_path) as file_remarks:
        save_side_by_side(picture_path, results_by_plan, instructions)
    summaries = {name: results.summary() for name, results in results_by_plan.items()}
    return Report(
        {"turns": turn_count, "qualities": summaries, "picture": str(picture_path)},
        [
            *_comparison_lines(summaries),
            f"Each quality drew two takes of {turn_count} turns. They are side by side in "
            f"{picture_path}",
            *file_remarks,
        ],
    )


def _check_picture_path(path: Path) -> Path:
    """Checks the picture's path now, because the drawing that comes first may take an hour."""
    if path.suffix.lower() != ".png" or path.is_dir():
        raise AnimeGamerError(f"The picture can't be saved as {path}. Give a file ending in .png.")
    with explained_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    return path.absolute()


def _comparison_lines(summaries: dict[str, dict[str, float | None]]) -> list[str]:
    lines = [" " * 22 + "".join(f"{name:>15}" for name in summaries)]
    for metric in next(iter(summaries.values())):
        title, number_format = _ROW_FORMATS.get(metric, (f"Right: {metric}", _PERCENT_FORMAT))
        cells = (
            "-" if summary[metric] is None else format(summary[metric], number_format)
            for summary in summaries.values()
        )
        lines.append(f"{title:22}" + "".join(f"{cell:>15}" for cell in cells))
    return lines
