"""Schedules, guidance and the solver, as functions over a denoise callable."""
