"""What the nodes share: their socket types, their menu categories and common inputs."""

from comfy_api.latest import io

from ..animegamer_core.script.families import FAMILY_NAMES
from .host import folders

# The node menu. Each part of a path is translated on its own, in locales/*/main.json.
MAIN_CATEGORY = "AnimeGamer"
STORY_CATEGORY = f"{MAIN_CATEGORY}/story"
SHEETS_CATEGORY = f"{MAIN_CATEGORY}/sheets"
BOARDS_CATEGORY = f"{MAIN_CATEGORY}/boards"
WORLDS_CATEGORY = f"{MAIN_CATEGORY}/worlds"
PLAY_CATEGORY = f"{MAIN_CATEGORY}/play"
TRAINING_CATEGORY = f"{MAIN_CATEGORY}/advanced/training"
STEERING_CATEGORY = f"{MAIN_CATEGORY}/advanced/steering"
MOTION_CATEGORY = f"{MAIN_CATEGORY}/advanced/motion"

MAX_SEED = 2**64 - 1
NONE_CHOICE = "none"  # the choice of no file or model, in a drop-down list

WORLD = io.Custom("ANIMEGAMER_WORLD")  # host.runtime.HostedWorld
STORY = io.Custom("ANIMEGAMER_STORY")  # story.story.Story
SCRIPT = io.Custom("ANIMEGAMER_SCRIPT")  # script.shot_list.ShotList
SHOT = io.Custom("ANIMEGAMER_SHOT")  # story.representation.ShotRepresentation
CHANGES = io.Custom("ANIMEGAMER_CHANGES")  # story.stats.StatEffect
STATS = io.Custom("ANIMEGAMER_STATS")  # story.stats.Stats
DATASET = io.Custom("ANIMEGAMER_DATASET")  # the Path of its folder
DIRECTOR = io.Custom("ANIMEGAMER_DIRECTOR")  # director.language_model.LanguageModel
DIRECTION = io.Custom("ANIMEGAMER_DIRECTION")  # story.direction.DirectorDecision
CAST = io.Custom("ANIMEGAMER_CAST")  # script.sheets.Sheets
SCENARIO = io.Custom("ANIMEGAMER_SCENARIO")  # story.scenario_file.Scenario
CONTROL = io.Custom("ANIMEGAMER_CONTROL")  # weights.control.ControlModel
MOTION = io.Custom("ANIMEGAMER_MOTION")  # skeleton.motion.Motion
LOOP = io.Custom("ANIMEGAMER_LOOP")  # loop.expansion.LoopState


class ReadsPicks:
    """Makes a node run every time, since another take may have been picked since its last run."""

    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> str:
        return folders.unique_name()


def world_input() -> io.Input:
    return WORLD.Input(
        "world",
        tooltip="The world, which is the set of AnimeGamer models to use. Connect Load World, or "
        "the last Load Character if you added characters.",
    )


def story_input() -> io.Input:
    return STORY.Input(
        "story",
        tooltip="The story so far, before the turn being played. In a loop, connect Loop Open's "
        "story.",
    )


def family_input(tooltip: str) -> io.Input:
    return io.Combo.Input("family", list(FAMILY_NAMES), tooltip=tooltip)


def multiline_input(name: str, tooltip: str, **options: object) -> io.Input:
    return io.String.Input(name, multiline=True, dynamic_prompts=False, tooltip=tooltip, **options)
