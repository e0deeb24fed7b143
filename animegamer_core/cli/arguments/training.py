"""The arguments of `dataset` and of the `train` commands."""

from argparse import ArgumentParser
from pathlib import Path

from .shared import (
    add_device_arg,
    add_motion_model_args,
    add_world_arg,
    int_range,
)


def add_dataset_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("footage", type=Path, help="a video or a GIF, or a folder of videos, GIFs and stills")
    add("--out", type=Path, required=True, help="the folder to make the dataset in")
    add_world_arg(parser)
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--name", default="", help="the new character's name")
    subject.add_argument(
        "--place",
        metavar="NAME",
        help="the new place's name, if the footage shows a place with nobody in it",
    )
    add(
        "--labels",
        type=Path,
        metavar="FILE",
        help="a file that describes the clips; it overrides any label files beside the footage",
    )
    add(
        "--labeller",
        default="",
        metavar="MODEL",
        help="a vision-language model that describes the clips which have no label",
    )
    add(
        "--fit",
        choices=("crop", "pad"),
        default="crop",
        help="whether to crop or pad footage of another shape than the world's (default: crop)",
    )
    add(
        "--keys",
        action="store_true",
        help="work out the arrow keys that match each clip's movement, for 'train control' and "
        "'train live'",
    )
    add(
        "--guides",
        nargs="+",
        choices=("edges", "motion"),
        default=[],
        help="also make these guide videos of each clip, for 'train control'",
    )
    add_device_arg(parser)


def add_train_character_args(parser: ArgumentParser, kind: str) -> None:
    parser.set_defaults(kind=kind)
    _add_training_args(parser, f"the new {kind}'s .safetensors file")
    add_world_arg(parser)
    add = parser.add_argument
    add(
        "--name",
        default="",
        help=f"the {kind}'s name (default: the new name that clips.csv uses most)",
    )
    add(
        "--steps",
        type=int_range(1, 10**6),
        help=(
            "training steps for the decoder, which learns the look; the other phases change in "
            "proportion"
        ),
    )
    add(
        "--rank",
        type=int_range(1, 256),
        help="the rank of each LoRA; a higher one holds more detail, and needs more memory",
    )
    add(
        "--decoder-only",
        action="store_true",
        help="train only the look, and not the predictor, so that it fits a smaller GPU",
    )
    add("--seed", type=int_range(0, 2**64 - 1), default=0, help="the random seed (default: 0)")


def add_train_world_args(parser: ArgumentParser) -> None:
    _add_training_args(parser, "the new world's folder")
    parser.add_argument(
        "--phase",
        action="append",
        default=[],
        help="train only this phase, such as 'codec', and the phases that it builds on",
    )


def add_train_control_args(parser: ArgumentParser) -> None:
    _add_training_args(parser, "the control model's .safetensors file")
    add_world_arg(parser)
    _add_budget_args(parser, steps=3400, batch=32)


def add_train_live_args(parser: ArgumentParser) -> None:
    _add_training_args(parser, "the live model's .safetensors file")
    add_world_arg(parser)
    _add_budget_args(parser, steps=8000, batch=48)
    parser.add_argument(
        "--width",
        type=int,
        choices=range(144, 2305, 144),
        default=144,
        metavar="N",
        help="the network's width, a multiple of 144; 1152 is meant for a GPU (default: 144)",
    )
    parser.add_argument(
        "--pairs",
        type=int_range(1, 64),
        default=3,
        help="the network's depth, in pairs of blocks; 14 is meant for a GPU (default: 3)",
    )


def add_train_fast_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_world_arg(parser)
    add(
        "--out",
        type=Path,
        help="the file to write (default: fast.safetensors in the world's folder)",
    )
    add(
        "--base",
        type=Path,
        metavar="FILE",
        help="a file that 'train fast' made for this world, to train further",
    )
    add(
        "--script",
        type=Path,
        help="a shot list to train on (default: random shots in the world's words)",
    )
    add("--steps", type=int_range(1, 10**7), help="training steps (default: chosen for the world)")
    add("--batch", type=int_range(1, 4096), help="batch size (default: chosen for the world)")
    add("--seed", type=int_range(0, 2**32 - 1), default=0, help="the random seed (default: 0)")
    _add_trainer_args(parser)


def add_train_motion_args(parser: ArgumentParser) -> None:
    _add_training_args(parser, "the motion model's .safetensors file", "a folder of BVH files")
    _add_budget_args(parser, steps=5000, batch=48)
    parser.add_argument("--base", type=Path, metavar="FILE", help="a motion model to fine-tune")


def add_train_sampler_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "dataset",
        nargs="?",
        type=Path,
        help="the folder of BVH files that the motion model was trained on",
    )
    add("--out", type=Path, required=True, help="the sampler's .safetensors file")
    add_motion_model_args(parser, with_sampler=False)
    add("--rounds", type=int_range(1, 10**6), default=150, help="training rounds (default: 150)")
    add(
        "--seeds",
        type=int_range(2, 100),
        default=5,
        help="how many seeds to compare the samplers on (default: 5)",
    )
    add("--seed", type=int_range(0, 2**32 - 1), default=0, help="the random seed (default: 0)")


def _add_budget_args(parser: ArgumentParser, steps: int, batch: int) -> None:
    add = parser.add_argument
    add(
        "--steps",
        type=int_range(1, 10**7),
        default=steps,
        help=f"training steps (default: {steps})",
    )
    add("--batch", type=int_range(1, 4096), default=batch, help=f"batch size (default: {batch})")
    add("--seed", type=int_range(0, 2**32 - 1), default=0, help="the random seed (default: 0)")


def _add_training_args(
    parser: ArgumentParser,
    out_help: str,
    dataset_help: str = "a dataset's folder, which holds the clips and clips.csv",
) -> None:
    add = parser.add_argument
    add("dataset", type=Path, help=dataset_help)
    add("--out", type=Path, required=True, help=out_help)
    _add_trainer_args(parser)


def _add_trainer_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--work",
        type=Path,
        help=(
            "the folder for checkpoints, which let a stopped run go on (default: --out with "
            "'.work' added)"
        ),
    )
    add(
        "--mixed-precision",
        choices=("no", "fp16", "bf16"),
        help="the mixed precision to train in (default: the setting of the accelerate library)",
    )
    add(
        "--save-every",
        type=int_range(0, 86_400),
        default=60,
        metavar="SECONDS",
        help="the time between checkpoints (default: 60)",
    )
