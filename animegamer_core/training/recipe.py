"""What to train and for how long. A dataset's recipe.json overrides any part of the default."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ..errors import AnimeGamerError, listed, quoted
from ..files import parse_record, read_json
from ..models import sizes
from ..weights.spec import FLOW_TABLES, WorldSpec

RECIPE_FILE = "recipe.json"
_FIX_ADVICE = "Correct it, or delete it to train with the defaults."


@dataclass(frozen=True)
class TrainingBudget:
    steps: Annotated[int, Field(ge=1)]  # the number of optimiser steps
    batch: Annotated[int, Field(ge=2)]  # the batch size, shared between all processes
    learning_rate: Annotated[float, Field(gt=0)]


@dataclass(frozen=True)
class Recipe:
    world: WorldSpec
    phases: dict[str, TrainingBudget]  # by the phase's name


DEFAULT_RECIPE = Recipe(
    WorldSpec(
        name="my world",
        shot=sizes.RepresentationSize(3, 9, width=192, text_features=32, image_features=128),
        text_encoder=sizes.TextEncoderSize(
            width=32, layers=1, heads=2, head_width=16, mlp_width=64
        ),
        image_encoder=sizes.ImageEncoderSize(128, 4, heads=4, mlp_width=256, image=72, patch=24),
        predictor=sizes.PredictorSize(
            text_vocabulary=448,
            width=128,
            layers=4,
            heads=4,
            key_value_heads=4,
            mlp_width=320,
            readings=("last positions",),
        ),
        denoiser=sizes.DenoiserSize(6, 4, time_width=96, spatial_interpolation=1, prediction="x0"),
        latent=sizes.LatentShape(frames=3, channels=48, height=8, width=12),
        codec=sizes.PaletteCodecSize(),
        display_scale=8,
        flow_tables={"standard": FLOW_TABLES["standard"]},
        guidance=0.0,
        default_quality="balanced",
    ),
    # "warmup" and "joint" train the encoders, "decoder" and "adapt" the denoiser, and "sharpen"
    # and "polish" the codec's decoder.
    {
        "codec": TrainingBudget(2500, 768, 4e-3),
        "warmup": TrainingBudget(1800, 128, 2e-3),
        "joint": TrainingBudget(400, 48, 2e-3),
        "decoder": TrainingBudget(2600, 48, 2e-3),
        "predictor": TrainingBudget(2000, 12, 2e-3),
        "sharpen": TrainingBudget(2500, 2048, 3e-3),
        "adapt": TrainingBudget(3800, 48, 1.5e-3),
        "polish": TrainingBudget(3000, 2048, 2.5e-3),
    },
)


def read_recipe(dataset_folder: Path) -> Recipe:
    path = dataset_folder / RECIPE_FILE
    if not path.exists():
        return DEFAULT_RECIPE
    recipe = parse_record(
        _apply_overrides(asdict(DEFAULT_RECIPE), read_json(path, _FIX_ADVICE), path),
        Recipe,
        path,
        _FIX_ADVICE,
    )
    if not isinstance(recipe.world.codec, sizes.PaletteCodecSize):
        raise AnimeGamerError(
            f"{path} asks for a codec that can't be trained: only the 'palette' codec can. "
            f"{_FIX_ADVICE}"
        )
    return recipe


def _apply_overrides(
    defaults: dict[str, Any], overrides: dict[str, Any], path: Path
) -> dict[str, Any]:
    settings = dict(defaults)
    for name, value in overrides.items():
        if name not in defaults:
            raise AnimeGamerError(
                f"{path} has an unknown key, {quoted(name)}, which is not a training setting. Use "
                f"one of: {listed(defaults, 30)}."
            )
        is_section = isinstance(value, dict) and isinstance(defaults[name], dict) and defaults[name]
        settings[name] = _apply_overrides(defaults[name], value, path) if is_section else value
    return settings
