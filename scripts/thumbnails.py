"""Draws each template's thumbnail, which says what model the template needs.

From the repository's root: python -m scripts.thumbnails
Other people's models aren't run here, so their thumbnails show what the model is given, and say so.
"""

import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageOps

from animegamer_core.cli.main import main
from animegamer_core.play.motion_generation import MotionGenerator, MotionRequest
from animegamer_core.prompts.shot_prompt import shot_prompt
from animegamer_core.script.families import family_named
from animegamer_core.script.sheets_file import parse_sheets
from animegamer_core.skeleton.openpose import Camera, draw_poses, keypoints
from animegamer_core.story.story import Story
from animegamer_core.storyboard.sequence import ShotSequence
from animegamer_core.weights.motion import BUILT_IN_MOTION_MODEL, MotionModel
from animegamer_core.weights.sentence_encoder import SentenceEncoder
from tests.host import templates
from tests.host.templates import WORKFLOWS, template_workflow

SIDE, MARGIN, GAP = 576, 22, 6
BANNER_HEIGHT, PICTURE_HEIGHT = 112, 384
BACKGROUND, TEXT_COLOUR = "#1b1d2a", "#f2f2f7"
# A banner's colour tells whether the template runs as it is, or needs a model of the user's.
BUILT_IN_COLOUR, OWN_MODEL_COLOUR = "#1f6f50", "#3d4aa0"
INPUTS_REMARK = "This is its input, not its output."


def starter_thumbnails(scratch: Path) -> None:
    for name, subheading, line in (
        (templates.PLAY, "You type, and it draws.", "Mira with a red scarf eats in the town"),
        (
            templates.CHARACTER,
            "It learns from pictures or clips.",
            "Hazel and Pip dance on the mountain",
        ),
        (templates.GAME, "You can win or lose.", "Mira talks with Kiko on the mountain at night"),
    ):
        picture = _drawn_by_starter(line, scratch / name)
        _save(name, BUILT_IN_COLOUR, "Built-in starter world", subheading, [picture], line)
    name, line = templates.GENERATE_TEXT, "Kiko talks with Tomo on the beach"
    picture = _drawn_by_starter(line, scratch / name)
    subheading = "It directs the starter world."
    _save(name, OWN_MODEL_COLOUR, "Qwen3.5, or your own", subheading, [picture], line)


def board_thumbnails(scratch: Path) -> None:
    folder = shutil.copytree(WORKFLOWS / "inputs", scratch / "board")
    sheets_text = _first_widget(templates.LAYOUTS, "Sheets")
    (sheets_file := folder / "sheets.json").write_text(sheets_text, "utf-8")
    story = _play(
        _first_widget(templates.LAYOUTS, "Script"), folder, "--sheets", sheets_file, "--layouts"
    )
    layouts, shots = _middle_frames(story), [turn.shot for turn in story.turns()]

    board = Image.new("RGB", (SIDE, PICTURE_HEIGHT), BACKGROUND)
    width, height = (SIDE - GAP) // 2, (PICTURE_HEIGHT - GAP) // 2
    for index, layout in enumerate(layouts):
        corner = index % 2 * (width + GAP), index // 2 * (height + GAP)
        board.paste(ImageOps.fit(layout, (width, height)), corner)
    headings = "No model needed", "It lays out your own cut-outs."
    _save(templates.LAYOUTS, BUILT_IN_COLOUR, *headings, [board], "One picture for each shot")

    sheets = parse_sheets(sheets_text)
    tags = shot_prompt(shots[1], sheets, family_named("SDXL")).prompt
    _save_inputs(templates.TAGS, "SDXL or Illustrious", [layouts[1]], tags)
    references = shot_prompt(shots[1], sheets, family_named("FLUX.2 klein")).references
    *characters, location = map(_sample_picture, references)
    pictures = [*characters, ImageOps.fit(location, (location.height // 2, location.height))]
    _save_inputs(templates.PICTURES, "FLUX.2 klein", pictures, shots[1].action)
    _save_inputs(templates.CLIPS, "Wan 2.2 5B", [layouts[0]], shots[0].action)
    _save_inputs(templates.SOUND, "LTX 2.3", [layouts[2]], shots[2].dialogue)


def motion_thumbnails() -> None:
    generator = MotionGenerator(MotionModel.open(BUILT_IN_MOTION_MODEL), SentenceEncoder())

    def poses(words: str, frames: slice) -> list[Image.Image]:
        camera = Camera(96, 192, angle=60, zoom=1.05)  # Enlarging it makes the limbs thicker.
        points = keypoints(generator.generate(MotionRequest(words), 0), camera)[frames]
        return list(map(Image.fromarray, draw_poses(points, camera)))

    kiko = _sample_picture("animegamer_sample.png")
    _save_inputs(templates.CHAINED, "Wan 2.2 14B", [kiko], _first_shot(templates.CHAINED))
    pictures = [ImageOps.fit(kiko, (kiko.height,) * 2), *poses("a tired walk", slice(20, 21))]
    _save_inputs(templates.POSED, "Wan 2.2 Fun Control", pictures, _first_shot(templates.POSED))
    words, headings = "a happy bow", ("Built-in motion model", "It is not for commercial use.")
    _save(templates.POSE_VIDEO, BUILT_IN_COLOUR, *headings, poses(words, slice(15, 61, 20)), words)


def _play(script_text: str, folder: Path, *flags: str | Path) -> Story:
    folder.mkdir(exist_ok=True)
    (script := folder / "script.txt").write_text(script_text, "utf-8")
    main([*map(str, ("play", script, "--story", folder / "story", *flags))])
    return Story.open(folder / "story", "latest")


def _middle_frames(story: Story) -> list[Image.Image]:
    return [still for entry in ShotSequence(story) for still in entry.stills(0.5)]


def _drawn_by_starter(line: str, folder: Path) -> Image.Image:
    cast = "--character", "Hazel", "--character", "Pip"
    (frame,) = _middle_frames(_play(line, folder, *cast, "--quality", "reference"))
    return frame


def _sample_picture(name: str) -> Image.Image:
    return Image.open(WORKFLOWS / "inputs" / name)


def _first_widget(template: str, kind: str) -> str:
    nodes = template_workflow(template)["nodes"]
    (text,) = (node["widgets_values"][0] for node in nodes if node["type"] == f"AnimeGamer{kind}")
    return text


def _first_shot(template: str) -> str:
    return _first_widget(template, "Script").partition(";")[0]


def _save_inputs(name: str, model: str, pictures: Sequence[Image.Image], caption: str) -> None:
    _save(name, OWN_MODEL_COLOUR, model, INPUTS_REMARK, pictures, caption)


def _save(
    name: str,
    colour: str,
    heading: str,
    subheading: str,
    pictures: Sequence[Image.Image],
    caption: str,
) -> None:
    """Saves the pictures, a caption and a banner, which is last since ComfyUI covers the top."""
    thumbnail = Image.new("RGB", (SIDE, SIDE), BACKGROUND)
    draw = ImageDraw.Draw(thumbnail)
    banner_top = SIDE - BANNER_HEIGHT
    draw.rectangle((0, banner_top, SIDE, SIDE), colour)
    draw.text((MARGIN, banner_top + 10), heading, TEXT_COLOUR, font_size=46)
    draw.text((MARGIN, banner_top + 66), subheading, TEXT_COLOUR, font_size=28)
    widths = [PICTURE_HEIGHT * picture.width // picture.height for picture in pictures]
    row = Image.new("RGBA", (sum(widths), PICTURE_HEIGHT))
    for index, (picture, width) in enumerate(zip(pictures, widths, strict=True)):
        scaled = picture.resize((width, PICTURE_HEIGHT), Image.Resampling.NEAREST)
        row.paste(scaled, (sum(widths[:index]), 0))
    resize = ImageOps.fit if len(pictures) == 1 else ImageOps.pad
    row = resize(row, (SIDE, PICTURE_HEIGHT))
    thumbnail.paste(row, (0, 0), row)
    middle = (PICTURE_HEIGHT + banner_top) // 2
    line = textwrap.shorten(caption, 45, placeholder=" ...")
    draw.text((MARGIN, middle), line, TEXT_COLOUR, font_size=26, anchor="lm")
    thumbnail.save(WORKFLOWS / f"{name}.jpg", quality=90, subsampling=0)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        starter_thumbnails(Path(scratch))
        board_thumbnails(Path(scratch))
    motion_thumbnails()
