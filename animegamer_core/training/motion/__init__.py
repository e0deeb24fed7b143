"""Trains a motion model on a folder of BVH files, and a sampler for it."""
