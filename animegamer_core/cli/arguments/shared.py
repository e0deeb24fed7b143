"""Arguments that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

QUALITIES = ("auto", "reference", "balanced", "draft", "fast")


def int_range(minimum: int, maximum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and len(text) < 30 and minimum <= int(text) <= maximum):
            raise ArgumentTypeError(f"use a whole number from {minimum} to {maximum}")
        return int(text)

    return parse


def add_world_arg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--world",
        default="starter",
        help=(
            "the folder of the world, which is a trained set of models (default: starter, the "
            "built-in demo)"
        ),
    )


def add_device_arg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        help="where the models run: cpu, cuda, cuda:1 or mps (default: the best available)",
    )


def add_dtype_arg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dtype",
        choices=("float32", "float16", "bfloat16"),
        help="the precision that the models run in (default: chosen for each model)",
    )


def add_cast_args(parser: ArgumentParser) -> None:
    for option, metavar, help_text in (
        (
            "--character",
            "[NAME=]FILE[:STRENGTH]",
            "a character's LoRA, used in the shots that name them; repeat it for each character",
        ),
        (
            "--place",
            "[NAME=]FILE[:STRENGTH]",
            "a place's LoRA, used in the shots that are set there; repeat it for each place",
        ),
        ("--style", "FILE[:STRENGTH]", "a style LoRA, used in every shot"),
    ):
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=help_text)


def add_control_arg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--control",
        metavar="FILE",
        help=(
            "the control model that steers shots which go on without a cut (default: the world's "
            "own)"
        ),
    )


def add_director_arg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--director",
        metavar="MODEL",
        help=(
            "the language model that reads free text, as a folder or a name on Hugging Face; "
            "'none' reads it by rules alone"
        ),
    )


def add_inference_args(parser: ArgumentParser) -> None:
    add_world_arg(parser)
    add = parser.add_argument
    add(
        "--seed",
        type=int_range(0, 2**64 - 1),
        default=0,
        help=(
            "the number that each shot's seed is made from; change it for other takes (default: 0)"
        ),
    )
    add(
        "--history",
        type=int_range(0, 4),
        default=4,
        help="how many earlier turns the world remembers, from 0 to 4 (default: 4)",
    )
    add_device_arg(parser)
    add_dtype_arg(parser)


def add_motion_model_args(parser: ArgumentParser, with_sampler: bool = True) -> None:
    add = parser.add_argument
    add(
        "--model",
        type=Path,
        metavar="FILE",
        help="a motion model's file (default: the built-in one, which is for non-commercial use)",
    )
    if with_sampler:
        add(
            "--sampler",
            type=Path,
            metavar="FILE",
            help="a sampler that 'train sampler' made for the motion model",
        )
