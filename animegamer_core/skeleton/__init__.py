"""Skeletal motion: its geometry, its files, and its pictures. No network is involved."""
