import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from animegamer_core import AnimeGamerError
from animegamer_core.play.decode import choose_plan, motion_conditions, sample_latents
from animegamer_core.sampling.plans import plan_for_quality
from animegamer_core.sampling.qualities import PRESETS, SamplerOverrides
from animegamer_core.sampling.schedule import training_signal
from animegamer_core.sampling.solver import seeded_noise
from animegamer_core.story.story import Story
from animegamer_core.weights.parts import DENOISER
from tests.lines import WAVE

CPU = torch.device("cpu")


def visited(plan, denoise):
    """Returns the latents that the denoiser is given, by timestep."""
    seen = {}
    plan.sample(
        lambda noisy, step: denoise(seen.setdefault(step.timestep, noisy)),
        seeded_noise((64,), 7, CPU),
    )
    return seen


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_walks_on_the_references_own_noise(preset):
    own, final = (
        visited(plan_for_quality(name, 6, SamplerOverrides()), torch.ones_like)
        for name in (preset, "reference")
    )
    for timestep in list(own)[1:]:  # Before its first step, a preset has no estimate.
        torch.testing.assert_close(own[timestep], final[timestep])


def test_the_presets_do_a_third_and_a_tenth_of_the_work(tiny_world, runtime):
    spec, denoiser = tiny_world.spec, runtime.ready(tiny_world, DENOISER)
    shot = tiny_world.shot_representation(torch.zeros(spec.shot.token_count, spec.shot.width), ())
    conditions = motion_conditions(tiny_world, shot, 3, runtime)

    def flops(quality, timesteps="", guidance=0):
        plan = choose_plan(tiny_world, quality, SamplerOverrides.parse(timesteps, guidance))
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            sample_latents(tiny_world, denoiser, conditions, 0, plan, runtime)
        return sum(counter.get_flop_counts()["Denoiser"].values())

    original = 50 * flops("reference", "999", 4)
    assert original / flops("balanced") >= 3
    assert original / flops("draft") >= 10
    assert original / flops("reference", "999, 856, 665, 399", 1) == 25


def test_custom_timesteps_get_the_noise_that_they_were_trained_with():
    plan = plan_for_quality("draft", 6, SamplerOverrides.parse("[999, 856，665 399]", 1))
    assert [step.timestep for step in plan.steps] == [999, 856, 665, 399]
    assert [step.signal for step in plan.steps] == list(training_signal()[[999, 856, 665, 399]])


@given(st.text() | st.lists(st.integers(-5, 1200)).map(str), st.just(1) | st.floats())
def test_any_overrides_draw_or_are_refused_in_one_line(timesteps, guidance):
    try:
        plan = plan_for_quality("draft", 6, SamplerOverrides.parse(timesteps, guidance))
    except AnimeGamerError as error:
        refusal = str(error)
    else:
        assert plan.sample(lambda noisy, _: noisy, seeded_noise((2,), 0, CPU)).isfinite().all()
        return
    assert len(refusal.splitlines()) == 1


def test_play_notes_the_overrides_in_the_take(command, tmp_path):
    (tmp_path / "script.txt").write_text(WAVE)
    options = "play", tmp_path / "script.txt", "--story", tmp_path, "--guidance", 1, "--timesteps"
    (turn,) = command(*options, "999,856,665,399")["turns"]
    assert turn["approximations"] == ["timesteps 999 856 665 399", "guidance 1"]
    assert not command(*options, "999,500")["turns"][0]["reused"]
    assert "fall from 999" in command(*options, "399,999")
    assert "not a count" in command(*options, "4")
    assert "reference quality's own timesteps" in command(*options, "999", "--final", 1)
    assert Story.open(tmp_path, "latest").last_turn().take.quality == "custom"


@pytest.mark.slow
def test_evaluate_compares_the_presets_on_the_starter(command, tmp_path):
    report = command("evaluate", "--quality", "--turns", 6, "--picture", tmp_path / "q.png")
    found = report["qualities"]
    assert list(found) == [
        *("reference", "balanced", "just 20 steps", "draft", "just 8 steps"),
        *("fast", "undistilled", "just 2 steps"),
    ]
    assert found["fast"]["forwards"] == found["undistilled"]["forwards"] == 2
    assert found["fast"]["character"] > found["just 2 steps"]["character"]
    assert found["balanced"]["psnr"] > found["just 20 steps"]["psnr"]
    assert found["draft"]["nearer_own_final"] > found["just 8 steps"]["nearer_own_final"]
    assert min(found[name]["place"] for name in PRESETS) == 1
    assert Image.open(tmp_path / "q.png").width > 5 * 384


@pytest.mark.slow
def test_evaluate_compares_on_a_world_that_has_no_judge(command, tiny_world, tmp_path):
    options = "evaluate", "--world", tiny_world.folder, "--turns", 1, "--picture"
    found = command(*options, tmp_path / "q.png", "--quality", "draft")["qualities"]
    forwards = {name: each["forwards"] for name, each in found.items()}
    assert forwards == {"reference": 100, "draft": 10, "just 5 steps": 10}
    assert "ending in .png" in command(*options, tmp_path / "q.jpg", "--quality")
    assert "--quality with no value" in command(*options[:-1])
