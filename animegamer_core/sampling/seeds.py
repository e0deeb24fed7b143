"""Antithetic seeds: pairs whose noise is equal and opposite.

Opposite noise is as random as any, so it costs no quality. But it leads a sampler away from each
choice that the first seed made, where unrelated noise often makes the same one again.
"""

_NOISE_SEED_COUNT = 2**32  # torch's CPU generator reads only the lowest 32 bits of a seed.
# Opposite seeds count down from here. They have 11 digits, the most that a spreadsheet shows whole.
_OPPOSITE_OF_ZERO = 9 * _NOISE_SEED_COUNT - 1


def is_opposite_seed(seed: int) -> bool:
    return 0 <= _OPPOSITE_OF_ZERO - seed < _NOISE_SEED_COUNT


def opposite_seed(seed: int) -> int:
    return _OPPOSITE_OF_ZERO - (seed if is_opposite_seed(seed) else seed % _NOISE_SEED_COUNT)
