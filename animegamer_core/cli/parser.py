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
    parser = Parser("animegamer", description="Plays anime stories, turn by turn.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, module: str, summary: str, group: "argparse._SubParsersAction[Parser]" = commands
    ) -> Parser:
        subparser = group.add_parser(name, help=summary, description=summary)
        subparser.add_argument("--json", action="store_true", help="print one JSON object")
        subparser.set_defaults(module=module)
        return subparser

    stories.add_play_args(command("play", "play", "Play a script into a story folder."))
    stories.add_check_args(
        command("check", "check", "Show each shot of a script as it will be played.")
    )
    stories.add_motion_args(command("motion", "motion", "Make a skeletal motion from words."))
    stories.add_export_args(
        command("export", "export", "Save a story as a contact sheet, storyboard, film or list.")
    )
    stories.add_add_args(command("add", "add", "Give a shot your own picture, clip or sound."))
    stories.add_unpack_args(
        command("unpack", "unpack", "Open a story that was exported as a .zip.")
    )
    models.add_import_args(
        command("import", "import_world", "Turn Tencent's released files into a world.")
    )
    models.add_extract_args(
        command("extract", "extract", "Bring a character from a world with the same base.")
    )
    training.add_dataset_args(
        command("dataset", "dataset", "Cut footage into labelled clips to train on.")
    )
    train = commands.add_parser(
        "train", help="Train a character, a place, a world or another model."
    )
    trainers = train.add_subparsers(required=True)
    training.add_train_character_args(
        command("character", "train_character", "Train a character's LoRAs.", trainers), "character"
    )
    training.add_train_character_args(
        command("place", "train_character", "Train a place's LoRAs.", trainers), "place"
    )
    training.add_train_world_args(
        command("world", "train_world", "Train a world from a dataset folder.", trainers)
    )
    training.add_train_control_args(
        command("control", "train_control", "Train a world's control model.", trainers)
    )
    training.add_train_fast_args(
        command("fast", "train_fast", "Distil a world, so that it draws in a few steps.", trainers)
    )
    training.add_train_motion_args(
        command("motion", "train_motion", "Train a motion model on BVH files.", trainers)
    )
    training.add_train_sampler_args(
        command("sampler", "train_sampler", "Train a sampler by policy gradient.", trainers)
    )
    models.add_evaluate_args(
        command("evaluate", "evaluate", "Grade the starter, or compare a world's qualities.")
    )
    models.add_doctor_args(
        command("doctor", "doctor", "Check this installation, for a bug report.")
    )
    return parser
