"""Run in ComfyUI's folder. Writes a random SD 1.5 with one small level, and two LoRAs for it."""

import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

sys.path[:1] = [str(Path.cwd())]

from comfy.cli_args import args  # noqa: E402

args.cpu = True

from comfy import sd1_clip  # noqa: E402
from comfy.ldm.modules.diffusionmodules.openaimodel import UNetModel  # noqa: E402
from comfy.taesd.taesd import TAESD  # noqa: E402

MODELS = Path(sys.argv[1])
UNET = UNetModel(
    *(32, 4, 320, 4, [1]),
    channel_mult=[1],
    num_heads=8,
    use_spatial_transformer=True,
    context_dim=768,
    transformer_depth=[1],
    transformer_depth_output=[1, 1],
    transformer_depth_middle=-1,
    legacy=False,
)
PARTS = {
    "model.diffusion_model": UNET,
    "cond_stage_model": sd1_clip.SD1ClipModel().clip_l,  # which the host knows in one size only
    "first_stage_model": TAESD(),
}


def filled(key, tensor):
    if tensor.dim() > 1:
        return torch.randn(tensor.shape) / tensor[0].numel() ** 0.5
    return torch.full(tensor.shape, 1.0 if key.endswith(("weight", "scale")) else 0.02)


torch.manual_seed(0)
for folder in ("checkpoints", "loras"):
    (MODELS / folder).mkdir(parents=True, exist_ok=True)
weights = {
    f"{prefix}.{key}": filled(key, tensor).half()
    for prefix, part in PARTS.items()
    for key, tensor in part.state_dict().items()
}
save_file(weights, MODELS / "checkpoints/tiny.safetensors")
for name, layer in {
    "ana": "lora_unet_input_blocks_1_1_transformer_blocks_0_attn1_to_v",
    "ben": "lora_unet_input_blocks_1_1_transformer_blocks_0_attn2_to_v",
    "misfit": "lora_unet_double_blocks_0_img_attn_proj",
}.items():
    lora = {
        f"{layer}.lora_down.weight": torch.randn(4, 768 if "attn2" in layer else 320) / 10,
        f"{layer}.lora_up.weight": torch.randn(320, 4),
    }
    save_file(lora, MODELS / f"loras/{name}.safetensors")
