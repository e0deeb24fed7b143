"""A retake starts from the opposite noise of the take that it replaces."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core.evaluation.probes import visible_difference
from animegamer_core.media.video import read_video
from animegamer_core.sampling.seeds import is_opposite_seed, opposite_seed
from animegamer_core.sampling.solver import seeded_noise
from tests.lines import WAVE


def two_draws(seed):
    noise_source = seeded_noise((8,), seed, torch.device("cpu"))
    return torch.cat([noise_source(), noise_source()])


@given(st.integers(0, 2**64 - 1) | st.integers(0, 2**32 - 1).map(opposite_seed))
def test_every_seed_has_an_opposite_that_a_spreadsheet_shows_whole(seed):
    assert 0 <= opposite_seed(seed) < 10**11
    assert torch.equal(two_draws(opposite_seed(seed)), -two_draws(seed))


@given(st.integers(0, 2**35 - 1) | st.integers(9 * 2**32, 2**64 - 1))
def test_every_other_seed_draws_torchs_own_noise(seed):
    expected = torch.randn(8, generator=torch.Generator().manual_seed(seed))
    assert torch.equal(two_draws(seed)[:8], expected)


def test_retakes_come_in_opposite_pairs_whose_figures_stand_apart(command, tmp_path):
    (script := tmp_path / "script.txt").write_text(WAVE)
    play = "play", script, "--story", tmp_path / "story", "--quality", "draft"
    takes = [command(*play, *retake)["turns"][0] for retake in [(), *[("--retake", 1)] * 3]]
    seeds = [take["seed"] for take in takes]
    assert [is_opposite_seed(seed) for seed in seeds] == [False, True, False, True]
    assert seeds[1::2] == [opposite_seed(seed) for seed in seeds[::2]]
    below_sky = [read_video(take["video"], size=(64, 96))[:, 24:] for take in takes]
    assert min(map(visible_difference, below_sky[::2], below_sky[1::2])) > 0.1


def test_the_low_bits_of_a_seed_draw_what_torch_draws_from_the_whole():
    seed = 2**35 + 12345
    expected = torch.randn(8, generator=torch.Generator().manual_seed(seed))
    assert torch.equal(two_draws(seed - 2**35)[:8], expected)
