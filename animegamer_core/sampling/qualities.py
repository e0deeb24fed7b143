"""What a user can ask of the sampler: the presets, or their own timesteps and guidance."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ..errors import AnimeGamerError, quoted
from .schedule import TIMESTEP_COUNT

CUSTOM_QUALITY = "custom"  # the quality that a take records when the user gave the timesteps
FAST_QUALITY = "fast"  # the quality that a world's distilled LoRA draws
MAX_GUIDANCE = 30.0
_MAX_TIMESTEPS = 200
_MIN_FIRST_TIMESTEP = 900  # Sampling starts from pure noise, so the first timestep must be high.


@dataclass(frozen=True)
class QualityPreset:
    """A subset of the reference steps.

    The layout is settled while the noise is high, so most steps and all guidance go there.
    """

    step_indices: tuple[int, ...]  # indices into the reference schedule
    guided_step_count: int  # how many of the first steps use guidance


PRESETS = {
    "balanced": QualityPreset(
        (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 29, 34, 39, 44, 47, 49), 13
    ),
    "draft": QualityPreset((2, 4, 6, 9, 13, 19, 28, 44), 2),
}
QUICKER_QUALITIES = (*PRESETS, FAST_QUALITY)  # all but the reference


@dataclass(frozen=True)
class SamplerOverrides:
    """The user's own timesteps and guidance, which replace those of the chosen quality."""

    timesteps: tuple[int, ...] = ()
    guidance: float = 0.0  # 0 keeps the world's own guidance

    @classmethod
    def parse(cls, timesteps: str, guidance: float) -> "SamplerOverrides":
        if not (guidance == 0 or 1 <= guidance <= MAX_GUIDANCE):
            raise AnimeGamerError(
                f"The guidance is {guidance:g}. Use 0 for the world's own guidance, or a number "
                f"from 1, which turns it off, up to {MAX_GUIDANCE:g}."
            )
        return cls(_parse_timesteps(timesteps), guidance)

    def descriptions(self) -> list[str]:
        timestep_notes = (
            [f"timesteps {' '.join(map(str, self.timesteps))}"] if self.timesteps else []
        )
        return timestep_notes + ([f"guidance {self.guidance:g}"] if self.guidance else [])


def _parse_timesteps(text: str) -> tuple[int, ...]:
    words = re.findall(r"[^\s,;，、\[\]()]+", text[: 20 * _MAX_TIMESTEPS])
    is_within_limits = len(text) <= 20 * _MAX_TIMESTEPS and len(words) <= _MAX_TIMESTEPS
    if is_within_limits and all(word.isdecimal() and len(word) < 5 for word in words):
        timesteps = tuple(map(int, words))
        is_decreasing = all(
            earlier > later for earlier, later in pairwise((TIMESTEP_COUNT, *timesteps))
        )
        if is_decreasing and max(timesteps, default=TIMESTEP_COUNT) >= _MIN_FIRST_TIMESTEP:
            return timesteps
    raise AnimeGamerError(
        f"Can't use the timesteps {quoted(text)}. They are levels of noise, not a count of steps. "
        f"Give up to {_MAX_TIMESTEPS} whole numbers that fall from 999 (or at least "
        f"{_MIN_FIRST_TIMESTEP}) towards 0, such as 999, 856, 665, 399, or leave them empty."
    )
