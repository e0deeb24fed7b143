"""Trains a live model, and writes its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from accelerate import Accelerator

from ...errors import AnimeGamerError, quoted
from ...files import digest
from ...models.sizes import MsditSize
from ...progress import Progress
from ...weights.live import LIVE_FILE_FORMAT, LiveMetadata, new_live_network, save_live_model
from ...weights.spec import WorldSpec
from ...weights.world import World
from ..recipe import TrainingBudget
from ..steered_clips import trained_steering
from ..trainer import Checkpoint, run_phase
from .batches import BatchSampler
from .examples import LiveExample
from .phases import BasePhase, InstructPhase, StreamingPhase

# Each phase's name, its objective and its share of the steps.
_PHASES = (
    ("base", BasePhase, 0.225),
    ("instruct", InstructPhase, 0.0625),
    ("streaming", StreamingPhase, 0.7125),
)
_LEARNING_RATE, _TUNED_WIDTH = 2.5e-3, 144  # The rate falls as the network widens.


def live_size(spec: WorldSpec, width: int, pair_count: int) -> MsditSize:
    """Returns a network's size. A world that takes any words needs room for longer captions."""
    text_token_count = 16 if spec.vocabulary else 64
    return MsditSize(width, pair_count, max(width // 72, 4), text_token_count, spec.denoiser.patch)


@dataclass(frozen=True)
class LiveJob:
    world: World
    footage_fingerprint: str
    size: MsditSize
    step_count: int  # of all the phases together
    batch_size: int  # in chunks
    out_path: Path
    work_folder: Path
    seed: int = 0

    def __post_init__(self) -> None:
        LIVE_FILE_FORMAT.check_output(self.out_path, self.id)
        spec = self.world.spec
        if spec.context_frame_count <= spec.frames_per_chunk:
            raise AnimeGamerError(
                f"The clips of the world {quoted(spec.name)} have {spec.frame_count} frames, which "
                "is too few to learn how a scene goes on. Use a world with longer clips."
            )

    @property
    def id(self) -> str:
        settings = asdict(self.size), self.step_count, self.batch_size, self.seed
        return digest(self.world.fingerprint, self.footage_fingerprint, *settings)


def train_live(
    job: LiveJob,
    examples: Sequence[LiveExample],
    accelerator: Accelerator,
    progress: Progress,
    save_interval_seconds: float = 60,
) -> dict[str, float]:
    """Trains a live model, saves it, and returns each phase's final loss."""
    torch.manual_seed(job.seed)
    spec = job.world.spec
    network = new_live_network(spec, job.size)
    batches = BatchSampler(spec, job.size.patch, examples, accelerator.device)
    learning_rate = _LEARNING_RATE * min(_TUNED_WIDTH / job.size.width, 1)
    losses = {}
    for name, phase_class, share in _PHASES:
        steps = max(round(share * job.step_count), 1)
        checkpoint = Checkpoint(job.work_folder / job.id / f"{name}.safetensors")

        def report(step: int, _losses: object, name: str = name, steps: int = steps) -> None:
            progress(f"Training ({name})", step, steps)

        run_phase(
            phase_class(network, batches),
            TrainingBudget(steps, job.batch_size, learning_rate),
            checkpoint,
            accelerator,
            save_interval_seconds,
            report,
            f"{job.id} {name}",
        )
        losses[name] = checkpoint.final_loss
    if accelerator.is_main_process:
        metadata = LiveMetadata(**vars(trained_steering(spec, examples, job.id)), size=job.size)
        save_live_model(job.out_path, network, metadata)
    return losses
