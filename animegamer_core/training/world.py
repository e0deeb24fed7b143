"""Trains a whole world from a dataset folder, phase by phase."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from accelerate import Accelerator, DistributedDataParallelKwargs
from tqdm import tqdm

from ..errors import AnimeGamerError, listed, quoted
from ..files import digest, fingerprint, write_bytes, write_record
from ..story.clip_table import TABLE_FILE
from ..weights import parts
from ..weights.preview import fit_preview
from ..weights.spec import WorldSpec
from ..weights.tensors import save_shards
from ..weights.tokenizer import ACTION_TOKENIZER, PREDICTOR_TOKENIZER
from ..weights.world import SPEC_FILE, World, shot_space
from .codec_phases import CodecPhase, PolishPhase, SharpenPhase
from .dataset import Dataset
from .denoiser_phases import AdaptPhase, JointPhase, WorldDenoiserPhase
from .encoder_phase import WarmupPhase
from .predictor_phase import WorldPredictorPhase
from .recipe import read_recipe
from .trainer import Checkpoint, run_phase
from .workspace import WorldPhase, WorldWorkspace


@dataclass(frozen=True)
class PhaseDefinition:
    objective: type[WorldPhase]
    prerequisites: tuple[str, ...] = ()  # every phase that it builds on, directly or not


# The names are those of recipe.json and of the checkpoints' files. Each class describes its phase.
_ENCODER_PHASE_NAMES = ("codec", "warmup", "joint")
PHASES = {
    "codec": PhaseDefinition(CodecPhase),
    "warmup": PhaseDefinition(WarmupPhase),
    "joint": PhaseDefinition(JointPhase, ("codec", "warmup")),
    "decoder": PhaseDefinition(WorldDenoiserPhase, _ENCODER_PHASE_NAMES),
    "predictor": PhaseDefinition(WorldPredictorPhase, _ENCODER_PHASE_NAMES),
    "sharpen": PhaseDefinition(SharpenPhase, ("codec",)),
    "adapt": PhaseDefinition(AdaptPhase, (*_ENCODER_PHASE_NAMES, "decoder", "predictor")),
    "polish": PhaseDefinition(
        PolishPhase, (*_ENCODER_PHASE_NAMES, "decoder", "predictor", "sharpen", "adapt")
    ),
}


def train_world(
    dataset_folder: Path,
    world_folder: Path,
    work_folder: Path,
    only_phases: Collection[str] = (),
    mixed_precision: str | None = None,
    save_interval_seconds: float = 60,
) -> World | None:
    """Trains the unfinished phases. Returns the world, unless `only_phases` leaves some out."""
    if bad_names := [name for name in only_phases if name not in PHASES]:
        raise AnimeGamerError(
            f"There is no training phase {quoted(bad_names[0])}. Choose one of: {listed(PHASES)}."
        )
    recipe = read_recipe(dataset_folder)
    # CLIP's last layer is never read, so some parameters get no gradient.
    allow_unused_parameters = DistributedDataParallelKwargs(find_unused_parameters=True)
    accelerator = Accelerator(
        mixed_precision=mixed_precision, kwargs_handlers=[allow_unused_parameters]
    )
    workspace = WorldWorkspace(
        Dataset(dataset_folder, recipe.world), work_folder, accelerator.device
    )
    with accelerator.main_process_first():
        _claim_folders(work_folder, world_folder, dataset_folder, recipe.world)
        workspace.dataset.spec = workspace.spec = _with_vocabulary_size(
            recipe.world, len(workspace.tokenizer)
        )

    phases_to_run = {
        required_phase
        for name in only_phases or PHASES
        for required_phase in (*PHASES[name].prerequisites, name)
    }
    for name in (name for name in PHASES if name in phases_to_run):
        objective, budget = PHASES[name].objective(workspace), recipe.phases[name]
        checkpoint = Checkpoint(work_folder / f"{name}.safetensors")
        if checkpoint.step >= budget.steps:
            checkpoint.restore_weights(objective)
        else:
            with _progress_bar(
                name, checkpoint.step, budget.steps, accelerator.is_main_process
            ) as report:
                run_phase(
                    objective, budget, checkpoint, accelerator, save_interval_seconds, report, name
                )
    return (
        write_world(workspace, world_folder)
        if phases_to_run == set(PHASES) and accelerator.is_main_process
        else None
    )


@contextmanager
def _progress_bar(
    name: str, steps_done: int, total_steps: int, is_visible: bool
) -> Iterator[Callable[[int, dict[str, float]], None]]:
    running_losses: dict[str, float] = {}

    def report(_step: int, losses: dict[str, float]) -> None:
        running_losses.update(
            {
                loss_name: 0.98 * running_losses.get(loss_name, loss) + 0.02 * loss
                for loss_name, loss in losses.items()
            }
        )
        bar.set_postfix(running_losses, refresh=False)
        bar.update()

    with tqdm(
        desc=name, initial=steps_done, total=total_steps, mininterval=5, disable=not is_visible
    ) as bar:
        yield report


def _with_vocabulary_size(spec: WorldSpec, vocabulary_size: int) -> WorldSpec:
    """Sets the vocabulary size of the predictor and of T5, which share one tokenizer."""
    return replace(
        spec,
        predictor=replace(spec.predictor, text_vocabulary=vocabulary_size),
        text_encoder=replace(spec.text_encoder, vocabulary=vocabulary_size),
    )


def _claim_folders(
    work_folder: Path, world_folder: Path, dataset_folder: Path, spec: WorldSpec
) -> None:
    """Refuses to resume a different run, or to write over an existing world."""
    fields = ("shot", "text_encoder", "image_encoder", "predictor", "denoiser", "latent", "codec")
    run_id = digest(
        fingerprint(dataset_folder / TABLE_FILE), [asdict(spec)[name] for name in fields]
    )
    run_id_path = work_folder / "run.txt"
    if not run_id_path.exists():
        if world_folder.is_dir() and any(world_folder.iterdir()):
            raise AnimeGamerError(
                f"{world_folder} is not empty. Choose a new folder for the world."
            )
        write_bytes(run_id_path, run_id.encode())
    elif run_id_path.read_text() != run_id:
        raise AnimeGamerError(
            f"{work_folder} holds the checkpoints of a training run with another table of clips or "
            "other model sizes. Delete it to start again, or choose another --work folder."
        )


def write_world(workspace: WorldWorkspace, world_folder: Path) -> World:
    for part in (*parts.PLAY_PARTS, *parts.ENCODER_PARTS):
        tensors = parts.stored_tensors(workspace.module(part)).items()
        half_tensors = (
            (weight_name, value.half() if value.is_floating_point() else value)
            for weight_name, value in tensors
        )
        save_shards(world_folder, part.name, half_tensors)
    for name in (PREDICTOR_TOKENIZER, ACTION_TOKENIZER):
        write_bytes(world_folder / name, (workspace.folder / PREDICTOR_TOKENIZER).read_bytes())
    preview = fit_preview(workspace.codec, workspace.latents[:512].to(workspace.device).float())
    flow = workspace.dataset.measured_flow()
    spec = replace(
        workspace.spec, shot_space=shot_space(world_folder), preview=preview, measured_flow=flow
    )
    write_record(world_folder / SPEC_FILE, spec)
    return World.open(world_folder)
