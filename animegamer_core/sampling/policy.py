"""A small network that steers a sampler: each step's timestep, noise, guidance and repulsion.

The policy sees only the noise level, the steps so far, and how much the estimate is still changing,
so it serves any denoiser.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from .schedule import TIMESTEP_COUNT, training_signal
from .solver import NoiseSource
from .uniform import UniformSampler
from .variety import ConditionControls, PerSampleDenoise, repelled

ACTION_COUNT = 7
MAX_POLICY_STEPS = 16

_MAX_GUIDANCE, _MAX_TEMPERATURE, _MAX_CONDITION_NOISE, _MAX_REPULSION = 5.0, 3.0, 3.0, 1.0
_SIGNAL_BY_TIMESTEP = torch.from_numpy(training_signal()).float()
_INITIAL_STRIDE = 1 / 8  # the share of all timesteps that a stride action of 0 skips
# An untrained policy takes ten steps with guidance 2.3, condition noise and a little repulsion.
_FIRST_ACTIONS = (-0.2, 1.0, 0.3, 0.0, 0.0, 0.7, 0.25)
# A gate action of 0 guides until this share of the timesteps is left. Each unit moves that edge.
_GUIDANCE_EDGE, _EDGE_PER_GATE_UNIT = 0.35, 0.25


class SamplerPolicy(nn.Module):
    def __init__(self, is_antithetic: bool = True) -> None:
        super().__init__()
        self.is_antithetic = is_antithetic  # whether neighbouring seeds get opposite noise
        self.body = nn.Sequential(nn.Linear(4, 32), nn.Tanh())
        self.head = nn.Linear(32, ACTION_COUNT)
        nn.init.zeros_(self.head.weight)
        self.head.bias = nn.Parameter(torch.tensor(_FIRST_ACTIONS))

    def forward(self, observations: Tensor) -> Tensor:
        actions: Tensor = self.head(self.body(observations))
        return actions


Sampler = SamplerPolicy | UniformSampler


@dataclass(frozen=True)
class _StepSettings:
    """What a batch of actions means. An action of 0 adds no condition noise and no repulsion."""

    stride: Tensor  # in timesteps
    renewed_share: Tensor  # of the noise
    temperature: Tensor
    repulsion: Tensor
    controls: ConditionControls

    @classmethod
    def of(cls, actions: Tensor, timesteps: Tensor) -> "_StepSettings":
        stride, renewal, guidance, temperature, gate, condition_noise, repulsion = actions.unbind(1)
        guidance = 1 + (_MAX_GUIDANCE - 1) * (guidance - 1).sigmoid()
        remaining_share = timesteps / TIMESTEP_COUNT
        return cls(
            (TIMESTEP_COUNT * _INITIAL_STRIDE * stride.exp()).clamp(1, TIMESTEP_COUNT).long(),
            renewal.sigmoid(),
            torch.pow(_MAX_TEMPERATURE, (temperature / 2).tanh()),
            _MAX_REPULSION * (repulsion / 2).tanh().clamp(min=0),
            ConditionControls(
                guidance.where(remaining_share >= _GUIDANCE_EDGE - _EDGE_PER_GATE_UNIT * gate, 1),
                # Annealed, because noise in the last steps changes the action or the style.
                remaining_share * _MAX_CONDITION_NOISE * (condition_noise / 2).tanh().clamp(min=0),
            ),
        )


@dataclass(frozen=True)
class Episode:
    samples: Tensor
    step_counts: Tensor  # for each sample
    # For each of the policy's decisions: its timestep, what it saw and chose, and its batch index.
    timesteps: Tensor
    observations: Tensor
    actions: Tensor
    batch_indices: Tensor

    def nearest_uniform_sampler(self) -> UniformSampler:
        settings = _StepSettings.of(self.actions, self.timesteps)
        guidance = settings.controls.guidance
        return UniformSampler(
            steps=float(self.step_counts.mean()),
            guidance=float(guidance[guidance > 1].mean().nan_to_num(1)),
            temperature=float(settings.temperature.mean()),
            guided_share=float((guidance > 1).float().mean()),
            # A uniform sampler's condition noise starts at about twice its mean.
            condition_noise=2 * float(settings.controls.condition_noise.mean()),
            repulsion=float(settings.repulsion.mean()),
        )


def sample(
    sampler: Sampler, denoise: PerSampleDenoise, noise_source: NoiseSource
) -> tuple[Tensor, UniformSampler]:
    """Returns the samples, and the uniform sampler that is most like `sampler`."""
    if isinstance(sampler, UniformSampler):
        return sampler.sample(denoise, noise_source), sampler
    episode = run_episode(sampler, denoise, noise_source)
    return episode.samples, replace(
        episode.nearest_uniform_sampler(), is_antithetic=sampler.is_antithetic
    )


@torch.no_grad()
def run_episode(
    policy: SamplerPolicy,
    denoise: PerSampleDenoise,
    noise_source: NoiseSource,
    exploration: Tensor | None = None,
) -> Episode:
    """Denoises a batch as the policy directs. A sample stops when its next timestep is below 0.

    `exploration` is added to the actions, and is [MAX_POLICY_STEPS, batch, ACTION_COUNT].
    """
    latents = noise_source()
    batch_size, broadcast_shape = len(latents), (-1, *[1] * (latents.dim() - 1))
    clean_samples, batch_indices = torch.zeros_like(latents), torch.arange(batch_size)
    timesteps = torch.full((batch_size,), TIMESTEP_COUNT - 1)
    step_counts, estimate_change = torch.zeros(batch_size), torch.ones(batch_size)
    decisions = []
    for step_index in range(MAX_POLICY_STEPS):
        current_timesteps = timesteps[batch_indices]
        observation_columns = (
            2 * current_timesteps / TIMESTEP_COUNT - 1,
            _SIGNAL_BY_TIMESTEP[current_timesteps],
            step_counts[batch_indices] / 4 - 1,
            estimate_change[batch_indices].log() / 2,
        )
        observations = torch.stack(observation_columns, dim=1)
        actions = policy(observations)
        if exploration is not None:
            actions = actions + exploration[step_index, batch_indices]
        decisions.append((current_timesteps, observations, actions, batch_indices))
        settings = _StepSettings.of(actions, current_timesteps)
        estimate = denoise(
            latents[batch_indices], current_timesteps, settings.controls, batch_indices
        )
        if not step_index:
            first_estimates = estimate
        squared_change = (estimate - clean_samples[batch_indices]).flatten(1).square()
        estimate_change[batch_indices] = squared_change.mean(1).sqrt() + 1e-4
        clean_samples[batch_indices], step_counts[batch_indices] = estimate, step_index + 1.0

        next_timesteps = current_timesteps - settings.stride
        signal, next_signal, renewed_share, temperature, repulsion = (
            value.view(broadcast_shape)
            for value in (
                _SIGNAL_BY_TIMESTEP[current_timesteps],
                _SIGNAL_BY_TIMESTEP[next_timesteps.clamp(min=0)],
                settings.renewed_share,
                settings.temperature,
                settings.repulsion,
            )
        )
        estimate = repelled(estimate, first_estimates[batch_indices], repulsion)
        implied_noise = (latents[batch_indices] - signal * estimate) / (1 - signal**2).sqrt()
        new_noise = renewed_share.sqrt() * temperature * noise_source()[batch_indices]
        mixed_noise = (1 - renewed_share).sqrt() * implied_noise + new_noise
        latents[batch_indices] = next_signal * estimate + (1 - next_signal**2).sqrt() * mixed_noise
        timesteps[batch_indices] = next_timesteps
        if not len(batch_indices := batch_indices[next_timesteps >= 0]):
            break
    return Episode(clean_samples, step_counts, *map(torch.cat, zip(*decisions, strict=True)))
