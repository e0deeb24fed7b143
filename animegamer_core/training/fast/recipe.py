"""How a world is distilled: the steps of its fast quality, and the training that teaches them."""

from dataclasses import dataclass, replace

from ...models.sizes import PaletteCodecSize
from ...weights.spec import WorldSpec
from ..recipe import TrainingBudget


@dataclass(frozen=True)
class DistillationRecipe:
    timesteps: tuple[int, ...]
    noise_share: float  # see `DistilledPlan`
    teacher_step_count: int  # how many of the teacher's steps each fast step stands for
    rank: int
    budget: TrainingBudget
    start_pair_count: int = 0  # how many pairs of starts it learns; with none it starts from noise


# A pixel-art world has few possible scenes, so its first step only has to choose one. The second
# is shown no noise, because noise would blur which of two scenes the first had leant towards.
_PIXEL_ART = DistillationRecipe((759, 579), 0.0, 4, 16, TrainingBudget(500, 6, 6e-4), 16)
_VIDEO = DistillationRecipe((999, 856, 665, 399), 1.0, 6, 64, TrainingBudget(4000, 2, 1e-4))


def distillation_recipe(
    spec: WorldSpec,
    step_count: int | None = None,
    batch_size: int | None = None,
    has_base: bool = False,
) -> DistillationRecipe:
    recipe = _PIXEL_ART if isinstance(spec.codec, PaletteCodecSize) else _VIDEO
    budget = TrainingBudget(
        step_count or recipe.budget.steps,
        batch_size or recipe.budget.batch,
        # At the full rate, further training would first undo what the base had settled on.
        recipe.budget.learning_rate * (0.4 if has_base else 1),
    )
    return replace(recipe, budget=budget)
