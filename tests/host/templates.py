"""The pack's templates by name, and saved copies of those that were released."""

import json

from tests.host.server import PACK

LAYOUTS = "01 Board your shot list"
PLAY = "02 Play a story"
CHARACTER = "03 Add your own character"
TAGS = "04 Draw stills with your LoRAs"
PICTURES = "05 Draw stills from your pictures"
CLIPS = "06 Animate your stills"
SOUND = "07 Animate with speech and sound"
CHAINED = "08 Film a scene without cuts"
POSED = "09 Act out your shots"
POSE_VIDEO = "10 Make a pose video"
GAME = "11 Play a game"
GENERATE_TEXT = "12 Direct with a language model"

WORKFLOWS = PACK / "workflows"
TEMPLATES = sorted(path.stem for path in WORKFLOWS.glob("*.json"))
_RELEASED = PACK / "tests/fixtures/workflows"
RELEASED_NAMES = sorted(path.stem.removeprefix("0.1.0-") for path in _RELEASED.glob("*.json"))


def template_workflow(name):
    return json.loads((WORKFLOWS / f"{name}.json").read_text("utf-8"))


def released(name):
    """A template of release 0.1.0: its `workflow`, and the `prompt` that the page made of it."""
    return json.loads((_RELEASED / f"0.1.0-{name}.json").read_text("utf-8"))


def ids_of(prompt, kind):
    return [key for key, node in prompt.items() if kind in node["class_type"]]


def with_inputs(prompt, kind, **inputs):
    (key,) = ids_of(prompt, kind)
    return prompt | {key: prompt[key] | {"inputs": prompt[key]["inputs"] | inputs}}
