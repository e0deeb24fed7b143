"""Runs one training phase with the accelerate library, saving checkpoints to resume from."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import fmean

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.amp.grad_scaler import GradScaler
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.optim import Optimizer

from ..errors import AnimeGamerError
from ..files import digest
from ..weights.tensors import load_tensors, save_tensors
from .muon import Muon
from .objective import Objective
from .recipe import TrainingBudget

_WARMUP_STEP_COUNT = 60
_DECAY_SHARE = 0.6
_FIRST_SCALER_STATE = {"scale": 2.0**16, "_growth_tracker": 0}  # GradScaler's own defaults


class Checkpoint:
    """A phase's weights, optimiser state and step, in one safetensors file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        fix_advice = "Delete it to train this phase again."
        mapped_tensors = load_tensors(path, fix_advice) if path.exists() else {}
        # Cloned, because Windows can't replace a file that is mapped.
        self._tensors = {
            tensor_name: tensor.clone() for tensor_name, tensor in mapped_tensors.items()
        }
        self.step = int(self._tensors.get("step", 0))
        # The total loss of each step so far.
        self.losses: list[float] = self._tensors.get("losses", torch.empty(0)).tolist()

    @property
    def final_loss(self) -> float:
        """The mean loss over the last tenth of the steps."""
        return fmean(self.losses[-max(len(self.losses) // 10, 1) :])

    def _tensors_under(self, prefix: str) -> dict[str, Tensor]:
        items = self._tensors.items()
        return {
            tensor_name.removeprefix(prefix): value
            for tensor_name, value in items
            if tensor_name.startswith(prefix)
        }

    def restore_weights(self, objective: Objective) -> None:
        objective.restore(self._tensors_under("weights."))

    def restore_optimisers(self, optimisers: list[Optimizer]) -> None:
        for optimiser_index, optimiser in enumerate(optimisers):
            optimiser_state: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for tensor_name, value in self._tensors_under(f"optimiser{optimiser_index}.").items():
                parameter_index, name = tensor_name.split(".")
                optimiser_state[int(parameter_index)][name] = value
            optimiser.load_state_dict({**optimiser.state_dict(), "state": optimiser_state})

    def restore_loss_scale(self, scaler: GradScaler) -> None:
        """Starts a new phase afresh, since a resumed run can't know the last phase's scale."""
        saved_state = {name: value.item() for name, value in self._tensors_under("scaler.").items()}
        scaler.load_state_dict(scaler.state_dict() | _FIRST_SCALER_STATE | saved_state)

    def save(
        self,
        objective: Objective,
        optimisers: list[Optimizer],
        scaler: GradScaler | None,
        step: int,
    ) -> None:
        tensors = {
            f"weights.{tensor_name}": value
            for tensor_name, value in objective.trained_weights().items()
        }
        for optimiser_index, optimiser in enumerate(optimisers):
            for parameter_index, optimiser_state in optimiser.state_dict()["state"].items():
                tensors |= {
                    f"optimiser{optimiser_index}.{parameter_index}.{name}": optimiser_state[name]
                    for name in optimiser_state
                }
        if scaler:
            scaler_state = scaler.state_dict()
            tensors |= {
                f"scaler.{name}": torch.tensor(scaler_state[name]) for name in _FIRST_SCALER_STATE
            }
        save_tensors(
            self.path, tensors | {"step": torch.tensor(step), "losses": torch.tensor(self.losses)}
        )


def run_phase(
    objective: Objective,
    budget: TrainingBudget,
    checkpoint: Checkpoint,
    accelerator: Accelerator,
    save_interval_seconds: float,
    report: Callable[[int, dict[str, float]], None],
    seed_text: str,
) -> None:
    """Trains one phase. `report` gets the steps done and the losses, and may raise to stop."""
    with accelerator.main_process_first():
        objective.prepare()
    if checkpoint.step:
        checkpoint.restore_weights(objective)
    else:
        objective.initialise()
    optimisers = _make_optimisers(objective)
    checkpoint.restore_optimisers(optimisers)
    # accelerate's wrapped optimisers aren't used. In float16 each would update the loss scale
    # after its own step, and so have the next one's gradients unscaled twice.
    model, *_ = accelerator.prepare(objective.train(), *optimisers)
    if scaler := accelerator.scaler:  # Only float16 has one.
        checkpoint.restore_loss_scale(scaler)

    process_batch_size = -(-budget.batch // accelerator.num_processes)
    last_save_time = time.monotonic()
    for step in range(checkpoint.step, budget.steps):
        # Seeded by the step, so a resumed run draws what an unbroken one would have.
        step_seed = int(digest(seed_text, step, accelerator.process_index), 16)
        torch.manual_seed(step_seed)
        with _fast_cpu_attention(accelerator):
            losses = model(process_batch_size, Random(step_seed))
        total_loss = torch.stack(list(losses.values())).sum()
        mean_loss = accelerator.reduce(total_loss.detach(), "mean")
        if not mean_loss.isfinite():
            raise AnimeGamerError(
                f"Training failed at step {step} of the {checkpoint.path.stem} phase, because it "
                "diverged: its loss is no longer a number. Train without fp16 precision. If you "
                "are training a world, you can also lower that phase's learning_rate in "
                "recipe.json."
            )
        accelerator.backward(total_loss)
        gradient_norm = accelerator.clip_grad_norm_(objective.parameters(), 1.0)
        has_overflowed = scaler and not gradient_norm.isfinite()
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = _learning_rate(step, budget)
            if not has_overflowed:
                optimiser.step()
            optimiser.zero_grad()
        if scaler:
            scaler.update()

        checkpoint.losses.append(mean_loss.item())
        save_is_due = (
            time.monotonic() - last_save_time >= save_interval_seconds or step + 1 == budget.steps
        )
        if save_is_due and accelerator.is_main_process:
            checkpoint.save(objective, optimisers, scaler, step + 1)
            last_save_time = time.monotonic()
        report(step + 1, {loss_name: loss.item() for loss_name, loss in losses.items()})
    accelerator.wait_for_everyone()
    accelerator.free_memory()
    objective.eval()


def _make_optimisers(objective: Objective) -> list[Optimizer]:
    """Uses Muon for weight matrices, which trains small models faster, and AdamW for the rest."""
    matrix_ids = {
        id(module.weight)
        for module in objective.modules()
        if isinstance(module, nn.Linear) and min(module.weight.shape) >= objective.muon_min_side
    }
    parameters = [parameter for parameter in objective.parameters() if parameter.requires_grad]
    adamw_parameters = [parameter for parameter in parameters if id(parameter) not in matrix_ids]
    optimisers: list[Optimizer] = []
    if adamw_parameters:
        optimisers.append(torch.optim.AdamW(adamw_parameters, betas=(0.9, 0.98), weight_decay=0))
    if muon_parameters := [parameter for parameter in parameters if id(parameter) in matrix_ids]:
        optimisers.append(Muon(muon_parameters))
    return optimisers


def _learning_rate(step: int, budget: TrainingBudget) -> float:
    warmup_factor = (step + 1) / min(_WARMUP_STEP_COUNT, budget.steps / 8)
    decay_factor = (1 - step / budget.steps) / _DECAY_SHARE
    return budget.learning_rate * min(warmup_factor, 1, decay_factor)


@contextmanager
def _fast_cpu_attention(accelerator: Accelerator) -> Iterator[None]:
    """Uses plain attention for bfloat16 on a CPU, where the fused backward pass is much slower."""
    if accelerator.device.type != "cpu" or accelerator.mixed_precision != "bf16":
        yield
        return
    was_allowed = torch.backends.cuda.fp16_bf16_reduction_math_sdp_allowed()
    # This CUDA setting applies to CPUs too.
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    try:
        with sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(was_allowed)
