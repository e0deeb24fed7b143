"""`animegamer evaluate --motion` scores a motion model beside real clips."""

from argparse import Namespace

from ..errors import listed
from ..evaluation.motion_evaluation import MotionEvaluation
from ..training.motion.library import MotionLibrary
from ..training.motion.windows import WindowSampler
from .motion_options import chosen_sampler, open_motion_generator
from .progress_bars import ProgressBars
from .report import Report


def evaluate_motion(options: Namespace) -> Report:
    generator = open_motion_generator(options)
    with ProgressBars() as bars:
        library = MotionLibrary.read(options.motion, bars)
    windows = WindowSampler(library.split(held_out=False), generator.model.metadata.size.frames)
    evaluation = MotionEvaluation(generator, library, windows)
    generated_scores = evaluation.scores(chosen_sampler(options, generator), options.seed)
    real_scores = evaluation.real_scores()
    lines = [
        f"{name.replace('_', ' '):20}{value:8.3f}"
        + (f"  real: {real_scores[name]:.3f}" if name in real_scores else "")
        for name, value in generated_scores.items()
        if value is not None
    ]
    data: dict[str, object] = {
        "pairs": len(library.held_out),
        **generated_scores,
        "real": real_scores,
    }
    if not (unscored := [name for name, value in generated_scores.items() if value is None]):
        return Report(data, lines)
    error = (
        f"There are no samples to score {listed(unscored).replace('_', ' ')} on. Train and grade "
        "on a folder that has both actions that travel and actions that stay in place."
    )
    return Report(data | {"error": error}, [*lines, error], status=1)
