"""Measures a world from instruction text to pixels."""
