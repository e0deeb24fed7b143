from dataclasses import replace

import pytest
import torch

from animegamer_core.media.picture_tensors import to_signed
from animegamer_core.models.denoiser import Denoiser
from animegamer_core.models.shot_encoder import clip_pixels
from animegamer_core.play.conditions import DenoiserConditions
from animegamer_core.play.decode import motion_conditions, sample_latents
from animegamer_core.play.runtime import LoadedModule
from animegamer_core.sampling.plans import SamplingPlan
from animegamer_core.sampling.schedule import reference_schedule
from animegamer_core.sampling.solver import solve
from animegamer_core.weights import parts
from tests.reference.recorded import Recorded

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def recorded(reference):
    return Recorded(reference / "decoder")


def test_shot_projection(recorded, tiny_world):
    case, projection = recorded["shot"], tiny_world.load(parts.PROJECTION)
    recorded.expect(projection(*map(recorded.tensor, case["inputs"])), case["output"], case["atol"])
    blank = projection.unconditional(CPU, torch.float32)
    recorded.expect(blank, case["unconditional"], case["atol"])


def test_fresh_position_table(recorded, tiny_world):
    spec, case = tiny_world.spec, recorded["position"]
    table = Denoiser(spec.denoiser, spec.shot, spec.latent).patch_embed.pos_embedding[0].detach()
    assert not table[: spec.shot.token_count].any()
    recorded.expect(table[spec.shot.token_count :], case["output"], case["atol"])


def test_denoiser_forward(recorded, tiny_world):
    denoiser = tiny_world.load(parts.DENOISER)
    for case in recorded["forward"]:
        shots = {
            "v_conditional": case["shot"],
            "v_unconditional": recorded["shot"]["unconditional"],
        }
        for output, shot in shots.items():
            found = denoiser(
                recorded.tensor(case["latent"])[None],
                torch.tensor([case["timestep"]]),
                recorded.tensor(shot)[None],
                torch.tensor([case["flow"]]),
            )
            recorded.expect(found[0], case[output], case["atol"])


def test_schedules(recorded):
    for count, case in recorded["schedule"].items():
        steps = reference_schedule(int(count), 6)
        assert [step.timestep for step in steps] == case["timesteps"]
        assert [step.signal for step in steps] == pytest.approx(case["sqrt_alpha"], abs=1e-6)
        trained = [step.trained_signal for step in steps]
        assert trained == pytest.approx(case["sqrt_alpha_quantised"], abs=1e-6)
        assert [step.guidance for step in steps] == pytest.approx(case["guidance"], abs=1e-6)
        draws = []
        solve(lambda noisy, step: noisy, steps, lambda: draws.append(1) or torch.zeros(1))  # noqa: B023
        assert len(draws) == 1 + sum(case["draws_per_step"])


@pytest.mark.parametrize("name", ["sample", "sample50"])
def test_sampler(recorded, tiny_world, runtime, name):
    case, denoiser, inputs = recorded[name], tiny_world.load(parts.DENOISER), []

    def recording_denoiser(latents, *rest):
        inputs.append(latents[0])
        return denoiser(latents, *rest)

    shot = tiny_world.shot_representation(recorded.tensor(case["shot"]), ())
    default_conditions = motion_conditions(tiny_world, shot, 3, runtime)
    conditions = DenoiserConditions(
        *(
            replace(condition, flow=case["flow"])
            for condition in (default_conditions.positive, default_conditions.negative)
        )
    )
    plan = SamplingPlan(tuple(reference_schedule(case["steps"], case["guidance_scale"])))
    network = LoadedModule(recording_denoiser, CPU, torch.float32)
    latents = sample_latents(tiny_world, network, conditions, case["cpu_seed"], plan, runtime)
    recorded.expect(latents[0], case["output"], case["atol"])
    if "trajectory" in case:
        recorded.expect(inputs[0], case["initial_noise"], 0)
        recorded.expect(torch.stack(inputs[1:]), case["trajectory"], case["atol"])


@pytest.mark.parametrize(
    ("table", "flows"),
    [("standard", [40, 0.5, 2.5, 10, 15, 40]), ("demo app", [40, 0.5, 1, 5, 20, 40])],
)
def test_levels_become_the_originals_flows(recorded, tiny_world, runtime, table, flows):
    shot = tiny_world.shot_representation(recorded.tensor(recorded["shot"]["output"]), ())
    conditions_by_level = [
        motion_conditions(tiny_world, shot, level, runtime, table) for level in range(6)
    ]
    assert (
        [each.positive.flow for each in conditions_by_level]
        == [each.negative.flow for each in conditions_by_level]
        == flows
    )


def test_vae_decode(recorded, tiny_world):
    case = recorded["vae_decode"]
    video = tiny_world.load(parts.CODEC).decode(recorded.tensor(case["latent"])[None])
    recorded.expect(video[0].transpose(0, 1), case["output"], case["atol"])


def test_vae_encode(recorded, tiny_world):
    case, codec = recorded["vae_encode"], tiny_world.load(parts.CODEC)
    video = to_signed(recorded.tensor(case["video"]).permute(1, 2, 3, 0))[None]
    for frames, output in ((video, "output"), (video[:, :1], "first_frame_output")):
        mean = codec.encode(frames)[0].transpose(0, 1) / codec.scale
        recorded.expect(mean, case[output], case["atol"])


def test_text_encoder(recorded, tiny_world):
    case = recorded["text_encoder"]
    features = tiny_world.load(parts.TEXT_ENCODER)(recorded.tensor(case["ids"])[None])
    recorded.expect(features[0], case["output"], case["atol"])


def test_image_encoder(recorded, tiny_world):
    case = recorded["image_encoder"]
    sides = map(torch.arange, (case["height"], case["width"], 3))
    y, x, channel = torch.meshgrid(*sides, indexing="ij")
    picture = (x * x // 64 + y * y // 48 + x * y // 128 + 85 * channel) % 256
    pixels = clip_pixels(to_signed(picture)[None], tiny_world.spec.image_encoder.image)
    recorded.expect(tiny_world.load(parts.IMAGE_ENCODER)(pixels)[0], case["output"], case["atol"])
