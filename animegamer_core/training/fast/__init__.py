"""Distils a world's denoiser into the LoRA that draws its fast quality."""
