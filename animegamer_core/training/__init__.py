"""Datasets, and the phases that train a world."""
