"""Distils a world, and writes its fast LoRA."""

import gc
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import torch
from accelerate import Accelerator
from torch import Tensor

from ...files import digest
from ...play.local import LocalRuntime
from ...progress import Progress
from ...script.instruction import Instruction
from ...weights.fast import (
    FAST_METADATA_FORMAT,
    STARTS_KEY,
    FastLora,
    FastMetadata,
    denoiser_fingerprint,
)
from ...weights.lora.updates import tensors_to_save
from ...weights.parts import DENOISER, PROJECTION
from ...weights.tensors import load_tensors, save_tensors
from ...weights.world import World
from ..adapters import lora_updates
from ..denoising import frozen_denoiser
from ..lora_memory import check_lora_fits
from ..predicted_turns import predict_turns
from ..trainer import Checkpoint, run_phase
from .phase import DistillationPhase, PredictedShots
from .recipe import DistillationRecipe


@dataclass(frozen=True)
class DistillationJob:
    world: World
    instructions: tuple[Instruction, ...]
    recipe: DistillationRecipe
    out_path: Path
    work_folder: Path
    seed: int = 0
    base: FastLora | None = None  # an earlier result, to train further

    def __post_init__(self) -> None:
        FAST_METADATA_FORMAT.check_output(self.out_path, self.id)

    @cached_property
    def id(self) -> str:
        base_hash = self.base and self.base.style.lora.fingerprint
        return digest(self.shots_id, asdict(self.recipe), self.seed, *filter(None, [base_hash]))

    @cached_property
    def shots_id(self) -> str:
        return digest(self.world.fingerprint, list(map(str, self.instructions)))


def distil(
    job: DistillationJob,
    accelerator: Accelerator,
    progress: Progress,
    save_interval_seconds: float = 60,
) -> float:
    """Trains a fast LoRA, saves it, and returns its final loss."""
    spec, budget, device = job.world.spec, job.recipe.budget, accelerator.device
    if device.type == "cuda":
        batch_size = -(-budget.batch // accelerator.num_processes)
        gpu_bytes = torch.cuda.mem_get_info(device)[1]
        advice = "Lower --batch, or train on a GPU with more memory."
        check_lora_fits(spec, DENOISER, job.recipe.rank, gpu_bytes, advice, batch_size)
    with accelerator.main_process_first():
        shots = _saved_shots(job, device, progress)
    torch.manual_seed(job.seed)
    phase = DistillationPhase(frozen_denoiser(job.world, device), spec, job.recipe, shots)
    if job.base:
        phase.start_from(job.base.style.updates(DENOISER), job.base.path.name)
        if job.base.starts is not None:
            phase.starts = torch.tensor(job.base.starts).to(phase.starts)
    checkpoint = Checkpoint(job.work_folder / job.id / "fast.safetensors")

    def report(step: int, _losses: object) -> None:
        progress("Training", step, budget.steps)

    run_phase(phase, budget, checkpoint, accelerator, save_interval_seconds, report, job.id)
    if accelerator.is_main_process and not job.out_path.exists():
        metadata = FastMetadata(
            world=spec.name,
            denoiser=denoiser_fingerprint(job.world),
            timesteps=job.recipe.timesteps,
            noise_share=job.recipe.noise_share,
            run=job.id,
        )
        tensors = tensors_to_save({DENOISER.name: lora_updates(phase.trained_weights())})
        if len(phase.starts):
            tensors[STARTS_KEY] = phase.starts.half()
        save_tensors(job.out_path, tensors, FAST_METADATA_FORMAT.file_metadata(metadata))
    return checkpoint.final_loss


def _saved_shots(job: DistillationJob, device: torch.device, progress: Progress) -> PredictedShots:
    """The shots are kept on disk, so that a resumed run never loads the predictor."""
    path = job.work_folder / f"shots-{job.shots_id}.safetensors"
    if not path.exists():
        save_tensors(path, _predict_shots(job, LocalRuntime(device), progress))
        gc.collect()  # frees the predictor, whose streaming hooks refer back to it
        torch.cuda.empty_cache()
    return PredictedShots(**load_tensors(path, "Delete it, and run again to have it rebuilt."))


@torch.no_grad()
def _predict_shots(
    job: DistillationJob, runtime: LocalRuntime, progress: Progress
) -> dict[str, Tensor]:
    world, representations, flows = job.world, [], list[float]()
    for turn in predict_turns(world, job.instructions, runtime):
        representations.append(turn.representation)
        flows.append(world.spec.flow(turn.motion_level_and_changes[0]))
        progress("Predicting", len(flows), len(job.instructions))
    return {
        "representations": torch.stack(representations),
        "flows": torch.tensor(flows),
        "unconditional": world.load(PROJECTION).unconditional(torch.device("cpu"), torch.float32),
    }
