"""Trains a character: LoRAs for a finished world's denoiser, predictor and palette codec."""
