"""Scoring the grid of encoders and windows, with intervals and a recommendation."""
