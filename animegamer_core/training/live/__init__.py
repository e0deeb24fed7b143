"""Trains a live model: an MSDiT, then its InstructNet, and then both on their own outputs."""
