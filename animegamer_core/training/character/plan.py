"""How long a character trains, which depends on the size of the world."""

from dataclasses import dataclass, replace

from ...weights.parts import DENOISER, SMALL_BYTES
from ...weights.world import World
from ..recipe import Budget


@dataclass(frozen=True)
class Plan:
    ranks: dict[str, int]  # by part
    phases: dict[str, Budget]  # batches are shared between processes
    shot_noise: float  # keeps the denoiser from knowing each clip by its shot
    recompute: bool  # gradient checkpointing, which saves memory and costs time

    def adjusted(self, steps: int | None, rank: int | None) -> "Plan":
        """`steps` is the decoder phase's, and the other phases keep in proportion."""
        share = (steps or self.phases["decoder"].steps) / self.phases["decoder"].steps
        phases = {
            name: replace(budget, steps=max(1, round(budget.steps * share)))
            for name, budget in self.phases.items()
        }
        ranks = {part: rank or usual for part, usual in self.ranks.items()}
        return replace(self, ranks=ranks, phases=phases)

    def without(self, *phases: str) -> "Plan":
        return replace(
            self, phases={name: b for name, b in self.phases.items() if name not in phases}
        )


SMALL = Plan(
    ranks={"denoiser": 8, "predictor": 8, "codec": 48},
    phases={
        "colours": Budget(200, 768, 6e-3),
        "decoder": Budget(400, 8, 5e-3),
        "predictor": Budget(200, 6, 3e-3),
        "adapt": Budget(300, 8, 4e-3),
        "polish": Budget(1600, 768, 6e-3),
    },
    shot_noise=0.6,
    recompute=False,
)
# The original's rank, and a usual rate for LoRAs of such models. Not tried on Tencent's weights.
LARGE = Plan(
    ranks={"denoiser": 64, "predictor": 32},
    phases={
        "decoder": Budget(1500, 1, 2e-4),
        "predictor": Budget(600, 1, 1e-4),
        "adapt": Budget(500, 1, 1e-4),
    },
    shot_noise=0.1,
    recompute=True,
)


def plan_for(world: World, decoder_only: bool = False) -> Plan:
    plan = SMALL if world.stored_bytes(DENOISER) < SMALL_BYTES else LARGE
    return plan.without("predictor", "adapt") if decoder_only else plan
