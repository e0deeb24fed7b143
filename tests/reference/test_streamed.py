"""The recorded cases again, with some or none of the weights resident."""

import pytest
import torch

from animegamer_core.play.placement import Placement
from animegamer_core.weights.lora.character import Character
from animegamer_core.weights.lora.updates import Lora, Update
from animegamer_core.weights.parts import DENOISER, PREDICTOR, TEXT_ENCODER
from tests.reference.recorded import Recorded
from tests.reference.test_predictor import arguments

CPU = torch.device("cpu")


@pytest.fixture(params=[(0, False), (0, True), (0.6, False), (0.6, True)], ids=str)
def placed(request, tiny_world):
    """With a LoRA, the weights start off by its update, so only adding it meets the cases."""
    resident, with_lora = request.param

    def place(part):
        module, updates = tiny_world.load(part), {}
        generator = torch.Generator().manual_seed(0)
        for key, weight in module.named_parameters():
            if with_lora and weight.ndim == 2 and "shared" not in key:
                shapes = (2, weight.shape[1]), (len(weight), 2)
                down, up = (0.2 * torch.randn(shape, generator=generator) for shape in shapes)
                weight.data, updates[key] = weight - up @ down, Update(down, up)
        lora = Lora("test", {part.name: updates}, 0, (), 0, "")
        placement = Placement(part, module, CPU, torch.float32)
        size = sum(parameter.nbytes for parameter in module.parameters())
        placement.arrange((Character("Zed", lora),), resident * size)
        assert (placement.resident_bytes > 0) == (resident > 0)
        assert placement.resident_bytes < size
        return module

    return place


def test_predictor(reference, tiny_world, placed):
    recorded, predictor = Recorded(reference / "predictor"), placed(PREDICTOR)
    for case in recorded["cases"]:
        forecast = predictor.forecast(*arguments(case, recorded, tiny_world), CPU)
        for found, name in ((forecast.shot, "shot"), (forecast.logits, "stat_logits")):
            recorded.expect(found, f"{case['name']}.{name}", recorded["tolerance_max_abs"])


def test_denoiser(reference, placed):
    recorded, denoiser = Recorded(reference / "decoder"), placed(DENOISER)
    for case in recorded["forward"]:
        latents, shots = (recorded.tensor(case[name])[None] for name in ("latent", "shot"))
        timesteps, flows = (torch.tensor([case[name]]) for name in ("timestep", "flow"))
        found = denoiser(latents, timesteps, shots, flows)
        recorded.expect(found[0], case["v_conditional"], case["atol"])


def test_text_encoder(reference, placed):
    recorded = Recorded(reference / "decoder")
    case = recorded["text_encoder"]
    features = placed(TEXT_ENCODER)(recorded.tensor(case["ids"])[None])
    recorded.expect(features[0], case["output"], case["atol"])
