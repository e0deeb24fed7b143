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
    parser.add_argument("--world", default="starter", help="a world's folder (default: starter)")


def add_device_arg(parser: ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda, cuda:1 or mps (default: the best available)")


def add_dtype_arg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dtype",
        choices=("float32", "float16", "bfloat16"),
        help="the precision (default: chosen for each model)",
    )


def add_cast_args(parser: ArgumentParser) -> None:
    for option, metavar, help_text in (
        ("--character", "[NAME=]FILE[:STRENGTH]", "a LoRA for the turns that name it"),
        ("--place", "[NAME=]FILE[:STRENGTH]", "a LoRA for the turns that are in that place"),
        ("--style", "FILE[:STRENGTH]", "a LoRA for every turn"),
    ):
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=help_text)


def add_control_arg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--control",
        metavar="FILE",
        help="a control model, for shots that continue a take (default: the world's own)",
    )


def add_director_arg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--director",
        metavar="MODEL",
        help="a language model's folder or hub name, to read free text; 'none' uses no model",
    )


def add_inference_args(parser: ArgumentParser) -> None:
    add_world_arg(parser)
    add = parser.add_argument
    add("--seed", type=int_range(0, 2**64 - 1), default=0, help="the base of each shot's seed")
    add("--history", type=int_range(0, 4), default=4, help="earlier turns for the predictor")
    add_device_arg(parser)
    add_dtype_arg(parser)


def add_motion_model_args(parser: ArgumentParser, with_sampler: bool = True) -> None:
    add = parser.add_argument
    add(
        "--model",
        type=Path,
        metavar="FILE",
        help="a motion model (default: the non-commercial one)",
    )
    if with_sampler:
        add("--sampler", type=Path, metavar="FILE", help="the motion model's trained sampler")
