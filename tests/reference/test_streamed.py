"""The recorded cases again, with some or none of the weights resident."""

import pytest
import torch

from animegamer_core.play.weight_loader import WeightLoader
from animegamer_core.weights.lora.character import LoraCharacter
from animegamer_core.weights.lora.stored import LoraWeights, StoredUpdate
from animegamer_core.weights.parts import DENOISER, PREDICTOR, TEXT_ENCODER
from tests.reference.recorded import Recorded
from tests.reference.test_predictor import arguments

CPU = torch.device("cpu")


@pytest.fixture(params=[(0, False), (0, True), (0.6, False), (0.6, True)], ids=str)
def partly_resident(request, tiny_world):
    """Loads parts. A LoRA's update is first subtracted, so the cases pass only if it is added."""
    resident, with_lora = request.param

    def load(part):
        module, updates = tiny_world.load(part), {}
        generator = torch.Generator().manual_seed(0)
        for key, weight in module.named_parameters():
            if with_lora and weight.ndim == 2 and "shared" not in key:
                shapes = (2, weight.shape[1]), (len(weight), 2)
                down, up = (0.2 * torch.randn(shape, generator=generator) for shape in shapes)
                weight.data = weight - up @ down
                updates[key] = StoredUpdate(down.numpy(), up.numpy())
        lora = LoraWeights("test", {part.name: updates}, 0, (), 0, "")
        loader = WeightLoader(part, module, CPU, torch.float32)
        size = sum(parameter.nbytes for parameter in module.parameters())
        loader.load((LoraCharacter("Zed", lora),), resident * size)
        assert (loader.resident_bytes > 0) == (resident > 0)
        assert loader.resident_bytes < size
        return module

    return load


def test_predictor(reference, tiny_world, partly_resident):
    recorded, predictor = Recorded(reference / "predictor"), partly_resident(PREDICTOR)
    for case in recorded["cases"]:
        output = predictor.predict(*arguments(case, recorded, tiny_world), CPU)
        for found, name in ((output.representation, "shot"), (output.logits, "stat_logits")):
            recorded.expect(found, f"{case['name']}.{name}", recorded["tolerance_max_abs"])


def test_denoiser(reference, partly_resident):
    recorded, denoiser = Recorded(reference / "decoder"), partly_resident(DENOISER)
    for case in recorded["forward"]:
        latents, shots = (recorded.tensor(case[name])[None] for name in ("latent", "shot"))
        timesteps, flows = (torch.tensor([case[name]]) for name in ("timestep", "flow"))
        found = denoiser(latents, timesteps, shots, flows)
        recorded.expect(found[0], case["v_conditional"], case["atol"])


def test_text_encoder(reference, partly_resident):
    recorded = Recorded(reference / "decoder")
    case = recorded["text_encoder"]
    features = partly_resident(TEXT_ENCODER)(recorded.tensor(case["ids"])[None])
    recorded.expect(features[0], case["output"], case["atol"])
