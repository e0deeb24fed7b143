"""`animegamer doctor` checks the installation. Imports are inside the checks, as any may fail."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from ..diagnostics.diagnosis import Diagnosis
from ..diagnostics.installation import check_installation
from ..errors import AnimeGamerError
from .report import Report


def run(options: Namespace) -> Report:
    if (picture_path := options.picture) and picture_path.suffix.lower() != ".png":
        raise AnimeGamerError(
            f"The frame can't be saved as {picture_path}. Give a file ending in .png."
        )
    diagnosis = Diagnosis()
    check_installation(diagnosis, Path())
    diagnosis.check("world", partial(_check_world, options))
    diagnosis.check("a turn", partial(_play_turn, diagnosis, options))
    if picture_path and diagnosis.frame is not None:
        diagnosis.check("picture", partial(_save_frame, diagnosis, picture_path))
    return Report(diagnosis.as_json(), diagnosis.lines(), status=0 if diagnosis.ok else 1)


def _check_world(options: Namespace) -> str:
    from ..diagnostics.turn import describe_world
    from .options import open_world

    return describe_world(open_world(options))


def _play_turn(diagnosis: Diagnosis, options: Namespace) -> str:
    from ..diagnostics import turn
    from ..diagnostics.meter import MeteredRuntime, PartMeter
    from ..play.continuation import make_draw_function
    from ..play.decode import choose_plan
    from .devices import local_runtime
    from .options import open_world

    meter, runtime = PartMeter(diagnosis.parts), local_runtime(options)
    chosen_world = open_world(options) if diagnosis.checks["world"].ok else None
    world = turn.world_to_play(chosen_world, runtime.device)
    metered_runtime = MeteredRuntime(runtime, meter)
    draw = make_draw_function(world, choose_plan(world, turn.QUALITY), metered_runtime)
    return turn.play_measured_turn(diagnosis, world, metered_runtime, draw, meter)


def _save_frame(diagnosis: Diagnosis, path: Path) -> str:
    from ..diagnostics.redaction import redacted
    from ..media.takes import write_still
    from ..new_files import earlier_file_kept

    assert diagnosis.frame is not None
    with earlier_file_kept(path) as remarks:
        write_still(path, diagnosis.frame)
    return redacted(" ".join([f"The middle frame is in {path.name}.", *remarks]))
