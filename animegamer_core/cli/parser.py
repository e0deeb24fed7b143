"""Lists the `animegamer` commands, and the module that runs each."""

import argparse
from typing import NoReturn

from .. import __version__
from ..errors import AnimeGamerError
from .arguments import models, stories, training


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AnimeGamerError(f"{message}. See '{self.prog} --help'.")


def build_parser() -> Parser:
    parser = Parser(
        "animegamer",
        description="Turns shot lists into storyboards, and plays anime stories turn by turn.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, module: str, summary: str, group: "argparse._SubParsersAction[Parser]" = commands
    ) -> Parser:
        subparser = group.add_parser(name, help=summary, description=summary)
        subparser.add_argument(
            "--json", action="store_true", help="print the result as one JSON object"
        )
        subparser.set_defaults(module=module)
        return subparser

    stories.add_play_args(
        command("play", "play", "Draw each shot of a shot list, and save them as a story.")
    )
    stories.add_check_args(
        command("check", "check", "Show how each shot of a shot list is read, without drawing it.")
    )
    stories.add_motion_args(
        command(
            "motion", "motion", "Turn words into a figure's motion, as a BVH file or a pose video."
        )
    )
    stories.add_export_args(
        command(
            "export",
            "export",
            "Save a story as a storyboard, a film, a timeline, a web page or a .zip.",
        )
    )
    stories.add_add_args(command("add", "add", "Give a shot your own picture, clip or sound."))
    stories.add_unpack_args(
        command("unpack", "unpack", "Open a story that was exported as a .zip.")
    )
    models.add_import_args(
        command(
            "import",
            "import_world",
            "Download Tencent's released models, and make a world of them.",
        )
    )
    models.add_extract_args(
        command(
            "extract",
            "extract",
            "Bring a character from another world that was trained from the same base model.",
        )
    )
    training.add_dataset_args(
        command("dataset", "dataset", "Cut footage into labelled clips to train on.")
    )
    train = commands.add_parser(
        "train", help="Train a character, a place, a world or another model."
    )
    trainers = train.add_subparsers(required=True)
    training.add_train_character_args(
        command(
            "character",
            "train_character",
            "Teach a world a new character, from a dataset.",
            trainers,
        ),
        "character",
    )
    training.add_train_character_args(
        command("place", "train_character", "Teach a world a new place, from a dataset.", trainers),
        "place",
    )
    training.add_train_world_args(
        command("world", "train_world", "Train a world from a dataset folder.", trainers)
    )
    training.add_train_control_args(
        command(
            "control",
            "train_control",
            "Train a control model, which steers a world's clips by keys, events or guide videos.",
            trainers,
        )
    )
    training.add_train_live_args(
        command(
            "live",
            "train_live",
            "Train a live model, which draws a world in real time under keys and events.",
            trainers,
        )
    )
    training.add_train_fast_args(
        command(
            "fast",
            "train_fast",
            "Train a world's 'fast' quality, which draws a clip in a few steps.",
            trainers,
        )
    )
    training.add_train_motion_args(
        command("motion", "train_motion", "Train a motion model on BVH files.", trainers)
    )
    training.add_train_sampler_args(
        command(
            "sampler",
            "train_sampler",
            "Train a sampler that runs a motion model in a few steps.",
            trainers,
        )
    )
    models.add_evaluate_args(
        command(
            "evaluate",
            "evaluate",
            "Measure how well the starter world draws, or compare any world's qualities.",
        )
    )
    models.add_doctor_args(
        command(
            "doctor",
            "doctor",
            "Check this installation, and print a report to share if something is wrong.",
        )
    )
    return parser
