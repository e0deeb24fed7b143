"""Turns the options that several commands share into objects."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path

from ..errors import AnimeGamerError, quoted
from ..script.shot_list import ShotList, parse_list, read_list
from ..weights.control import ControlModel
from ..weights.lora.character_file import CHARACTERS_FOLDER, load_character
from ..weights.world import STARTER_FOLDER, STARTER_NAME, World


def open_world(options: Namespace) -> World:
    return World.open(STARTER_FOLDER if options.world == STARTER_NAME else Path(options.world))


def open_world_with_loras(options: Namespace) -> World:
    world = open_world(options)
    for option in ("character", "place", "style"):
        for text in getattr(options, option):
            name, path, strength = _parse_lora_argument(text)
            character = load_character(
                path, world, name, strength, strength, option == "style", option == "place"
            )
            print(". ".join(character.report()), file=sys.stderr)
            world = world.with_character(character)
    return world


def _parse_lora_argument(text: str) -> tuple[str, Path, float]:
    """Parses [NAME=]FILE[:STRENGTH]. FILE may name a built-in character, or hold '=' or ':'."""
    strength = 1.0
    if not os.path.exists(text) and (match := re.fullmatch(r"(.+):(-?\d*[.,]?\d+)", text)):
        text, strength = match[1], float(match[2].replace(",", "."))
    name, file = ("", text) if os.path.exists(text) or "=" not in text else text.split("=", 1)
    path_by_name = {path.stem.casefold(): path for path in CHARACTERS_FOLDER.glob("*")}
    path = Path(file, "adapter_model.safetensors") if os.path.isdir(file) else Path(file)
    return (
        name,
        path if os.path.isfile(path) else path_by_name.get(file.casefold(), path),
        strength,
    )


def script_or_example(options: Namespace, world: World) -> ShotList:
    if options.script:
        return read_list(options.script)
    if not world.spec.examples:
        raise AnimeGamerError(
            f"The world {quoted(world.spec.name)} has no example script to play. Name a shot list, "
            "as in 'animegamer play shots.csv'."
        )
    return parse_list("\n".join(world.spec.examples))


def open_control(options: Namespace, world: World) -> ControlModel | None:
    return ControlModel.open(Path(options.control), world.spec) if options.control else None


def work_folder(options: Namespace) -> Path:
    out = options.out.absolute()
    return Path(options.work or out.with_name(f"{out.name}.work"))
