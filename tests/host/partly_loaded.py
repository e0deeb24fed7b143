"""Run in ComfyUI's folder. On a CPU its server loads a model whole, so this asks for less."""

import sys
import types
from pathlib import Path

import torch

sys.path[:1] = [str(Path.cwd())]
sys.modules["pack"] = types.ModuleType("pack")
sys.modules["pack"].__path__ = [str(Path(__file__).parents[2])]


def main():
    from comfy.cli_args import args

    args.cpu = True
    from pack.animegamer_core.weights.parts import DENOISER
    from pack.animegamer_core.weights.world import World
    from pack.nodes.host.runtime import HostedWorld

    world = World.open(Path(sys.argv[1]))
    spec, plain = world.spec, world.load(DENOISER)
    latents, shots = (
        torch.randn(1, *spec.latent.dims),
        torch.randn(1, spec.shot.tokens, spec.shot.width),
    )
    rest = torch.tensor([500]), shots, torch.tensor([10.0])
    key, update = "transformer_blocks.0.attn1.to_v.weight", 0.1 * torch.randn(2 * [spec.shot.width])
    plain.get_parameter(key).add_(update)

    model = HostedWorld(world).model().clone()
    assert model.add_patches({f"diffusion_model.{key}": (update,)})
    model.patch_model(torch.device("cpu"), lowvram_model_memory=1000)
    assert model.model.model_lowvram
    found = model.model.diffusion_model(latents.transpose(1, 2), *rest, {})
    torch.testing.assert_close(found.transpose(1, 2), plain(latents, *rest))


with torch.inference_mode():
    main()
