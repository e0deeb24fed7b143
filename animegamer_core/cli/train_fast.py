"""`animegamer train fast` distils a world into the LoRA that draws its fast quality."""

from argparse import Namespace

from ..script.shot_list import read_list
from ..training.character.run import make_accelerator
from ..training.fast.instructions import default_instructions
from ..training.fast.recipe import distillation_recipe
from ..training.fast.run import DistillationJob, distil
from ..weights.fast import FAST_FILE, FastLora
from .devices import end_training
from .options import open_world, work_folder
from .progress_bars import ProgressBars
from .report import Report


def run(options: Namespace) -> Report:
    world = open_world(options)
    own_path = (world.folder / FAST_FILE).absolute()
    out_path = options.out = (options.out or own_path).absolute()
    recipe = distillation_recipe(world.spec, options.steps, options.batch, bool(options.base))
    if options.script:
        script = read_list(options.script).not_empty().read(world.lexicon).script
        instructions = [world.resolve(shot.instruction) for shot in script]
    else:
        instructions = default_instructions(world, recipe.budget.steps * recipe.budget.batch)
    base = FastLora.open(options.base, world) if options.base else None
    job = DistillationJob(
        world, tuple(instructions), recipe, out_path, work_folder(options), options.seed, base
    )
    accelerator = make_accelerator(options.mixed_precision)
    with ProgressBars(enabled=accelerator.is_main_process) as bars:
        loss = distil(job, accelerator, bars, options.save_every)
    end_training(accelerator)
    next_step = "Choose" if out_path == own_path else f"Copy it to {own_path}, and choose"
    return Report(
        {"fast": str(out_path), "timesteps": list(recipe.timesteps), "loss": loss},
        [
            f"The fast LoRA is in {out_path}. It draws a clip in {len(recipe.timesteps)} steps.",
            f"{next_step} the quality 'fast' to use it.",
        ],
    )
