"""animegamer evaluate --motion"""

from argparse import Namespace

from ..evaluation.motion_exam import MotionExam
from ..training.motion.library import Library
from ..training.motion.windows import Windows
from .bars import Bars
from .options import chosen_sampler, open_mover
from .report import Report


def grade_motion(options: Namespace) -> Report:
    mover = open_mover(options)
    with Bars() as bars:
        library = Library.read(options.motion, bars)
    windows = Windows(library.split(held_out=False), mover.model.about.size.frames)
    exam = MotionExam(mover, library, windows)
    made, real = exam.scores(chosen_sampler(options, mover), options.seed), exam.real_scores()
    return Report(
        {"pairs": len(library.held_out), **made, "real": real},
        [
            f"{name.replace('_', ' '):20}{value:8.3f}"
            + (f"  real: {real[name]:.3f}" if name in real else "")
            for name, value in made.items()
        ],
    )
