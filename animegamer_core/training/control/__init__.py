"""Trains a control model: an InstructNet beside a world's frozen denoiser."""
