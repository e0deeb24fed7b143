"""The arguments of the commands that import, grade and check models."""

from argparse import ArgumentParser
from pathlib import Path

from .shared import (
    QUALITIES,
    add_cast_args,
    add_device_arg,
    add_dtype_arg,
    add_inference_args,
    add_motion_model_args,
    add_world_arg,
    int_range,
)


def add_import_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        help="qiqi or sosuke, to download that world, or a folder of Tencent's checkpoints",
    )
    add("--out", type=Path, required=True, help="the folder to make the new world in")
    add(
        "--only",
        default="",
        metavar="NAME",
        help="the world to import, if the folder holds several",
    )
    add(
        "--encoders",
        action="store_true",
        help=(
            "also get the T5 and CLIP models that Encode Shot needs; they can be added to --out "
            "later"
        ),
    )
    add(
        "--offline", action="store_true", help="download nothing, and name any file that is missing"
    )
    add(
        "--downloads",
        type=Path,
        metavar="DIR",
        help="the folder to download into (default: .downloads, beside --out)",
    )
    add("--delete-source", action="store_true", help="delete the downloaded files after the import")
    for option, help_text in {
        "mistral": "your own copy of the Mistral-7B-Instruct-v0.1 folder",
        "tokenizer": "your own copy of Mistral's tokenizer.model",
        "vae": "your own copy of 3d-vae.pt, or of CogVideoX-2b's vae folder",
        "t5": "your own copy of the T5 v1.1 XXL folder",
        "t5-tokenizer": "your own copy of T5's spiece.model",
        "clip": "your own copy of OpenCLIP ViT-B-16 (laion2b_s34b_b88k)",
    }.items():
        add(f"--{option}", type=Path, metavar="PATH", help=help_text)


def add_extract_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", help="the character's name in their own world")
    add(
        "--from",
        dest="home",
        required=True,
        metavar="DIR",
        help="the folder of the world that the character comes from",
    )
    add_world_arg(parser)
    add("--out", type=Path, required=True, help="the .safetensors file to save the character in")
    add(
        "--rank",
        type=int_range(1, 1024),
        help=(
            "the LoRA's rank; a higher one keeps more of the character, in a larger file (default: "
            "128)"
        ),
    )


def add_evaluate_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--turns",
        type=int_range(1, 100_000),
        help=(
            "how many turns to play (default: 320; when comparing qualities 40, or 2 on a "
            "full-size world)"
        ),
    )
    add(
        "--quality",
        choices=(*QUALITIES, "all"),
        nargs="?",
        default="auto",
        const="all",
        help=(
            "the quality to grade; give it no value to compare the quicker qualities with "
            "'reference', which works on any world"
        ),
    )
    add(
        "--script",
        type=Path,
        help="the shot list to compare qualities on (default: the world's own)",
    )
    add(
        "--control",
        nargs="?",
        const="",
        metavar="FILE",
        help="grade the control model in FILE, or with no FILE the world's own",
    )
    add(
        "--live",
        nargs="?",
        const="",
        metavar="FILE",
        help=(
            "with --control, grade the model and settings that live play uses; FILE names a live "
            "model to use in place of the world's own"
        ),
    )
    add(
        "--motion",
        type=Path,
        metavar="DIR",
        help="grade a motion model on the folder of BVH files that it was trained on",
    )
    add_motion_model_args(parser)
    add(
        "--picture",
        type=Path,
        help="the .png file that shows the qualities side by side (default: quality.png)",
    )
    add_inference_args(parser)
    add_cast_args(parser)
    add(
        "--guests",
        nargs="+",
        metavar="NAME",
        help=(
            "grade the LoRAs of these built-in characters, Hazel or Pip, in scenes that they were "
            "not trained on"
        ),
    )
    add("--together", action="store_true", help="put all the characters in --guests in every shot")
    add(
        "--partner",
        default="",
        metavar="NAME",
        help="one of the starter's characters, for those in --guests to talk with",
    )


def add_doctor_args(parser: ArgumentParser) -> None:
    add_world_arg(parser)
    add_device_arg(parser)
    add_dtype_arg(parser)
    parser.add_argument(
        "--picture", type=Path, help="save the middle frame of the test clip in this .png file"
    )
