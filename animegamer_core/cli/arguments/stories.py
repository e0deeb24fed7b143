"""The arguments of the commands that make, change and export a story."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path

from .shared import (
    QUALITIES,
    add_cast_args,
    add_control_arg,
    add_device_arg,
    add_director_arg,
    add_inference_args,
    add_motion_model_args,
    add_world_arg,
    int_range,
)


def add_play_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "script",
        nargs="?",
        type=Path,
        help="a shot list or a screenplay (default: the world's own example)",
    )
    add(
        "--story",
        type=Path,
        default=Path("stories/my story"),
        help="the folder to save the story in (default: %(default)s)",
    )
    add(
        "--from",
        dest="at",
        default="start",
        help=(
            "where in the story to begin: 'start', 'latest', or after the turn with this number or "
            "id (default: start)"
        ),
    )
    add(
        "--layouts",
        action="store_const",
        dest="module",
        const="play_layouts",
        default="play",
        help=(
            "draw each shot as a layout, from the pictures in --sheets or plain figures, without "
            "any model"
        ),
    )
    add(
        "--sheets",
        type=Path,
        metavar="FILE",
        help=(
            "a JSON file that describes your cast, or a character card; it needs --layouts, "
            "--director or --scenario"
        ),
    )
    add(
        "--retake",
        default="",
        metavar="TURNS",
        help="the numbers of the turns to draw again, such as '2,5-7'",
    )
    add(
        "--final",
        default="",
        metavar="TURNS",
        help="the numbers of the turns to draw at the best quality, 'reference', such as '2,5-7'",
    )
    add(
        "--quality",
        choices=QUALITIES,
        default="auto",
        help=(
            "how carefully to draw, from 'reference', the slowest, to 'fast' (default: auto, the "
            "world's own choice)"
        ),
    )
    add_inference_args(parser)
    add_cast_args(parser)
    add_director_arg(parser)
    add_control_arg(parser)
    add(
        "--autoplay",
        type=int_range(1, 1000),
        default=0,
        metavar="TURNS",
        help="how many more turns the director makes up after the script ends",
    )
    add(
        "--scenario",
        metavar="FILE",
        help=(
            "a scenario file, which gives the story an opening, goals and endings; 'The Star "
            "Lantern' is built in"
        ),
    )
    add(
        "--rules",
        type=Path,
        metavar="FILE",
        help="a text file of rules that add your own stats, and events that they set off",
    )
    add(
        "--reading",
        choices=("last", "query"),
        default="last",
        help=(
            "which of the predictor's outputs become the shot: 'last', as in Tencent's code, or "
            "'query', as in its training (default: last)"
        ),
    )
    add(
        "--flow-table",
        default="standard",
        help=(
            "which of Tencent's tables turns a motion level into an amount of movement: 'standard' "
            "or 'demo app' (default: standard)"
        ),
    )
    add(
        "--timesteps",
        default="",
        help="the noise levels to sample at, in place of the quality's, such as '999,856,665,399'",
    )
    add(
        "--guidance",
        type=float,
        default=0,
        help="the guidance (CFG) scale, where 1 turns it off (default: the world's own)",
    )


def add_check_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "script",
        type=Path,
        help="the shot list: a text, CSV, Excel, Markdown, Fountain or Final Draft file",
    )
    add_world_arg(parser)
    add_cast_args(parser)
    add_director_arg(parser)
    add_control_arg(parser)
    add_device_arg(parser)
    add(
        "--no-world",
        action="store_true",
        help="accept any words, as for a model of your own such as SDXL, and not only a world's",
    )
    add(
        "--story",
        type=Path,
        help="a story's folder; also list what the script would change in that story",
    )
    add(
        "--sheets",
        type=Path,
        help="a JSON file that describes your cast, or a character card; it implies --no-world",
    )
    add("--family", help="show each shot's prompt for this family of models, such as SDXL")


def add_motion_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="?", default="", help="the motion in words, such as 'a tired walk'")
    add("--to", type=Path, required=True, help="the .bvh, .mp4 or .gif file to write")
    add("--seed", type=int_range(0, 2**64 - 1), default=0, help="the random seed (default: 0)")
    add("--seconds", type=float, default=4, help="how many seconds the motion lasts (default: 4)")
    add(
        "--speed",
        type=float,
        default=0,
        help="the speed of travel, in metres a second (default: the action's own)",
    )
    add("--emotion", default="", help="an emotion or a style, such as happy, proud or elderly")
    add(
        "--level",
        type=int_range(1, 5),
        default=3,
        help="the tempo, from 1 for slow to 5 for quick (default: 3)",
    )
    add(
        "--start",
        type=Path,
        metavar="BVH",
        help="a BVH file whose last pose the new motion begins in",
    )
    add(
        "--reference",
        type=Path,
        metavar="BVH",
        help="a BVH file with a rough motion to clean up or restyle",
    )
    add("--angle", type=int, default=35, help="the camera's angle in degrees, where 0 is in front")
    add("--fixed-camera", action="store_true", help="don't follow the figure with the camera")
    add_motion_model_args(parser)


def add_export_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("story", type=Path, help="the story's folder")
    add(
        "--to",
        type=Path,
        required=True,
        help=(
            "the file to write, whose ending chooses the format: .png, .pdf, .mp4, .gif, .otio, "
            ".xml, .srt, .csv, .html or .zip; a name with no ending gets a folder of stills"
        ),
    )
    add(
        "--at",
        default="latest",
        help="export the branch that ends at the turn with this number or id (default: latest)",
    )
    add(
        "--size",
        metavar="WxH",
        help=(
            "the frame size, such as 1280x720, or 'auto' to match the takes; the story remembers it"
        ),
    )
    add("--fps", type=float, help="the frame rate, which the story remembers (24 until you set it)")
    add(
        "--aspect",
        default="source",
        help="add bars to make this export 16:9, 4:3, 1:1, 9:16 or 2.39:1",
    )
    captions = ("none", "dialogue", "all")
    add(
        "--captions",
        nargs="?",
        choices=captions,
        default="none",
        const="all",
        help="the captions to show in an animatic; with no value it shows all (default: none)",
    )
    add("--stat-bars", action="store_true", help="show the stats as bars in an animatic")
    music = parser.add_mutually_exclusive_group()
    music.add_argument(
        "--music",
        type=Path,
        metavar="FILE",
        help="a music file, which the story keeps for later exports",
    )
    music.add_argument("--no-music", action="store_true", help="remove the story's music")
    add("--audio", type=Path, metavar="FILE", help="a music file for this export only")
    add(
        "--voices",
        action=BooleanOptionalAction,
        help="speak the dialogue in this export, and download the voices that it needs",
    )
    add(
        "--sheets",
        type=Path,
        metavar="FILE",
        help="a JSON file of sheets that gives each character's voice",
    )
    page_layouts = ("grid", "single", "e-konte")
    add(
        "--page-layout",
        choices=page_layouts,
        default="grid",
        help="how the shots are arranged on a PDF's pages (default: grid)",
    )
    add("--no-branches", action="store_true", help="leave the other branches out of a web page")


def add_add_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("story", type=Path, help="the story's folder")
    add("file", type=Path, help="your picture, clip or sound file")
    add("--shot", required=True, metavar="N", help="the shot's label, such as 7 or 2-3")


def add_unpack_args(parser: ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, help="the exported .zip file")
    parser.add_argument(
        "--story", type=Path, required=True, help="the new folder to unpack the story into"
    )
