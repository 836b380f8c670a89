"""Choosing a setting: `rank` and `search`, with the screen, the probe and the recommendation."""
